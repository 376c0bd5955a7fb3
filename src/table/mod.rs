//! Numeric columns in the caller's own buffers, read as f64 with NaN for a gap.

mod block;
mod chunk;
mod lookahead;
mod summary;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub use block::BAND;
pub use chunk::{Chunk, Kind};
pub use lookahead::Lookahead;

use crate::ensure;
use crate::error::Result;

/// Rows are numbered in 32 bits throughout.
pub const MAX_ROWS: usize = u32::MAX as usize;

/// The rows to read.
#[derive(Clone)]
pub enum Rows<'a> {
    Span(Range<usize>),
    Picked(&'a [u32]),
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Span(span) => span.len(),
            Self::Picked(rows) => rows.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The row at this place among them.
    #[inline(always)]
    pub fn get(&self, at: usize) -> usize {
        match self {
            Self::Span(span) => span.start + at,
            Self::Picked(rows) => rows[at] as usize,
        }
    }

    /// The rows at these places among them.
    pub fn part(&self, places: Range<usize>) -> Self {
        match self {
            Self::Span(span) => Self::Span(span.start + places.start..span.start + places.end),
            Self::Picked(rows) => Self::Picked(&rows[places]),
        }
    }
}

#[derive(Clone)]
pub struct Table {
    n_rows: usize,
    columns: Vec<Vec<Chunk>>,
    /// Keeps the buffers alive.
    owner: Arc<dyn Send + Sync>,
}

impl Table {
    /// # Safety
    /// Every address that a chunk describes must stay readable while `owner` lives.
    pub unsafe fn borrowed(
        n_rows: usize,
        mut columns: Vec<Vec<Chunk>>,
        owner: Arc<dyn Send + Sync>,
    ) -> Result<Self> {
        ensure!(n_rows <= MAX_ROWS, "a table may have {MAX_ROWS} rows, not {n_rows}; work in batches");
        for chunks in &mut columns {
            chunks.retain(|chunk| chunk.len > 0);
            let mut start = 0;
            for chunk in chunks {
                chunk.start = start;
                start += chunk.len;
            }
            ensure!(start == n_rows, "a column has {start} rows, but the table has {n_rows}");
        }
        Ok(Self { n_rows, columns, owner })
    }

    /// A table that owns its values, given row by row.
    pub fn from_rows(values: Vec<f64>, n_columns: usize) -> Result<Self> {
        let n_rows = values.len().checked_div(n_columns).unwrap_or(0);
        Self::owned(values, n_rows, n_columns, (n_columns, 1))
    }

    /// A table that owns its values, given column by column.
    pub fn from_columns(values: Vec<f64>, n_columns: usize) -> Result<Self> {
        let n_rows = values.len().checked_div(n_columns).unwrap_or(0);
        Self::owned(values, n_rows, n_columns, (1, n_rows))
    }

    fn owned(values: Vec<f64>, n_rows: usize, n_columns: usize, steps: (usize, usize)) -> Result<Self> {
        let chunk = |column: usize| {
            let data = values.as_ptr().wrapping_add(column * steps.1).cast();
            vec![Chunk::new(data, n_rows, 8 * steps.0 as isize, Kind::F64)]
        };
        let columns = (0..n_columns).map(chunk).collect();
        // SAFETY: the chunks lie within `values`, whose buffer does not move with it.
        unsafe { Self::borrowed(n_rows, columns, Arc::new(values)) }
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub fn n_columns(&self) -> usize {
        self.columns.len()
    }

    /// The given columns, sharing the buffers.
    pub fn select(&self, columns: &[usize]) -> Result<Self> {
        ensure!(
            columns.iter().all(|&c| c < self.n_columns()),
            "the table has only {} columns",
            self.n_columns()
        );
        let columns = columns.iter().map(|&c| self.columns[c].clone()).collect();
        Ok(Self { n_rows: self.n_rows, columns, owner: self.owner.clone() })
    }

    /// These columns, then those of another table with as many rows.
    pub fn beside(&self, other: &Self) -> Result<Self> {
        ensure!(self.n_rows == other.n_rows, "the tables have {} and {} rows", self.n_rows, other.n_rows);
        let columns = [self.columns.as_slice(), &other.columns].concat();
        Ok(Self { n_rows: self.n_rows, columns, owner: Arc::new([self.owner.clone(), other.owner.clone()]) })
    }

    /// Whether the column's values come through a dictionary, which can mark some as invalid.
    pub fn is_coded(&self, column: usize) -> bool {
        self.columns[column].iter().any(|chunk| chunk.dictionary.is_some())
    }

    /// The column's buffer, if it is a single one that holds the values themselves.
    pub fn plain(&self, column: usize) -> Option<&Chunk> {
        match self.columns[column].as_slice() {
            [chunk] if chunk.validity.is_none() && chunk.dictionary.is_none() && chunk.sparse.is_none() => {
                Some(chunk)
            }
            _ => None,
        }
    }

    /// The chunks that a span of rows touches, each with its own share of the span.
    #[inline(always)]
    fn pieces(&self, column: usize, span: Range<usize>) -> impl Iterator<Item = (&Chunk, Range<usize>)> {
        let chunks = &self.columns[column];
        let first = chunks.partition_point(|chunk| chunk.start + chunk.len <= span.start);
        chunks[first..].iter().take_while(move |chunk| chunk.start < span.end).map(move |chunk| {
            (chunk, span.start.saturating_sub(chunk.start)..chunk.len.min(span.end - chunk.start))
        })
    }

    /// Fills the start of `out` with one column's values in the given rows.
    pub fn read(&self, column: usize, rows: &Rows, out: &mut [f64]) {
        match rows {
            Rows::Span(span) => {
                let mut at = 0;
                for (chunk, part) in self.pieces(column, span.clone()) {
                    chunk.read_span(part.start, &mut out[at..at + part.len()]);
                    at += part.len();
                }
            }
            Rows::Picked(rows) => {
                let chunks = &self.columns[column];
                let mut at = 0;
                while at < rows.len() {
                    let chunk = &chunks[chunks.partition_point(|c| c.start + c.len <= rows[at] as usize)];
                    let inside = |row: &&u32| (**row as usize).wrapping_sub(chunk.start) < chunk.len;
                    let end = at + rows[at..].iter().take_while(inside).count();
                    chunk.read_picked(&rows[at..end], &mut out[at..end]);
                    at = end;
                }
            }
        }
    }

    /// One whole column; borrowed when it is already contiguous f64.
    pub fn column(&self, column: usize) -> Cow<'_, [f64]> {
        if let Some(values) = self.plain(column).and_then(Chunk::as_f64) {
            return Cow::Borrowed(values);
        }
        let mut values = vec![0.0; self.n_rows];
        self.read(column, &Rows::Span(0..self.n_rows), &mut values);
        Cow::Owned(values)
    }

    /// The rows of a column that are not 0, with their values.
    pub fn nonzeros(&self, column: usize) -> Vec<(u32, f64)> {
        let rows: Vec<u32> = match self.columns[column].first().and_then(Chunk::stored_rows) {
            Some(rows) => {
                rows.iter().map(|&row| row as u32).filter(|&row| (row as usize) < self.n_rows).collect()
            }
            None => (0..self.n_rows as u32).collect(),
        };
        let values = self.gather(&[column], &Rows::Picked(&rows));
        rows.into_iter().zip(values).filter(|&(_, value)| value != 0.0).collect()
    }
}
