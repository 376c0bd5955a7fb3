//! The non-empty cells of one resolution, handed out by falling Laplacian response.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;

use super::Peak;
use crate::random::stream;

/// Every row's bin, plus one, among the 2^depth of each column.
pub struct Codes {
    pub columns: Vec<Vec<u16>>,
    pub depth: u32,
    /// For each column, the share of the rows that would lie before each bin, and in all, without clusters.
    pub below: Vec<Vec<f64>>,
}

impl Codes {
    pub fn n_rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    /// A row's cell along one column, among the 2^level.
    #[inline(always)]
    pub fn at(&self, row: u32, column: usize, level: u32) -> u16 {
        self.columns[column][row as usize].saturating_sub(1) >> (self.depth - level)
    }

    /// The share of the rows that would lie in some of the finest bins without clusters.
    pub fn share(&self, column: usize, bins: &Range<u16>) -> f64 {
        let below = |bin: u16| self.below[column][usize::from(bin).min(1 << self.depth)];
        below(bins.end) - below(bins.start)
    }

    /// For each of some rows, how many sides of a box it lies beyond.
    pub fn misses(&self, peak: &Peak, rows: Range<usize>) -> Vec<u16> {
        let mut misses = vec![0u16; rows.len()];
        crate::vectorized!(for &(column, Range { start, end }) in peak {
            for (count, &code) in misses.iter_mut().zip(&self.columns[column][rows.clone()]) {
                *count = count.saturating_add(u16::from((code <= start) | (code > end)));
            }
        });
        misses
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Entry {
    key: u64,
    pub row: u32,
}

/// A cell's key is a random linear form of its coordinates, so a neighbour's is one addition away,
/// however many columns there are. Two given cells share a key with odds of about 2^-60.
pub struct Level<'a> {
    codes: &'a Codes,
    pub level: u32,
    steps: Vec<u64>,
    /// Every row with its cell, by ascending key.
    entries: Vec<Entry>,
    /// The response or, until it is needed, a bound on it; the cell's first place; which of the two.
    queue: BinaryHeap<(i64, Reverse<u32>, bool)>,
}

impl<'a> Level<'a> {
    pub fn new(codes: &'a Codes, level: u32) -> Self {
        let mut rng = stream(0, 0);
        let steps: Vec<u64> = codes.columns.iter().map(|_| rng.random::<u64>() | 1).collect();
        let mut entries: Vec<_> = (0..codes.n_rows() as u32).map(|row| Entry { key: 0, row }).collect();
        entries.par_chunks_mut(2048).for_each(|chunk| {
            let (mut keys, shift) = (vec![0u64; chunk.len()], codes.depth - level);
            crate::vectorized!(for (column, &step) in codes.columns.iter().zip(&steps) {
                for (key, code) in keys.iter_mut().zip(&column[chunk[0].row as usize..]) {
                    *key = key.wrapping_add(step.wrapping_mul((code.saturating_sub(1) >> shift).into()));
                }
            });
            chunk.iter_mut().zip(keys).for_each(|(entry, key)| entry.key = key);
        });
        entries.par_sort_unstable_by_key(|entry| entry.key);
        let mut start = 0;
        let bounds = entries.chunk_by(|a, b| a.key == b.key).filter_map(|cell| {
            start += cell.len();
            let bound = (2 * steps.len() * cell.len()) as i64;
            // In many columns nearly every cell has one row, which is no peak.
            (cell.len() > 1).then_some((bound, Reverse((start - cell.len()) as u32), false))
        });
        let queue = bounds.collect();
        Self { codes, level, steps, entries, queue }
    }

    /// The key of the cell that holds a row.
    pub fn key_of(&self, row: u32) -> u64 {
        let terms = self.steps.iter().enumerate();
        terms.fold(0, |key, (column, step)| {
            key.wrapping_add(step.wrapping_mul(self.codes.at(row, column, self.level).into()))
        })
    }

    pub fn rows(&self, key: u64) -> &[Entry] {
        let later = &self.entries[self.entries.partition_point(|other| other.key < key)..];
        &later[..later.partition_point(|other| other.key == key)]
    }

    /// The counts of the cells below and above along a column; `None` beyond the grid. `row` is in the cell.
    pub fn neighbors(&self, row: u32, key: u64, column: usize) -> [Option<usize>; 2] {
        let (at, step) = (self.codes.at(row, column, self.level), self.steps[column]);
        [
            (at > 0).then(|| self.rows(key.wrapping_sub(step)).len()),
            (at + 1 < 1 << self.level).then(|| self.rows(key.wrapping_add(step)).len()),
        ]
    }

    /// A row of the unused cell with the greatest response. Cells whose row `skip` accepts are spent.
    pub fn next_peak(&mut self, skip: impl Fn(u32) -> bool) -> Option<u32> {
        while let Some((bound, place, settled)) = self.queue.pop() {
            let Entry { row, key } = self.entries[place.0 as usize];
            if skip(row) {
                continue;
            }
            if settled {
                return Some(row);
            }
            let around = (0..self.steps.len()).flat_map(|column| self.neighbors(row, key, column));
            self.queue.push((bound - around.flatten().sum::<usize>() as i64, place, true));
        }
        None
    }
}
