//! What one pass tells about each column.

use super::{Rows, Table};
use crate::error::Result;
use crate::job::{Job, blocks};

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

impl Summary {
    const EMPTY: Self = Self { known: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, whole: true };

    fn merge(&mut self, other: &Self) {
        self.known += other.known;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.whole &= other.whole;
    }

    #[inline(always)]
    fn add(&mut self, values: &[f64; STEP]) {
        let (mut min, mut max) = ([self.min; 16], [self.max; 16]);
        for group in values.as_chunks::<16>().0 {
            for i in 0..16 {
                min[i] = if group[i] < min[i] { group[i] } else { min[i] };
                max[i] = if group[i] > max[i] { group[i] } else { max[i] };
            }
        }
        // After the first rows the extremes rarely move, and this test is cheaper than the folds.
        if (0..16).fold(false, |moved, i| moved | (min[i] != self.min) | (max[i] != self.max)) {
            self.min = min.into_iter().fold(self.min, f64::min);
            self.max = max.into_iter().fold(self.max, f64::max);
        }
        self.known += values.iter().filter(|value| !value.is_nan()).count();
        self.whole = self.whole && values.iter().fold(true, |all, &x| all & (x.is_nan() | (x == x.trunc())));
    }
}

const STEP: usize = 256;

impl Table {
    pub fn summarize(&self, job: &Job) -> Result<Vec<Summary>> {
        let parts = job.map(blocks(self.n_rows, 128 * STEP), |block| {
            let mut found = vec![Summary::EMPTY; self.n_columns()];
            let mut values = [0.0; STEP];
            for part in blocks(block.len(), STEP) {
                let rows = Rows::Span(block.start + part.start..block.start + part.end);
                values[part.len()..].fill(f64::NAN);
                for (column, summary) in found.iter_mut().enumerate() {
                    self.read(column, &rows, &mut values);
                    crate::vectorized!(summary.add(&values));
                }
            }
            Ok(found)
        })?;
        let mut total = vec![Summary::EMPTY; self.n_columns()];
        for part in &parts {
            total.iter_mut().zip(part).for_each(|(all, some)| all.merge(some));
        }
        Ok(total)
    }
}
