//! Lloyd's k-means with row weights.
//!
//! A round labels the rows through the scorer. The clusters' sums are kept between rounds, and
//! only rows that changed cluster are read again, while they are still in the cache.
//! On a long table the restarts see a weighted sample, and only the best goes on with all rows.

use super::lanes::{for_many_passes, rows_of, task_rows};
use super::moments::{Shape, of_lists};
use super::nearest::{check_assigned, close_gaps, costliest, euclidean, own_distances};
use super::seeding::{coreset, plus_plus_with, sketch};
use super::{check_finite, check_not_empty};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks};
use crate::model::tile::TILE;
use crate::random::stream;
use crate::score::{Pass, Worker};
use crate::table::Table;

pub enum Start<'a> {
    /// The best of several runs from greedy k-means++.
    Seeded { n_clusters: usize, n_init: usize, seed: u64 },
    /// One run from these centres, one after another.
    Given(&'a [f64]),
}

#[derive(Clone, Copy)]
pub struct Stop {
    /// How often the centres may move.
    pub max_iter: usize,
    /// A summed squared move that counts as none, as a share of the columns' mean variance.
    pub tolerance: f64,
}

/// Every row is labelled with its nearest centre, and every centre has a row.
pub struct Partition {
    pub centers: Vec<f64>,
    pub labels: Vec<i32>,
    /// The weighted sum of squared distances.
    pub inertia: f64,
    pub n_iter: usize,
}

/// Per cluster, over its rows of positive weight: their number, weight and offsets from its origin.
struct Totals {
    counts: Vec<i64>,
    weights: Vec<f64>,
    offsets: Vec<f64>,
    moved: usize,
}

impl Totals {
    fn new(count: usize, width: usize) -> Self {
        Self {
            counts: vec![0; count],
            weights: vec![0.0; count],
            offsets: vec![0.0; count * width],
            moved: 0,
        }
    }

    /// Adds a row to a cluster or, with a negative weight, takes it out.
    #[inline(always)]
    fn add(&mut self, label: usize, row: &[f64], weight: f64, origins: &[f64]) {
        let place = label * row.len()..(label + 1) * row.len();
        self.counts[label] += i64::from(weight > 0.0) - i64::from(weight < 0.0);
        self.weights[label] += weight;
        for ((sum, x), origin) in self.offsets[place.clone()].iter_mut().zip(row).zip(&origins[place]) {
            *sum += weight * (x - origin);
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(sum, more)| *sum += more);
        self.weights.iter_mut().zip(&other.weights).for_each(|(sum, more)| *sum += more);
        self.offsets.iter_mut().zip(&other.offsets).for_each(|(sum, more)| *sum += more);
        self.moved += other.moved;
    }
}

struct Run<'a> {
    job: &'a Job,
    table: &'a Table,
    weights: Option<&'a [f64]>,
    centers: Vec<f64>,
    /// Where each centre started.
    origins: Vec<f64>,
    labels: Vec<i32>,
    totals: Totals,
}

