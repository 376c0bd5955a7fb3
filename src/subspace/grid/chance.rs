//! What a table without clusters would hold, and the clusters that it does not explain.

use super::surprise;
use crate::lattice::{Cells, Component};

/// Each column must make a cluster this much fuller than it would be if the column were unrelated.
pub const MIN_LIFT: f64 = 1.3;
/// Cells of one column with more of the rows than this set none apart.
const MAX_SHARE: f64 = 0.95;

pub struct Chance {
    pub n_rows: f64,
    /// The share of the rows in each cell.
    pub shares: Vec<f64>,
}

impl Chance {
    pub fn expected(&self, unit: &[u32]) -> f64 {
        unit.iter().fold(self.n_rows, |rows, &cell| rows * self.shares[cell as usize])
    }

    /// `MIN_LIFT`, or less on a peak that leaves too few rows outside for any cluster to reach it.
    pub fn least_lift(share: f64, by_chance: f64) -> f64 {
        let is_peak = (MIN_LIFT * by_chance..=MAX_SHARE).contains(&share);
        if is_peak { MIN_LIFT.min(1.0 + 0.7 * (1.0 - share) / share) } else { MIN_LIFT }
    }

    /// Out of as many tries as there are units, chance alone gives a surprise of about their logarithm.
    fn least_surprise(&self, width: usize) -> f64 {
        width.min(2) as f64 * (self.shares.len() as f64).ln() + 1.0
    }

    /// How surprising a cluster's size is, if it is too large for chance.
    pub fn gain(&self, component: &Component) -> Option<f64> {
        let (units, size) = (&component.units.level, component.size as f64);
        let (mut expected, mut if_filled) = (0.0, 0.0);
        for own in units.iter().map(|unit| self.expected(unit).max(f64::MIN_POSITIVE)) {
            expected += own;
            // A dense unit is never empty, so on few rows chance alone beats `expected`.
            if_filled += (own / -(-own).exp_m1()).max(1.0);
        }
        let (gain, least) = (surprise(size, expected), self.least_surprise(units.width()));
        let sets_apart = units.width() > 1 || (MIN_LIFT * expected..=self.n_rows / MIN_LIFT).contains(&size);
        (sets_apart && gain > least && surprise(size, if_filled) > least / 2.0).then_some(gain)
    }

    /// Whether one column makes a cluster fuller. `rests` are its units' supports without that column.
    pub fn matters(&self, cells: &Cells, component: &Component, axis: usize, rests: &[u64]) -> bool {
        let (units, size) = (&component.units.level, component.size as f64);
        let share = |&cell: &u32| cells.supports[cell as usize] as f64 / self.n_rows;
        let mut own: Vec<u32> = units.iter().map(|unit| unit[axis]).collect();
        let unrelated: f64 = own.iter().zip(rests).map(|(cell, &rest)| rest as f64 * share(cell)).sum();
        own.sort_unstable();
        own.dedup();
        let by_chance = own.iter().map(|&cell| self.shares[cell as usize]).sum();
        size >= Self::least_lift(own.iter().map(share).sum(), by_chance) * unrelated
            && surprise(size, unrelated) > self.least_surprise(units.width()) / 2.0
    }
}
