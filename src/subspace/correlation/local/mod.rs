//! DBSCAN in which every point bends the distance to the shape of its own neighbourhood.
//!
//! PreDeCon and 4C differ only in that shape. Two points are close if each is within ε of the other
//! by its own distance. A border point belongs to every cluster that reaches it.

mod cover;
pub mod lanes;
mod neighborhood;
pub mod spectrum;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use cover::Cluster;
pub use neighborhood::Neighborhood;
use neighborhood::Survey;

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
    type Scratch: Default;

    /// The most values that a shape holds.
    fn size(&self, n_columns: usize) -> usize;

    fn learn(&self, around: &Neighborhood, scratch: &mut Self::Scratch) -> Shape;

    /// The squared length of `a - b` by this shape; never below the Euclidean one.
    fn squared(&self, shape: &Shape, a: &[f64], b: &[f64]) -> f64;

    /// How far the shape's unit ball extends along each column.
    fn extents(&self, shape: &Shape, n_columns: usize) -> Vec<f64>;
}

pub struct Settings {
    pub eps: f64,
    pub min_samples: usize,
    pub max_dims: usize,
    /// Whether to lower `max_dims` to what is usual in the clusters that it gives.
    pub tighten: bool,
    /// Whether a border point may exceed `max_dims`.
    pub any_border: bool,
}

/// For each point: its cluster if it is core, else `NONE`; and the clusters that it borders on.
struct Memberships {
    labels: Vec<u32>,
    borders: Vec<Vec<u32>>,
    max_dims: usize,
}

impl Memberships {
    fn find(
        job: &Job,
        survey: &Survey<impl Weighting>,
        settings: &Settings,
        max_dims: usize,
    ) -> Result<Self> {
        let tree = survey.tree;
        job.expect(3 * tree.n_points());
        let allowed = |point: usize| survey.n_dims(point) <= max_dims;
        let is_core = map_points(job, tree, |point| {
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
        map_points(job, tree, |point| {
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

        let borders = map_points(job, tree, |point| {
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
        Ok(Self { labels, borders, max_dims })
    }

    /// The memberships if no point may have more dimensions than the median core of any cluster.
    /// Where clusters touch, points have more than in either.
    fn tightened(&self, job: &Job, survey: &Survey<impl Weighting>, settings: &Settings) -> Result<Self> {
        let mut dims: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (point, &label) in self.labels.iter().enumerate().filter(|pair| *pair.1 != NONE) {
            dims.entry(label).or_default().push(survey.n_dims(point));
        }
        let median = |mut dims: Vec<usize>| {
            dims.sort_unstable();
            (dims[(dims.len() - 1) / 2] + dims[dims.len() / 2]) / 2
        };
        Self::find(job, survey, settings, dims.into_values().map(median).max().unwrap_or(self.max_dims))
    }

    fn holds(&self, label: u32, point: usize) -> bool {
        self.labels[point] == label || (self.labels[point] == NONE && self.borders[point].contains(&label))
    }

    /// The rows in each cluster.
    fn sizes(&self, tree: &Tree) -> Vec<usize> {
        let mut sizes = vec![0; tree.n_points()];
        for (point, (label, borders)) in self.labels.iter().zip(&self.borders).enumerate() {
            for &label in borders.iter().chain([label]).filter(|&&label| label != NONE) {
                sizes[label as usize] += tree.rows(point).len();
            }
        }
        sizes.retain(|&size| size > 0);
        sizes
    }
}

/// The clusters in all columns, largest first, and the `max_dims` that held. A row with a gap is noise.
pub fn cluster(
    job: &Job,
    table: &Table,
    weighting: &impl Weighting,
    settings: &Settings,
) -> Result<(Vec<Cluster>, usize)> {
    let tree = Tree::of(job, table)?;
    job.expect(2 * tree.n_points());
    let survey = Survey::take(job, &tree, weighting, settings.eps)?;
    let mut members = Memberships::find(job, &survey, settings, settings.max_dims)?;
    if settings.tighten {
        members = members.tightened(job, &survey, settings)?;
    }
    let mut clusters = cover::clusters(job, &survey, &members, table.n_rows())?;
    clusters.sort_by_key(|cluster| Reverse(cluster.region.rows.len()));
    Ok((clusters, members.max_dims))
}

/// Only the sizes of the clusters: before tightening and, if that is asked for, after.
pub fn trial(
    job: &Job,
    table: &Table,
    weighting: &impl Weighting,
    settings: &Settings,
) -> Result<Vec<Vec<usize>>> {
    let tree = Tree::of(job, table)?;
    job.expect(tree.n_points());
    let survey = Survey::take(job, &tree, weighting, settings.eps)?;
    let members = Memberships::find(job, &survey, settings, settings.max_dims)?;
    let tightened = settings.tighten.then(|| members.tightened(job, &survey, settings)).transpose()?;
    Ok([members].into_iter().chain(tightened).map(|members| members.sizes(&tree)).collect())
}

fn map_points<T: Send>(job: &Job, tree: &Tree, work: impl Fn(usize) -> T + Sync + Send) -> Result<Vec<T>> {
    let parts = job.map(blocks(tree.n_points(), 128), |points| {
        job.advance(points.len());
        Ok(points.map(&work).collect::<Vec<T>>())
    })?;
    Ok(parts.into_iter().flatten().collect())
}
