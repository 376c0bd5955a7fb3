//! What a vertex gains by joining each part, for three kinds of cut.

use crate::ensure;
use crate::error::Result;

/// How a sparse matrix with a row per vertex is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    /// The edge between two vertices weighs the dot product of their rows.
    Factors,
    /// The matrix holds the edges' weights. It is symmetric; its diagonal has no effect.
    Graph,
    /// Each column is a hyperedge, and the cut counts those that span several parts.
    ///
    /// Noise cuts nearly all of them. Among equal cuts, the one whose hyperedges are purer wins.
    Hyperedges,
}

/// A borrowed matrix in compressed sparse rows.
pub struct Matrix<'a> {
    starts: &'a [i64],
    columns: &'a [i32],
    values: &'a [f64],
    /// The number of entries in each column.
    sizes: Vec<f64>,
}

impl<'a> Matrix<'a> {
    pub fn new(starts: &'a [i64], columns: &'a [i32], values: &'a [f64], width: usize) -> Result<Self> {
        let ends = starts.first() == Some(&0) && starts.last() == Some(&(columns.len() as i64));
        let inside = columns.iter().all(|&column| (column as usize) < width);
        ensure!(ends && starts.is_sorted() && inside && values.len() == columns.len(), "not a sparse matrix");
        let mut sizes = vec![0.0; width];
        columns.iter().for_each(|&column| sizes[column as usize] += 1.0);
        Ok(Self { starts, columns, values, sizes })
    }

    pub fn n_rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn width(&self) -> usize {
        self.sizes.len()
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let span = self.starts[row] as usize..self.starts[row + 1] as usize;
        self.columns[span.clone()]
            .iter()
            .zip(&self.values[span])
            .map(|(&column, &value)| (column as usize, value))
    }
}

/// Per column and part, the sum over the vertices that are placed.
pub struct Totals<'a> {
    matrix: &'a Matrix<'a>,
    cut: Cut,
    n_parts: usize,
    sums: Vec<f64>,
}

impl<'a> Totals<'a> {
    pub fn new(matrix: &'a Matrix<'a>, cut: Cut, n_parts: usize) -> Self {
        Self { matrix, cut, n_parts, sums: vec![0.0; matrix.width() * n_parts] }
    }

    /// Puts a vertex in a part (`sign` 1) or takes it out (-1).
    pub fn add(&mut self, vertex: usize, part: usize, sign: f64) {
        if self.cut == Cut::Graph {
            self.sums[vertex * self.n_parts + part] += sign;
            return;
        }
        for (column, value) in self.matrix.row(vertex) {
            self.sums[column * self.n_parts + part] +=
                if self.cut == Cut::Factors { sign * value } else { sign };
        }
    }

    /// The weight that stays uncut if a vertex, now in no part, joins each.
    pub fn affinities(&self, vertex: usize, out: &mut [f64]) {
        // More than all purity terms together, so that a whole hyperedge always comes first.
        let whole = self.matrix.columns.len() as f64;
        out.fill(0.0);
        for (column, value) in self.matrix.row(vertex) {
            let pairs = out.iter_mut().zip(&self.sums[column * self.n_parts..]);
            if self.cut == Cut::Hyperedges {
                let size = self.matrix.sizes[column];
                let share = size.recip();
                pairs.for_each(|(out, &count)| {
                    *out += count * share + if count + 1.0 == size { whole } else { 0.0 }
                });
            } else {
                pairs.for_each(|(out, &sum)| *out += value * sum);
            }
        }
    }
}
