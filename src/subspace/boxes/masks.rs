//! The rows near one seed row, column by column, and the best box found around a seed.

use super::region::{Region, Side};
use super::sample::Sample;
use super::tally::Tally;
use crate::rowset::bits::{self, Bits};

/// In a wider table, a screened search looks at so many columns: those most crowded around its seed.
pub const SCREENED_COLUMNS: usize = 96;

/// A column here is a position in `sides`.
pub struct Masks<'a> {
    pub seed: usize,
    /// The rows that are searched.
    pub rows: &'a [u64],
    /// Per column, the side around the seed, and the searched rows within it.
    pub sides: Vec<Side>,
    pub near: Vec<Bits>,
}

impl<'a> Masks<'a> {
    pub fn around(sample: &Sample, seed: usize, widths: &[f64], rows: &'a [u64], screen: bool) -> Self {
        let side = |(column, &deviation): (usize, &f64)| Side {
            column,
            center: sample.columns[column][seed],
            deviation,
        };
        let mut sides: Vec<Side> = widths.iter().enumerate().map(side).collect();
        if screen && sides.len() > SCREENED_COLUMNS {
            let crowding =
                |side: &Side| sample.backgrounds[side.column].crowding(side.center, side.deviation);
            let mut ranked: Vec<_> = sides.iter().map(|side| (crowding(side), *side)).collect();
            ranked.select_nth_unstable_by(SCREENED_COLUMNS, |a, b| b.0.total_cmp(&a.0));
            sides = ranked[..SCREENED_COLUMNS].iter().map(|&(_, side)| side).collect();
            sides.sort_unstable_by_key(|side| side.column);
        }
        let near = sides.iter().map(|side| sample.rows(&[*side], rows)).collect();
        Self { seed, rows, sides, near }
    }

    /// The columns in which at least this many rows are near the seed.
    pub fn frequent(&self, min_rows: usize) -> Vec<usize> {
        (0..self.near.len()).filter(|&column| bits::count(&self.near[column]) >= min_rows).collect()
    }

    /// The number of rows that are near the seed in all of these columns.
    pub fn support(&self, columns: &[usize]) -> usize {
        let mut rows = self.rows.to_vec();
        columns.iter().for_each(|&column| bits::keep(&mut rows, &self.near[column]));
        bits::count(&rows)
    }

    /// For each of `rows`, in how many of these columns it is near the seed.
    pub fn tally(&self, rows: &[u64], columns: &[usize]) -> Tally {
        Tally::new(rows, columns.iter().map(|&column| self.near[column].as_slice()))
    }

    pub fn region(&self, columns: &[usize]) -> Region {
        let mut region: Region = columns.iter().map(|&column| self.sides[column]).collect();
        region.sort_unstable_by_key(|side| side.column);
        region
    }
}

/// The best box so far by DOC's quality, |rows| (1/β)^|columns|, which is kept as its logarithm.
#[derive(Clone)]
pub struct Best {
    pub min_rows: usize,
    /// ln(1/β), the worth of a column.
    gain: f64,
    pub quality: f64,
    pub region: Option<Region>,
    pub seed: usize,
}

impl Best {
    pub fn new(min_rows: usize, trade_off: f64) -> Self {
        Self { min_rows, gain: -trade_off.ln(), quality: f64::NEG_INFINITY, region: None, seed: 0 }
    }

    fn quality_of(&self, n_columns: usize, support: usize) -> f64 {
        (support as f64).ln() + n_columns as f64 * self.gain
    }

    pub fn is_beaten_by(&self, n_columns: usize, support: usize) -> bool {
        n_columns > 0 && support >= self.min_rows && self.quality_of(n_columns, support) > self.quality
    }

    pub fn offer(&mut self, masks: &Masks, columns: &[usize], support: usize) {
        if self.is_beaten_by(columns.len(), support) {
            self.quality = self.quality_of(columns.len(), support);
            (self.region, self.seed) = (Some(masks.region(columns)), masks.seed);
        }
    }
}
