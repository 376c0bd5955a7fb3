//! Prefetching spread over a computation, so that the next rows arrive while these are worked on.
//!
//! It has to be spread finely: a burst of prefetches stalls the core just as the loads would.

use std::ops::Range;

use super::Table;
use crate::simd::{LINE, prefetch};

/// The rows of more columns would leave the cache again before they are used.
const MOST_COLUMNS: usize = 128;

#[derive(Default)]
pub struct Lookahead {
    spans: Vec<Range<usize>>,
    /// The addresses of the cache lines to fetch, of which `done` have been.
    lines: Vec<usize>,
    done: usize,
    /// Lines per step.
    pace: usize,
}

impl Lookahead {
    /// Aims at some rows of some columns, to be fetched over so many calls of `step`.
    pub fn aim(&mut self, table: &Table, columns: &[usize], rows: Range<usize>, steps: usize) {
        self.spans.clear();
        for &column in if columns.len() > MOST_COLUMNS { &[] } else { columns } {
            let Some((chunk, part)) = table.pieces(column, rows.clone()).next() else { continue };
            // Far apart rows would drag in the columns between them.
            if chunk.sparse.is_some() || chunk.stride <= 0 || chunk.stride as usize > 2 * LINE * columns.len()
            {
                continue;
            }
            let span = chunk.address(part.start) as usize..chunk.address(part.end) as usize;
            // The columns of a row-major table all lie in the first one's span.
            if !self.spans.last().is_some_and(|last| last.contains(&span.start)) {
                self.spans.push(span);
            }
        }
        self.lines.clear();
        crate::vectorized!(for span in &self.spans {
            self.lines.extend((0..span.len().div_ceil(LINE)).map(|line| span.start + line * LINE));
        });
        (self.done, self.pace) = (0, self.lines.len().div_ceil(steps.max(1)));
    }

    /// Whether it is aimed at nothing.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.lines.is_empty()
    }

    #[inline(always)]
    pub fn step(&mut self) {
        let end = self.lines.len().min(self.done + self.pace);
        while self.done < end {
            prefetch(self.lines[self.done] as *const u8);
            self.done += 1;
        }
    }
}
