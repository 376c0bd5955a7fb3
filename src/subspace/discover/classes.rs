//! Latent classes: given its class, a row's bins are independent (Lazarsfeld, 1950).

use std::f32::consts::{LOG2_E, TAU};
use std::f64::consts::LN_2;

use super::information::{chance_nats, label_nats, rows_by_label, shared_nats};
use super::kernels::{exp2, fold, gauss, greater, ln, sum, sum_pairs};
use super::sample::{Column, Sample};
use crate::vectorized;

pub const MAX_CLASSES: usize = 32;
/// Imagined rows per class and bin, so that no bin is impossible.
const SMOOTHING: f32 = 0.3;

/// Calls a function whose first generic argument is the vector width that holds `$count` classes.
macro_rules! in_lanes {
    ($count:expr, $function:ident($($argument:expr),*)) => {
        match lanes($count) {
            4 => vectorized!($function::<4>($($argument),*)),
            8 => vectorized!($function::<8>($($argument),*)),
            16 => vectorized!($function::<16>($($argument),*)),
            _ => vectorized!($function::<MAX_CLASSES>($($argument),*)),
        }
    };
}

fn lanes(count: usize) -> usize {
    count.next_power_of_two().max(4)
}

/// Each row's chance of being in each class.
#[derive(Clone)]
pub struct Classes {
    pub count: usize,
    /// Row by row, padded with zeros to `lanes(count)`.
    chances: Vec<f32>,
}

impl Classes {
    pub fn from_labels(labels: &[u8], count: usize) -> Self {
        let mut chances = vec![0.0; labels.len() * lanes(count)];
        chances.chunks_mut(lanes(count)).zip(labels).for_each(|(row, &label)| row[label as usize] = 1.0);
        Self { count, chances }
    }

    fn by_row(&self) -> impl Iterator<Item = &[f32]> {
        self.chances.chunks(lanes(self.count)).map(|row| &row[..self.count])
    }

    pub fn labels(&self) -> Vec<u8> {
        in_lanes!(self.count, likeliest(&self.chances))
    }

    pub fn rows(&self) -> Vec<Vec<u32>> {
        rows_by_label(&self.labels(), self.count)
    }

    /// Each group of classes as one class.
    pub fn joined(&self, groups: &[Vec<usize>]) -> Self {
        let mut chances = vec![0.0; self.by_row().count() * lanes(groups.len())];
        for (new, old) in chances.chunks_mut(lanes(groups.len())).zip(self.by_row()) {
            new.iter_mut().zip(groups).for_each(|(sum, group)| *sum = group.iter().map(|&c| old[c]).sum());
        }
        Self { count: groups.len(), chances }
    }

    fn sizes(&self) -> Vec<f64> {
        in_lanes!(self.count, totals(&self.chances))[..self.count].iter().map(|&size| size.into()).collect()
    }

    /// The nats that the labels cost. Doubt about a row's class is refunded, as in a mixture.
    pub fn cost(&self, sample: &Sample) -> f64 {
        let refund = -f64::from(vectorized!(sum(
            &self.chances,
            #[inline(always)]
            |q| if q > 1e-3 && q < 0.999 { q * ln(q) } else { 0.0 }
        )));
        label_nats(self.sizes()) - refund + self.count as f64 * sample.parameter_cost()
    }

    /// The count of each of the column's bins in each class, padded like the chances.
    fn counts(&self, column: &Column) -> Vec<f32> {
        let mut counts = vec![0.0; (column.n_bins() + 1) * lanes(self.count)];
        in_lanes!(self.count, tally(&column.bins, &self.chances, &mut counts));
        counts.truncate(column.n_bins() * lanes(self.count));
        counts
    }

    /// The nats that knowing the class saves in a column, less those that describe how.
    pub fn saving(&self, sample: &Sample, column: &Column) -> f64 {
        shared_nats(&self.counts(column), lanes(self.count)) - table_cost(sample, column, self.count)
    }

    /// Per bin, a gap included, and class: log₂ of how much likelier the bin is in the class than in all rows.
    fn bits(&self, column: &Column) -> Vec<f32> {
        let (mut counts, width) = (self.counts(column), lanes(self.count));
        let sizes = in_lanes!(self.count, totals(&counts));
        let mut imagined = SMOOTHING * column.n_bins() as f32;
        if !column.positions.is_empty() {
            (0..self.count).for_each(|class| smooth(&mut counts[class..], width, &column.positions));
            imagined = SMOOTHING;
        }
        in_lanes!(self.count, to_bits(&mut counts, &column.shares, &sizes, imagined));
        counts.resize(counts.len() + width, 0.0);
        counts
    }

    /// The bits of each class in each of the column's bins.
    pub fn evidence(&self, column: &Column) -> Vec<Vec<f64>> {
        let (bits, width) = (self.bits(column), lanes(self.count));
        let of_class =
            |class: usize| (0..column.n_bins()).map(|bin| bits[bin * width + class].into()).collect();
        (0..self.count).map(of_class).collect()
    }

    /// Per class: log₂ of its share.
    pub fn priors(&self) -> Vec<f64> {
        let sizes = self.sizes();
        let total = sizes.iter().sum::<f64>() + 1.0;
        sizes.iter().map(|size| ((size + 1e-3) / total).log2()).collect()
    }

