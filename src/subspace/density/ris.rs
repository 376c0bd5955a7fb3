//! RIS (Kailing, Kriegel, Kröger and Wanka, 2003): subspaces ranked by how dense their cores are.
//!
//! Balls stick out of the data's box, the more so the more columns there are. Instead of wrapping
//! the columns around, which would change the neighbourhoods, the expectation allows for that.

use std::f64::consts::PI;

use rustc_hash::FxHashMap;
use statrs::function::gamma::ln_gamma;

use super::dbscan::Clusters;
use super::walk::{Method, Scope, Walked, walk};
use crate::error::Result;
use crate::job::Job;
use crate::neighbors::{Tree, squared_limit};
use crate::table::Table;

/// By this factor a subspace must beat its subsets: a uniform column leaves the quality as it is.
const IMPROVEMENT: f64 = 1.1;

pub struct Ranked {
    pub dims: Vec<usize>,
    /// The neighbours of all cores, over those expected of uniform rows.
    pub quality: f64,
    /// It improves on its subsets, and no subspace with one more column improves on it.
    pub is_peak: bool,
}

/// For each column, the radius as a share of its range; at most 1.
pub(super) fn relative_radii(job: &Job, table: &Table, eps: f64) -> Result<Vec<f64>> {
    Ok(table.summarize(job)?.iter().map(|column| eps / (column.max - column.min).max(eps)).collect())
}

/// The integral over the unit ball of the product of the first `order` absolute coordinates.
/// For order 0 that is its volume.
pub(super) fn ball_moment(n_dims: usize, order: usize) -> f64 {
    ((n_dims - order) as f64 / 2.0 * PI.ln() - ln_gamma((n_dims + order) as f64 / 2.0 + 1.0)).exp()
}

/// The chance that two uniform rows are neighbours: the ball's integral of Π (1 - r|x|), times Π r.
fn chance_of_neighbors(radii: &[f64]) -> f64 {
    let mut coefficients = vec![1.0];
    for &radius in radii {
        coefficients.push(0.0);
        (1..coefficients.len())
            .rev()
            .for_each(|order| coefficients[order] -= radius * coefficients[order - 1]);
    }
    let terms =
        coefficients.iter().enumerate().map(|(order, factor)| factor * ball_moment(radii.len(), order));
    (terms.sum::<f64>() * radii.iter().product::<f64>()).max(1e-280)
}

struct Ris {
    limit: f64,
    min_samples: usize,
    n_rows: usize,
    radii: Vec<f64>,
}

impl Method for Ris {
    type Found = Ranked;

    fn least_rows(&self) -> (usize, usize) {
        (1, self.min_samples)
    }

    fn search(&self, job: &Job, dims: &[usize], tree: &Tree) -> Result<(Vec<Ranked>, Clusters)> {
        let counts = tree.counts(job, tree, self.limit)?;
        let is_core: Vec<bool> = counts.iter().map(|&count| count as usize >= self.min_samples).collect();
        let cores = (0..counts.len()).filter(|&point| is_core[point]);
        let pairs: f64 = cores.map(|point| f64::from(counts[point]) * tree.rows(point).len() as f64).sum();
        let chance = chance_of_neighbors(&Vec::from_iter(dims.iter().map(|&dim| self.radii[dim])));
        let quality = pairs / (self.n_rows as f64).powi(2) / chance;
        let ranked = Ranked { dims: dims.to_vec(), quality, is_peak: false };
        let found = Vec::from_iter((pairs > 0.0).then_some(ranked));
        Ok((found, Clusters::around(job, tree, self.limit, &is_core, 1)?))
    }

    fn bytes(ranked: &Ranked) -> usize {
        8 * ranked.dims.len()
    }
}

/// Every subspace with a core, the best first.
pub fn rank(job: &Job, table: &Table, eps: f64, min_samples: usize, scope: &Scope) -> Result<Walked<Ranked>> {
    let radii = relative_radii(job, table, eps)?;
    let method = Ris { limit: squared_limit(eps), min_samples, n_rows: table.n_rows(), radii };
    let mut walked = walk(job, table, scope, &method)?;
    let found = &walked.found;
    let positions: FxHashMap<&[usize], usize> =
        found.iter().map(|ranked| ranked.dims.as_slice()).zip(0..).collect();
    // Subsets come first, so a superspace has the last word on them.
    let mut peaks: Vec<bool> = Vec::with_capacity(found.len());
    for Ranked { dims, quality, .. } in found {
        let without = |at: usize| positions.get([&dims[..at], &dims[at + 1..]].concat().as_slice()).copied();
        let within = |&other: &usize| found[other].dims.iter().all(|dim| dims.binary_search(dim).is_ok());
        // The levels just below a lead were not searched.
        let subsets: Vec<usize> = if walked.stopped_at.is_some_and(|width| dims.len() > width) {
            (0..peaks.len()).filter(within).collect()
        } else {
            (0..dims.len()).filter_map(without).collect()
        };
        let best = subsets.iter().map(|&subset| found[subset].quality).fold(1.0, f64::max);
        let improves = *quality > IMPROVEMENT * best;
        subsets.iter().for_each(|&subset| peaks[subset] &= !improves);
        peaks.push(improves);
    }
    walked.found.iter_mut().zip(peaks).for_each(|(ranked, is_peak)| ranked.is_peak = is_peak);
    walked.found.sort_by(|a, b| b.quality.total_cmp(&a.quality));
    Ok(walked)
}
