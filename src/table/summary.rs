//! What one pass tells about each column.

use super::block::BAND;
use super::{Rows, Table};
use crate::error::Result;
use crate::job::{Job, blocks, parts};

const STEP: usize = 256;
const WAYS: usize = 16;

/// A figure of one column that is gathered from its values, NaN being a gap.
trait Tally: Copy + Send + Sync {
    fn add(&mut self, values: &[f64; STEP]);
    fn merge(&mut self, other: &Self);
}

#[derive(Clone, Copy)]
pub struct Summary {
    /// Values that are not gaps.
    pub known: usize,
    /// The extremes of the known values; +∞ and -∞ if there is none.
    pub min: f64,
    pub max: f64,
    /// Whether every known value is a whole number.
    pub whole: bool,
}

impl Tally for Summary {
    #[inline(always)]
    fn add(&mut self, values: &[f64; STEP]) {
        let (mut min, mut max) = ([self.min; WAYS], [self.max; WAYS]);
        for group in values.as_chunks::<WAYS>().0 {
            for i in 0..WAYS {
                min[i] = if group[i] < min[i] { group[i] } else { min[i] };
                max[i] = if group[i] > max[i] { group[i] } else { max[i] };
            }
        }
        // After the first rows the extremes rarely move, and this test is cheaper than the folds.
        if (0..WAYS).fold(false, |moved, i| moved | (min[i] != self.min) | (max[i] != self.max)) {
            self.min = min.into_iter().fold(self.min, f64::min);
            self.max = max.into_iter().fold(self.max, f64::max);
        }
        self.known += count_known(values);
        self.whole = self.whole && values.iter().fold(true, |all, &x| all & (x.is_nan() | (x == x.trunc())));
    }

    fn merge(&mut self, other: &Self) {
        self.known += other.known;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.whole &= other.whole;
    }
}

/// The mean and the squares about it of `value * factor - origin`, merged as by Chan et al. (1979).
#[derive(Clone, Copy, Default)]
struct Spread {
    factor: f64,
    origin: f64,
    count: f64,
    mean: f64,
    squares: f64,
}

impl Tally for Spread {
    #[inline(always)]
    fn add(&mut self, values: &[f64; STEP]) {
        let count = count_known(values) as f64;
        let mean = self.sum(values, |x| x) / count;
        let squares = self.sum(values, |x| (x - mean) * (x - mean));
        self.merge(&Self { count, mean, squares, ..*self });
    }

    fn merge(&mut self, other: &Self) {
        if other.count > 0.0 {
            let (step, share) = (other.mean - self.mean, other.count / (self.count + other.count));
            self.squares += other.squares + step * step * self.count * share;
            self.mean += step * share;
            self.count += other.count;
        }
    }
}

impl Spread {
    #[inline(always)]
    fn sum(&self, values: &[f64; STEP], term: impl Fn(f64) -> f64) -> f64 {
        let mut sums = [0.0; WAYS];
        for group in values.as_chunks::<WAYS>().0 {
            for i in 0..WAYS {
                let term = term(group[i] * self.factor - self.origin);
                sums[i] += if term.is_nan() { 0.0 } else { term };
            }
        }
        sums.iter().sum()
    }
}

#[inline(always)]
fn count_known(values: &[f64; STEP]) -> usize {
    values.iter().filter(|value| !value.is_nan()).count()
}

impl Table {
    pub fn summarize(&self, job: &Job) -> Result<Vec<Summary>> {
        let empty = Summary { known: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, whole: true };
        self.tally(job, vec![empty; self.n_columns()])
    }

    /// The mean and the standard deviation of each column's known values, given their extremes.
    pub fn spreads(&self, job: &Job, extremes: &[(f64, f64)]) -> Result<Vec<(f64, f64)>> {
        crate::ensure!(extremes.len() == self.n_columns(), "each column needs its extremes");
        // In units of a power of two, which changes no digit, squares neither overflow nor vanish.
        let empty = |&(min, max): &(f64, f64)| {
            let factor = 2f64.powi(-max.abs().max(min.abs()).log2().clamp(-1000.0, 1000.0) as i32);
            Spread { factor, origin: min * factor, ..Spread::default() }
        };
        let found = self.tally(job, extremes.iter().map(empty).collect())?;
        let result = |s: Spread| ((s.origin + s.mean) / s.factor, (s.squares / s.count).sqrt() / s.factor);
        Ok(found.into_iter().map(result).collect())
    }

    fn tally<T: Tally>(&self, job: &Job, empty: Vec<T>) -> Result<Vec<T>> {
        let tasks = blocks(self.n_rows, 128 * STEP)
            .flat_map(|rows| blocks(empty.len(), 8 * BAND).map(move |columns| (rows.clone(), columns)));
        let found = job.map(tasks, |(rows, columns)| {
            let mut found = empty[columns.clone()].to_vec();
            let mut lanes = [[0.0; STEP]; BAND];
            for part in parts(rows, STEP) {
                for (band, found) in parts(columns.clone(), BAND).zip(found.chunks_mut(BAND)) {
                    self.read_columns(band, &Rows::Span(part.clone()), &mut lanes);
                    crate::vectorized!(for (tally, lane) in found.iter_mut().zip(&mut lanes) {
                        lane[part.len()..].fill(f64::NAN);
                        tally.add(lane);
                    });
                }
            }
            Ok((columns.start, found))
        })?;
        let mut total = empty;
        for (first, part) in &found {
            total[*first..].iter_mut().zip(part).for_each(|(all, some)| all.merge(some));
        }
        Ok(total)
    }
}
