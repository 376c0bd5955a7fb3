//! The best columns for one seed, exactly (Yiu and Mamoulis, 2003).
//!
//! The paper mines an FP-tree. This is branch and bound on bitsets, with one more bound: a box that
//! needs t further columns to win holds only rows that are near the seed in t of them. Dropping the
//! others lowers the supports, which raises t, so most seeds are settled without branching.

use std::cmp::Reverse;

use super::masks::{Best, Masks};
use crate::error::Result;
use crate::job::Job;
use crate::rowset::bits::{self, Bits};
use crate::rowset::count_common;

/// Keeps adding the column that loses the fewest rows. It gives the exact search a box to beat.
pub fn greedy(masks: &Masks, best: &mut Best) {
    let (mut rows, mut size, mut taken) = (masks.rows.to_vec(), bits::count(masks.rows), Vec::new());
    let mut open: Vec<_> = masks.frequent(best.min_rows).into_iter().map(|column| (0, column)).collect();
    loop {
        crate::vectorized!(for (support, column) in &mut open {
            *support = count_common(&rows, &masks.near[*column]);
        });
        open.retain(|&(support, _)| support >= best.min_rows);
        let Some(at) = (0..open.len()).min_by_key(|&at| Reverse(open[at].0)) else { return };
        let (support, column) = open.remove(at);
        if support == size {
            taken.extend(open.extract_if(.., |other| other.0 == size).map(|(_, column)| column));
        }
        size = support;
        bits::keep(&mut rows, &masks.near[column]);
        taken.push(column);
        best.offer(masks, &taken, support);
    }
}

/// Orders the columns by falling support among `rows`, drops the rare ones, and gives the supports.
fn rank(masks: &Masks, rows: &[u64], columns: &mut Vec<usize>, min_rows: usize) -> Vec<usize> {
    let mut ranked = Vec::with_capacity(columns.len());
    crate::vectorized!(for &column in &*columns {
        let support = count_common(rows, &masks.near[column]);
        if support >= min_rows {
            ranked.push((Reverse(support), column));
        }
    });
    ranked.sort_unstable();
    columns.clear();
    columns.extend(ranked.iter().map(|&(_, column)| column));
    ranked.iter().map(|(support, _)| support.0).collect()
}

/// Improves `best` to the seed's optimum. Returns false if it ran out of branches before proving that.
pub fn exact(job: &Job, masks: &Masks, max_branches: usize, best: &mut Best) -> Result<bool> {
    let mut search = Exact { job, masks, best, taken: Vec::new(), branches_left: max_branches };
    search.explore(masks.rows.to_vec(), (0..masks.near.len()).collect())
}

struct Exact<'a> {
    job: &'a Job,
    masks: &'a Masks<'a>,
    best: &'a mut Best,
    taken: Vec<usize>,
    branches_left: usize,
}

impl Exact<'_> {
    /// Tries every way to add some of `open` to the taken columns. No winner has a row outside `rows`.
    fn explore(&mut self, mut rows: Bits, mut open: Vec<usize>) -> Result<bool> {
        loop {
            self.job.check()?;
            let support = bits::count(&rows);
            let supports = rank(self.masks, &rows, &mut open, self.best.min_rows);
            let lossless = supports.partition_point(|&kept| kept == support);
            self.taken.extend(open.drain(..lossless));
            self.best.offer(self.masks, &self.taken, support);

            let Some(able) = self.rows_able_to_win(&rows, &open, &supports[lossless..]) else {
                return Ok(true);
            };
            if able != rows {
                rows = able;
                continue;
            }
            let Some(left) = self.branches_left.checked_sub(1) else { return Ok(false) };
            self.branches_left = left;
            // First with the column that loses the most rows, then without it.
            let (depth, column) = (self.taken.len(), open.remove(open.len() - 1));
            self.taken.push(column);
            if !self.explore(bits::both(&rows, &self.masks.near[column]), open.clone())? {
                return Ok(false);
            }
            self.taken.truncate(depth);
        }
    }

    /// The rows that are near the seed in as many open columns as a winner must add, if one can exist.
    fn rows_able_to_win(&self, rows: &[u64], open: &[usize], supports: &[usize]) -> Option<Bits> {
        let wins = |added: usize, support: usize| self.best.is_beaten_by(self.taken.len() + added, support);
        let mut sizes = (1..=open.len()).filter(|&added| wins(added, supports[added - 1])).peekable();
        sizes.peek()?;
        let tally = self.masks.tally(rows, open);
        sizes.find_map(|added| Some(tally.at_least(added)).filter(|able| wins(added, bits::count(able))))
    }
}
