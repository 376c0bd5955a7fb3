//! Tiles of rows, a lane per column, and the vectorised sums over them.

use std::ops::Range;

use crate::error::Result;
use crate::job::blocks;
use crate::model::tile::{GROUP, Lane, TILE};
use crate::table::{Rows, Table};

/// Rows per parallel task: whole tiles, and so few tasks that their partial sums stay small.
pub fn task_rows(n_rows: usize) -> usize {
    n_rows.div_ceil(64).max(8 * TILE).next_multiple_of(TILE)
}

/// The tiles of a range of rows.
pub fn tiles(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    blocks(rows.len(), TILE).map(move |part| rows.start + part.start..rows.start + part.end)
}

/// Room for a tile of the table.
pub fn lanes_for(table: &Table) -> Vec<Lane> {
    vec![Lane::default(); table.n_columns()]
}

/// Reads at most `TILE` rows.
pub fn load(table: &Table, rows: &Rows, lanes: &mut [Lane]) {
    lanes.iter_mut().enumerate().for_each(|(column, lane)| table.read(column, rows, &mut lane.0));
}

/// A copy of some rows, row by row.
pub fn rows_of(table: &Table, rows: &[u32]) -> Vec<f64> {
    table.gather(&(0..table.n_columns()).collect::<Vec<_>>(), &Rows::Picked(rows))
}

/// A table of some rows, column by column: the layout that loads fastest.
pub fn by_column(table: &Table, rows: &Rows) -> Result<Table> {
    let mut values = vec![0.0; rows.len() * table.n_columns()];
    for (column, out) in values.chunks_mut(rows.len().max(1)).enumerate() {
        table.read(column, rows, out);
    }
    Table::from_columns(values, table.n_columns())
}

/// The table for many passes: a small one is copied column by column, a large one is shared.
pub fn for_many_passes(table: &Table) -> Result<Table> {
    const SMALL: usize = 1 << 19;
    if table.n_rows() * table.n_columns() > SMALL {
        return Ok(table.clone());
    }
    by_column(table, &Rows::Span(0..table.n_rows()))
}

#[inline(always)]
pub fn group(lane: &Lane, index: usize) -> &[f64; GROUP] {
    &lane.0.as_chunks::<GROUP>().0[index]
}

/// The groups that hold the first `len` rows, each with its index.
#[inline(always)]
pub fn groups_mut(lane: &mut Lane, len: usize) -> impl Iterator<Item = (usize, &mut [f64; GROUP])> {
    lane.0.as_chunks_mut::<GROUP>().0.iter_mut().take(len.div_ceil(GROUP)).enumerate()
}

/// Σ term(a, b) over the first `len` rows and the rest of their last group, which must add nothing.
#[inline(always)]
pub fn sum_pairs(a: &Lane, b: &Lane, len: usize, term: impl Fn(f64, f64) -> f64) -> f64 {
    let mut sums = [0.0; GROUP];
    for (a, b) in a.0.as_chunks::<GROUP>().0.iter().zip(b.0.as_chunks::<GROUP>().0).take(len.div_ceil(GROUP))
    {
        for i in 0..GROUP {
            sums[i] += term(a[i], b[i]);
        }
    }
    // Without this the compiler vectorises for the final additions, which slows the loop.
    let sums = std::hint::black_box(&sums);
    let mut eight = [0.0; 8];
    for i in 0..8 {
        eight[i] = (sums[i] + sums[i + 8]) + (sums[i + 16] + sums[i + 24]);
    }
    ((eight[0] + eight[4]) + (eight[2] + eight[6])) + ((eight[1] + eight[5]) + (eight[3] + eight[7]))
}

#[inline(always)]
pub fn dot(a: &Lane, b: &Lane, len: usize) -> f64 {
    sum_pairs(a, b, len, |a, b| a * b)
}

/// For each row, Σ term(x, y) over the lanes and their values `y`.
#[inline(always)]
pub fn sum_across(
    lanes: &[Lane],
    values: &[f64],
    len: usize,
    out: &mut Lane,
    term: impl Fn(f64, f64) -> f64,
) {
    for (index, out) in groups_mut(out, len) {
        let mut sums = [0.0; GROUP];
        for (lane, &y) in lanes.iter().zip(values) {
            let x = group(lane, index);
            for i in 0..GROUP {
                sums[i] += term(x[i], y);
            }
        }
        *out = sums;
    }
}

/// The rows' differences from a point, and zeros beyond the rows.
#[inline(always)]
pub fn subtract(lanes: &[Lane], point: &[f64], len: usize, out: &mut [Lane]) {
    for ((lane, &y), out) in lanes.iter().zip(point).zip(out) {
        out.0[..len].iter_mut().zip(&lane.0).for_each(|(out, x)| *out = x - y);
        out.0[len..len.next_multiple_of(GROUP)].fill(0.0);
    }
}
