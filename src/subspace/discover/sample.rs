//! The rows that the search looks at, with each column as ranks and as bins.

use rand::RngExt;

use super::levels::{Cells, has_none, into_gap, is_continuous, levels};
use crate::error::Result;
use crate::job::Job;
use crate::random::{Rng, stream};

/// Pockets are fitted on this many equal slices of the ranks. A gap is in slice `SLICES`.
pub const SLICES: usize = 64;
/// A category with fewer rows says too little, and counts as a gap.
const RARE: usize = 3;
const MAX_CATEGORIES: usize = 100;
/// The width of a narrow bin, in standard deviations of the levels.
const NARROW: f32 = 0.1;

#[derive(Clone)]
pub struct Column {
    pub categorical: bool,
    pub continuous: bool,
    /// Whether its least value is a state of its own, as zero is among amounts.
    pub has_none: bool,
    pub values: Vec<f64>,
    /// The ranks, as shares, that each row's value covers together with its ties.
    pub spans: Vec<[f32; 2]>,
    /// A random point of each span, so that places are uniform whatever the ties. NaN for a gap.
    pub places: Vec<f32>,
    /// The values on a scale without skew. NaN for a gap.
    pub levels: Vec<f32>,
    /// The least and the greatest level.
    pub extent: [f32; 2],
    pub slices: Vec<u8>,
    /// Quantile bins that keep ties together, or categories. A gap is in bin `n_bins()`.
    pub bins: Vec<u8>,
    /// Per bin: the least value that it takes, or its category's code.
    pub keys: Vec<f64>,
    /// Per bin: its share of the known values.
    pub shares: Vec<f64>,
    /// Only for narrow bins, over which counts are smoothed: where each lies, in bin widths.
    pub positions: Vec<f32>,
}

impl Column {
    fn new(values: Vec<f64>, categorical: bool, rng: &mut Rng) -> Self {
        let n = values.len();
        let order = in_order(&values);
        let ties: Vec<&[(f64, usize)]> = order.chunk_by(|a, b| a.0 == b.0).collect();
        let (mut spans, mut places) = (vec![[f32::NAN; 2]; n], vec![f32::NAN; n]);
        let mut below = 0;
        for tie in &ties {
            let span = [below, below + tie.len()].map(|rank| rank as f32 / order.len() as f32);
            for &(_, row) in *tie {
                spans[row] = span;
                places[row] = span[0] + rng.random::<f32>() * (span[1] - span[0]);
            }
            below += tie.len();
        }
        let slice = |place: &f32| match place.is_nan() {
            true => SLICES as u8,
            false => ((place * SLICES as f32) as u8).min(SLICES as u8 - 1),
        };
        let slices = places.iter().map(slice).collect();

        let continuous = !categorical && is_continuous(&ties, order.len());
        let levels = levels(&order, &ties, &places, continuous);
        let groups = match categorical {
            true => common_categories(&ties),
            false => quantile_bins(&ties, &order, continuous.then_some(&levels[..])),
        };
        let (bins, keys, shares) = binned(&groups, n);
        Self {
            categorical,
            continuous,
            has_none: !categorical && has_none(&ties, order.len()),
            values,
            spans,
            places,
            extent: [order.first(), order.last()].map(|cell| cell.map_or(0.0, |cell| levels[cell.1])),
            levels,
            slices,
            bins,
            keys,
            shares,
            positions: Vec::new(),
        }
    }

    /// The column in narrow bins of equal width, if it is continuous. They place borders finely.
    pub fn narrowed(&self) -> Self {
        if !self.continuous {
            return self.clone();
        }
        let order = in_order(&self.values);
        let position = |at: usize| (self.levels[order[at].1] / NARROW).floor();
        let mut cuts = vec![0];
        for at in 1..order.len() {
            if order[at].0 > order[at - 1].0 && position(at) > position(cuts[cuts.len() - 1]) {
                cuts.push(at);
            }
        }
        let positions = cuts.iter().map(|&cut| position(cut)).collect();
        let (bins, keys, shares) = binned(&cut_at(&order, cuts), self.values.len());
        Self { bins, keys, shares, positions, ..self.clone() }
    }

    pub fn n_bins(&self) -> usize {
        self.keys.len()
    }

