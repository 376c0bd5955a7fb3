//! PreDeCon (Böhm, Kailing, Kriegel and Kröger, 2004): a point prefers the columns in which its
//! neighbours stay near it, and counts differences there many times over.

use super::local::{Offsets, Shape, Weighting, dot};
use crate::error::Result;
use crate::vectorized;

/// A shape holds a weight for each column.
pub struct Preferences {
    /// δ. The variance is taken about the point, not about the mean.
    pub max_variance: f64,
    /// κ
    pub penalty: f64,
}

impl Weighting for Preferences {
    fn size(&self, n_columns: usize) -> usize {
        n_columns
    }

    fn learn(&self, offsets: &mut Offsets) -> Result<Shape> {
        let Offsets { values, weights, total, .. } = offsets;
        let mut shape = Shape { n_dims: 0, values: Vec::with_capacity(values.len() / weights.len()) };
        vectorized!(for column in values.chunks_exact_mut(weights.len()) {
            column.iter_mut().for_each(|x| *x *= *x);
            let preferred = dot(column, weights) / *total <= self.max_variance;
            shape.n_dims += usize::from(preferred);
            shape.values.push(if preferred { self.penalty } else { 1.0 });
        });
        Ok(shape)
    }

    fn squared(&self, shape: &Shape, a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).zip(&shape.values).map(|((a, b), weight)| weight * ((a - b) * (a - b))).sum()
    }

    fn extent(&self, shape: &Shape, column: usize, _: usize) -> f64 {
        shape.values[column].sqrt().recip()
    }
}