impl Run<'_> {
    /// Labels all rows and brings the totals up to date.
    fn assign(&mut self) -> Result<()> {
        const STEP: usize = 8 * TILE;
        let (table, weights, origins) = (self.table, self.weights, &self.origins);
        let (width, count, size) = (table.n_columns(), self.totals.counts.len(), task_rows(table.n_rows()));
        let scorer = euclidean(&self.centers, width)?;
        let pass = Pass::new(&scorer, self.job, table)?;
        let work = |worker: &mut Worker, (start, labels): (usize, &mut [i32])| {
            let (mut change, mut fresh, mut moved) = (Totals::new(count, width), [0; STEP], [0; STEP]);
            for (start, labels) in (start..).step_by(STEP).zip(labels.chunks_mut(STEP)) {
                let fresh = &mut fresh[..labels.len()];
                worker.labels(start..start + labels.len(), fresh)?;
                let n_moved = crate::vectorized!(differing(labels, fresh, start, &mut moved));
                for rows in moved[..n_moved].chunks(TILE) {
                    let values = rows_of(table, rows);
                    crate::vectorized!(for (&row, values) in rows.iter().zip(values.chunks(width)) {
                        let (at, weight) =
                            (row as usize - start, weights.map_or(1.0, |all| all[row as usize]));
                        for (label, weight) in [(labels[at], -weight), (fresh[at], weight)] {
                            if label >= 0 {
                                change.add(label as usize, values, weight, origins);
                            }
                        }
                    });
                }
                labels.copy_from_slice(fresh);
                change.moved += n_moved;
            }
            Ok(change)
        };
        let tasks = (0..).step_by(size).zip(self.labels.chunks_mut(size));
        self.totals.moved = 0;
        self.job
            .map_with(tasks, || pass.worker(), work)?
            .iter()
            .for_each(|change| self.totals.absorb(change));
        Ok(())
    }

    /// Moves the centres to their means, and returns the sum of the squared moves.
    fn move_centers(&mut self) -> f64 {
        let (width, mut shift) = (self.table.n_columns(), 0.0);
        for (place, center) in self.centers.iter_mut().enumerate() {
            let (count, weight) = (self.totals.counts[place / width], self.totals.weights[place / width]);
            if count > 0 && weight > 0.0 {
                let mean = self.origins[place] + self.totals.offsets[place] / weight;
                shift += (mean - *center).powi(2);
                *center = mean;
            }
        }
        shift
    }

    /// Each row's weighted squared distance to its centre.
    fn costs(&self) -> Result<Vec<f64>> {
        let mut costs = own_distances(self.job, self.table, &self.centers, &self.labels)?;
        costs.iter_mut().zip(self.weights.unwrap_or(&[])).for_each(|(cost, weight)| *cost *= weight);
        Ok(costs)
    }

    /// Puts the centres of empty clusters on the costliest rows. False if none could be placed.
    fn reseed(&mut self) -> Result<bool> {
        let width = self.table.n_columns();
        let empty: Vec<usize> =
            (0..self.totals.counts.len()).filter(|&c| self.totals.counts[c] == 0).collect();
        if empty.is_empty() {
            return Ok(false);
        }
        let rows = costliest(&self.costs()?, empty.len());
        for (&label, row) in empty.iter().zip(rows_of(self.table, &rows).chunks(width)) {
            let place = label * width..(label + 1) * width;
            self.centers[place.clone()].copy_from_slice(row);
            self.origins[place.clone()].copy_from_slice(row);
            self.totals.offsets[place].fill(0.0);
            self.totals.weights[label] = 0.0;
        }
        Ok(!rows.is_empty())
    }

    fn converge(mut self, max_iter: usize, least_shift: f64) -> Result<Partition> {
        self.assign()?;
        check_assigned(&self.labels)?;
        let mut n_iter = 0;
        while n_iter < max_iter {
            n_iter += 1;
            let shift = check_finite(self.move_centers())?;
            let reseeded = self.reseed()?;
            self.assign()?;
            let settled = shift <= least_shift && !reseeded && !self.totals.counts.contains(&0);
            if self.totals.moved == 0 || settled {
                break;
            }
        }
        let inertia = check_finite(self.costs()?.iter().sum())?;
        let width = self.table.n_columns();
        let kept = close_gaps(&mut self.labels, self.totals.counts.len());
        let centers =
            kept.iter().flat_map(|label| &self.centers[label * width..][..width]).copied().collect();
        Ok(Partition { centers, labels: self.labels, inertia, n_iter })
    }
}

