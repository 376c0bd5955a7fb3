//! The outer loop of DOC and MineClus: take the best box around any seed, remove its rows, repeat.

use statrs::function::factorial::ln_binomial;

use super::background::stands_out;
use super::bits::{self, Bits};
use super::doc::Trials;
use super::masks::{Best, Masks};
use super::region::{Region, Side};
use super::sample::Sample;
use super::{fit, mineclus};
use crate::error::Result;
use crate::job::Job;
use crate::random::{sample_rows, stream};

/// A fitted side reaches at most this many widths.
const GROWTH: f64 = 2.0;

/// How the columns are chosen for a seed.
#[derive(Clone, Copy)]
pub enum Search {
    Greedy,
    MineClus { max_branches: usize },
    Doc { max_trials: usize },
    FastDoc { max_trials: usize, enough_dims: usize },
}

/// When to stop, short of running out of boxes.
#[derive(Clone, Copy)]
pub enum Until {
    Count(usize),
    /// At the first box that could be chance. Fringes of earlier clusters are passed over.
    Chance,
    /// At the first box that could be chance, but not before there are this many.
    ChanceAfter(usize),
}

pub(super) struct Extraction<'a> {
    pub sample: &'a Sample,
    pub widths: &'a [f64],
    pub min_rows: usize,
    pub trade_off: f64,
    pub search: Search,
    pub until: Until,
    pub drop_idle: bool,
    pub refit: bool,
    pub seed: u64,
}

/// A box, and the sample's rows that it was the first to hold.
pub(super) struct Taken {
    pub region: Region,
    pub rows: Bits,
}

impl Extraction<'_> {
    /// The boxes in order of discovery, and whether every search ran to its end.
    pub fn run(&self, job: &Job) -> Result<(Vec<Taken>, bool)> {
        let sample = self.sample;
        let (mut free, mut taken, mut complete) = (sample.all(), Vec::new(), true);
        job.expect(sample.n_rows);
        for round in 0.. {
            if matches!(self.until, Until::Count(count) if taken.len() >= count) {
                break;
            }
            let (best, proven) = self.best_box(job, &free, round)?;
            let Some(mut region) = best else { break };
            if self.drop_idle {
                // With one side left, its slab would be the whole table and no test could keep it.
                let overall = |side: &Side| bits::count(&sample.within(side)) as f64 / sample.n_rows as f64;
                fit::drop_idle_sides(sample, &mut region, &free, 2, overall);
            }
            let may_stop = match self.until {
                Until::Count(_) => false,
                Until::Chance => true,
                Until::ChanceAfter(count) => taken.len() >= count,
            };
            if may_stop && !self.is_significant(&region, &free) {
                break;
            }
            let wanted = !matches!(self.until, Until::Chance) || !fit::is_fringe(sample, &region, &free);
            if self.refit && wanted {
                region = fit::refit(sample, region, self.widths, GROWTH, &free, self.min_rows);
            }
            let rows = sample.rows(&region, &free);
            bits::remove(&mut free, &rows);
            job.advance(bits::count(&rows));
            if wanted {
                complete &= proven;
                taken.push(Taken { region, rows });
            }
        }
        job.advance(bits::count(&free));
        Ok((taken, complete))
    }

    /// The paper's 2/α, with α as a share of the free rows.
    fn n_seeds(&self, n_free: usize) -> usize {
        (2 * n_free).div_ceil(self.min_rows)
    }

    fn best_box(&self, job: &Job, free: &[u64], round: u64) -> Result<(Option<Region>, bool)> {
        const PROBING_TRIALS: usize = 8;
        let rows = bits::positions(free);
        let seeds = sample_rows(&mut stream(self.seed, round), rows.len(), self.n_seeds(rows.len()));
        let trials = |limit| Trials::new(self.widths.len(), self.trade_off, limit);
        // Every seed starts from the same box to beat, so the winner is the same on any threads.
        let pass = |start: Best, thorough: bool| -> Result<(Best, bool)> {
            let found = job.map(&seeds, |&at| {
                let masks = Masks::around(self.sample, rows[at as usize], self.widths, free);
                let rng = &mut stream(self.seed, (2 * round + 1 + u64::from(thorough)) << 32 | u64::from(at));
                let (mut best, mut proven) = (start.clone(), true);
                match self.search {
                    Search::MineClus { max_branches } if thorough => {
                        proven = mineclus::exact(job, &masks, max_branches, &mut best)?;
                    }
                    Search::MineClus { .. } | Search::Greedy => mineclus::greedy(&masks, &mut best),
                    Search::Doc { max_trials } => {
                        let limit = if thorough { max_trials } else { max_trials.min(PROBING_TRIALS) };
                        trials(limit).search(job, &masks, rng, &mut best)?;
                    }
                    Search::FastDoc { max_trials, enough_dims } => {
                        trials(max_trials).search_fast(job, &masks, enough_dims, rng, &mut best)?;
                    }
                }
                Ok((best, proven))
            })?;
            let proven = found.iter().all(|&(_, proven)| proven);
            let better = |a: Best, (b, _): (Best, bool)| if b.quality > a.quality { b } else { a };
            Ok((found.into_iter().fold(start, better), proven))
        };
        // A cheap pass over all seeds lets the thorough one dismiss most of them at once.
        let mut found = pass(Best::new(self.min_rows, self.trade_off), false)?;
        if matches!(self.search, Search::MineClus { .. } | Search::Doc { .. }) {
            found = pass(found.0, true)?;
        }
        Ok((found.0.region, found.1))
    }

    /// Whether the box is fuller than the best of all seeds and subspaces would be without clusters.
    fn is_significant(&self, region: &[Side], free: &[u64]) -> bool {
        const LEVEL: f64 = 1e-3;
        let (size, n_free) = (bits::count(&self.sample.rows(region, free)), bits::count(free));
        let subspaces = ln_binomial(self.widths.len() as u64, region.len() as u64);
        let ln_level = (LEVEL / self.n_seeds(n_free) as f64).ln() - subspaces;
        // The seed is in its box in any case.
        stands_out(size - 1, n_free - 1, self.sample.ln_volume(region).exp(), ln_level)
    }
}
