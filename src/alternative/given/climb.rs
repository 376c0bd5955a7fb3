//! Hill climbing on the sums of a matrix within clusters, for minCEntropy (Vinh and Epps, 2010)
//! and NACI. A row is judged in k steps and moved in n. Unlike in Vinh's code, the gain of a move
//! includes the diagonal, so it is exact.

use super::Pairs;
use crate::error::Result;
use crate::job::Job;
use crate::{ensure, vectorized};

/// A gain below this share of the terms behind it is rounding, and could make rows cycle.
const ROUNDING: f64 = 1e-11;

struct Group {
    size: f64,
    /// The sum over its ordered pairs.
    within: f64,
    /// For every row, the sum over the members.
    toward: Vec<f64>,
}

impl Group {
    /// Its sum and size once the row has joined (`sign` is 1) or left (-1).
    fn after(&self, pairs: Pairs, row: usize, sign: f64) -> (f64, f64) {
        (self.within + 2.0 * sign * self.toward[row] + pairs.row(row)[row], self.size + sign)
    }

    fn change(&mut self, pairs: Pairs, row: usize, sign: f64) {
        (self.within, self.size) = self.after(pairs, row, sign);
        vectorized!(self.toward.iter_mut().zip(pairs.row(row)).for_each(|(sum, value)| *sum += sign * value));
    }
}

/// Moves single rows while that raises the objective, which it returns. No cluster is emptied.
///
/// The objective adds the clusters' sums, each divided by its size.
pub fn climb(job: &Job, pairs: Pairs, labels: &mut [i32]) -> Result<f64> {
    let n = pairs.size;
    ensure!(
        labels.len() == n && labels.iter().all(|&label| (0..n as i32).contains(&label)),
        "a start needs {n} labels from 0 to {}",
        n - 1
    );
    let count = labels.iter().max().map_or(0, |&last| last as usize + 1);
    let mut groups: Vec<Group> =
        (0..count).map(|_| Group { size: 0.0, within: 0.0, toward: vec![0.0; n] }).collect();
    for (row, &label) in labels.iter().enumerate() {
        groups[label as usize].change(pairs, row, 1.0);
    }
    let worth = |(within, size): (f64, f64)| within / size.max(1.0);
    let largest = pairs.values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    let least_gain = ROUNDING * largest * worth(((n * n) as f64, n as f64));
    let mut moved = true;
    while std::mem::take(&mut moved) {
        job.check()?;
        for (row, label) in labels.iter_mut().enumerate() {
            let from = *label as usize;
            if groups[from].size < 2.0 {
                continue;
            }
            let gain = |group: &Group, sign| {
                worth(group.after(pairs, row, sign)) - worth((group.within, group.size))
            };
            let mut best = (least_gain - gain(&groups[from], -1.0), from);
            for (to, group) in groups.iter().enumerate().filter(|&(to, _)| to != from) {
                let joining = gain(group, 1.0);
                if joining > best.0 {
                    best = (joining, to);
                }
            }
            if best.1 != from {
                groups[from].change(pairs, row, -1.0);
                groups[best.1].change(pairs, row, 1.0);
                (*label, moved) = (best.1 as i32, true);
            }
        }
    }
    Ok(groups.iter().map(|group| worth((group.within, group.size))).sum())
}
