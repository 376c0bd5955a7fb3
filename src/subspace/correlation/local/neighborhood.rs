//! One pass over all ε-neighbourhoods, which gives every point its shape.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Shape, Weighting};
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::neighbors::{Tree, squared_limit};

/// In many columns a search costs far more than its result, so lists are kept up to this many
/// entries in all. The other points search again.
const KEPT_NEIGHBORS: usize = 32 << 20;
const LANES: usize = 8;

/// A point's neighbours less the point, column after column, padded with weightless entries.
#[derive(Default)]
pub struct Offsets {
    pub values: Vec<f64>,
    /// The rows at each neighbour, and at all together.
    pub weights: Vec<f64>,
    pub total: f64,
    /// For the use of a `Weighting`.
    pub scratch: Vec<f64>,
}

/// The product of two columns of `Offsets`, with the same bits on every CPU.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

impl Offsets {
    fn fill(&mut self, tree: &Tree, weights: &[f64], point: usize, neighbors: &[u32]) {
        let padded = neighbors.len().next_multiple_of(LANES);
        self.weights.clear();
        self.weights.extend(neighbors.iter().map(|&other| weights[other as usize]));
        self.total = self.weights.iter().sum();
        self.weights.resize(padded, 0.0);
        self.values.clear();
        for dim in 0..tree.n_dims() {
            let (column, own) = (tree.column(dim), tree.point(point).get(dim));
            self.values.extend(neighbors.iter().map(|&other| column[other as usize] - own));
            self.values.resize((dim + 1) * padded, 0.0);
        }
    }
}

pub struct Survey<'a, W> {
    pub tree: &'a Tree,
    pub weighting: &'a W,
    pub eps: f64,
    limit: f64,
    /// Point after point.
    coordinates: Vec<f64>,
    points: Vec<(Shape, Option<Box<[u32]>>)>,
}

impl<'a, W: Weighting> Survey<'a, W> {
    pub fn take(job: &Job, tree: &'a Tree, weighting: &'a W, eps: f64) -> Result<Self> {
        let floats = weighting.size(tree.n_dims()) + 5 * tree.n_dims() + 16;
        check_memory(
            8.0 * floats as f64 * tree.n_points() as f64,
            "the rows' weights",
            "use fewer columns or rows",
        )?;
        let (limit, kept) = (squared_limit(eps), AtomicUsize::new(0));
        let weights = Vec::from_iter((0..tree.n_points()).map(|point| tree.rows(point).len() as f64));
        let points =
            tree.map_neighborhoods(job, tree, limit, Offsets::default, |offsets, point, neighbors| {
                job.check()?;
                job.advance(1);
                offsets.fill(tree, &weights, point, neighbors);
                let fits = kept.fetch_add(neighbors.len(), Relaxed) < KEPT_NEIGHBORS;
                Ok((weighting.learn(offsets)?, fits.then(|| neighbors.into())))
            })?;
        let coordinates = tree.gather(&Vec::from_iter(0..tree.n_points() as u32));
        Ok(Self { tree, weighting, eps, limit, coordinates, points })
    }

    pub fn shape(&self, point: usize) -> &Shape {
        &self.points[point].0
    }

    pub fn at(&self, point: usize) -> &[f64] {
        &self.coordinates[point * self.tree.n_dims()..][..self.tree.n_dims()]
    }

    /// Visits the Euclidean neighbours, ascending, while `visit` returns true.
    pub fn visit(&self, point: usize, mut visit: impl FnMut(usize) -> bool) {
        match &self.points[point].1 {
            Some(list) => list.iter().all(|&other| visit(other as usize)),
            None => self.tree.visit(self.tree.point(point), self.limit, |other, _| visit(other)),
        };
    }

    pub fn are_close(&self, a: usize, b: usize) -> bool {
        [a, b]
            .iter()
            .all(|&own| self.weighting.squared(self.shape(own), self.at(a), self.at(b)) <= self.limit)
    }
}
