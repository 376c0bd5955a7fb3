//! FIRES (Kriegel, Kröger, Renz and Wurst, 2005): clusters of single columns that share rows are
//! merged, and DBSCAN refines each merger in its own columns. It never walks the subspace lattice.

mod base;
mod merge;

use std::collections::BTreeSet;

use base::Base;
pub use base::BaseSettings;
pub use merge::Graph;
use merge::columns;

use crate::error::Result;
use crate::job::Job;
use crate::metrics::union;
use crate::neighbors::{Kernel, Nearest, Tree, squared_limit};
use crate::rowset::RowSet;
use crate::subspace::density::dbscan::Clusters;
use crate::subspace::density::region::{Region, sort_regions};
use crate::table::{Rows, Table};

pub struct Settings {
    pub base: BaseSettings,
    /// The paper's rule for merging. Without it, mergers grow from each base cluster.
    pub graph: Option<Graph>,
    /// The final radius in one column. Without it, each merger gets one that suits its rows.
    pub eps: Option<f64>,
    pub min_samples: usize,
}

/// A cluster before it is given centres.
struct Refined {
    dims: Vec<usize>,
    cores: Vec<u32>,
    eps: f64,
    rows: RowSet,
}

/// The clusters, and the number of members that their regions cannot tell from an outsider.
pub fn fires(job: &Job, table: &Table, settings: &Settings) -> Result<(Vec<Region>, usize)> {
    let n_rows = table.n_rows();
    let bases = base::clusters(job, table, &settings.base)?;
    let mergers = match &settings.graph {
        Some(graph) => graph.mergers(job, &bases, n_rows)?,
        None => merge::grown(job, &bases, n_rows)?,
    };
    job.expect(mergers.len());
    let refined = job.map(&mergers, |merger| {
        let clusters = refine(job, table, &Vec::from_iter(merger.iter().map(|&i| &bases[i])), settings);
        job.advance(1);
        clusters
    })?;
    let mut seen = rustc_hash::FxHashSet::default();
    let distinct = refined.iter().flatten().filter(|cluster| seen.insert((&cluster.dims, &cluster.rows)));
    let trimmed =
        job.map(distinct, |c| Region::trimmed(job, table, &c.dims, &c.cores, c.eps, c.rows.clone()))?;
    let lost = trimmed.iter().map(|pair| pair.1).sum();
    let mut regions = Vec::from_iter(trimmed.into_iter().map(|pair| pair.0).filter(|r| !r.radii.is_empty()));
    sort_regions(&mut regions);
    Ok((regions, lost))
}

/// The distinct subspaces of the mergers that grow from the base clusters.
pub fn merged_subspaces(job: &Job, table: &Table, settings: &BaseSettings) -> Result<Vec<Vec<usize>>> {
    let bases = base::clusters(job, table, settings)?;
    let mergers = merge::grown(job, &bases, table.n_rows())?;
    let subspaces = mergers.iter().map(|merger| columns(merger.iter().map(|&i| &bases[i])));
    Ok(Vec::from_iter(BTreeSet::from_iter(subspaces)))
}

/// DBSCAN on the union of a merger's rows, in its columns.
fn refine(job: &Job, table: &Table, merger: &[&Base], settings: &Settings) -> Result<Vec<Refined>> {
    let n_rows = table.n_rows();
    let dims = columns(merger.iter().copied());
    let rows = union(&Vec::from_iter(merger.iter().map(|base| &base.rows)), n_rows);
    let tree = Tree::build(job, table, &dims, &Rows::Picked(&rows.to_vec()))?;
    let shared = merge::intersection(merger.iter().copied(), n_rows);
    let eps = match settings.eps {
        Some(eps) => eps * (n_rows as f64).powf(1.0 - 1.0 / dims.len() as f64),
        // Values that a base cluster links stay linked, or a rounded column would cut clusters into slices.
        None => dims
            .iter()
            .map(|&dim| settings.base.eps[dim])
            .fold(radius(job, &tree, &shared, settings.min_samples)?, f64::max),
    };
    let limit = squared_limit(eps);
    let is_core = tree.dense(job, Kernel::Rectangular, limit, settings.min_samples as f64)?;
    let Clusters { cores, borders } = Clusters::around(job, &tree, limit, &is_core, 1)?;
    let mut clusters = Vec::from_iter(cores.iter().zip(&borders).map(|(cores, borders)| Refined {
        dims: dims.clone(),
        cores: cores.iter().map(|&core| tree.rows(core as usize)[0]).collect(),
        eps,
        rows: tree.row_set(cores.iter().chain(borders).copied(), n_rows),
    }));
    if settings.eps.is_none() {
        // That radius was made for the shared rows, and says nothing of the rest.
        let total = crate::rowset::count_bits(&shared);
        clusters.retain(|cluster| 10 * cluster.rows.count_in(&shared) >= total);
    }
    Ok(clusters)
}

/// The radius at which nearly all the rows in `shared` are core.
fn radius(job: &Job, tree: &Tree, shared: &[u64], min_samples: usize) -> Result<f64> {
    const SAMPLE: usize = 200;
    const SMALLEST: f64 = 1e-150;
    let is_shared = |row: &&u32| shared[**row as usize / 64] >> (**row % 64) & 1 == 1;
    let points = (0..tree.n_points()).flat_map(|p| tree.rows(p).iter().filter(is_shared).map(move |_| p));
    let points = Vec::from_iter(points);
    let sample = points.iter().step_by(points.len().div_ceil(SAMPLE).max(1));
    let mut squares = job.map_with(sample, Nearest::default, |scratch, &point| {
        Ok(tree
            .nearest(tree.point(point), min_samples, f64::INFINITY, scratch)
            .last()
            .map_or(0.0, |far| far.1))
    })?;
    squares.sort_by(f64::total_cmp);
    Ok(squares
        .get(squares.len() * 95 / 100)
        .map_or(0.0, |square| square.sqrt())
        .clamp(SMALLEST, 1.0 / SMALLEST))
}
