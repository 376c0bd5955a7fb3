//! DUSC's clusters (Assent, Krieger, Müller and Seidl, 2007), which are also INSCY's (2008).
//!
//! The density needed falls as columns are added, so a row can be dense in a subspace and not in its
//! subsets. The walk therefore follows *weak* density: the least that any superspace needs. INSCY's
//! tree of grid cells only prunes and never changes the result; large weak components prune harder.

use std::cmp::Reverse;

use super::condense::{Outcome, condense};
use super::dbscan::Clusters;
use super::region::{Region, sort_regions};
use super::ris::{ball_moment, relative_radii};
use super::walk::{Method, Scope, Walked, walk};
use crate::error::Result;
use crate::job::Job;
use crate::neighbors::{Components, Kernel, Tree, squared_limit};
use crate::rowset::RowSet;
use crate::table::Table;

#[derive(Clone, Copy)]
pub struct Definition {
    pub eps: f64,
    pub kernel: Kernel,
    /// The multiple of the expected density that is dense (F).
    pub density_factor: f64,
    /// The fewest neighbours that are dense (η).
    pub min_samples: usize,
    pub min_size: usize,
    /// The share of a cluster's rows that makes it redundant when a superspace repeats them (r).
    pub redundancy: Option<f64>,
}

struct Cluster {
    dims: Vec<usize>,
    rows: RowSet,
}

struct Dusc {
    definition: Definition,
    n_rows: usize,
    max_dims: usize,
    /// Each column's radius over its range, and the columns by that, rising.
    radii: Vec<f64>,
    by_radius: Vec<usize>,
}

impl Dusc {
    /// The density needed in so many columns, given the product of their relative radii.
    fn threshold(&self, n_dims: usize, volume: f64) -> f64 {
        let Definition { kernel, density_factor, min_samples, .. } = self.definition;
        let mean_weight = if kernel == Kernel::Rectangular { 1.0 } else { 2.0 / (n_dims + 2) as f64 };
        let expected = self.n_rows as f64 * ball_moment(n_dims, 0) * volume;
        mean_weight * (density_factor * expected).max(min_samples as f64)
    }

    /// The density needed in a subspace, and the least that it or any superspace needs.
    fn thresholds(&self, dims: &[usize]) -> (f64, f64) {
        let mut volume = dims.iter().map(|&dim| self.radii[dim]).product();
        let own = self.threshold(dims.len(), volume);
        let (mut weak, others) = (own, self.by_radius.iter().filter(|dim| !dims.contains(dim)));
        for (n_dims, &dim) in (dims.len() + 1..=self.max_dims).zip(others) {
            volume *= self.radii[dim];
            weak = weak.min(self.threshold(n_dims, volume));
        }
        // Sums in another order may differ in their last digits.
        (own, weak * (1.0 - 1e-9))
    }

    fn clusters(&self, dims: &[usize], tree: &Tree, components: &[Vec<u32>]) -> Vec<Cluster> {
        let rows = components.iter().map(|points| tree.row_set(points.iter().copied(), self.n_rows));
        rows.map(|rows| Cluster { dims: dims.to_vec(), rows }).collect()
    }
}

impl Method for Dusc {
    type Found = Cluster;

    fn least_rows(&self) -> (usize, usize) {
        (self.definition.min_size, self.definition.min_size)
    }

    fn search(&self, job: &Job, dims: &[usize], tree: &Tree) -> Result<(Vec<Cluster>, Clusters)> {
        let Definition { eps, kernel, min_size, .. } = self.definition;
        let (limit, (own, weak)) = (squared_limit(eps), self.thresholds(dims));
        let alive = Clusters::around(job, tree, limit, &tree.dense(job, kernel, limit, weak)?, min_size)?;
        let same = kernel == Kernel::Rectangular && own.ceil() == weak.ceil();
        let clusters = if same || alive.cores.is_empty() {
            self.clusters(dims, tree, &alive.cores)
        } else {
            self.search_last(job, dims, tree)?
        };
        Ok((clusters, alive))
    }

    fn search_last(&self, job: &Job, dims: &[usize], tree: &Tree) -> Result<Vec<Cluster>> {
        let Definition { eps, kernel, min_size, .. } = self.definition;
        let limit = squared_limit(eps);
        let is_dense = tree.dense(job, kernel, limit, self.thresholds(dims).0)?;
        let mut components = Components::find(job, tree, limit, &is_dense, |_, _| true)?;
        components.keep_large(tree, min_size);
        Ok(self.clusters(dims, tree, &components.cores()))
    }

    fn bytes(cluster: &Cluster) -> usize {
        cluster.rows.bytes()
    }
}

/// Drops each cluster that holds a kept one of a superspace with at least this share of its rows.
fn without_redundant(
    job: &Job,
    mut clusters: Vec<Cluster>,
    share: f64,
    n_rows: usize,
) -> Result<Vec<Cluster>> {
    // A bit for each column, folded: a quick test that a superspace always passes.
    let signature = |dims: &[usize]| dims.iter().fold(0u64, |bits, dim| bits | 1 << (dim % 64));
    let mut kept: Vec<(u64, Cluster)> = Vec::new();
    while let Some(n_dims) = clusters.last().map(|cluster| cluster.dims.len()) {
        let level = clusters.split_off(clusters.partition_point(|cluster| cluster.dims.len() < n_dims));
        let fresh = job.map(level, |cluster| {
            let (size, own, bits) =
                (cluster.rows.len(), signature(&cluster.dims), cluster.rows.to_bits(n_rows));
            let smaller = kept[kept.partition_point(|other| other.1.rows.len() > size)..].iter();
            let redundant = smaller.take_while(|other| other.1.rows.len() as f64 / size as f64 >= share).any(
                |(columns, other)| {
                    own & !columns == 0
                        && cluster.dims.iter().all(|dim| other.dims.contains(dim))
                        && other.rows.count_in(&bits) == other.rows.len()
                },
            );
            Ok((!redundant).then_some((own, cluster)))
        })?;
        kept.extend(fresh.into_iter().flatten());
        kept.sort_by_key(|other| Reverse(other.1.rows.len()));
    }
    Ok(kept.into_iter().map(|pair| pair.1).collect())
}

pub fn dusc(
    job: &Job,
    table: &Table,
    definition: Definition,
    scope: &Scope,
    condensed: bool,
) -> Result<Outcome> {
    let (radii, n_rows) = (relative_radii(job, table, definition.eps)?, table.n_rows());
    let mut by_radius = Vec::from_iter(0..radii.len());
    by_radius.sort_by(|&a, &b| radii[a].total_cmp(&radii[b]));
    let method = Dusc { definition, n_rows, max_dims: scope.max_dims, radii, by_radius };
    let Walked { mut found, stopped_at } = walk(job, table, scope, &method)?;
    if let Some(share) = definition.redundancy {
        found = without_redundant(job, found, share, n_rows)?;
    }
    let gain = if condensed {
        condense(job, table, &mut found, |cluster| (&cluster.dims, &cluster.rows))?
    } else {
        0.0
    };
    job.expect(found.len());
    let mut regions = job.map(found, |Cluster { dims, rows }| {
        job.advance(1);
        // Equal rows are equally dense, so no member coincides with an outsider.
        Ok(Region::trimmed(job, table, &dims, &rows.to_vec(), definition.eps, rows)?.0)
    })?;
    sort_regions(&mut regions);
    Ok(Outcome { regions, stopped_at, gain })
}
