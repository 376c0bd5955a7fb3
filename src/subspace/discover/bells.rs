//! Grows a pocket from a few rows. In each of its columns the members' ranks form a bell.

use std::f32::consts::TAU;

use super::information::divergence;
use super::kernels::{gauss, ln, sum, sum_pairs};
use super::sample::{SLICES, Sample};
use crate::vectorized;

pub const LEAST_ROWS: usize = 8;
/// A column belongs to a pocket if its bell holds this share of the members.
const MOST: f64 = 0.85;
/// A wider bell is hardly narrower than the whole column, whose ranks deviate by 0.29.
const WIDEST: f64 = 0.2;

/// The members' ranks in one column: a share of them is normal, and the rest is anywhere.
#[derive(Clone, Copy)]
pub struct Bell {
    pub column: usize,
    pub mean: f64,
    pub deviation: f64,
    pub share: f64,
    /// What it saves on all members.
    pub nats: f64,
}

/// The middle of each slice.
const MIDDLES: [f32; SLICES] = {
    let (mut middles, mut slice) = ([0.0; SLICES], 0);
    while slice < SLICES {
        middles[slice] = (slice as f32 + 0.5) / SLICES as f32;
        slice += 1;
    }
    middles
};

/// The window of slices that is most over-full, and its count, if it saves at least `cost`.
#[inline(always)]
fn fullest(counts: &[u32; SLICES], cost: f64) -> Option<(std::ops::Range<usize>, u32)> {
    let mut below = [0; SLICES + 1];
    (0..SLICES).for_each(|slice| below[slice + 1] = below[slice] + counts[slice]);
    let (total, mut most, mut best) = (f64::from(below[SLICES]), cost, None);
    for width in [4, 8, 16, 32] {
        let mut inside = 0;
        for start in 0..SLICES + 1 - width {
            inside = inside.max(below[start + width] - below[start]);
        }
        let (share, expected) = (f64::from(inside) / total, width as f64 / SLICES as f64);
        // Chi-square bounds the divergence, and spares most logarithms.
        if share > expected && total * (share - expected).powi(2) >= most * expected * (1.0 - expected) {
            let nats = total * divergence(share, expected);
            if nats >= most {
                (most, best) = (nats, Some((width, inside)));
            }
        }
    }
    let (width, inside) = best.filter(|best| best.1 >= LEAST_ROWS as u32 / 2)?;
    let start = (0..=SLICES - width).find(|&start| below[start + width] - below[start] == inside)?;
    Some((start..start + width, inside))
}

impl Bell {
    /// The bell of these counts, if it saves more than `cost`.
    #[inline(always)]
    fn fit(column: usize, whole: &[u32; SLICES], cost: f64) -> Option<Self> {
        let (window, inside) = fullest(whole, cost)?;
        let mut counts = [0.0; SLICES];
        (0..SLICES).for_each(|slice| counts[slice] = whole[slice] as f32);
        let (total, width) = (sum(&counts, |count| count), window.len() as f64 / SLICES as f64);
        let mean = window.start as f64 / SLICES as f64 + width / 2.0;
        let share = 0.9 * f64::from(inside) / f64::from(total);
        let mut bell = Self { column, mean, deviation: width / 3.0, share, nats: 0.0 };
        for _ in 0..6 {
            let (mut weights, flat) = (bell.peaks(), (1.0 - bell.share) as f32);
            for slice in 0..SLICES {
                weights[slice] *= counts[slice] / (weights[slice] + flat);
            }
            bell.share = f64::from(bell.center_on(&weights)) / f64::from(total + 1.0);
        }
        bell.take_in_tails(&counts, total);
        bell.nats = sum_pairs(&counts, &bell.evidence()[..SLICES], |count, nats| count * nats).into();
        (bell.nats > cost && bell.deviation < WIDEST).then_some(bell)
    }

    /// Takes the mean and the deviation of these weights, and returns their sum.
    #[inline(always)]
    fn center_on(&mut self, weights: &[f32; SLICES]) -> f32 {
        let total = sum(weights, |weight| weight) + 1e-9;
        let mean = sum_pairs(weights, &MIDDLES, |weight, x| weight * x) / total;
        let variance = sum_pairs(weights, &MIDDLES, |weight, x| weight * (x - mean) * (x - mean)) / total;
        (self.mean, self.deviation) = (mean.into(), (variance + MIDDLES[0] * MIDDLES[0]).sqrt().into());
        total
    }

    /// Next to another cluster, ranks draw a bell's tail out. If hardly a member lies far away,
    /// those just outside are such a tail, and no background.
    #[inline(always)]
    fn take_in_tails(&mut self, counts: &[f32; SLICES], total: f32) {
        let (mean, reach, mut near) = (self.mean as f32, 2.5 * self.deviation as f32 + 0.15, *counts);
        let far_width = sum(&MIDDLES, |x| if (x - mean).abs() < reach { 0.0 } else { 1.0 / SLICES as f32 });
        for slice in 0..SLICES {
            near[slice] = if (MIDDLES[slice] - mean).abs() < reach { near[slice] } else { 0.0 };
        }
        let strays = f64::from((total - sum(&near, |count| count) + 1.0) / far_width / total);
        if strays < 0.05 && strays < 0.5 * (1.0 - self.share) {
            self.share = 1.0 - strays;
            self.center_on(&near);
        }
    }

