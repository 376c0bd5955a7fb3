//! Reads many columns at once. Where they lie side by side, as in a C-ordered array, each cache
//! line and each page is then visited once, not once per column.

use std::ops::Range;

use super::chunk::with_type;
use super::{Chunk, Kind, Rows, Table};

/// Columns read together: two cache lines of a row.
pub const BAND: usize = 16;

impl Table {
    /// Fills the start of each of `out` with one column's values in the given rows.
    pub fn read_columns(&self, columns: Range<usize>, rows: &Rows, out: &mut [impl AsMut<[f64]>]) {
        assert!(self.has(rows) && out.len() >= columns.len());
        let mut done = 0;
        while done < columns.len() {
            let first = columns.start + done;
            let run = if rows.len() < 4 { 1 } else { self.run_from(first, columns.end.min(first + BAND)) };
            // The CPU follows a few dozen columns by itself.
            if let (Rows::Span(span), true) = (rows, run == 1 && self.n_columns() > 2 * BAND) {
                let next = (first + 2) % self.n_columns();
                self.pieces(next, span.clone())
                    .for_each(|(chunk, part)| chunk.prefetch(part.start..part.end.min(part.start + 256)));
            }
            if run < 4 || !turn::read(&self.columns[first][0], rows, &mut out[done..done + run]) {
                (0..run).for_each(|j| self.read(first + j, rows, out[done + j].as_mut()));
            }
            done += run;
        }
    }

    /// A copy of some rows of some columns, row by row.
    pub fn gather(&self, columns: &[usize], rows: &Rows) -> Vec<f64> {
        let mut values = vec![0.0; rows.len() * columns.len()];
        self.gather_into(columns, rows, &mut values);
        values
    }

    /// `gather`, into a buffer of the right size.
    pub fn gather_into(&self, columns: &[usize], rows: &Rows, out: &mut [f64]) {
        const STEP: usize = 128;
        let width = columns.len();
        assert!(self.has(rows) && out.len() == rows.len() * width);
        let Some(&first) = columns.first() else { return };
        let consecutive = columns.iter().zip(first..).all(|(&column, next)| column == next);
        if consecutive && self.run_from(first, first + width) == width.max(2) {
            let chunk = &self.columns[first][0];
            return crate::vectorized!(with_type!(chunk.kind, T, {
                for (at, row) in out.chunks_exact_mut(width).enumerate() {
                    let data = chunk.address(rows.get(at)).cast::<T>();
                    for (j, value) in row.iter_mut().enumerate() {
                        // SAFETY: the row exists by the assertion, and the columns lie side by side.
                        *value = unsafe { data.add(j).read_unaligned() } as _;
                    }
                }
            }));
        }
        let mut band = [[0.0; STEP]; 8];
        for (part, out) in crate::job::blocks(rows.len(), STEP).zip(out.chunks_mut(STEP * width)) {
            let some = rows.part(part);
            for (index, columns) in columns.chunks(band.len()).enumerate() {
                columns.iter().zip(&mut band).for_each(|(&column, lane)| self.read(column, &some, lane));
                for (at, row) in out.chunks_exact_mut(width).enumerate() {
                    row[index * band.len()..].iter_mut().zip(&band).for_each(|(x, lane)| *x = lane[at]);
                }
            }
        }
    }

    /// How many of the columns `first..end` lie side by side from the first on; at least 1.
    fn run_from(&self, first: usize, end: usize) -> usize {
        let beside = |&column: &usize| {
            self.plain(column - 1).zip(self.plain(column)).is_some_and(|(a, b)| a.is_beside(b))
        };
        1 + (first + 1..end).take_while(beside).count()
    }