    /// One step of EM. Returns the nats that the mixture saves, before any cost.
    pub fn step(&mut self, columns: &[&Column]) -> f64 {
        let mut start = vec![-1e4; lanes(self.count)];
        start.iter_mut().zip(self.priors()).for_each(|(slot, prior)| *slot = prior as f32);
        let tables: Vec<Vec<f32>> = columns.iter().map(|column| self.bits(column)).collect();
        in_lanes!(self.count, expect(columns, &start, &tables, &mut self.chances))
    }

    /// Runs EM until it settles, within `steps`. Returns the nats saved, net of the tables' cost.
    pub fn fit(&mut self, sample: &Sample, columns: &[&Column], steps: usize) -> f64 {
        let mut saved = f64::NEG_INFINITY;
        for _ in 0..steps {
            let before = std::mem::replace(&mut saved, self.step(columns));
            if saved - before < 5e-4 * sample.n_rows as f64 {
                break;
            }
        }
        saved - columns.iter().map(|column| table_cost(sample, column, self.count)).sum::<f64>()
    }
}

/// Spreads every `step`th count over the positions by a normal kernel, as wide as Silverman's rule says.
fn smooth(counts: &mut [f32], step: usize, positions: &[f32]) {
    let own: Vec<f32> = counts.iter().copied().step_by(step).collect();
    let size = sum(&own, |n| n).max(1e-9);
    let mean = sum_pairs(&own, positions, |n, x| n * x) / size;
    let variance = sum_pairs(&own, positions, |n, x| n * (x - mean).powi(2)) / size;
    let width = (1.06 * variance.sqrt() * size.max(1.0).powf(-0.2)).max(0.6);
    vectorized!(for (count, &at) in counts.iter_mut().step_by(step).zip(positions) {
        *count = sum_pairs(
            &own,
            positions,
            #[inline(always)]
            |n, x| n * gauss((x - at) / width),
        ) / (width * TAU.sqrt());
    });
}

/// What a column's bins in `count` classes cost: what chance would save, and a parameter per class.
pub fn table_cost(sample: &Sample, column: &Column, count: usize) -> f64 {
    let more = count.saturating_sub(1);
    chance_nats(more * column.n_bins().saturating_sub(1), sample.naming)
        + more as f64 * sample.parameter_cost()
}

#[inline(always)]
fn add<const W: usize>(sum: &mut [f32; W], terms: [f32; W]) {
    let mut next = *sum;
    for lane in 0..W {
        next[lane] += terms[lane];
    }
    *sum = next;
}

#[inline(always)]
fn tally<const W: usize>(bins: &[u8], chances: &[f32], counts: &mut [f32]) {
    let counts = counts.as_chunks_mut::<W>().0;
    for (&bin, row) in bins.iter().zip(chances.as_chunks::<W>().0) {
        add(&mut counts[bin as usize], *row);
    }
}

/// The sum of each lane.
#[inline(always)]
fn totals<const W: usize>(values: &[f32]) -> [f32; MAX_CLASSES] {
    let (mut sums, mut padded) = ([0.0; W], [0.0; MAX_CLASSES]);
    for row in values.as_chunks::<W>().0 {
        add(&mut sums, *row);
    }
    padded[..W].copy_from_slice(&sums);
    padded
}

#[inline(always)]
fn likeliest<const W: usize>(chances: &[f32]) -> Vec<u8> {
    // Chances sort like their bits, the last few of which can hold the class.
    const LAST: u32 = MAX_CLASSES as u32 - 1;
    let mut labels = vec![0; chances.len() / W];
    for (label, row) in labels.iter_mut().zip(chances.as_chunks::<W>().0) {
        let mut keys = [0; W];
        for lane in 0..W {
            keys[lane] = (row[lane].to_bits() | LAST) ^ lane as u32;
        }
        *label = (!fold(keys, u32::max) & LAST) as u8;
    }
    labels
}

#[inline(always)]
fn to_bits<const W: usize>(counts: &mut [f32], shares: &[f64], sizes: &[f32; MAX_CLASSES], imagined: f32) {
    for (row, &share) in counts.as_chunks_mut::<W>().0.iter_mut().zip(shares) {
        for lane in 0..W {
            row[lane] = LOG2_E * ln((row[lane] / share as f32 + imagined) / (sizes[lane] + imagined));
        }
    }
}

#[inline(always)]
fn expect<const W: usize>(
    columns: &[&Column],
    start: &[f32],
    tables: &[Vec<f32>],
    chances: &mut [f32],
) -> f64 {
    // The product of this many totals, each at most `MAX_CLASSES`, fits in an f64.
    const BLOCK: usize = 128;
    let mut nats = 0.0;
    for (index, block) in chances.as_chunks_mut::<W>().0.chunks_mut(BLOCK).enumerate() {
        block.fill(start.as_chunks::<W>().0[0]);
        for (column, table) in columns.iter().zip(tables) {
            let table = table.as_chunks::<W>().0;
            for (row, &bin) in block.iter_mut().zip(&column.bins[index * BLOCK..]) {
                add(row, table[bin as usize]);
            }
        }
        let (mut bits, mut product) = (0.0, 1.0);
        for row in block.iter_mut() {
            let most = fold(*row, greater);
            row.iter_mut().for_each(|score| *score -= most);
            bits += f64::from(most);
        }
        block.as_flattened_mut().iter_mut().for_each(|score| *score = exp2(*score));
        for row in block {
            let total = fold(*row, |a, b| a + b);
            let scale = total.recip();
            row.iter_mut().for_each(|chance| *chance *= scale);
            product *= f64::from(total);
        }
        nats += bits * LN_2 + product.ln();
    }
    nats
}
