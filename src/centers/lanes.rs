//! Tiles of rows, a lane per column, and the vectorised sums over them.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::error::Result;
use crate::job::blocks;
use crate::model::tile::{GROUP, Lane, TILE};
use crate::table::{BAND, Rows, Table};

/// Rows per parallel task: whole tiles, and so few tasks that their partial sums stay small.
pub fn task_rows(n_rows: usize) -> usize {
    n_rows.div_ceil(64).max((n_rows / 4).clamp(2 * TILE, 8 * TILE)).next_multiple_of(TILE)
}

/// Room for a tile of the table.
pub fn lanes_for(table: &Table) -> Vec<Lane> {
    vec![Lane::default(); table.n_columns()]
}

/// Room for a band of a tile's columns.
pub fn band_for(table: &Table) -> Vec<Lane> {
    vec![Lane::default(); table.n_columns().min(BAND)]
}

/// Reads at most `TILE` rows.
pub fn load(table: &Table, rows: &Rows, lanes: &mut [Lane]) {
    table.read_columns(0..table.n_columns(), rows, lanes);
}

/// For each point, each row's Σ term(x - the point's value) over the columns. Points are given one after another.
pub fn distances_to(
    table: &Table,
    span: Range<usize>,
    points: &[f64],
    band: &mut [Lane],
    out: &mut [Lane],
    term: impl Fn(f64) -> f64,
) {
    let (len, rows, width) = (span.len(), Rows::Span(span), table.n_columns());
    out.iter_mut().for_each(|lane| lane.0.fill(0.0));
    for columns in blocks(width, band.len()) {
        table.read_columns(columns.clone(), &rows, band);
        crate::vectorized!(for (point, out) in points.chunks(width).zip(&mut *out) {
            add_across(band, point[columns.clone()].iter().copied(), len, out, |x, y| term(x - y));
        });
    }
}

/// A copy of some rows, row by row.
pub fn rows_of(table: &Table, rows: &[u32]) -> Vec<f64> {
    table.gather(&(0..table.n_columns()).collect::<Vec<_>>(), &Rows::Picked(rows))
}

/// A table of some rows, column by column: the layout that loads fastest.
pub fn by_column(table: &Table, rows: &Rows) -> Result<Table> {
    let mut values = vec![0.0; rows.len() * table.n_columns()];
    let mut columns: Vec<&mut [f64]> = values.chunks_mut(rows.len().max(1)).collect();
    table.read_columns(0..columns.len(), rows, &mut columns);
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

/// Σ a·b over the first `len` rows. The rest of the last group of rows must add nothing.
#[inline(always)]
pub fn dot(a: &Lane, b: &Lane, len: usize) -> f64 {
    pulp::Arch::new().dispatch(Dot { a, b, len })
}

struct Dot<'a> {
    a: &'a Lane,
    b: &'a Lane,
    len: usize,
}

/// The groups that hold the first `len` rows, as vectors.
#[inline(always)]
fn vectors<S: Simd>(lane: &Lane, len: usize) -> &[S::f64s] {
    bytemuck::cast_slice(&lane.0[..len.next_multiple_of(GROUP)])
}

impl WithSimd for Dot<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let (a, b) = (vectors::<S>(self.a, self.len), vectors::<S>(self.b, self.len));
        let mut sums = [simd.splat_f64s(0.0); 4];
        for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
            for i in 0..4 {
                sums[i] = simd.mul_add_e_f64s(a[i], b[i], sums[i]);
            }
        }
        simd.reduce_sum_f64s(simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3])))
    }
}

/// Adds the `dot` of each two lanes to the lower triangle of a matrix.
pub fn add_products(lanes: &[Lane], len: usize, sums: &mut [f64]) {
    pulp::Arch::new().dispatch(Products { lanes, len, sums });
}

struct Products<'a> {
    lanes: &'a [Lane],
    len: usize,
    sums: &'a mut [f64],
}

impl WithSimd for Products<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // The largest square of sums that stays in registers.
        if S::REGISTER_COUNT >= 32 { self.run::<S, 4>(simd) } else { self.run::<S, 3>(simd) }
    }
}

impl Products<'_> {
    #[inline(always)]
    fn run<S: Simd, const SIDE: usize>(self, simd: S) {
        /// So many lanes stay in the cache while all others pass by.
        const HELD: usize = 96;
        let Self { lanes, len, sums } = self;
        let (width, steps) = (lanes.len(), len.next_multiple_of(GROUP) / S::F64_LANES);
        for held in blocks(width, HELD) {
            for top in (held.start..width).step_by(SIDE) {
                for left in (held.start..held.end.min(top + 1)).step_by(SIDE) {
                    let [mut a, mut b]: [[&[S::f64s]; SIDE]; 2] = [[&[]; SIDE]; 2];
                    for i in 0..SIDE {
                        a[i] = &vectors::<S>(&lanes[(top + i).min(width - 1)], TILE)[..steps];
                        b[i] = &vectors::<S>(&lanes[(left + i).min(width - 1)], TILE)[..steps];
                    }
                    let mut square = [[simd.splat_f64s(0.0); SIDE]; SIDE];
                    for step in 0..steps {
                        for i in 0..SIDE {
                            for j in 0..SIDE {
                                square[i][j] = simd.mul_add_e_f64s(a[i][step], b[j][step], square[i][j]);
                            }
                        }
                    }
                    for i in 0..SIDE {
                        for j in 0..SIDE {
                            if top + i < width && left + j <= top + i {
                                sums[(top + i) * width + left + j] += simd.reduce_sum_f64s(square[i][j]);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Adds to each row Σ term(x, y) over the lanes and their values `y`.
#[inline(always)]
pub fn add_across<Y: Copy>(
    lanes: &[Lane],
    values: impl Iterator<Item = Y> + Clone,
    len: usize,
    out: &mut Lane,
    term: impl Fn(f64, Y) -> f64,
) {
    for (index, out) in out.0.as_chunks_mut::<GROUP>().0.iter_mut().take(len.div_ceil(GROUP)).enumerate() {
        let mut sums = *out;
        for (lane, y) in lanes.iter().zip(values.clone()) {
            let x = &lane.0.as_chunks::<GROUP>().0[index];
            for i in 0..GROUP {
                sums[i] += term(x[i], y);
            }
        }
        *out = sums;
    }
}