    fn has(&self, rows: &Rows) -> bool {
        match rows {
            Rows::Span(span) => span.end <= self.n_rows,
            Rows::Picked(rows) => rows.iter().all(|&row| (row as usize) < self.n_rows),
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod turn {
    use std::arch::x86_64::*;

    use super::{BAND, Chunk, Kind, Rows, with_type};
    use crate::simd::prefetch;

    /// Reads four or more rows of four or more columns that lie side by side from this chunk on.
    /// False if the CPU cannot.
    pub fn read(chunk: &Chunk, rows: &Rows, out: &mut [impl AsMut<[f64]>]) -> bool {
        let mut lanes = [std::ptr::null_mut(); BAND];
        lanes.iter_mut().zip(&mut *out).for_each(|(to, lane)| *to = lane.as_mut()[..rows.len()].as_mut_ptr());
        if !is_x86_feature_detected!("avx2") {
            return false;
        }
        // SAFETY: the CPU has AVX2, each lane has room for the rows, and the table has them.
        unsafe { with_type!(chunk.kind, T, squares::<T>(chunk, rows, &lanes[..out.len()], |x| x as _)) };
        true
    }

    /// Transposes squares of four by four. The last in each direction overlaps the one before.
    #[target_feature(enable = "avx2")]
    unsafe fn squares<T>(chunk: &Chunk, rows: &Rows, lanes: &[*mut f64], widen: impl Fn(T) -> f64) {
        /// Rows between the one that is read and the one that is asked for.
        const AHEAD: usize = 24;
        let starts = |count: usize| (0..count).step_by(4).map(move |start| start.min(count - 4));
        let last_byte = lanes.len() * size_of::<T>() - 1;
        for top in starts(rows.len()) {
            for row in top + AHEAD..rows.len().min(top + AHEAD + 4) {
                let data = chunk.address(rows.get(row));
                [0, last_byte / 2, last_byte].into_iter().for_each(|at| prefetch(data.wrapping_add(at)));
            }
            let at = |i: usize| chunk.address(rows.get(top + i)).cast::<T>();
            let sources = [at(0), at(1), at(2), at(3)];
            for left in starts(lanes.len()) {
                let row = |i: usize| {
                    // SAFETY: four columns from `left` on lie side by side in each row.
                    let [a, b, c, d] = unsafe { sources[i].add(left).cast::<[T; 4]>().read_unaligned() };
                    _mm256_setr_pd(widen(a), widen(b), widen(c), widen(d))
                };
                let (a, b, c, d) = (row(0), row(1), row(2), row(3));
                let (ab_even, ab_odd) = (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
                let (cd_even, cd_odd) = (_mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d));
                let columns = [
                    _mm256_permute2f128_pd::<0x20>(ab_even, cd_even),
                    _mm256_permute2f128_pd::<0x20>(ab_odd, cd_odd),
                    _mm256_permute2f128_pd::<0x31>(ab_even, cd_even),
                    _mm256_permute2f128_pd::<0x31>(ab_odd, cd_odd),
                ];
                for j in 0..4 {
                    // SAFETY: each lane has room for all rows.
                    unsafe { _mm256_storeu_pd(lanes[left + j].add(top), columns[j]) };
                }
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod turn {
    pub fn read(_: &super::Chunk, _: &super::Rows, _: &mut [impl AsMut<[f64]>]) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_columns_read_like_one_at_a_time() {
        let values = Vec::from_iter((0..37 * 23).map(f64::from));
        let picked = [36, 0, 5, 5, 17, 2];
        for table in [Table::from_rows(values.clone(), 23), Table::from_columns(values, 23)] {
            let table = table.unwrap();
            for rows in [Rows::Span(0..37), Rows::Span(30..33), Rows::Picked(&picked)] {
                for columns in [0..23, 2..7, 20..23] {
                    let mut together = vec![vec![0.0; rows.len()]; columns.len()];
                    table.read_columns(columns.clone(), &rows, &mut together);
                    let by_row = table.gather(&Vec::from_iter(columns.clone()), &rows);
                    for (slot, column) in columns.clone().enumerate() {
                        let mut alone = vec![0.0; rows.len()];
                        table.read(column, &rows, &mut alone);
                        assert_eq!(together[slot], alone);
                        assert!(by_row[slot..].iter().step_by(columns.len()).eq(&alone));
                    }
                }
            }
        }
    }
}