/// Lists the rows, numbered from `start`, whose labels differ, and returns their number.
#[inline(always)]
fn differing(old: &[i32], new: &[i32], start: usize, out: &mut [u32]) -> usize {
    let mut count = 0;
    for (start, (old, new)) in (start..).step_by(32).zip(old.chunks(32).zip(new.chunks(32))) {
        if old.iter().zip(new).fold(0, |any, (a, b)| any | (a ^ b)) != 0 {
            for (row, (a, b)) in (start..).zip(old.iter().zip(new)) {
                out[count] = row as u32;
                count += usize::from(a != b);
            }
        }
    }
    count
}

/// The columns' mean variance, on evenly spaced rows.
fn rough_variance(job: &Job, table: &Table) -> Result<f64> {
    let rows: Vec<u32> = (0..table.n_rows() as u32).step_by(table.n_rows().div_ceil(TILE)).collect();
    let all = of_lists(job, table, &[rows], Shape::Diagonal)?.swap_remove(0);
    Ok(all.scatter.iter().sum::<f64>() / (all.weight * table.n_columns() as f64))
}

/// Clusters the rows. Too few distinct rows give fewer clusters.
pub fn kmeans(
    job: &Job,
    table: &Table,
    weights: Option<&[f64]>,
    start: Start,
    stop: Stop,
) -> Result<Partition> {
    check_not_empty(table)?;
    if let Some(weights) = weights {
        let valid =
            weights.iter().all(|w| (0.0..f64::INFINITY).contains(w)) && weights.iter().any(|&w| w > 0.0);
        ensure!(
            weights.len() == table.n_rows(),
            "{} weights do not suit {} rows",
            weights.len(),
            table.n_rows()
        );
        ensure!(valid, "weights must be finite, not negative, and not all zero");
    }
    let (table, width) = (&for_many_passes(table)?, table.n_columns());
    let least_shift = stop.tolerance * rough_variance(job, table)?;
    let run = |centers: Vec<f64>| {
        let (totals, labels) = (Totals::new(centers.len() / width, width), vec![-1; table.n_rows()]);
        Run { job, table, weights, origins: centers.clone(), centers, labels, totals }
            .converge(stop.max_iter, least_shift)
    };
    let (n_clusters, n_init, seed) = match start {
        Start::Seeded { n_clusters, n_init, seed } => (n_clusters, n_init, seed),
        Start::Given(centers) => {
            let whole = !centers.is_empty() && centers.len() % width == 0;
            ensure!(whole && centers.iter().all(|y| y.is_finite()), "each start needs {width} finite values");
            return run(centers.into());
        }
    };
    ensure!(n_clusters > 0 && n_init > 0, "n_clusters and n_init must be positive");
    let size = n_clusters.saturating_mul(512).max(1 << 14);
    if size <= table.n_rows() / 4 {
        let (sample, weights) = coreset(job, table, weights, n_clusters, size, &mut stream(seed, u64::MAX))?;
        let best = kmeans(job, &sample, Some(&weights), Start::Seeded { n_clusters, n_init, seed }, stop)?;
        if best.centers.len() == n_clusters * width {
            return run(best.centers);
        }
    }
    job.expect(n_init);
    let sketch = sketch(job, table, &mut stream(seed, u64::MAX - 1))?;
    // More draws make up for the noise in a sketch's distances.
    let (narrow, effort) = sketch.as_ref().map_or((table, 1), |sketch| (sketch, 2));
    let restart = |index: usize| {
        let rows = plus_plus_with(job, narrow, weights, n_clusters, effort, &mut stream(seed, index as u64))?;
        run(rows_of(table, &rows)).inspect(|_| job.advance(1))
    };
    // Runs on a small table share the cores; a large one needs them, and the memory, for itself.
    let at_once = ((1 << 21) / table.n_rows()).clamp(1, 64);
    let mut best = Vec::new();
    for batch in blocks(n_init, at_once) {
        best.extend(job.map(batch, restart)?);
        best.sort_by(|a, b| a.inertia.total_cmp(&b.inertia));
        best.truncate(1);
    }
    Ok(best.swap_remove(0))
}
