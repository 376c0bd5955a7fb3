//! 4C (Böhm, Kailing, Kröger and Zimek, 2004): a point finds the principal axes of its neighbours,
//! and counts differences across the strong ones many times over.

use super::local::{Offsets, Shape, Weighting, dot};
use crate::error::Result;
use crate::{linalg, vectorized};

/// A shape holds the strong axes, one after another.
pub struct Correlations {
    /// δ: an axis is strong if it has this share of the greatest variance.
    pub min_strength: f64,
    /// κ
    pub penalty: f64,
}

/// The lower triangle of the weighted scatter about the mean.
#[inline(always)]
fn scatter(offsets: &mut Offsets, width: usize) -> Vec<f64> {
    let Offsets { values, weights, total, scratch } = offsets;
    let (length, mut matrix) = (weights.len(), vec![0.0; width * width]);
    for i in 0..width {
        let column = &mut values[i * length..][..length];
        let mean = dot(column, weights) / *total;
        column.iter_mut().for_each(|x| *x -= mean);
        scratch.resize(length, 0.0);
        scratch
            .iter_mut()
            .zip(column)
            .zip(&*weights)
            .for_each(|((out, x), weight)| *out = *x * weight / *total);
        for j in 0..=i {
            matrix[i * width + j] = dot(scratch, &values[j * length..][..length]);
        }
    }
    matrix
}

impl Weighting for Correlations {
    fn size(&self, n_columns: usize) -> usize {
        n_columns * n_columns
    }

    fn learn(&self, offsets: &mut Offsets) -> Result<Shape> {
        let width = offsets.values.len() / offsets.weights.len();
        let (variances, axes) = linalg::eigen(&vectorized!(scatter(offsets, width)), width)?;
        let n_dims = variances.iter().filter(|&&v| v >= self.min_strength * variances[width - 1]).count();
        Ok(Shape { n_dims, values: axes[(width - n_dims) * width..].to_vec() })
    }

    fn squared(&self, shape: &Shape, a: &[f64], b: &[f64]) -> f64 {
        let offset = || a.iter().zip(b).map(|(a, b)| a - b);
        let length: f64 = offset().map(|x| x * x).sum();
        if shape.n_dims == a.len() {
            return length;
        }
        // Four axes at a time, so that their sums do not wait for each other.
        let mut along = 0.0;
        for axes in shape.values.chunks(4 * a.len()) {
            let (count, mut sums) = (axes.len() / a.len(), [0.0; 4]);
            let axis = |index: usize| &axes[index.min(count - 1) * a.len()..][..a.len()];
            let (first, second, third, fourth) = (axis(0), axis(1), axis(2), axis(3));
            for (column, x) in offset().enumerate() {
                sums[0] += x * first[column];
                sums[1] += x * second[column];
                sums[2] += x * third[column];
                sums[3] += x * fourth[column];
            }
            along = sums[..count].iter().fold(along, |total, sum| total + sum * sum);
        }
        length + (self.penalty - 1.0) * (length - along).max(0.0)
    }

    fn extent(&self, shape: &Shape, column: usize, n_columns: usize) -> f64 {
        let strong: f64 = shape.values.chunks_exact(n_columns).map(|axis| axis[column] * axis[column]).sum();
        (strong + (1.0 - strong) / self.penalty).sqrt()
    }
}
