//! RESCU (Müller, Assent, Günnemann, Krieger and Seidl, 2009): a greedy weighted set cover.
//!
//! Gains only fall, so stale ones wait in a heap and only the top is counted again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::error::Result;
use crate::job::Job;
use crate::metrics::add_rows;
use crate::rowset::RowSet;
use crate::vectorized;

/// The picks in order, each with its gain: its weight times the rows that no earlier pick holds.
pub fn select(
    job: &Job,
    sets: &[&RowSet],
    weights: &[f64],
    n_rows: usize,
    min_gain: f64,
) -> Result<Vec<(usize, f64)>> {
    // Floats that are not negative sort like their bits.
    let entry = |index: usize, new: usize| {
        let gain = new as f64 * weights[index];
        (gain > min_gain).then_some((gain.to_bits(), Reverse(index)))
    };
    let mut heap: BinaryHeap<_> = (0..sets.len()).filter_map(|i| entry(i, sets[i].len())).collect();
    let mut covered = vec![0; n_rows.div_ceil(64)];
    let mut picks = Vec::new();
    while let Some(stale @ (gain, Reverse(index))) = heap.pop() {
        job.check()?;
        let fresh = entry(index, sets[index].len() - vectorized!(sets[index].count_in(&covered)));
        if fresh == Some(stale) {
            add_rows(sets[index], &mut covered);
            picks.push((index, f64::from_bits(gain)));
        } else {
            heap.extend(fresh);
        }
    }
    Ok(picks)
}
