//! Columns for one seed from random sets of rows (Procopiuc, Jones, Agarwal and Murali, 2002).
//!
//! A trial draws a few rows and keeps the columns in which all of them are near the seed. The paper
//! draws from all rows, and needs millions of trials to get a set that lies within one cluster. But a
//! set that yields t columns has only rows that are near in t columns, so `search` draws from those, for
//! the least t that could win. Before that it draws from narrower pools, in which the seed's own cluster
//! has a larger share.

use rand::RngExt;
use rustc_hash::FxHashSet;

use super::masks::{Best, Masks};
use crate::error::Result;
use crate::job::Job;
use crate::random::Rng;
use crate::rowset::bits::{self, Bits};
use crate::rowset::count_bits;

#[derive(Clone, Copy)]
pub struct Trials {
    /// Rows per trial: the paper's r.
    set_size: usize,
    limit: usize,
}

/// The masks by row: for each row that was drawn, a bit for each column in which it is near the seed.
struct Nearness<'a> {
    masks: &'a Masks<'a>,
    frequent: &'a [usize],
    /// Where each row's words end in `words`; 0 until it is drawn.
    ends: Vec<usize>,
    words: Vec<u64>,
    /// The columns that the rows of the current trial share.
    common: Bits,
}

impl<'a> Nearness<'a> {
    fn new(masks: &'a Masks<'a>, frequent: &'a [usize]) -> Self {
        let common = vec![0; masks.near.len().div_ceil(64)];
        Self { masks, frequent, ends: vec![0; 64 * masks.rows.len()], words: Vec::new(), common }
    }

    /// Adds a row to the trial, and gives the number of columns that are left.
    fn add(&mut self, row: usize) -> usize {
        if self.ends[row] == 0 {
            let start = self.words.len();
            self.ends[row] = start + self.common.len();
            self.words.resize(self.ends[row], 0);
            for &column in self.frequent {
                let bit = u64::from(bits::holds(&self.masks.near[column], row));
                self.words[start + column / 64] |= bit << (column % 64);
            }
        }
        let start = self.ends[row] - self.common.len();
        bits::keep(&mut self.common, &self.words[start..]);
        count_bits(&self.common)
    }
}

impl Trials {
    pub fn new(n_columns: usize, trade_off: f64, limit: usize) -> Self {
        // The paper's formula has a pole at β = 1/2.
        let size = (2.0 * n_columns as f64).ln() / -(2.0 * trade_off.min(1.0 / 3.0)).ln();
        Self { set_size: (size as usize).max(1), limit }
    }

    /// The paper's m, (2/α)^r ln 4, with α as a share of the rows that are drawn from.
    fn count(&self, n_rows: usize, min_rows: usize) -> usize {
        let needed = (2.0 * n_rows as f64 / min_rows as f64).powi(self.set_size as i32) * 4f64.ln();
        (needed.ceil() as usize).min(self.limit)
    }

    /// The columns in which a random set is near the seed. Gives up below `least` of them.
    fn draw<'a>(
        &self,
        near: &'a mut Nearness,
        rows: &[usize],
        least: usize,
        rng: &mut Rng,
    ) -> Option<&'a Bits> {
        near.common.fill(u64::MAX);
        let enough = (0..self.set_size).all(|_| near.add(rows[rng.random_range(0..rows.len())]) >= least);
        enough.then_some(&near.common)
    }

    /// DOC: offers the box of every trial.
    pub fn search(&self, job: &Job, masks: &Masks, rng: &mut Rng, best: &mut Best) -> Result<()> {
        let frequent = masks.frequent(best.min_rows);
        let tally = masks.tally(masks.rows, &frequent);
        let (mut seen, mut near) = (FxHashSet::default(), Nearness::new(masks, &frequent));
        let pools: Vec<_> = (1..=frequent.len()).map(|least| tally.at_least(least)).collect();
        let sizes: Vec<_> = pools.iter().map(|pool| bits::count(pool)).collect();
        let mut last_size = 0;
        for (at, pool) in pools.iter().enumerate().rev() {
            let Some(least) = (1..=at + 1).find(|&least| best.is_beaten_by(least, sizes[least - 1])) else {
                break;
            };
            // The widest pool carries the guarantee. The narrower ones double in size on the way there.
            if at + 1 > least && sizes[at] < best.min_rows.max(2 * last_size) {
                continue;
            }
            let rows = bits::positions(pool);
            last_size = rows.len();
            for _ in 0..self.count(rows.len(), best.min_rows) {
                job.check()?;
                if let Some(drawn) = self.draw(&mut near, &rows, least, rng).filter(|&d| !seen.contains(d)) {
                    let columns = bits::positions(drawn);
                    best.offer(masks, &columns, masks.support(&columns));
                    seen.insert(drawn.clone());
                }
            }
        }
        Ok(())
    }

    /// FastDOC: offers only the trial with the most columns, and stops at `enough` of them.
    pub fn search_fast(
        &self,
        job: &Job,
        masks: &Masks,
        enough: usize,
        rng: &mut Rng,
        best: &mut Best,
    ) -> Result<()> {
        let (frequent, rows) = (masks.frequent(best.min_rows), bits::positions(masks.rows));
        let (mut longest, mut near) = (Vec::new(), Nearness::new(masks, &frequent));
        for _ in 0..self.count(rows.len(), best.min_rows) {
            job.check()?;
            if let Some(columns) =
                self.draw(&mut near, &rows, longest.len() + 1, rng).map(|d| bits::positions(d))
                && masks.support(&columns) >= best.min_rows
            {
                longest = columns;
                if longest.len() >= enough {
                    break;
                }
            }
        }
        best.offer(masks, &longest, masks.support(&longest));
        Ok(())
    }
}
