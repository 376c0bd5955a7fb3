//! One level of a lattice of sets, and the apriori join that proposes the next.
//!
//! An item is any number: a cell of a grid, or simply a column in a walk over subspaces.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::job::{Job, blocks};

/// Sets of one size. `join` needs ascending items in each, and the sets in lexicographic order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Level {
    width: usize,
    items: Vec<u32>,
}

/// Which sets of the next size a join proposes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    /// Those whose subsets are all present.
    AllSubsets,
    /// Every union of two sets that differ only in their last item.
    SharedPrefix,
}

/// Overwrites `out` with the set less the item at one position.
#[inline]
pub fn project(set: &[u32], position: usize, out: &mut Vec<u32>) {
    out.clear();
    out.extend_from_slice(&set[..position]);
    out.extend_from_slice(&set[position + 1..]);
}

impl Level {
    /// Sets of `width` items each, one after the other. The width is at least 1.
    pub fn new(width: usize, items: Vec<u32>) -> Self {
        debug_assert!(width > 0 && items.len().is_multiple_of(width));
        Self { width, items }
    }

    /// The sets of one item each.
    pub fn singles(items: impl IntoIterator<Item = u32>) -> Self {
        Self::new(1, items.into_iter().collect())
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.items.len() / self.width
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn items(&self) -> &[u32] {
        &self.items
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u32] {
        &self.items[index * self.width..][..self.width]
    }

    pub fn iter(&self) -> std::slice::ChunksExact<'_, u32> {
        self.items.chunks_exact(self.width)
    }

    /// The sets at these positions.
    pub fn select(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        let mut items = Vec::new();
        positions.into_iter().for_each(|index| items.extend_from_slice(self.get(index)));
        Self::new(self.width, items)
    }

    /// Each set with each of these items at its end.
    pub fn extended(&self, items: &[u32]) -> Self {
        let mut longer = Vec::with_capacity(self.len() * items.len() * (self.width + 1));
        for set in self.iter() {
            for &item in items {
                longer.extend_from_slice(set);
                longer.push(item);
            }
        }
        Self::new(self.width + 1, longer)
    }

    /// The position of each set.
    pub fn positions(&self) -> FxHashMap<&[u32], usize> {
        self.iter().zip(0..).collect()
    }

    /// Cuts a range of sets into runs that differ only in their last item.
    pub fn families(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let prefix = |set: usize| &self.get(set)[..self.width - 1];
        let mut runs: Vec<Range<usize>> = Vec::new();
        for set in range {
            match runs.last_mut() {
                Some(run) if prefix(run.start) == prefix(set) => run.end += 1,
                _ => runs.push(set..set + 1),
            }
        }
        runs
    }

    /// The sets with one more item, in order, or `None` as soon as they exceed `limit`.
    ///
    /// `compatible` tells whether two items may share a set; over plain subspaces all may.
    pub fn join(
        &self,
        job: &Job,
        rule: Join,
        limit: usize,
        compatible: impl Fn(u32, u32) -> bool + Sync,
    ) -> Result<Option<Self>> {
        let last = self.width - 1;
        // The two sets that are joined need no look-up.
        let lookups = if rule == Join::AllSubsets { last } else { 0 };
        let present = if lookups > 0 { self.positions() } else { FxHashMap::default() };
        let total = AtomicUsize::new(0);
        let parts = job.map(blocks(self.len(), 64), |block| {
            let (mut found, mut subset) = (Vec::new(), Vec::new());
            for index in block.take_while(|_| total.load(Relaxed) <= limit) {
                let (set, before) = (self.get(index), found.len());
                let later = (index + 1..self.len()).map(|other| self.get(other));
                for item in later.take_while(|other| other[..last] == set[..last]).map(|other| other[last]) {
                    let has_subset = |position| {
                        project(set, position, &mut subset);
                        subset.push(item);
                        present.contains_key(subset.as_slice())
                    };
                    if compatible(set[last], item) && (0..lookups).all(has_subset) {
                        found.extend_from_slice(set);
                        found.push(item);
                    }
                }
                total.fetch_add((found.len() - before) / (self.width + 1), Relaxed);
            }
            Ok(found)
        })?;
        Ok((total.into_inner() <= limit).then(|| Self::new(self.width + 1, parts.concat())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_drops_sets_with_a_missing_subset() {
        let pairs = Level::new(2, vec![0, 1, 0, 2, 0, 3, 1, 2]);
        let join = |rule, limit| pairs.join(&Job::default(), rule, limit, |_, _| true).unwrap();
        assert_eq!(join(Join::AllSubsets, 9).unwrap().items(), [0, 1, 2]);
        assert_eq!(join(Join::SharedPrefix, 9).unwrap().items(), [0, 1, 2, 0, 1, 3, 0, 2, 3]);
        assert_eq!(join(Join::SharedPrefix, 2), None);
    }
}
