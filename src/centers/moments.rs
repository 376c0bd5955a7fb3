//! The weight, mean and scatter of groups of rows.

use super::lanes::{add_products, dot, lanes_for, load, rows_of, task_rows};
use super::nearest::members;
use super::{check_finite, check_not_empty};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks, check_memory, parts};
use crate::model::tile::{GROUP, Lane, TILE};
use crate::table::{Rows, Table};

/// Which products of columns are summed.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// One value per column.
    Diagonal,
    /// A symmetric matrix.
    Full,
}

impl Shape {
    pub fn len(self, width: usize) -> usize {
        if self == Self::Full { width * width } else { width }
    }

    /// The step from one diagonal entry to the next.
    pub fn diagonal_step(self, width: usize) -> usize {
        if self == Self::Full { width + 1 } else { 1 }
    }

    /// Adds `factor` times the vector's products with itself.
    fn add_outer(self, vector: &[f64], factor: f64, sums: &mut [f64]) {
        match self {
            Self::Diagonal => sums.iter_mut().zip(vector).for_each(|(sum, a)| *sum += factor * (a * a)),
            Self::Full => {
                for (row, a) in sums.chunks_mut(vector.len()).zip(vector) {
                    row.iter_mut().zip(vector).for_each(|(sum, b)| *sum += factor * (a * b));
                }
            }
        }
    }

    /// Refuses sums for `count` groups, each held by many tasks, that cannot fit.
    pub fn check_memory(self, count: usize, table: &Table) -> Result<()> {
        let tasks = table.n_rows().div_ceil(task_rows(table.n_rows()));
        let bytes = 8.0 * (count as f64) * (tasks + 3) as f64 * (self.len(table.n_columns()) + 16) as f64;
        check_memory(bytes, "the clusters' moments", "lower n_clusters, or choose fewer columns")
    }
}

/// Which rows are in which groups.
#[derive(Clone, Copy)]
pub enum Membership<'a> {
    /// A label per row, and the number of groups. A negative label is no group.
    Hard(&'a [i32], usize),
    /// A column of row weights per group.
    Soft(&'a Table),
}

/// A group with no weight has zeros throughout.
#[derive(Clone)]
pub struct Moments {
    pub weight: f64,
    pub mean: Vec<f64>,
    /// Σ w (x - mean)(x - mean)ᵀ, or its diagonal.
    pub scatter: Vec<f64>,
}

impl Moments {
    pub fn empty(shape: Shape, width: usize) -> Self {
        Self { weight: 0.0, mean: vec![0.0; width], scatter: vec![0.0; shape.len(width)] }
    }

    /// The moments of two groups together.
    pub fn merged(&self, other: &Self, shape: Shape) -> Self {
        if self.weight == 0.0 {
            return other.clone();
        }
        if other.weight == 0.0 {
            return self.clone();
        }
        let weight = self.weight + other.weight;
        let share = other.weight / weight;
        let gap: Vec<f64> = other.mean.iter().zip(&self.mean).map(|(a, b)| a - b).collect();
        let mut scatter: Vec<f64> = self.scatter.iter().zip(&other.scatter).map(|(a, b)| a + b).collect();
        shape.add_outer(&gap, self.weight * share, &mut scatter);
        Self {
            weight,
            mean: self.mean.iter().zip(&gap).map(|(mean, gap)| mean + share * gap).collect(),
            scatter,
        }
    }

    /// The moments of a group less those of a part of it.
    pub fn without(&self, mut part: Self, shape: Shape) -> Self {
        if part.weight == self.weight {
            return Self::empty(shape, self.mean.len());
        }
        part.weight = -part.weight;
        part.scatter.iter_mut().for_each(|sum| *sum = -*sum);
        self.merged(&part, shape)
    }
}

/// Running sums of rows' offsets from an origin near their mean.
pub struct Sums {
    shape: Shape,
    weight: f64,
    first: Vec<f64>,
    /// Of a full matrix, only the lower triangle.
    second: Vec<f64>,
}

impl Sums {
    pub fn new(shape: Shape, width: usize) -> Self {
        Self { shape, weight: 0.0, first: vec![0.0; width], second: vec![0.0; shape.len(width)] }
    }

    /// Adds a tile of rows. `offsets` is scratch space, a lane per column.
    pub fn add(&mut self, lanes: &[Lane], weights: &Lane, len: usize, origin: &[f64], offsets: &mut [Lane]) {
        // A row's offsets are scaled by the root of its weight, so that their products carry it.
        let (mut roots, mut rows, mut count) = (Lane::default(), [0_u8; TILE], 0);
        crate::vectorized!({
            roots.0[..len].iter_mut().zip(&weights.0).for_each(|(root, weight)| *root = weight.sqrt());
            // Most rows of a mixture have no weight in most of its components.
            let is_sparse = 4 * roots.0.iter().filter(|&&root| root > 0.0).count() < len;
            if is_sparse {
                for row in 0..len {
                    (rows[count], roots.0[count]) = (row as u8, roots.0[row]);
                    count += usize::from(roots.0[row] > 0.0);
                }
                roots.0[count..].fill(0.0);
            }
            let len = if is_sparse { count } else { len };
            self.weight += dot(&roots, &roots, len);
            for (column, (lane, &y)) in lanes.iter().zip(origin).enumerate().filter(|_| len > 0) {
                let out = &mut offsets[if self.shape == Shape::Full { column } else { 0 }];
                let scaled = out.0[..len].iter_mut().zip(&roots.0);
                if is_sparse {
                    scaled
                        .zip(&rows)
                        .for_each(|((out, root), &row)| *out = root * (lane.0[row as usize] - y));
                } else {
                    scaled.zip(&lane.0).for_each(|((out, root), x)| *out = root * (x - y));
                }
                out.0[len..len.next_multiple_of(GROUP)].fill(0.0);
                self.first[column] += dot(out, &roots, len);
                if self.shape == Shape::Diagonal {
                    self.second[column] += dot(out, out, len);
                }
            }
            if self.shape == Shape::Full && len > 0 {
                add_products(offsets, len, &mut self.second);
            }
        });
    }

    pub fn absorb(&mut self, other: &Self) {
        self.weight += other.weight;
        self.first.iter_mut().zip(&other.first).for_each(|(sum, more)| *sum += more);
        self.second.iter_mut().zip(&other.second).for_each(|(sum, more)| *sum += more);
    }

    pub fn finish(self, origin: &[f64]) -> Result<Moments> {
        let Self { shape, weight, first, second: mut scatter } = self;
        let width = first.len();
        if weight < f64::MIN_POSITIVE {
            return Ok(Moments::empty(shape, width));
        }
        if shape == Shape::Full {
            for a in 0..width {
                (0..a).for_each(|b| scatter[b * width + a] = scatter[a * width + b]);
            }
        }
        let shift: Vec<f64> = first.iter().map(|sum| sum / weight).collect();
        shape.add_outer(&shift, -weight, &mut scatter);
        for square in scatter.iter_mut().step_by(shape.diagonal_step(width)) {
            *square = check_finite(*square)?.max(0.0);
        }
        Ok(Moments { weight, mean: origin.iter().zip(&shift).map(|(a, b)| a + b).collect(), scatter })
    }
}

/// Adds up the tasks' sums for each group, in order.
pub fn finish_all<'a>(
    parts: Vec<Vec<Sums>>,
    origins: impl Iterator<Item = &'a [f64]>,
) -> Result<Vec<Moments>> {
    let totals = parts.into_iter().reduce(|mut totals, part| {
        totals.iter_mut().zip(&part).for_each(|(total, more)| total.absorb(more));
        totals
    });
    totals.into_iter().flatten().zip(origins).map(|(sums, origin)| sums.finish(origin)).collect()
}

