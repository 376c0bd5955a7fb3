//! DBSCAN in which every point bends the distance to the shape of its own neighbourhood.
//!
//! PreDeCon and 4C differ only in that shape. Two points are close if each is within ε of the other
//! by its own distance. A border point belongs to every cluster that reaches it.

mod cover;
mod neighborhood;

use std::cmp::Reverse;

pub use cover::Cluster;
use neighborhood::Survey;
pub use neighborhood::{Offsets, dot};

use crate::error::Result;
use crate::job::{Job, blocks};
use crate::neighbors::{NONE, Tree, UnionFind};
use crate::table::Table;

/// What a point has learnt from its neighbours.
pub struct Shape {
    /// The count that `max_dims` limits.
    pub n_dims: usize,
    pub values: Vec<f64>,
}

pub trait Weighting: Sync {
    /// The most values that a shape holds.
    fn size(&self, n_columns: usize) -> usize;

    fn learn(&self, offsets: &mut Offsets) -> Result<Shape>;

    /// The squared length of `a - b` by this shape; never below the Euclidean one.
    fn squared(&self, shape: &Shape, a: &[f64], b: &[f64]) -> f64;

    /// How far the shape's unit ball extends along a column.
    fn extent(&self, shape: &Shape, column: usize, n_columns: usize) -> f64;
}

pub struct Settings {
    pub eps: f64,
    pub min_samples: usize,
    pub max_dims: usize,
    /// Whether a border point may exceed `max_dims`.
    pub any_border: bool,
}

/// For each point: its cluster if it is core, else `NONE`; and the clusters that it borders on.
struct Memberships {
    labels: Vec<u32>,
    borders: Vec<Vec<u32>>,
}

impl Memberships {
    fn holds(&self, label: u32, point: usize) -> bool {
        self.labels[point] == label || self.borders[point].contains(&label)
    }
}

/// The clusters in all columns, largest first. A row with a gap is noise.
pub fn cluster(
    job: &Job,
    table: &Table,
    weighting: &impl Weighting,
    settings: &Settings,
) -> Result<Vec<Cluster>> {
    let tree = Tree::of(job, table)?;
    job.expect(5 * tree.n_points());
    let survey = Survey::take(job, &tree, weighting, settings.eps)?;
    let allowed = |point: usize| survey.shape(point).n_dims <= settings.max_dims;
    let is_core = map_points(job, &tree, |point| {
        let mut count = 0;
        if allowed(point) {
            survey.visit(point, |other| {
                count += if survey.are_close(point, other) { tree.rows(other).len() } else { 0 };
                count < settings.min_samples
            });
        }
        count >= settings.min_samples
    })?;

    let sets = UnionFind::new(tree.n_points());
    map_points(job, &tree, |point| {
        if is_core[point] {
            survey.visit(point, |other| {
                let apart = other < point && is_core[other] && sets.find(point) != sets.find(other);
                if apart && survey.are_close(point, other) {
                    sets.join(point, other);
                }
                other < point
            });
        }
    })?;
    let labels: Vec<u32> = (0..tree.n_points())
        .map(|point| if is_core[point] { sets.find(point) as u32 } else { NONE })
        .collect();

    let borders = map_points(job, &tree, |point| {
        let mut reached = Vec::new();
        if !is_core[point] && (settings.any_border || allowed(point)) {
            survey.visit(point, |other| {
                if is_core[other] && !reached.contains(&labels[other]) && survey.are_close(point, other) {
                    reached.push(labels[other]);
                }
                true
            });
        }
        reached
    })?;
    let mut clusters = cover::clusters(job, &survey, &Memberships { labels, borders }, table.n_rows())?;
    clusters.sort_by_key(|cluster| Reverse(cluster.region.rows.len()));
    Ok(clusters)
}

fn map_points<T: Send>(job: &Job, tree: &Tree, work: impl Fn(usize) -> T + Sync + Send) -> Result<Vec<T>> {
    let parts = job.map(blocks(tree.n_points(), 128), |points| {
        job.advance(points.len());
        Ok(points.map(&work).collect::<Vec<T>>())
    })?;
    Ok(parts.into_iter().flatten().collect())
}
