//! Latent classes: given its class, a row's bins are independent (Lazarsfeld, 1950).

use std::f64::consts::{LN_2, TAU};

use super::information::{chance_nats, label_nats, rows_by_label, shared_nats, x_ln_x};
use super::sample::{Column, Sample};
use crate::vectorized;

pub const MAX_CLASSES: usize = 32;
/// Imagined rows per class and bin, so that no bin is impossible.
const SMOOTHING: f64 = 0.3;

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
        let likeliest =
            |row: &[f32]| (1..row.len()).fold(0, |best, c| if row[c] > row[best] { c } else { best });
        self.by_row().map(|row| likeliest(row) as u8).collect()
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
        let mut sizes = vec![0.0; self.count];
        self.by_row().for_each(|row| sizes.iter_mut().zip(row).for_each(|(sum, &q)| *sum += f64::from(q)));
        sizes
    }

    /// The nats that the labels cost. Doubt about a row's class is refunded, as in a mixture.
    pub fn cost(&self, sample: &Sample) -> f64 {
        let doubtful = self.chances.iter().filter(|&&q| q > 1e-3 && q < 0.999);
        let refund: f64 = doubtful.map(|&q| -x_ln_x(f64::from(q))).sum();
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

    /// Per class and bin: log₂ of how much likelier the bin is in the class than in all rows.
    pub fn evidence(&self, column: &Column) -> Vec<Vec<f64>> {
        let counts = self.counts(column);
        let of_class = |class: usize| {
            let own = counts.iter().skip(class).step_by(lanes(self.count)).map(|&count| f64::from(count));
            let own: Vec<f64> = own.collect();
            let size: f64 = own.iter().sum();
            let (own, imagined) = match column.positions.as_slice() {
                [] => (own, SMOOTHING * column.n_bins() as f64),
                positions => (smoothed(&own, positions), SMOOTHING),
            };
            let bits = |(count, share): (&f64, &f64)| ((count / share + imagined) / (size + imagined)).log2();
            own.iter().zip(&column.shares).map(bits).collect()
        };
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
        let width = lanes(self.count);
        let mut start = vec![-1e4; width];
        start.iter_mut().zip(self.priors()).for_each(|(slot, prior)| *slot = prior as f32);
        let table = |column: &&Column| {
            let mut table = vec![0.0; (column.n_bins() + 1) * width];
            for (class, bins) in self.evidence(column).iter().enumerate() {
                bins.iter().enumerate().for_each(|(bin, &bits)| table[bin * width + class] = bits as f32);
            }
            table
        };
        let tables: Vec<Vec<f32>> = columns.iter().map(table).collect();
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

/// The counts at these positions under a normal kernel, as wide as Silverman's rule says.
fn smoothed(counts: &[f64], positions: &[f64]) -> Vec<f64> {
    let total =
        |term: &dyn Fn(f64) -> f64| counts.iter().zip(positions).map(|(n, &x)| n * term(x)).sum::<f64>();
    let size = total(&|_| 1.0).max(1e-9);
    let mean = total(&|x| x) / size;
    let width = (1.06 * (total(&|x| (x - mean).powi(2)) / size).sqrt() * size.max(1.0).powf(-0.2)).max(0.6);
    let around = |&at: &f64| total(&|x| (-0.5 * ((x - at) / width).powi(2)).exp()) / (width * TAU.sqrt());
    positions.iter().map(around).collect()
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

/// 2ˣ to five digits for x ≤ 0, and 0 where it is negligible. Unlike the library's, it vectorises.
#[inline(always)]
fn exp2(x: f32) -> f32 {
    const ROUND: f32 = 12_582_912.0;
    let shifted = x + ROUND;
    let part = x - (shifted - ROUND);
    let series = 1.0 + part * (0.693_121 + part * (0.240_223_5 + part * (0.055_922 + part * 0.009_666_4)));
    let value = f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23));
    if x > -40.0 { value } else { 0.0 }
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
            let most = fold(*row, |a, b| if a > b { a } else { b });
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

/// Combines the lanes by halves, which vectorises.
#[inline(always)]
fn fold<const W: usize>(mut lanes: [f32; W], combine: impl Fn(f32, f32) -> f32) -> f32 {
    let mut half = W / 2;
    while half > 0 {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
        half /= 2;
    }
    lanes[0]
}
