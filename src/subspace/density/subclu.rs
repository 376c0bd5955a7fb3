//! SUBCLU (Kailing, Kriegel and Kröger, 2004): the DBSCAN clusters of every subspace.
//!
//! The paper searches the clusters of one subset; the rows common to all subsets are fewer, and
//! give the same result because a cluster keeps all its borders.

use super::condense::{Outcome, condense};
use super::dbscan::Clusters;
use super::region::{Region, sort_regions};
use super::walk::{Method, Scope, Walked, walk};
use crate::error::Result;
use crate::job::Job;
use crate::neighbors::Tree;
use crate::table::Table;

struct Subclu {
    eps: f64,
    min_samples: usize,
    n_rows: usize,
}

impl Method for Subclu {
    type Found = Region;

    fn least_rows(&self) -> (usize, usize) {
        (1, self.min_samples)
    }

    fn search(&self, job: &Job, dims: &[usize], tree: &Tree) -> Result<(Vec<Region>, Clusters)> {
        let clusters = Clusters::find(job, tree, self.eps, self.min_samples)?;
        Ok((clusters.regions(job, tree, dims, self.eps, self.n_rows)?, clusters))
    }

    fn bytes(region: &Region) -> usize {
        // The model holds a copy, and so does its scorer.
        3 * 8 * (region.centers.len() + region.radii.len()) + region.rows.bytes()
    }
}

pub fn subclu(
    job: &Job,
    table: &Table,
    eps: f64,
    min_samples: usize,
    scope: &Scope,
    condensed: bool,
) -> Result<Outcome> {
    let method = Subclu { eps, min_samples, n_rows: table.n_rows() };
    let Walked { found: mut regions, stopped_at } = walk(job, table, scope, &method)?;
    let gain = if condensed {
        condense(job, table, &mut regions, |region| (&region.dims, &region.rows))?
    } else {
        0.0
    };
    sort_regions(&mut regions);
    Ok(Outcome { regions, stopped_at, gain })
}