    /// The median of some rows, or their commonest category. NaN if none is known.
    pub fn typical(&self, rows: &[u32]) -> f64 {
        let mut known: Vec<f64> = rows.iter().map(|&row| self.values[row as usize]).collect();
        known.retain(|value| !value.is_nan());
        known.sort_unstable_by(f64::total_cmp);
        let found = match self.categorical {
            true => known.chunk_by(|a, b| a == b).max_by_key(|tie| tie.len()).map(|tie| tie[0]),
            false => known.get(known.len() / 2).copied(),
        };
        found.unwrap_or(f64::NAN)
    }
}

/// The known values, ascending, with their rows.
fn in_order(values: &[f64]) -> Vec<(f64, usize)> {
    let mut order: Vec<(f64, usize)> =
        values.iter().copied().zip(0..).filter(|cell| !cell.0.is_nan()).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    order
}

/// Each row's bin, and each bin's key and share.
fn binned(groups: &[(f64, Cells)], n_rows: usize) -> (Vec<u8>, Vec<f64>, Vec<f64>) {
    let mut bins = vec![groups.len() as u8; n_rows];
    for (bin, (_, cells)) in groups.iter().enumerate() {
        cells.iter().for_each(|&(_, row)| bins[row] = bin as u8);
    }
    let known: usize = groups.iter().map(|group| group.1.len()).sum();
    let (keys, shares) = groups.iter().map(|(key, cells)| (*key, cells.len() as f64 / known as f64)).unzip();
    (bins, keys, shares)
}

fn common_categories<'a>(ties: &[Cells<'a>]) -> Vec<(f64, Cells<'a>)> {
    let mut groups: Vec<_> =
        ties.iter().filter(|tie| tie.len() >= RARE).map(|&tie| (tie[0].0, tie)).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.1.len()));
    groups.truncate(MAX_CATEGORIES);
    groups
}

/// Bins of about equal counts. With `levels`, a cut near a gap moves into it.
fn quantile_bins<'a>(ties: &[Cells], order: Cells<'a>, levels: Option<&[f32]>) -> Vec<(f64, Cells<'a>)> {
    let target = order.len() as f64 / (order.len() as f64 / 8.0).sqrt().clamp(4.0, 24.0).floor();
    let (mut cuts, mut end) = (vec![0], 0);
    for tie in ties {
        let filled = end - cuts[cuts.len() - 1];
        if filled > 0 && filled as f64 + tie.len() as f64 / 2.0 > target {
            cuts.push(end);
        }
        end += tie.len();
    }
    if let Some(levels) = levels {
        cuts.retain(|&cut| (end - cut) as f64 > target / 2.0);
        let sorted: Vec<f32> = order.iter().map(|cell| levels[cell.1]).collect();
        for cut in &mut cuts[1..] {
            let value = order[into_gap(&sorted, *cut, (0.55 * target).ceil() as usize)].0;
            *cut = order.partition_point(|cell| cell.0 < value);
        }
        cuts.sort_unstable();
    }
    cut_at(order, cuts)
}

/// The bins that start at these ascending ranks. Each key lies halfway to the value before.
fn cut_at<'a>(order: Cells<'a>, mut cuts: Vec<usize>) -> Vec<(f64, Cells<'a>)> {
    cuts.push(order.len());
    cuts.dedup();
    let key = |cut: usize| match cut {
        0 => f64::NEG_INFINITY,
        _ => order[cut - 1].0.midpoint(order[cut].0).max(order[cut - 1].0.next_up()),
    };
    cuts.windows(2).map(|ends| (key(ends[0]), &order[ends[0]..ends[1]])).collect()
}

pub struct Sample {
    pub n_rows: usize,
    pub columns: Vec<Column>,
    /// The nats that it takes to name one column of the table.
    pub naming: f64,
}

impl Sample {
    /// `read` gives a column's values, and whether they are category codes.
    pub fn new(
        job: &Job,
        (n_rows, n_columns): (usize, usize),
        seed: u64,
        read: impl Fn(usize) -> (Vec<f64>, bool) + Sync + Send,
    ) -> Result<Self> {
        let columns = job.map(0..n_columns, |index| {
            let (values, categorical) = read(index);
            Ok(Column::new(values, categorical, &mut stream(seed, (1 << 32) + index as u64)))
        })?;
        Ok(Self { n_rows, columns, naming: (n_columns as f64).ln() + 1.0 })
    }

    /// The nats that one free parameter costs (Schwarz, 1978).
    pub fn parameter_cost(&self) -> f64 {
        0.5 * (self.n_rows as f64).ln().max(4.0)
    }
}
