//! Peaks among the rows that the grids over all columns leave.
//!
//! Each column in which a cluster is not tight spreads it over more cells, and a few such columns
//! leave no cell with two of its rows. So this splits the rows along one column at a time, always
//! the one with the most surprising run of bins, for as long as there is a significant one.

use std::ops::Range;

use super::Peak;
use super::cells::Codes;
use crate::error::Result;
use crate::job::Job;
use crate::subspace::boxes::background::{stands_out, surprise};

/// Runs are of at most `LONGEST` bins, out of at most 2^`LEVEL`.
const LEVEL: u32 = 5;
const LONGEST: usize = 12;
/// A peak adds at least this share of all rows.
const LEAST_SHARE: f64 = 0.02;
/// The search ends when so many starts have led to no peak.
const MAX_FAILURES: usize = 16;
const REFITS: usize = 3;

/// The rows in the bins before each bin, and in all.
type Below = [u32; (1 << LEVEL) + 1];

struct Run {
    column: usize,
    /// Among the finest bins.
    bins: Range<u16>,
    hits: usize,
    surprise: f64,
}

struct Descent<'a> {
    job: &'a Job,
    codes: &'a Codes,
    ln_level: f64,
    /// From the finest bins to those of a `Below`.
    shift: u32,
    /// For each row, 0 if it is free and 2 if not: it misses any box by more than one side.
    taken: Vec<u16>,
    free: Vec<Below>,
}

/// Further peaks of two or more columns, which have most of their rows outside all earlier ones.
pub fn peaks(job: &Job, codes: &Codes, earlier: &[Peak], significance: f64) -> Result<Vec<Peak>> {
    let (n_rows, shift) = (codes.n_rows(), codes.depth.saturating_sub(LEVEL));
    let (ln_level, taken) = (significance.ln(), vec![0; n_rows]);
    let mut search = Descent { job, codes, ln_level, shift, taken, free: Vec::new() };
    search.free = job.map(0..codes.columns.len(), |column| Ok(search.below(column, 0..n_rows as u32)))?;
    earlier.iter().for_each(|peak| search.take(&search.inside(peak)));
    let (mut found, mut failed) = (Vec::new(), Vec::new());
    while failed.len() < MAX_FAILURES {
        let starts = (0..codes.columns.len()).flat_map(|column| search.starts(column));
        let untried = starts.filter(|run| !failed.contains(&(run.column, run.bins.start)));
        let Some(start) = untried.max_by(|a, b| a.surprise.total_cmp(&b.surprise)) else { break };
        let peak = search.descend(vec![(start.column, start.bins.clone())])?;
        let rows = if peak.len() > 1 { search.inside(&peak) } else { Vec::new() };
        let is_new = || {
            let misses = codes.misses(&peak, 0..n_rows);
            2 * rows.len() > misses.iter().filter(|&&count| count == 0).count()
        };
        if rows.len() as f64 >= LEAST_SHARE * n_rows as f64 && is_new() {
            search.take(&rows);
            found.push(peak);
        } else {
            failed.push((start.column, start.bins.start));
        }
    }
    Ok(found)
}