/// The moments of each group.
pub fn moments(job: &Job, table: &Table, membership: Membership, shape: Shape) -> Result<Vec<Moments>> {
    check_not_empty(table)?;
    let (n_rows, count) = match membership {
        Membership::Hard(labels, count) => (labels.len(), count),
        Membership::Soft(weights) => (weights.n_rows(), weights.n_columns()),
    };
    ensure!(
        n_rows == table.n_rows(),
        "the memberships have {n_rows} rows, but the table has {}",
        table.n_rows()
    );
    shape.check_memory(count, table)?;
    match membership {
        Membership::Hard(labels, count) => {
            ensure!(
                labels.iter().all(|&label| i64::from(label) < count as i64),
                "labels must be below {count}"
            );
            of_lists(job, table, &members(labels, count), shape)
        }
        Membership::Soft(weights) => of_weights(job, table, weights, shape),
    }
}

/// The moments of each list of rows.
pub fn of_lists(job: &Job, table: &Table, lists: &[Vec<u32>], shape: Shape) -> Result<Vec<Moments>> {
    let (width, ones) = (table.n_columns(), Lane([1.0; TILE]));
    let firsts: Vec<u32> = lists.iter().map(|rows| rows.first().copied().unwrap_or(0)).collect();
    let origins = rows_of(table, &firsts);
    let origin = |group: usize| &origins[group * width..][..width];
    let size = task_rows(table.n_rows());
    let tasks =
        lists.iter().enumerate().flat_map(|(group, rows)| rows.chunks(size).map(move |part| (group, part)));
    let scratch = || (lanes_for(table), lanes_for(table));
    let parts = job.map_with(tasks, scratch, |(lanes, offsets), (group, rows)| {
        let mut sums = Sums::new(shape, width);
        for rows in rows.chunks(TILE) {
            job.check()?;
            load(table, &Rows::Picked(rows), lanes);
            sums.add(lanes, &ones, rows.len(), origin(group), offsets);
        }
        Ok((group, sums))
    })?;
    let mut totals: Vec<Sums> = lists.iter().map(|_| Sums::new(shape, width)).collect();
    parts.iter().for_each(|(group, sums)| totals[*group].absorb(sums));
    finish_all(vec![totals], origins.chunks(width))
}

fn of_weights(job: &Job, table: &Table, weights: &Table, shape: Shape) -> Result<Vec<Moments>> {
    let (n_rows, width, count) = (table.n_rows(), table.n_columns(), weights.n_columns());
    let heaviest = job.map(0..count, |group| {
        let column = weights.column(group);
        ensure!(
            column.iter().all(|w| (0.0..f64::INFINITY).contains(w)),
            "weights must be finite and not negative"
        );
        Ok((0..n_rows).fold(0, |best, row| if column[row] > column[best] { row } else { best }) as u32)
    })?;
    let origins = rows_of(table, &heaviest);
    let scratch = || (lanes_for(table), lanes_for(table), Lane::default());
    let found =
        job.map_with(blocks(n_rows, task_rows(n_rows)), scratch, |(lanes, offsets, weight), rows| {
            let mut sums: Vec<Sums> = (0..count).map(|_| Sums::new(shape, width)).collect();
            for span in parts(rows, TILE) {
                job.check()?;
                let rows = Rows::Span(span);
                load(table, &rows, lanes);
                for (group, (sums, origin)) in sums.iter_mut().zip(origins.chunks(width)).enumerate() {
                    weights.read(group, &rows, &mut weight.0);
                    sums.add(lanes, weight, rows.len(), origin, offsets);
                }
            }
            Ok(sums)
        })?;
    finish_all(found, origins.chunks(width))
}
