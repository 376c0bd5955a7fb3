//! Columns for one seed from random sets of rows (Procopiuc, Jones, Agarwal and Murali, 2002).
//!
//! A trial draws a few rows and keeps the columns in which all of them are near the seed. The paper
//! draws from all rows, and needs millions of trials to get a set that lies within one cluster. But a
//! set that yields t columns has only rows that are near in t columns, so `search` draws from those, for
//! the least t that could win. Before that it draws from narrower pools, in which the seed's own cluster
//! has a larger share.

use rand::RngExt;
use rustc_hash::FxHashSet;

use super::bits;
use super::masks::{Best, Masks};
use crate::error::Result;
use crate::job::Job;
use crate::random::Rng;

#[derive(Clone, Copy)]
pub struct Trials {
    /// Rows per trial: the paper's r.
    set_size: usize,
    limit: usize,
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

    /// Leaves in `columns` those in which a random set is near the seed. Gives up below `least` of them.
    fn draw(
        &self,
        masks: &Masks,
        rows: &[usize],
        least: usize,
        rng: &mut Rng,
        columns: &mut Vec<usize>,
    ) -> bool {
        (0..self.set_size).all(|_| {
            let row = rows[rng.random_range(0..rows.len())];
            let mut kept = 0;
            for at in 0..columns.len() {
                let column = columns[at];
                columns[kept] = column;
                kept += (masks.near[column][row / 64] >> (row % 64) & 1) as usize;
            }
            columns.truncate(kept);
            kept >= least
        })
    }

    /// DOC: offers the box of every trial.
    pub fn search(&self, job: &Job, masks: &Masks, rng: &mut Rng, best: &mut Best) -> Result<()> {
        let frequent = masks.frequent(best.min_rows);
        let tally = masks.tally(masks.rows, &frequent);
        let (mut seen, mut columns) = (FxHashSet::default(), Vec::new());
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
                columns.clone_from(&frequent);
                if self.draw(masks, &rows, least, rng, &mut columns) && !seen.contains(&columns) {
                    best.offer(masks, &columns, masks.support(&columns));
                    seen.insert(columns.clone());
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
        let (mut longest, mut columns) = (Vec::new(), Vec::new());
        for _ in 0..self.count(rows.len(), best.min_rows) {
            job.check()?;
            columns.clone_from(&frequent);
            if self.draw(masks, &rows, longest.len() + 1, rng, &mut columns)
                && masks.support(&columns) >= best.min_rows
            {
                longest.clone_from(&columns);
                if longest.len() >= enough {
                    break;
                }
            }
        }
        best.offer(masks, &longest, masks.support(&longest));
        Ok(())
    }
}
