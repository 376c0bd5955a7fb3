//! Entropies, moments and overlaps. The search counts in nats, and reports bits.

use super::kernels::{ln, or_zero, sum};
use crate::vectorized;

/// The nats that independent columns exceed with probability exp(-`rarity`), at most
/// (Laurent and Massart, 2000). `freedom` counts the free cells of their table.
pub fn chance_nats(freedom: usize, rarity: f64) -> f64 {
    freedom as f64 / 2.0 + (freedom as f64 * rarity).sqrt() + rarity
}

pub fn x_ln_x(x: f64) -> f64 {
    if x > 0.0 { x * x.ln() } else { 0.0 }
}

/// The nats that it takes to label every row, given the count of each label.
pub fn label_nats(counts: impl IntoIterator<Item = f64>) -> f64 {
    let (total, sum) = counts.into_iter().fold((0.0, 0.0), |(t, s), count| (t + count, s + x_ln_x(count)));
    x_ln_x(total) - sum
}

/// The nats that it takes to say which `some` of `all` rows are meant.
pub fn subset_nats(some: usize, all: usize) -> f64 {
    label_nats([some as f64, all.saturating_sub(some) as f64])
}

/// The mutual information of a table of counts, stored row by row, times the total count.
pub fn shared_nats(counts: &[f32], width: usize) -> f64 {
    let (mut margins, mut total) = (vec![0.0; width], 0.0);
    margins.reserve(counts.len() / width);
    vectorized!({
        for row in counts.chunks_exact(width) {
            margins.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
            margins.push(row.iter().sum());
            total += f64::from(margins[margins.len() - 1]);
        }
        x_ln_x(total)
            + f64::from(sum(
                counts,
                #[inline(always)]
                |x| x * ln(x),
            ))
            - f64::from(sum(
                &margins,
                #[inline(always)]
                |x| x * ln(x),
            ))
    })
}

/// The divergence of a coin with chance `seen` from one with chance `expected`.
pub fn divergence(seen: f64, expected: f64) -> f64 {
    let expected = expected.clamp(1e-9, 1.0 - 1e-9);
    x_ln_x(seen) + x_ln_x(1.0 - seen) - seen * expected.ln() - (1.0 - seen) * (1.0 - expected).ln()
}

/// The mean and the variance of the known values.
pub fn moments(values: impl Iterator<Item = f32>) -> (f32, f32) {
    let known = values.filter(|x| !x.is_nan()).map(f64::from);
    let [count, sum, squares] = known.fold([0.0; 3], |[n, s, q], x| [n + 1.0, s + x, q + x * x]);
    ((sum / count) as f32, (squares / count - (sum / count).powi(2)) as f32)
}

/// Gives the values mean 0 and variance 1, with gaps at the mean. Returns their former deviation.
pub fn standardize(values: &mut [f32]) -> f32 {
    vectorized!({
        let count = sum(values, |x| if x.is_nan() { 0.0 } else { 1.0 });
        let mean = sum(values, or_zero) / count;
        let scale = (sum(values, |x| or_zero((x - mean) * (x - mean))) / count).max(1e-12).sqrt();
        values.iter_mut().for_each(|x| *x = or_zero((*x - mean) / scale));
        scale
    })
}

/// How many rows two ascending lists share.
pub fn shared_rows(a: &[u32], b: &[u32]) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        count += usize::from(x == y);
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    count
}

pub fn jaccard(a: &[u32], b: &[u32]) -> f64 {
    let shared = shared_rows(a, b);
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

/// The rows of each of `count` labels.
pub fn rows_by_label(labels: &[u8], count: usize) -> Vec<Vec<u32>> {
    let mut rows = vec![Vec::new(); count];
    labels.iter().zip(0..).for_each(|(&label, row)| rows[label as usize].push(row));
    rows
}
