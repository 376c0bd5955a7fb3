//! The eigenvalues of a symmetric matrix, and only those eigenvectors that are then asked for.
//!
//! Householder reflections make the matrix tridiagonal, and implicit QL steps make that diagonal.
//! Both are recorded and replayed on the chosen unit vectors, `LANES` of them at a time. On the small
//! matrices that every row brings, a general solver spends most of its time on overhead.

use super::lanes::{LANES, Lanes, add_scaled, dot};

/// Its buffers serve one matrix after another.
#[derive(Default)]
pub struct Spectrum {
    /// Rows of whole `Lanes`. Afterwards row `i` holds the reflection that cleared it.
    matrix: Vec<Lanes>,
    product: Vec<Lanes>,
    /// In no particular order.
    pub values: Vec<f64>,
    /// The entry between `i` and `i + 1`.
    beside: Vec<f64>,
    /// The first of two adjacent rows, a cosine and a sine.
    rotations: Vec<(usize, f64, f64)>,
}

/// Below this, beside a trace of 1, an entry changes no digit of the strong axes.
const NEGLIGIBLE: f64 = f64::EPSILON / 1024.0;

impl Spectrum {
    /// A matrix of zeros, in whose lower triangle the caller writes. It has rows to spare.
    pub fn blank(&mut self, size: usize) -> &mut [Lanes] {
        self.matrix.clear();
        self.matrix.resize(size.next_multiple_of(LANES) * size.div_ceil(LANES), [0.0; LANES]);
        &mut self.matrix
    }

    /// Finds the eigenvalues of the matrix, which must be finite and positive semidefinite, as
    /// shares of its trace. Returns the trace.
    #[inline(always)]
    pub fn solve(&mut self, size: usize) -> f64 {
        let (stride, matrix) = (size.next_multiple_of(LANES), self.matrix.as_flattened_mut());
        let trace: f64 = (0..size).map(|i| matrix[i * stride + i]).sum();
        let scale = trace.max(f64::MIN_POSITIVE).recip();
        for i in 0..size {
            for j in 0..=i {
                matrix[i * stride + j] *= scale;
                matrix[j * stride + i] = matrix[i * stride + j];
            }
        }
        self.reflect(size);
        self.rotate();
        trace
    }

    #[inline(always)]
    fn reflect(&mut self, size: usize) {
        let stride = size.div_ceil(LANES);
        self.values.resize(size, 0.0);
        self.beside.clear();
        self.beside.resize(size, 0.0);
        for i in (0..size).rev() {
            let (above, row) = self.matrix[..(i + 1) * stride].split_at_mut(i * stride);
            self.values[i] = row.as_flattened()[i];
            row.as_flattened_mut()[i..].fill(0.0);
            let normal = &mut row[..i.div_ceil(LANES)];
            let length = dot(normal, normal).sqrt();
            if length <= NEGLIGIBLE {
                normal.fill([0.0; LANES]);
                continue;
            }
            // The reflection is I - u uᵀ, with |u|² = 2.
            let last = normal.as_flattened()[i - 1];
            self.beside[i - 1] = -length.copysign(last);
            normal.as_flattened_mut()[i - 1] -= self.beside[i - 1];
            let scale = (length * (length + last.abs())).sqrt().recip();
            normal.iter_mut().for_each(|lanes| lanes.iter_mut().for_each(|x| *x *= scale));

            let (normal, product) = (&*normal, &mut self.product);
            product.clear();
            for part in 0..normal.len() {
                let mut sum = [0.0; LANES];
                for (row, &factor) in above.chunks_exact(stride).zip(normal.as_flattened()) {
                    add_scaled(&mut sum, factor, &row[part]);
                }
                product.push(sum);
            }
            let excess = -0.5 * dot(product, normal);
            product.iter_mut().zip(normal).for_each(|(sum, lanes)| add_scaled(sum, excess, lanes));
            for (j, row) in above.chunks_exact_mut(stride).enumerate() {
                let (own_normal, own_product) = (normal.as_flattened()[j], product.as_flattened()[j]);
                for ((lanes, normal), product) in row.iter_mut().zip(normal).zip(&*product) {
                    let mut sum = *lanes;
                    add_scaled(&mut sum, -own_normal, product);
                    add_scaled(&mut sum, -own_product, normal);
                    *lanes = sum;
                }
            }
        }
    }

    #[inline(always)]
    fn rotate(&mut self) {
        /// Convergence is cubic, so this is never reached.
        const MOST_STEPS: usize = 60;
        let Self { values, beside, rotations, .. } = self;
        rotations.clear();
        for first in 0..values.len() {
            'steps: for _ in 0..MOST_STEPS {
                let splits = |&i: &usize| beside[i].abs() <= f64::EPSILON / 2.0;
                let Some(last) = (first..values.len()).find(splits).filter(|&last| last > first) else {
                    break;
                };
                let ratio = (values[first + 1] - values[first]) / (2.0 * beside[first]);
                let shift =
                    values[first] - beside[first] / (ratio + (ratio * ratio + 1.0).sqrt().copysign(ratio));
                let (mut pivot, mut cosine, mut sine, mut moved) = (values[last] - shift, 1.0, 1.0, 0.0);
                for i in (first..last).rev() {
                    let (bulge, rest) = (sine * beside[i], cosine * beside[i]);
                    let squared = bulge * bulge + pivot * pivot;
                    let length = squared.sqrt();
                    beside[i + 1] = if i + 1 < last { length } else { 0.0 };
                    let below = values[i + 1] - moved;
                    if length < 1e-140 {
                        values[i + 1] = below;
                        beside[last] = 0.0;
                        continue 'steps;
                    }
                    // Dividing by the square need not wait for the root.
                    (sine, cosine) = (bulge / squared * length, pivot / squared * length);
                    let turned = (values[i] - below) * sine + 2.0 * cosine * rest;
                    moved = sine * turned;
                    values[i + 1] = below + moved;
                    pivot = cosine * turned - rest;
                    rotations.push((i, cosine, sine));
                }
                values[first] -= moved;
                beside[first] = pivot;
            }
        }
    }

    /// The unit eigenvectors of up to `LANES` eigenvalues, one in each lane.
    #[inline(always)]
    pub fn vectors(&self, chosen: &[usize], out: &mut [Lanes]) {
        out.fill([0.0; LANES]);
        chosen.iter().enumerate().for_each(|(lane, &index)| out[index][lane] = 1.0);
        for &(i, cosine, sine) in self.rotations.iter().rev() {
            let (upper, lower) = (out[i], out[i + 1]);
            let (mut new_upper, mut new_lower) = (upper, lower);
            for lane in 0..LANES {
                new_upper[lane] = cosine * upper[lane] + sine * lower[lane];
                new_lower[lane] = cosine * lower[lane] - sine * upper[lane];
            }
            (out[i], out[i + 1]) = (new_upper, new_lower);
        }
        for (i, row) in self.matrix.chunks_exact(out.len().div_ceil(LANES)).enumerate().take(out.len()) {
            let (normal, mut along) = (&row.as_flattened()[..i], [0.0; LANES]);
            normal.iter().zip(&*out).for_each(|(&factor, lanes)| add_scaled(&mut along, factor, lanes));
            normal.iter().zip(&mut *out).for_each(|(&factor, lanes)| add_scaled(lanes, -factor, &along));
        }
    }
}
