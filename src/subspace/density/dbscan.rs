//! DBSCAN (Ester, Kriegel, Sander and Xu, 1996) in one subspace.
//!
//! A border row belongs to every cluster that reaches it, so nothing depends on the order of rows.

use super::region::{Region, sort_regions};
use crate::error::Result;
use crate::job::Job;
use crate::neighbors::{Components, Kernel, Tree, squared_limit};
use crate::table::Table;

/// The core and the border points of each cluster.
pub struct Clusters {
    pub cores: Vec<Vec<u32>>,
    pub borders: Vec<Vec<u32>>,
}

impl Clusters {
    pub fn find(job: &Job, tree: &Tree, eps: f64, min_samples: usize) -> Result<Self> {
        let limit = squared_limit(eps);
        Self::around(job, tree, limit, &tree.dense(job, Kernel::Rectangular, limit, min_samples as f64)?, 1)
    }

    /// The components of these cores that have `min_size` core rows, with their borders.
    pub fn around(job: &Job, tree: &Tree, limit: f64, is_core: &[bool], min_size: usize) -> Result<Self> {
        let mut components = Components::find(job, tree, limit, is_core, |_, _| true)?;
        if min_size > 1 {
            components.keep_large(tree, min_size);
        }
        Ok(Self { cores: components.cores(), borders: components.borders(job, tree, limit, |_, _| true)? })
    }

    /// Each cluster as the region within `eps` of its cores.
    pub fn regions(
        &self,
        job: &Job,
        tree: &Tree,
        dims: &[usize],
        eps: f64,
        n_rows: usize,
    ) -> Result<Vec<Region>> {
        job.map(self.cores.iter().zip(&self.borders), |(cores, borders)| {
            let rows = tree.row_set(cores.iter().chain(borders).copied(), n_rows);
            Region::around_cores(job, tree, dims, cores, eps, rows)
        })
    }
}

/// The clusters in all columns of a table. A row with a gap is noise.
pub fn dbscan(job: &Job, table: &Table, eps: f64, min_samples: usize) -> Result<Vec<Region>> {
    job.expect(3);
    let tree = Tree::of(job, table)?;
    job.advance(1);
    let clusters = Clusters::find(job, &tree, eps, min_samples)?;
    job.advance(1);
    let mut regions =
        clusters.regions(job, &tree, &Vec::from_iter(0..table.n_columns()), eps, table.n_rows())?;
    sort_regions(&mut regions);
    job.advance(1);
    Ok(regions)
}
