//! The rows of each cell as bits, kept in blocks of rows so that all of a block stays in cache.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::bins::scan;
use super::{Counter, Level};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks, check_memory};
use crate::model::tile::{Mask, TILE};
use crate::rowset::{RowSet, bits, count_bits};
use crate::table::Table;

const BLOCK_ROWS: usize = 8192;

/// The values of one column from `low` up to, but not including, `beyond`.
#[derive(Clone, Copy)]
pub struct Interval {
    pub column: usize,
    pub low: f64,
    pub beyond: f64,
}

pub struct Index {
    n_rows: usize,
    n_cells: usize,
    /// Words per cell in every block.
    words: usize,
    blocks: Vec<Vec<u64>>,
}

/// The intersections of the leading cells of a unit. Consecutive units share most of them.
#[derive(Default)]
struct Prefix {
    cells: Vec<u32>,
    stack: Vec<u64>,
}

impl Prefix {
    /// The rows of a block that are in all these cells. Clear `cells` when the block changes.
    #[inline(always)]
    fn rows(&mut self, block: &[u64], words: usize, cells: &[u32]) -> &[u64] {
        if self.stack.len() <= cells.len() * words {
            self.stack.resize((cells.len() + 1) * words, u64::MAX);
        }
        let shared = self.cells.iter().zip(cells).take_while(|(a, b)| a == b).count();
        self.cells.truncate(shared);
        for (depth, &cell) in cells.iter().enumerate().skip(shared) {
            let (above, below) = self.stack[depth * words..].split_at_mut(words);
            for ((out, a), b) in below.iter_mut().zip(&*above).zip(&block[cell as usize * words..]) {
                *out = a & b;
            }
            self.cells.push(cell);
        }
        &self.stack[cells.len() * words..][..words]
    }
}

impl Index {
    /// One pass over the columns that the cells name.
    pub fn new(job: &Job, table: &Table, cells: &[Interval]) -> Result<Self> {
        let (n_rows, width) = (table.n_rows(), table.n_columns());
        ensure!(cells.iter().all(|cell| cell.column < width), "the table has only {width} columns");
        check_memory(
            n_rows as f64 * cells.len() as f64 / 8.0,
            "the rows of the dense bins",
            "lower n_bins, or choose fewer columns",
        )?;
        let mut cells_of = vec![Vec::new(); width];
        cells.iter().enumerate().for_each(|(item, cell)| cells_of[cell.column].push(item));
        let columns: Vec<usize> = (0..width).filter(|&column| !cells_of[column].is_empty()).collect();
        let words = n_rows.clamp(1, BLOCK_ROWS).next_multiple_of(TILE) / 64;
        let blocks = job.map(blocks(n_rows, BLOCK_ROWS), |rows| {
            let mut bits = vec![0; cells.len() * words];
            scan(table, &columns, rows, |slot, tile, lane| {
                crate::vectorized!(for &item in &cells_of[columns[slot]] {
                    let Interval { low, beyond, .. } = cells[item];
                    let mask = Mask::of(lane, tile.len(), |x| (low <= x) & (x < beyond));
                    bits[item * words + tile.start % BLOCK_ROWS / 64..][..TILE / 64].copy_from_slice(&mask.0);
                });
            });
            Ok(bits)
        })?;
        Ok(Self { n_rows, n_cells: cells.len(), words, blocks })
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// About how many operations it takes to count one unit.
    pub fn cost(&self) -> usize {
        self.words * self.blocks.len()
    }

    fn check(&self, units: &Level) -> Result<()> {
        let known = units.items().iter().all(|&cell| (cell as usize) < self.n_cells);
        ensure!(known, "the index has only {} cells", self.n_cells);
        Ok(())
    }

    /// The rows that lie in any of the units.
    pub fn rows(&self, units: &Level) -> Result<RowSet> {
        self.check(units)?;
        // Zeroed as it grows: reading a fresh page before writing it would fault twice.
        let (mut union, mut prefix) = (Vec::with_capacity(self.cost()), Prefix::default());
        crate::vectorized!(for block in &self.blocks {
            let start = union.len();
            union.resize(start + self.words, 0);
            let out = &mut union[start..];
            prefix.cells.clear();
            for unit in units.iter() {
                let rows = prefix.rows(block, self.words, unit);
                bits::add(out, rows);
            }
        });
        union.truncate(self.n_rows.div_ceil(64));
        Ok(RowSet::from_bits(union, self.n_rows))
    }

    /// Adds the rows of one block to the supports of consecutive families of units.
    #[inline(always)]
    fn count_block(&self, block: &[u64], units: &Level, families: &[Range<usize>], supports: &mut [u64]) {
        /// From this many units on, it pays to see whether their prefix has few rows.
        const MANY: usize = 8;
        let (words, last, first) = (self.words, units.width() - 1, families[0].start);
        let (mut prefix, mut list) = (Prefix::default(), Vec::new());
        for family in families {
            let rows = prefix.rows(block, words, &units.get(family.start)[..last]);
            let sparse = family.len() >= MANY && count_bits(rows) * 8 <= words;
            if sparse {
                list.clear();
                list.extend(rows.iter().copied().enumerate().filter(|&(_, word)| word != 0));
            }
            for unit in family.clone() {
                let (cell, mut count) = (&block[units.get(unit)[last] as usize * words..][..words], 0);
                if sparse {
                    for &(at, word) in &list {
                        count += u64::from((word & cell[at]).count_ones());
                    }
                } else {
                    for (a, b) in rows.iter().zip(cell) {
                        count += u64::from((a & b).count_ones());
                    }
                }
                supports[unit - first] += count;
            }
        }
    }
}

impl Counter for Index {
    fn count(&self, job: &Job, units: &Level) -> Result<Vec<u64>> {
        self.check(units)?;
        let totals: Vec<_> = (0..units.len()).map(|_| AtomicU64::new(0)).collect();
        let shares = || blocks(units.len(), 4096);
        let tasks: Vec<_> = self.blocks.chunks(16).flat_map(|run| shares().map(move |s| (run, s))).collect();
        job.expect(tasks.len());
        job.map(tasks, |(run, share)| {
            let (families, mut supports) = (units.families(share.clone()), vec![0; share.len()]);
            for block in run {
                crate::vectorized!(self.count_block(block, units, &families, &mut supports));
            }
            for (total, support) in totals[share].iter().zip(supports) {
                total.fetch_add(support, Relaxed);
            }
            job.advance(1);
            Ok(())
        })?;
        Ok(totals.into_iter().map(AtomicU64::into_inner).collect())
    }
}
