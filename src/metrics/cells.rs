//! The cells of one column that two overlapping clusterings share, for RNIA and CE.

use crate::error::Result;
use crate::job::Job;
use crate::rowset::{RowSet, for_each_bit};

/// Σ over rows of min(sets of `left` that hold it, sets of `right` that hold it).
///
/// The smaller side is counted row by row. The other then uses those counts up, and skips by whole
/// words the rows that have none left.
pub fn shared_cells(job: &Job, left: &[&RowSet], right: &[&RowSet], n_rows: usize) -> Result<usize> {
    let cells = |sets: &[&RowSet]| sets.iter().map(|set| set.len()).sum::<usize>();
    let (few, many) = if cells(left) <= cells(right) { (left, right) } else { (right, left) };
    let mut counts = vec![0u32; n_rows];
    let mut open = vec![0u64; n_rows.div_ceil(64)];
    for set in few {
        job.check()?;
        set.for_each(|row| counts[row] += 1);
        super::add_rows(set, &mut open);
    }
    let mut shared = 0;
    let mut use_up = |index: usize, word: u64| {
        for_each_bit(&[word & open[index]], |bit| {
            shared += 1;
            counts[index * 64 + bit] -= 1;
            open[index] ^= u64::from(counts[index * 64 + bit] == 0) << bit;
        });
    };
    for set in many {
        job.check()?;
        match set {
            RowSet::List(_) => set.for_each(|row| use_up(row / 64, 1 << (row % 64))),
            RowSet::Bits { words, .. } => words.iter().enumerate().for_each(|(i, &word)| use_up(i, word)),
        }
    }
    Ok(shared)
}