    /// The density of the normal part in each slice.
    #[inline(always)]
    fn peaks(&self) -> [f32; SLICES] {
        let (mean, scale, mut peaks) = (self.mean as f32, self.deviation.recip() as f32, MIDDLES);
        let height = self.share as f32 * scale / TAU.sqrt();
        for peak in &mut peaks {
            *peak = height * gauss((*peak - mean) * scale);
        }
        peaks
    }

    /// Per slice, and last for a gap: the log of how much likelier it is in the pocket.
    #[inline(always)]
    fn evidence(&self) -> [f32; SLICES + 1] {
        let (peaks, flat, mut table) = (self.peaks(), (1.0 - self.share) as f32, [0.0; SLICES + 1]);
        for slice in 0..SLICES {
            table[slice] = ln(peaks[slice] + flat);
        }
        table
    }

    /// Whether the members agree in this column, rather than just some of them.
    pub fn is_firm(&self) -> bool {
        self.share > MOST
    }

    /// The number of deviations between the mean and a row. NaN for a gap.
    pub fn distance(&self, sample: &Sample, row: usize) -> f64 {
        (f64::from(sample.columns[self.column].places[row]) - self.mean).abs() / self.deviation
    }
}

/// The nats that describe one side of a pocket.
pub fn bell_cost(sample: &Sample, n_members: usize) -> f64 {
    sample.naming + (n_members as f64).ln() + 1.0
}

/// The bells of those columns in which these rows agree beyond chance.
pub fn fit_bells(sample: &Sample, columns: &[usize], rows: &[u32], cost: f64) -> Vec<Bell> {
    let fit = |&column: &usize| {
        let (slices, mut counts) = (&sample.columns[column].slices, [0; SLICES + 1]);
        rows.iter().for_each(|&row| counts[slices[row as usize] as usize] += 1);
        vectorized!(Bell::fit(column, counts.first_chunk()?, cost))
    };
    columns.iter().filter_map(fit).collect()
}

/// The part of a pocket's rows that also agrees in a loose column, and perhaps in others with it.
pub fn narrow(
    sample: &Sample,
    columns: &[usize],
    rows: &[u32],
    firm: &[usize],
    loose: &Bell,
) -> (Vec<u32>, Vec<Bell>) {
    let mut part: Vec<u32> =
        rows.iter().copied().filter(|&row| loose.distance(sample, row as usize) < 2.5).collect();
    let fit = |part: &[u32]| fit_bells(sample, columns, part, bell_cost(sample, part.len()));
    for _ in 0..2 {
        let further = fit(&part).into_iter().filter(|bell| bell.share > 0.7 && !firm.contains(&bell.column));
        let tables: Vec<_> =
            further.map(|bell| (&sample.columns[bell.column].slices, bell.evidence())).collect();
        let score =
            |row: u32| tables.iter().map(|(slices, table)| table[slices[row as usize] as usize]).sum::<f32>();
        part = rows.iter().copied().filter(|&row| score(row) > 0.0).collect();
    }
    let bells = fit(&part);
    (part, bells)
}

/// Fits bells to the rows and takes the rows that fit the bells, by turns, until they settle.
pub fn grow(sample: &Sample, columns: &[usize], mut rows: Vec<u32>) -> Option<(Vec<u32>, Vec<Bell>)> {
    let (mut bells, mut scores) = (Vec::new(), vec![0.0_f32; sample.n_rows]);
    for turn in 0..12 {
        // A start is small and impure, so its columns get the benefit of the doubt.
        let cost = if turn < 2 { sample.naming + 1.0 } else { bell_cost(sample, rows.len()) };
        bells = fit_bells(sample, columns, &rows, cost);
        if bells.len() < 2 {
            return None;
        }
        scores.fill(0.0);
        for bell in &mut bells {
            if turn == 0 {
                // A start is cut out of its pocket, and so is narrower.
                (bell.deviation, bell.share) = (1.25 * bell.deviation, bell.share.min(0.95));
            }
            let (evidence, slices) = (vectorized!(bell.evidence()), &sample.columns[bell.column].slices);
            scores.iter_mut().zip(slices).for_each(|(score, &slice)| *score += evidence[slice as usize]);
        }
        let odds = ((sample.n_rows - rows.len()) as f32 / rows.len() as f32).ln();
        // With two columns the start's own rows barely beat the odds; they must not melt away.
        let bar = if turn < 2 { odds - 1.0 } else { odds };
        let next: Vec<u32> = scores.iter().zip(0..).filter(|(score, _)| **score > bar).map(|x| x.1).collect();
        let settled = turn >= 2 && next.len().abs_diff(rows.len()) <= rows.len() / 200;
        rows = next;
        if rows.len() < LEAST_ROWS {
            return None;
        }
        if settled {
            break;
        }
    }
    Some((rows, bells))
}
