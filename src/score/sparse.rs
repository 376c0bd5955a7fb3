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

/// One cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Batch([f64; BATCH]);

/// SciPy's CSR form, with no column stored twice in a row.
pub struct SparseRows<'a> {
    pub starts: &'a [i32],
    pub columns: &'a [i32],
    pub values: &'a [f64],
}

pub struct Sparse {
    /// For each column that the program loads: the root of its field's weight, or 0 if the view ignores it.
    scales: Vec<f64>,
    /// For each batch of centres: their squared norms, then -2c for each column.
    batches: Vec<Batch>,
    labels: Vec<i32>,
    longest: f64,
}

impl Sparse {
    /// For a view that has a `Filter`. `None` unless its fields are distinct columns as they are.
    pub fn plan(model: &Model, view: &View, dims: &[usize]) -> Option<Self> {
        let columns = dims.iter().map(|&dim| model.program.column_of(model.fields[dim].step));
        let (columns, width) = (columns.collect::<Option<Vec<_>>>()?, model.program.n_columns());
        let mut scales = vec![f64::NAN; width];
        for (&column, &dim) in columns.iter().zip(dims) {
            std::mem::replace(&mut scales[column], model.fields[dim].weight.sqrt()).is_nan().then_some(())?;
        }
        scales.iter_mut().for_each(|scale| *scale = scale.max(0.0));
        let (mut batches, mut labels, mut longest) = (Vec::new(), Vec::new(), 0f64);
        for (label, cluster) in view.clusters.iter().enumerate() {
            for center in cluster.centers.chunks(dims.len()) {
                let (first, slot) = (labels.len() / BATCH * (width + 1), labels.len() % BATCH);
                if slot == 0 {
                    batches.push(Batch([f64::INFINITY; BATCH]));
                    batches.resize(first + width + 1, Batch([0.0; BATCH]));
                }
                let mut norm = 0.0;
                for (&column, &y) in columns.iter().zip(center) {
                    norm += (scales[column] * y).powi(2);
                    batches[first + 1 + column].0[slot] = -2.0 * scales[column] * y;
                }
                (batches[first].0[slot], longest) = (norm, longest.max(norm));
                labels.push(label as i32);
            }
        }
        Some(Self { scales, batches, labels, longest })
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
        job.map(tasks, |(block, out)| {
            crate::vectorized!(for (row, label) in block.zip(out) {
                let stored = rows.starts[row] as usize..rows.starts[row + 1] as usize;
                *label = self.winner(&rows.columns[stored.clone()], &rows.values[stored], places);
            });
            Ok(())
        })?;
        Ok(())
    }

    #[inline(always)]
    fn winner(&self, columns: &[i32], values: &[f64], places: &[i32]) -> i32 {
        let (mut best, mut second, mut winner, mut norm) = (f64::INFINITY, f64::INFINITY, 0, 0.0);
        for (index, batch) in self.batches.chunks_exact(self.scales.len() + 1).enumerate() {
            let mut sums = batch[0].0;
            norm = self.longest;
            for (&column, &value) in columns.iter().zip(values) {
                let place = places.get(column as usize).map_or(usize::MAX, |&place| place as usize);
                let Some(scale) = self.scales.get(place) else { continue };
                let (x, factors) = (scale * value, batch[1 + place].0);
                norm += x * x;
                for c in 0..BATCH {
                    sums[c] += x * factors[c];
                }
            }
            for (c, &sum) in sums.iter().enumerate() {
                winner = if sum < best { index * BATCH + c } else { winner };
                let worse = if sum < best { best } else { sum };
                second = if worse < second { worse } else { second };
                best = if sum < best { sum } else { best };
            }
        }
        // A gap or an overflow makes the margin NaN or infinite, and so fails the test.
        let margin = 8.0 * norm * (self.scales.len() + 8) as f64 * f64::EPSILON;
        if second - best > margin { self.labels[winner] } else { UNDECIDED }
    }
}
