//! Intersections and unions of many row sets.

use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::rowset::RowSet;
use crate::vectorized;

/// Sets the bits of a set's rows.
#[inline(always)]
pub fn add_rows(set: &RowSet, bits: &mut [u64]) {
    match set {
        RowSet::List(_) => set.for_each(|row| bits[row / 64] |= 1 << (row % 64)),
        RowSet::Bits { words, .. } => bits.iter_mut().zip(words).for_each(|(bit, word)| *bit |= word),
    }
}

pub fn union(sets: &[&RowSet], n_rows: usize) -> RowSet {
    if sets.iter().map(|set| set.len()).sum::<usize>() < n_rows / 1024 {
        let mut rows: Vec<u32> = sets.iter().flat_map(|set| set.to_vec()).collect();
        rows.sort_unstable();
        rows.dedup();
        return RowSet::from_sorted(rows, n_rows);
    }
    let mut bits = vec![0; n_rows.div_ceil(64)];
    sets.iter().for_each(|set| add_rows(set, &mut bits));
    RowSet::from_bits(bits, n_rows)
}

/// For each row, the small sets that hold it.
struct Holders {
    starts: Vec<usize>,
    sets: Vec<u32>,
}

impl Holders {
    fn new(sets: &[&RowSet], n_rows: usize) -> Self {
        let lists = || sets.iter().enumerate().filter(|(_, set)| matches!(set, RowSet::List(_)));
        let mut starts = vec![0; n_rows + 1];
        lists().for_each(|(_, set)| set.for_each(|row| starts[row] += 1));
        (1..=n_rows).for_each(|row| starts[row] += starts[row - 1]);
        let mut holders = vec![0; starts[n_rows]];
        for (index, set) in lists() {
            set.for_each(|row| {
                starts[row] -= 1;
                holders[starts[row]] = index as u32;
            });
        }
        Self { starts, sets: holders }
    }

    fn of(&self, row: usize) -> &[u32] {
        &self.sets[self.starts[row]..self.starts[row + 1]]
    }
}

/// For each set of `left`, the sets of `right` that it meets, ascending, with the rows they share.
///
/// Bitsets are counted by words. Lists are inverted, so that pairs with no common row cost nothing.
pub fn overlaps(
    job: &Job,
    left: &[&RowSet],
    right: &[&RowSet],
    n_rows: usize,
) -> Result<Vec<Vec<(u32, u32)>>> {
    let holders = Holders::new(right, n_rows);
    let bitsets: Vec<(u32, &[u64])> = (0..)
        .zip(right)
        .filter_map(|(index, set)| match set {
            RowSet::Bits { words, .. } => Some((index, words.as_slice())),
            RowSet::List(_) => None,
        })
        .collect();
    let deepest = (0..n_rows).map(|row| holders.of(row).len()).max().unwrap_or(0);
    let pairs: usize = left.iter().map(|set| right.len().min(bitsets.len() + set.len() * deepest)).sum();
    check_memory(40.0 * pairs as f64, "the table of shared rows", "compare fewer clusters")?;
    job.expect(left.len());
    job.map_with(
        left,
        || vec![0u32; right.len()],
        |counts, set| {
            let mut met = Vec::new();
            if deepest > 0 {
                set.for_each(|row| {
                    for &other in holders.of(row) {
                        if counts[other as usize] == 0 {
                            met.push((other, 0));
                        }
                        counts[other as usize] += 1;
                    }
                });
            }
            met.iter_mut().for_each(|(other, count)| *count = std::mem::take(&mut counts[*other as usize]));
            for &(other, words) in &bitsets {
                let count = vectorized!(set.count_in(words));
                met.extend((count > 0).then_some((other, count as u32)));
            }
            met.sort_unstable();
            job.advance(1);
            Ok(met)
        },
    )
}
