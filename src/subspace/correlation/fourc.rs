//! 4C (Böhm, Kailing, Kröger and Zimek, 2004): a point finds the principal axes of its neighbours,
//! and counts differences across the strong ones many times over.

use super::local::lanes::{LANES, Lanes, add_scaled, difference, dot, total};
use super::local::spectrum::Spectrum;
use super::local::{Neighborhood, Shape, Weighting};

/// A shape holds the strong axes, one in each lane: a `Lanes` for every column, then further axes.
/// It holds none if it is a ball.
pub struct Correlations {
    /// δ: an axis is strong if it has this share of the greatest variance.
    pub min_strength: f64,
    /// κ
    pub penalty: f64,
}

#[derive(Default)]
pub struct Scratch {
    /// The neighbours less their mean, each times the root of its number of rows.
    rows: Vec<Lanes>,
    columns: Vec<Lanes>,
    mean: Vec<Lanes>,
    strong: Vec<usize>,
    vectors: Vec<Lanes>,
    spectrum: Spectrum,
}

/// Adds the lower triangle of XᵀX to a matrix, for rows of `size` values.
#[inline(always)]
fn add_products(rows: &[Lanes], size: usize, matrix: &mut [Lanes]) {
    const HEIGHT: usize = 4;
    let stride = size.div_ceil(LANES);
    // A few rows at a time stay in the cache.
    for rows in rows.chunks(64 * stride) {
        for top in (0..size).step_by(HEIGHT) {
            for part in 0..=top / LANES {
                let mut sums = [[0.0; LANES]; HEIGHT];
                for row in rows.chunks_exact(stride) {
                    let factors = &row.as_flattened()[top..][..HEIGHT];
                    for i in 0..HEIGHT {
                        add_scaled(&mut sums[i], factors[i], &row[part]);
                    }
                }
                for i in 0..HEIGHT {
                    add_scaled(&mut matrix[(top + i) * stride + part], 1.0, &sums[i]);
                }
            }
        }
    }
}

impl Scratch {
    #[inline(always)]
    fn center(&mut self, around: &Neighborhood) {
        let (own, share) = (around.own(), around.total.recip());
        self.mean.clear();
        self.mean.resize(own.len(), [0.0; LANES]);
        self.rows.resize(around.points.len() * own.len(), [0.0; LANES]);
        for (out, (row, weight)) in self.rows.chunks_exact_mut(own.len()).zip(around.rows()) {
            for (((out, mean), lanes), own) in out.iter_mut().zip(&mut self.mean).zip(row).zip(own) {
                *out = difference(lanes, own);
                add_scaled(mean, weight * share, out);
            }
        }
        for (out, (_, weight)) in self.rows.chunks_exact_mut(own.len()).zip(around.rows()) {
            out.iter_mut().zip(&self.mean).for_each(|(out, mean)| *out = difference(out, mean));
            if weight != 1.0 {
                out.as_flattened_mut().iter_mut().for_each(|x| *x *= weight.sqrt());
            }
        }
    }

    fn transpose(&mut self, count: usize, width: usize) {
        let stride = count.next_multiple_of(LANES);
        self.columns.clear();
        self.columns.resize(width * stride / LANES, [0.0; LANES]);
        for (column, out) in self.columns.as_flattened_mut().chunks_exact_mut(stride).enumerate() {
            let rows = self.rows.as_flattened().chunks_exact(width.next_multiple_of(LANES));
            out.iter_mut().zip(rows).for_each(|(out, row)| *out = row[column]);
        }
    }
}

impl Weighting for Correlations {
    type Scratch = Scratch;

    fn size(&self, n_columns: usize) -> usize {
        n_columns * n_columns.next_multiple_of(LANES)
    }

    #[inline(always)]
    fn learn(&self, around: &Neighborhood, scratch: &mut Scratch) -> Shape {
        let (count, width) = (around.points.len(), around.n_columns);
        scratch.center(around);
        // XXᵀ has the eigenvalues of XᵀX, and may be the smaller.
        let size = count.min(width);
        if size < width {
            scratch.transpose(count, width);
        }
        let Scratch { rows, columns, strong, vectors, spectrum, .. } = scratch;
        add_products(if size < width { columns } else { rows }, size, spectrum.blank(size));
        let trace = spectrum.solve(size);
        let least = self.min_strength * spectrum.values.iter().fold(0.0, |a, &b| f64::max(a, b));
        strong.clear();
        strong.extend((0..size).filter(|&axis| spectrum.values[axis] >= least));
        if least == 0.0 || strong.len() == width {
            return Shape { n_dims: width, values: Vec::new() };
        }
        // The strong axes span all neighbours, so none is penalised, and a ball stands for the ellipsoid.
        if strong.len() > LANES && strong.len() + 1 >= count {
            return Shape { n_dims: strong.len(), values: Vec::new() };
        }
        let mut values = vec![0.0; strong.len().next_multiple_of(LANES) * width];
        for (chosen, axes) in strong.chunks(LANES).zip(values.as_chunks_mut().0.chunks_exact_mut(width)) {
            if size == width {
                spectrum.vectors(chosen, axes);
                continue;
            }
            vectors.resize(size, [0.0; LANES]);
            spectrum.vectors(chosen, vectors);
            for (lane, &axis) in chosen.iter().enumerate() {
                let scale = (trace * spectrum.values[axis]).max(f64::MIN_POSITIVE).sqrt().recip();
                vectors.iter_mut().for_each(|lanes| lanes[lane] *= scale);
            }
            for (out, column) in axes.iter_mut().zip(columns.chunks_exact(size.div_ceil(LANES))) {
                let mut sum = [0.0; LANES];
                for (&factor, lanes) in column.as_flattened().iter().zip(&*vectors) {
                    add_scaled(&mut sum, factor, lanes);
                }
                *out = sum;
            }
        }
        Shape { n_dims: strong.len(), values }
    }

    #[inline(always)]
    fn squared(&self, shape: &Shape, a: &[f64], b: &[f64]) -> f64 {
        let length: f64 = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum();
        if shape.values.is_empty() {
            return length;
        }
        let mut squares = [0.0; LANES];
        for axes in shape.values.as_chunks().0.chunks_exact(a.len()) {
            let mut sums = [0.0; LANES];
            for ((a, b), lanes) in a.iter().zip(b).zip(axes) {
                add_scaled(&mut sums, a - b, lanes);
            }
            (0..LANES).for_each(|lane| squares[lane] += sums[lane] * sums[lane]);
        }
        let along = total(squares);
        length + (self.penalty - 1.0) * (length - along).max(0.0)
    }

    fn extents(&self, shape: &Shape, n_columns: usize) -> Vec<f64> {
        let mut strong = vec![f64::from(u8::from(shape.values.is_empty())); n_columns];
        for axes in shape.values.as_chunks().0.chunks_exact(n_columns) {
            strong.iter_mut().zip(axes).for_each(|(sum, &lanes)| *sum += dot(&[lanes], &[lanes]));
        }
        strong.into_iter().map(|strong| (strong + (1.0 - strong) / self.penalty).sqrt()).collect()
    }
}
