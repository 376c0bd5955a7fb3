//! Tiles of rows, a lane per column, and the vectorised sums over them.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::error::Result;
use crate::job::blocks;
use crate::model::tile::{GROUP, Lane, TILE};
use crate::table::{Lookahead, Rows, Table};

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

/// Reads consecutive tiles a column at a time, and meanwhile prefetches the next tile.
pub struct Reader<'a> {
    table: &'a Table,
    columns: Vec<usize>,
    ahead: Lookahead,
}

impl<'a> Reader<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table, columns: (0..table.n_columns()).collect(), ahead: Lookahead::default() }
    }

    /// Reads one column of a tile. A tile's columns must be read in order.
    pub fn read(&mut self, column: usize, span: &Range<usize>, out: &mut Lane) {
        const PART: usize = 64;
        if self.table.plain(column).is_some_and(|chunk| chunk.stride == chunk.kind.size() as isize) {
            return self.table.read(column, &Rows::Span(span.clone()), &mut out.0);
        }
        if column == 0 {
            self.ahead.aim(
                self.table,
                &self.columns,
                span.end..span.end + TILE,
                self.columns.len() * TILE / PART,
            );
        }
        for (part, out) in blocks(span.len(), PART).zip(out.0.chunks_mut(PART)) {
            self.ahead.step();
            self.table.read(column, &Rows::Span(span.start + part.start..span.start + part.end), out);
        }
    }

    pub fn load(&mut self, span: &Range<usize>, lanes: &mut [Lane]) {
        lanes.iter_mut().enumerate().for_each(|(column, lane)| self.read(column, span, lane));
    }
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

/// Adds Σ a·b, for each lane b, to its sum. The rest of the last group of rows must add nothing.
pub fn add_dots(a: &Lane, others: &[Lane], len: usize, sums: &mut [f64]) {
    pulp::Arch::new().dispatch(Dots { a, others, len, sums });
}

pub fn dot(a: &Lane, b: &Lane, len: usize) -> f64 {
    let mut sum = [0.0];
    add_dots(a, std::slice::from_ref(b), len, &mut sum);
    sum[0]
}

struct Dots<'a> {
    a: &'a Lane,
    others: &'a [Lane],
    len: usize,
    sums: &'a mut [f64],
}

impl WithSimd for Dots<'_> {
    type Output = ();

    /// Each row of a group has its own running sum, so the bits do not depend on the vectors' width.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (parts, groups) = (8 / S::F64_LANES, self.len.min(TILE).div_ceil(GROUP));
        let a: &[S::f64s] = bytemuck::cast_slice(&self.a.0);
        for (b, sum) in self.others.iter().zip(self.sums) {
            let b: &[S::f64s] = bytemuck::cast_slice(&b.0);
            let mut eight = [0.0; 8];
            for (part, out) in eight.chunks_exact_mut(S::F64_LANES).enumerate() {
                let mut four = [simd.splat_f64s(0.0); 4];
                for group in 0..groups {
                    for i in 0..4 {
                        let at = (4 * group + i) * parts + part;
                        four[i] = simd.add_f64s(four[i], simd.mul_f64s(a[at], b[at]));
                    }
                }
                let total = simd.add_f64s(simd.add_f64s(four[0], four[1]), simd.add_f64s(four[2], four[3]));
                out.copy_from_slice(bytemuck::cast_slice(&[total]));
            }
            *sum += ((eight[0] + eight[4]) + (eight[2] + eight[6]))
                + ((eight[1] + eight[5]) + (eight[3] + eight[7]));
        }
    }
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