impl Descent<'_> {
    fn bin(&self, row: u32, column: usize) -> u16 {
        self.codes.at(row, column, self.codes.depth)
    }

    fn below(&self, column: usize, rows: impl Iterator<Item = u32>) -> Below {
        let mut below = [0; _];
        rows.for_each(|row| below[usize::from(self.bin(row, column) >> self.shift) + 1] += 1);
        (1..below.len()).for_each(|bin| below[bin] += below[bin - 1]);
        below
    }

    /// The free rows that miss at most so many sides of a box, and how many each misses.
    fn near(&self, peak: &Peak, most: u16) -> impl Iterator<Item = (u32, u16)> {
        let misses = self.codes.misses(peak, 0..self.taken.len()).into_iter().zip(&self.taken);
        (0..).zip(misses.map(|(count, &taken)| count | taken)).filter(move |&(_, count)| count <= most)
    }

    fn inside(&self, peak: &Peak) -> Vec<u32> {
        self.near(peak, 0).map(|(row, _)| row).collect()
    }

    fn take(&mut self, rows: &[u32]) {
        rows.iter().for_each(|&row| self.taken[row as usize] = 2);
        for column in 0..self.free.len() {
            let gone = self.below(column, rows.iter().copied());
            self.free[column].iter_mut().zip(gone).for_each(|(count, gone)| *count -= gone);
        }
    }

    fn finest(&self, bins: &Range<usize>) -> Range<u16> {
        (bins.start << self.shift) as u16..(bins.end << self.shift) as u16
    }

    /// A column's peak if that sets a minority apart, or else its lowest and its highest quarter of the free rows.
    fn starts(&self, column: usize) -> Vec<Run> {
        let (free, n_bins) = (&self.free[column], 1 << (self.codes.depth - self.shift));
        if let Some(run) =
            self.best_run(column, free, 0.0).filter(|run| 2 * run.hits <= free[n_bins] as usize)
        {
            return vec![run];
        }
        let quarter = free[n_bins].div_ceil(4).max(1);
        let low = free[..n_bins].partition_point(|&count| count < quarter);
        let high = free[1..n_bins].partition_point(|&count| count + quarter <= free[n_bins]);
        let run = |bins: Range<usize>| Run { column, bins: self.finest(&bins), hits: 0, surprise: 0.0 };
        [0..low, high..n_bins].map(run).into()
    }

    /// The run that is fullest beyond both an even spread and this share of how all free rows lie.
    fn best_run(&self, column: usize, below: &Below, as_free: f64) -> Option<Run> {
        let (free, n_bins) = (&self.free[column], 1 << (self.codes.depth - self.shift));
        let (total, per_row) = (below[n_bins] as usize, as_free / f64::from(free[n_bins].max(1)));
        let mut best: Option<(Run, f64)> = None;
        for start in (0..n_bins).filter(|&bin| below[bin + 1] > below[bin]) {
            for end in start + 1..=n_bins.min(start + ((LONGEST * n_bins) >> LEVEL)) {
                let (bins, hits) = (self.finest(&(start..end)), (below[end] - below[start]) as usize);
                let chance =
                    self.codes.share(column, &bins).max(f64::from(free[end] - free[start]) * per_row);
                let excess = hits as f64 - chance * total as f64;
                // Less than two standard deviations are not worth a logarithm.
                if excess > 0.0 && excess * excess > 4.0 * chance * (1.0 - chance) * total as f64 {
                    let surprise = surprise(hits, total, chance.ln());
                    if best.as_ref().is_none_or(|(run, _)| surprise > run.surprise) {
                        best = Some((Run { column, bins, hits, surprise }, chance));
                    }
                }
            }
        }
        best.filter(|(run, chance)| stands_out(run.hits, total, *chance, self.ln_level)).map(|(run, _)| run)
    }

    /// Adds sides, chooses each anew among the rows within the others, and repeats.
    fn descend(&self, mut peak: Peak) -> Result<Peak> {
        for _ in 0..REFITS {
            let before = peak.clone();
            self.add_sides(&mut peak)?;
            if peak.len() < 2 {
                break;
            }
            let near: Vec<_> = self.near(&peak, 1).collect();
            let sides = self.job.map(&peak, |(column, bins)| {
                let slab = near
                    .iter()
                    .filter(|&&(row, misses)| misses == 0 || !bins.contains(&self.bin(row, *column)));
                Ok(self.best_run(*column, &self.below(*column, slab.map(|&(row, _)| row)), 1.0))
            })?;
            peak = sides.into_iter().flatten().map(|run| (run.column, run.bins)).collect();
            peak.sort_by_key(|&(column, _)| column);
            if peak == before || peak.is_empty() {
                break;
            }
        }
        Ok(peak)
    }

    fn add_sides(&self, peak: &mut Peak) -> Result<()> {
        let (mut rows, mut open) = (self.inside(peak), vec![true; self.free.len()]);
        loop {
            peak.iter().for_each(|&(column, _)| open[column] = false);
            let runs = self.job.map((0..open.len()).filter(|&column| open[column]), |column| {
                Ok(self.best_run(column, &self.below(column, rows.iter().copied()), 1.0))
            })?;
            let mut runs: Vec<Run> = runs.into_iter().flatten().collect();
            runs.sort_by(|a, b| a.surprise.total_cmp(&b.surprise));
            let Some(best) = runs.pop() else { return Ok(()) };
            runs.retain(|run| run.hits == rows.len());
            rows.retain(|&row| best.bins.contains(&self.bin(row, best.column)));
            peak.extend(runs.into_iter().chain([best]).map(|run| (run.column, run.bins)));
        }
    }
}
