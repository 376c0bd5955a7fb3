//! The rows of one class in a group of columns, copied side by side for the many passes over them.

use std::cell::OnceCell;

use super::information::standardize;
use super::kernels::{or_zero, sum, sum_pairs};
use super::sample::Column;
use crate::vectorized;

/// One column's values in some rows.
#[derive(Clone)]
pub struct Values {
    /// The differences from the mean. NaN for a gap.
    pub offsets: Vec<f32>,
    pub count: f32,
    pub mean: f32,
    pub squares: f32,
}

impl Values {
    pub fn new(mut offsets: Vec<f32>) -> Self {
        vectorized!({
            let count = sum(&offsets, |x| if x.is_nan() { 0.0 } else { 1.0 });
            let mean = sum(&offsets, or_zero) / count.max(1.0);
            offsets.iter_mut().for_each(|x| *x -= mean);
            Self { squares: sum(&offsets, |x| or_zero(x * x)), offsets, count, mean }
        })
    }
}

pub struct Part<'a> {
    pub columns: &'a [&'a Column],
    pub rows: Vec<u32>,
    levels: OnceCell<Vec<Values>>,
    places: OnceCell<Vec<Values>>,
}

impl<'a> Part<'a> {
    pub fn new(columns: &'a [&'a Column], rows: Vec<u32>) -> Self {
        Self { columns, rows, levels: OnceCell::new(), places: OnceCell::new() }
    }

    fn gather(&self, scale: fn(&Column) -> &[f32]) -> Vec<Values> {
        let of = |all: &[f32]| Values::new(self.rows.iter().map(|&row| all[row as usize]).collect());
        self.columns.iter().map(|column| of(scale(column))).collect()
    }

    pub fn levels(&self) -> &[Values] {
        self.levels.get_or_init(|| self.gather(|column| &column.levels))
    }

    pub fn places(&self) -> &[Values] {
        self.places.get_or_init(|| self.gather(|column| &column.places))
    }

    /// The rows on either side of the middle of their main axis.
    pub fn halves(&self) -> [Self; 2] {
        self.halve(self.levels(), |_| 1.0).1.map(|rows| Self::new(self.columns, rows))
    }

    /// The cut between "none" and "some" that explains most of the other columns: its sum of squares and sides.
    ///
    /// It must explain more variance than `least`; that of one column is 1.
    pub fn none_and_some(&self, least: f32) -> Option<(f32, [Self; 2])> {
        let is_none = |slot: usize, row: u32| self.columns[slot].spans[row as usize][0] == 0.0;
        let explained = |slot: usize| {
            let flags = Values::new(self.rows.iter().map(|&row| f32::from(is_none(slot, row))).collect());
            let others = self.levels().iter().enumerate().filter(|other| other.0 != slot);
            let shares = others.map(|(_, other)| {
                let dot = vectorized!(sum_pairs(&other.offsets, &flags.offsets, |x, y| or_zero(x) * y));
                dot * dot / (other.squares * flags.squares).max(1e-6)
            });
            (shares.sum::<f32>(), slot)
        };
        let slots = (0..self.columns.len()).filter(|&slot| self.columns[slot].has_none);
        let (variance, slot) =
            slots.map(explained).filter(|cut| cut.0 > least).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let (none, some) = self.rows.iter().partition(|&&row| is_none(slot, row));
        Some((variance * self.rows.len() as f32, [none, some].map(|rows| Self::new(self.columns, rows))))
    }

    /// How far the greatest eigenvalue of the rows' correlations is above chance, and one half of them.
    pub fn dependence(&self) -> (f32, Vec<u32>) {
        let (eigenvalue, [side, _]) = self.halve(self.places(), |one| one.count / one.squares.max(1e-12));
        (eigenvalue - (1.0 + (self.columns.len() as f32 / self.rows.len() as f32).sqrt()).powi(2), side)
    }

    /// The variance along the main axis of the weighted columns, and the rows on either side of its middle.
    ///
    /// This is power iteration; a category takes its rows' mean score.
    fn halve(&self, values: &[Values], weight: fn(&Values) -> f32) -> (f32, [Vec<u32>; 2]) {
        let (rows, mut eigenvalue) = (&self.rows, 0.0);
        let add = |scores: &mut [f32], slope: f32, values: &Values| {
            vectorized!(for (score, &x) in scores.iter_mut().zip(&values.offsets) {
                *score += slope * or_zero(x);
            })
        };
        let mut scores = vec![0.0; rows.len()];
        for (index, values) in values.iter().enumerate() {
            add(&mut scores, weight(values).sqrt() / (index + 1) as f32, values);
        }
        for _ in 0..6 {
            let mut next = vec![0.0; rows.len()];
            for (column, values) in self.columns.iter().zip(values) {
                if column.categorical {
                    let bins = || rows.iter().map(|&row| column.bins[row as usize] as usize);
                    let mut sums = vec![(0.0, 1.0); column.n_bins() + 1];
                    for (bin, score) in bins().zip(&scores) {
                        sums[bin] = (sums[bin].0 + score, sums[bin].1 + 1.0);
                    }
                    bins().zip(&mut next).for_each(|(bin, score)| *score += sums[bin].0 / sums[bin].1);
                } else {
                    let dot = vectorized!(sum_pairs(&values.offsets, &scores, |x, y| or_zero(x) * y));
                    add(&mut next, weight(values) * dot / rows.len() as f32, values);
                }
            }
            eigenvalue = standardize(&mut next);
            scores = next;
        }
        let mut sides = [Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len())];
        rows.iter().zip(scores).for_each(|(&row, score)| sides[usize::from(score > 0.0)].push(row));
        (eigenvalue, sides)
    }
}
