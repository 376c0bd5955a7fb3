//! PreDeCon (Böhm, Kailing, Kriegel and Kröger, 2004): a point prefers the columns in which its
//! neighbours stay near it, and counts differences there many times over.

use super::local::lanes::{LANES, add_scaled, difference};
use super::local::{Neighborhood, Shape, Weighting};

/// A shape holds a weight for each column.
pub struct Preferences {
    /// δ. The variance is taken about the point, not about the mean.
    pub max_variance: f64,
    /// κ
    pub penalty: f64,
}

impl Weighting for Preferences {
    type Scratch = ();

    fn size(&self, n_columns: usize) -> usize {
        n_columns
    }

    #[inline(always)]
    fn learn(&self, around: &Neighborhood, _: &mut ()) -> Shape {
        let mut shape = Shape { n_dims: 0, values: Vec::with_capacity(around.n_columns) };
        for (part, own) in around.own().iter().enumerate() {
            let mut sums = [0.0; LANES];
            for (row, weight) in around.rows() {
                let mut squares = difference(&row[part], own);
                squares.iter_mut().for_each(|x| *x *= *x);
                add_scaled(&mut sums, weight, &squares);
            }
            for sum in sums.into_iter().take(around.n_columns - part * LANES) {
                let preferred = sum / around.total <= self.max_variance;
                shape.n_dims += usize::from(preferred);
                shape.values.push(if preferred { self.penalty } else { 1.0 });
            }
        }
        shape
    }

    #[inline(always)]
    fn squared(&self, shape: &Shape, a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).zip(&shape.values).map(|((a, b), weight)| weight * ((a - b) * (a - b))).sum()
    }

    fn extents(&self, shape: &Shape, _: usize) -> Vec<f64> {
        let narrow = self.penalty.sqrt().recip();
        shape.values.iter().map(|&weight| if weight == 1.0 { 1.0 } else { narrow }).collect()
    }
}
