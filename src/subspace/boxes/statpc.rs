//! StatPC (Moise and Sander, 2008): a small set of significant boxes that explains all the others.
//!
//! What counts as a cluster, and as explained, is the paper's. The candidates come another way. The
//! paper lets the densest pairs of columns vote, which fails in narrow tables, and grows a box row by
//! row, at a cost of n² per anchor. Here the densest pair is extended column by column, on bitsets,
//! and the box is then fitted to its rows.

use statrs::function::factorial::ln_binomial;

use super::background::{ln_tail, stands_out, surprise};
use super::masks::{Masks, SCREENED_COLUMNS};
use super::region::{Region, Side};
use super::sample::Sample;
use super::{fit, redundancy};
use crate::ensure;
use crate::error::Result;
use crate::job::Job;
use crate::random::{sample_rows, stream};
use crate::rowset::bits::{self, Bits};
use crate::table::Table;

/// The half-widths tried around an anchor, in spans: the paper's δ.
const REACHES: [f64; 3] = [0.05, 0.1, 0.15];
/// A fitted side reaches at most this many times as far.
const GROWTH: f64 = 4.0;
/// Pairs are formed among this many columns: those that are densest around the anchor.
const PAIRED_COLUMNS: usize = 48;

pub struct Settings {
    /// The level for a box's support: the paper's α0.
    pub significance: f64,
    /// The level for a column's relevance: the paper's αK.
    pub column_significance: f64,
    pub n_anchors: usize,
    pub sample_size: usize,
    /// Keep the answer short.
    pub concise: bool,
    pub categorical: Vec<bool>,
    pub seed: u64,
}

/// A significant box.
pub(super) struct Candidate {
    pub region: Region,
    pub rows: Bits,
    pub support: usize,
    pub surprise: f64,
}

/// The boxes, and whether some were left to keep the answer short.
pub fn cluster(job: &Job, table: &Table, settings: &Settings) -> Result<(Vec<Region>, bool)> {
    ensure!(settings.categorical.len() == table.n_columns(), "expected a flag for each column");
    let sample = Sample::draw(job, table, settings.sample_size, settings.seed)?;
    let search = Local { sample: &sample, settings, all: sample.all() };
    let widths = REACHES.map(|reach| sample.widths(reach, &settings.categorical));
    let anchors = sample_rows(&mut stream(settings.seed, 0), sample.n_rows, settings.n_anchors);
    job.expect(anchors.len());
    let found = job.map(anchors, |anchor| {
        let boxes = widths.iter().filter_map(|widths| search.candidate(anchor as usize, widths));
        let best = boxes.max_by(|a, b| a.surprise.total_cmp(&b.surprise));
        job.advance(1);
        Ok(best)
    })?;
    redundancy::reduce(job, &sample, found.into_iter().flatten().collect(), settings)
}

struct Local<'a> {
    sample: &'a Sample,
    settings: &'a Settings,
    all: Bits,
}

impl Local<'_> {
    fn candidate(&self, anchor: usize, widths: &[f64]) -> Option<Candidate> {
        let (sample, all) = (self.sample, &self.all);
        let masks = Masks::around(sample, anchor, widths, all, true);
        let mut region = masks.region(&self.subspace(&masks)?);
        fit::drop_idle_sides(sample, &mut region, all, 1, |side| sample.share(side));
        let size = bits::count(&sample.rows(&region, all));
        // Fitting costs the most, and cannot rescue a box that is no denser than its surroundings.
        let ln_level = self.settings.column_significance.ln();
        if !stands_out(size, sample.n_rows, sample.ln_volume(&region).exp(), ln_level) {
            return None;
        }
        // A box with many of the screened columns may well have others.
        let columns: Vec<_> = if 4 * region.len() > SCREENED_COLUMNS {
            widths.iter().copied().enumerate().collect()
        } else {
            masks.sides.iter().map(|side| (side.column, side.deviation)).collect()
        };
        let region = fit::refit(sample, region, &columns, GROWTH, all, size.div_ceil(2));
        let rows = sample.rows(&region, all);
        let (support, ln_volume) = (bits::count(&rows), sample.ln_volume(&region));
        let subspaces = ln_binomial(sample.n_columns() as u64, region.len() as u64);
        let significant = ln_tail(support, sample.n_rows, ln_volume.exp())
            < self.settings.significance.ln() - subspaces
            && region.iter().all(|side| self.is_relevant(side, &rows));
        let surprise = surprise(support, sample.n_rows, ln_volume);
        significant.then_some(Candidate { region, rows, support, surprise })
    }

    /// The densest pair of columns around the anchor, and then every column that concentrates its rows.
    fn subspace(&self, masks: &Masks) -> Option<Vec<usize>> {
        let n_rows = self.sample.n_rows;
        let shares: Vec<f64> = masks.sides.iter().map(|side| self.sample.share(side)).collect();
        let ranked = |rows: &[u64], open: &[usize]| {
            let size = bits::count(rows);
            let score = |&column: &usize| {
                let hits = bits::count_both(rows, &masks.near[column]);
                (surprise(hits, size, shares[column].ln()), column, hits)
            };
            let mut scored: Vec<_> = open.iter().map(score).collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored
        };
        let mut open = masks.frequent(1);
        let paired: Vec<usize> = ranked(masks.rows, &open).iter().take(PAIRED_COLUMNS).map(|c| c.1).collect();
        let pairs = paired.iter().enumerate().flat_map(|(at, &a)| paired[..at].iter().map(move |&b| (a, b)));
        let scored = pairs.map(|(a, b)| {
            let hits = bits::count_both(&masks.near[a], &masks.near[b]);
            (surprise(hits, n_rows, (shares[a] * shares[b]).ln()), [a, b])
        });
        let mut taken = match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, pair)) => pair.to_vec(),
            None => vec![*paired.first()?],
        };
        let mut rows = bits::both(&masks.near[taken[0]], &masks.near[taken[taken.len() - 1]]);
        let ln_level = (self.settings.column_significance / self.sample.n_columns() as f64).ln();
        loop {
            open.retain(|column| !taken.contains(column));
            match ranked(&rows, &open).first() {
                Some(&(_, column, hits))
                    if stands_out(hits, bits::count(&rows), shares[column], ln_level) =>
                {
                    bits::keep(&mut rows, &masks.near[column]);
                    taken.push(column);
                }
                _ => return Some(taken),
            }
        }
    }

    /// Whether a Kolmogorov-Smirnov test tells the rows from the column's background. The bound of
    /// Dvoretzky, Kiefer, Wolfowitz and Massart gives a critical value that holds at any size.
    fn is_relevant(&self, side: &Side, rows: &[u64]) -> bool {
        let background = &self.sample.backgrounds[side.column];
        let mut values = self.sample.values(side.column, rows);
        let size = values.len() as f64;
        let critical = ((2.0 / self.settings.column_significance).ln() / (2.0 * size)).sqrt();
        // No row lies beyond the side, which mostly settles it without a sort.
        if background.below(side.low()).max(1.0 - background.up_to(side.high())) > critical {
            return true;
        }
        values.sort_unstable_by(f64::total_cmp);
        values.iter().enumerate().any(|(rank, &x)| {
            let (before, after) = (rank as f64 / size, (rank + 1) as f64 / size);
            (background.below(x) - before).max(after - background.up_to(x)) > critical
        })
    }
}
