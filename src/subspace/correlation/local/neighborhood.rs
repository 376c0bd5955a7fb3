//! One pass over all ε-neighbourhoods, which gives every point its shape.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::lanes::{LANES, Lanes};
use super::{Shape, Weighting};
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::neighbors::{Kernel, Tree, squared_limit};

/// In many columns a search costs far more than its result, so lists are kept up to this many
/// entries for each column, from 4 to 16. The other points search again.
const KEPT_NEIGHBORS: usize = 8 << 20;

/// The points of a tree, row after row.
struct Padded {
    values: Vec<Lanes>,
    weights: Vec<f64>,
    n_columns: usize,
}

impl Padded {
    fn new(tree: &Tree) -> Self {
        let (n_columns, points) = (tree.n_dims(), 0..tree.n_points());
        let mut values = vec![[0.0; LANES]; points.len() * n_columns.div_ceil(LANES)];
        for (point, row) in values.chunks_exact_mut(n_columns.div_ceil(LANES)).enumerate() {
            (0..n_columns).for_each(|dim| row.as_flattened_mut()[dim] = tree.point(point).get(dim));
        }
        Self { values, weights: points.map(|point| tree.rows(point).len() as f64).collect(), n_columns }
    }

    #[inline(always)]
    fn row(&self, point: usize) -> &[Lanes] {
        let stride = self.n_columns.div_ceil(LANES);
        &self.values[point * stride..][..stride]
    }

    #[inline(always)]
    fn at(&self, point: usize) -> &[f64] {
        &self.row(point).as_flattened()[..self.n_columns]
    }
}

/// The points within ε of a point, itself included.
pub struct Neighborhood<'a> {
    all: &'a Padded,
    point: usize,
    pub points: &'a [u32],
    pub n_columns: usize,
    /// The rows at these points.
    pub total: f64,
}

impl Neighborhood<'_> {
    #[inline(always)]
    pub fn own(&self) -> &[Lanes] {
        self.all.row(self.point)
    }

    /// Each neighbour, with the number of rows there.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = (&[Lanes], f64)> {
        self.points.iter().map(
            #[inline(always)]
            |&other| (self.all.row(other as usize), self.all.weights[other as usize]),
        )
    }
}

/// A point's ellipsoid.
enum Ellipsoid {
    Whole(Shape),
    /// All that is needed of a shape with many long axes: the neighbours inside, and its extents.
    Listed {
        n_dims: usize,
        inside: Box<[u32]>,
        extents: Vec<f64>,
    },
}

pub struct Survey<'a, W> {
    pub tree: &'a Tree,
    weighting: &'a W,
    pub eps: f64,
    limit: f64,
    all: Padded,
    points: Vec<(Ellipsoid, Option<Box<[u32]>>)>,
}

/// Refuses shapes that would not fit. Only a point with a neighbour for each column keeps a large one.
fn check_shapes(job: &Job, tree: &Tree, size: usize, limit: f64) -> Result<()> {
    let check = |n_large: usize| {
        let small = size.min(LANES * tree.n_dims()) + 5 * tree.n_dims() + 24;
        let floats = size as f64 * n_large as f64 + small as f64 * tree.n_points() as f64;
        check_memory(8.0 * floats, "the rows' weights", "lower eps, or use fewer columns or rows")
    };
    check(tree.n_points()).or_else(|_| {
        check(0)?;
        let large = tree.dense(job, Kernel::Rectangular, limit, tree.n_dims() as f64)?;
        check(large.into_iter().filter(|&large| large).count())
    })
}

impl<'a, W: Weighting> Survey<'a, W> {
    pub fn take(job: &Job, tree: &'a Tree, weighting: &'a W, eps: f64) -> Result<Self> {
        let (limit, n_columns) = (squared_limit(eps), tree.n_dims());
        check_shapes(job, tree, weighting.size(n_columns), limit)?;
        let (all, kept) = (Padded::new(tree), AtomicUsize::new(0));
        let learn = |scratch: &mut W::Scratch, point: usize, points: &[u32]| {
            let total = points.iter().map(|&other| tree.rows(other as usize).len()).sum::<usize>() as f64;
            let around = Neighborhood { all: &all, point, points, n_columns, total };
            let shape = crate::vectorized!(weighting.learn(&around, scratch));
            if points.len() >= n_columns || shape.values.len() <= LANES * n_columns {
                return Ellipsoid::Whole(shape);
            }
            let mut inside = Vec::new();
            crate::vectorized!(for &other in points {
                if weighting.squared(&shape, all.at(point), all.at(other as usize)) <= limit {
                    inside.push(other);
                }
            });
            let extents = weighting.extents(&shape, n_columns);
            Ellipsoid::Listed { n_dims: shape.n_dims, inside: inside.into(), extents }
        };
        let points =
            tree.map_neighborhoods(job, tree, limit, Default::default, |scratch, point, points| {
                job.check()?;
                job.advance(1);
                let fits = kept.fetch_add(points.len(), Relaxed) < KEPT_NEIGHBORS * n_columns.clamp(4, 16);
                Ok((learn(scratch, point, points), fits.then(|| points.into())))
            })?;
        Ok(Self { tree, weighting, eps, limit, all, points })
    }

    pub fn n_dims(&self, point: usize) -> usize {
        match self.points[point].0 {
            Ellipsoid::Whole(Shape { n_dims, .. }) | Ellipsoid::Listed { n_dims, .. } => n_dims,
        }
    }

    /// How far a point's ellipsoid extends along each column.
    pub fn deviations(&self, point: usize) -> Vec<f64> {
        let extents = match &self.points[point].0 {
            Ellipsoid::Whole(shape) => self.weighting.extents(shape, self.all.n_columns),
            Ellipsoid::Listed { extents, .. } => extents.clone(),
        };
        extents.into_iter().map(|extent| self.eps * extent).collect()
    }

    pub fn at(&self, point: usize) -> &[f64] {
        self.all.at(point)
    }

    /// Visits the Euclidean neighbours, ascending, while `visit` returns true.
    pub fn visit(&self, point: usize, mut visit: impl FnMut(usize) -> bool) {
        match &self.points[point].1 {
            Some(list) => list.iter().all(|&other| visit(other as usize)),
            None => self.tree.visit(self.tree.point(point), self.limit, |other, _| visit(other)),
        };
    }

    /// Whether a neighbour lies in a point's ellipsoid.
    #[inline(always)]
    fn holds(&self, point: usize, other: usize) -> bool {
        match &self.points[point].0 {
            Ellipsoid::Whole(shape) => {
                self.weighting.squared(shape, self.at(point), self.at(other)) <= self.limit
            }
            Ellipsoid::Listed { inside, .. } => inside.binary_search(&(other as u32)).is_ok(),
        }
    }

    pub fn are_close(&self, a: usize, b: usize) -> bool {
        crate::vectorized!(self.holds(a, b) && self.holds(b, a))
    }
}
