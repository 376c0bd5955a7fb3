//! The nearest Euclidean centre of compressed sparse rows, at the cost of their stored values.
//!
//! |c|² - 2 x·c needs only those. As in `filter`, a row is left to the exact kernel unless the best
//! centre leads by more than rounding can explain.

use super::filter::UNDECIDED;
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks};
use crate::model::{Model, View};

/// Centres scored together.
const BATCH: usize = 8;

/// SciPy's CSR form, with no column stored twice in a row.
pub struct SparseRows<'a> {
    pub starts: &'a [i32],
    pub columns: &'a [i32],
    pub values: &'a [f64],
}

pub struct Sparse {
    /// For each column that the program loads: its field's weight, or 0 if the view ignores it.
    weights: Vec<f64>,
    /// For each batch of centres: their squared norms, then -2wc for each column.
    batches: Vec<[f64; BATCH]>,
    labels: Vec<i32>,
    longest: f64,
}

impl Sparse {
    /// For a view that has a `Filter`. `None` unless its fields are columns as they are.
    pub fn plan(model: &Model, view: &View, dims: &[usize]) -> Option<Self> {
        let columns = dims.iter().map(|&dim| model.program.column_of(model.fields[dim].step));
        let (columns, width) = (columns.collect::<Option<Vec<_>>>()?, model.program.n_columns());
        let mut weights = vec![0.0; width];
        columns.iter().zip(dims).for_each(|(&column, &dim)| weights[column] += model.fields[dim].weight);
        let (mut batches, mut labels, mut longest) = (Vec::new(), Vec::new(), 0f64);
        for (label, cluster) in view.clusters.iter().enumerate() {
            for center in cluster.centers.chunks(dims.len()) {
                let (first, slot) = (labels.len() / BATCH * (width + 1), labels.len() % BATCH);
                if slot == 0 {
                    batches.push([f64::INFINITY; BATCH]);
                    batches.resize(first + width + 1, [0.0; BATCH]);
                }
                let mut norm = 0.0;
                for ((&column, &dim), &y) in columns.iter().zip(dims).zip(center) {
                    norm += model.fields[dim].weight * y * y;
                    batches[first + 1 + column][slot] -= 2.0 * model.fields[dim].weight * y;
                }
                (batches[first][slot], longest) = (norm, longest.max(norm));
                labels.push(label as i32);
            }
        }
        Some(Self { weights, batches, labels, longest })
    }

    /// Writes the rows' labels. `places` has each of the matrix's columns' place in the program, or -1.
    pub fn label(&self, job: &Job, rows: &SparseRows, places: &[i32], out: &mut [i32]) -> Result<()> {
        const TASK: usize = 2048;
        let whole = rows.starts.len() == out.len() + 1
            && rows.starts.is_sorted()
            && rows.starts[0] >= 0
            && rows.starts[out.len()] as usize <= rows.columns.len().min(rows.values.len());
        ensure!(whole, "the sparse matrix is damaged");
        let tasks = blocks(out.len(), TASK).zip(out.chunks_mut(TASK));
        job.map_with(tasks, Vec::new, |cells, (block, out)| {
            crate::vectorized!(for (row, label) in block.zip(out) {
                cells.clear();
                for at in rows.starts[row] as usize..rows.starts[row + 1] as usize {
                    let place = places.get(rows.columns[at] as usize).map_or(usize::MAX, |&p| p as usize);
                    if place < self.weights.len() {
                        cells.push((place, rows.values[at]));
                    }
                }
                *label = self.winner(cells);
            });
            Ok(())
        })?;
        Ok(())
    }

    #[inline(always)]
    fn winner(&self, cells: &[(usize, f64)]) -> i32 {
        let (mut best, mut second, mut winner) = (f64::INFINITY, f64::INFINITY, 0);
        for (index, batch) in self.batches.chunks_exact(self.weights.len() + 1).enumerate() {
            let mut sums = batch[0];
            for &(column, x) in cells {
                let factors = batch[1 + column];
                for c in 0..BATCH {
                    sums[c] += x * factors[c];
                }
            }
            for (c, &sum) in sums.iter().enumerate() {
                winner = if sum < best { index * BATCH + c } else { winner };
                (second, best) = (second.min(best.max(sum)), best.min(sum));
            }
        }
        // A gap or an overflow makes the margin NaN or infinite, and so fails the test.
        let norm: f64 = cells.iter().map(|&(column, x)| self.weights[column] * x * x).sum();
        let margin = 8.0 * (norm + self.longest) * (self.weights.len() + 8) as f64 * f64::EPSILON;
        if second - best > margin { self.labels[winner] } else { UNDECIDED }
    }
}
