//! The non-empty cells of one resolution, handed out by falling Laplacian response.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::RngExt;
use rayon::prelude::*;

use crate::random::stream;

/// Every row's bin, plus one, among the 2^depth of each column.
pub struct Codes {
    pub columns: Vec<Vec<u16>>,
    pub depth: u32,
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
}

/// A cell's key is a random linear form of its coordinates, so a neighbour's is one addition away,
/// however many columns there are. Two given cells share a key with odds of about 2^-60.
pub struct Level<'a> {
    codes: &'a Codes,
    pub level: u32,
    steps: Vec<u64>,
    /// Ascending, one for each of `rows`.
    keys: Vec<u64>,
    rows: Vec<u32>,
    /// The response or, until it is needed, a bound on it; the cell's first place; which of the two.
    queue: BinaryHeap<(i64, Reverse<u32>, bool)>,
}

impl<'a> Level<'a> {
    pub fn new(codes: &'a Codes, level: u32) -> Self {
        let mut rng = stream(0, 0);
        let steps: Vec<u64> = codes.columns.iter().map(|_| rng.random::<u64>() | 1).collect();
        let mut keyed: Vec<(u64, u32)> = (0..codes.n_rows() as u32).map(|row| (0, row)).collect();
        keyed.par_chunks_mut(2048).for_each(|chunk| {
            for (column, &step) in steps.iter().enumerate() {
                for (key, row) in chunk.iter_mut() {
                    *key = key.wrapping_add(step.wrapping_mul(codes.at(*row, column, level).into()));
                }
            }
        });
        keyed.par_sort_unstable_by_key(|&(key, _)| key);
        let (keys, rows): (Vec<u64>, _) = keyed.into_iter().unzip();
        let mut start = 0;
        let bounds = keys.chunk_by(|a, b| a == b).map(|cell| {
            start += cell.len();
            ((2 * steps.len() * cell.len()) as i64, Reverse((start - cell.len()) as u32), false)
        });
        let queue = bounds.collect();
        Self { codes, level, steps, keys, rows, queue }
    }

    /// The key of the cell that holds a row.
    pub fn key_of(&self, row: u32) -> u64 {
        let terms = self.steps.iter().enumerate();
        terms.fold(0, |key, (column, step)| {
            key.wrapping_add(step.wrapping_mul(self.codes.at(row, column, self.level).into()))
        })
    }

    pub fn rows(&self, key: u64) -> &[u32] {
        let start = self.keys.partition_point(|&other| other < key);
        &self.rows[start..][..self.keys[start..].partition_point(|&other| other == key)]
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
            let (row, key) = (self.rows[place.0 as usize], self.keys[place.0 as usize]);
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
