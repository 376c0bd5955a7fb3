//! The outer loop of DOC and MineClus: take the best box around any seed, remove its rows, repeat.

use statrs::function::factorial::ln_binomial;

use super::background::stands_out;
use super::doc::Trials;
use super::masks::{Best, Masks, SCREENED_COLUMNS};
use super::region::{Region, Side};
use super::sample::Sample;
use super::{fit, mineclus};
use crate::error::Result;
use crate::job::Job;
use crate::random::{sample_rows, stream};
use crate::rowset::bits;

/// A fitted side reaches at most this many widths.
const GROWTH: f64 = 2.0;
/// Among screened seeds, so many of the best get a thorough search.
const FINALISTS: usize = 16;

/// How the columns are chosen for a seed.
#[derive(Clone, Copy)]
pub enum Search {
    /// For trial runs: greedy, and from the same seeds for every box.
    Greedy,
    MineClus {
        max_branches: usize,
    },
    Doc {
        max_trials: usize,
    },
    FastDoc {
        max_trials: usize,
        enough_dims: usize,
    },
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
    /// Where the widths are not the user's, seeds and columns are screened, and idle sides dropped.
    pub chose_widths: bool,
    pub refit: bool,
    pub seed: u64,
}

/// A box, and the sample's rows that it was the first to hold.
pub(super) struct Taken {
    pub region: Region,
    pub rows: Vec<usize>,
}

pub(super) struct Extracted {
    /// In order of discovery.
    pub boxes: Vec<Taken>,
    /// Whether every search ran to its end.
    pub complete: bool,
    /// Whether significant boxes were left, to keep the answer short.
    pub shortened: bool,
}

impl Extraction<'_> {
    pub fn run(&self, job: &Job) -> Result<Extracted> {
        let sample = self.sample;
        let (mut free, mut taken, mut complete, mut shortened) = (sample.all(), Vec::new(), true, false);
        let columns: Vec<_> = self.widths.iter().copied().enumerate().collect();
        let mut pool = self.seeds(&free, 0).into_iter().map(|seed| (f64::INFINITY, seed)).collect();
        job.expect(sample.n_rows);
        for round in 0.. {
            if matches!(self.until, Until::Count(count) if taken.len() >= count) {
                break;
            }
            let (mut best, proven) = match self.search {
                Search::Greedy => (self.best_of_pool(job, &free, &mut pool)?, true),
                _ => self.best_box(job, &free, round)?,
            };
            if self.chose_widths && self.widths.len() > SCREENED_COLUMNS && best.region.is_some() {
                mineclus::greedy(&Masks::around(sample, best.seed, self.widths, &free, false), &mut best);
            }
            let Some(mut region) = best.region else { break };
            if self.chose_widths {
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
            if wanted
                && matches!(self.until, Until::Chance)
                && !fit::keeps_it_short(sample, taken.len(), &region)
            {
                shortened = true;
                break;
            }
            if self.refit && wanted {
                region = fit::refit(sample, region, &columns, GROWTH, &free, self.min_rows);
            }
            let rows = sample.rows(&region, &free);
            bits::remove(&mut free, &rows);
            job.advance(bits::count(&rows));
            if wanted {
                complete &= proven;
                taken.push(Taken { region, rows: bits::positions(&rows) });
            }
        }
        job.advance(bits::count(&free));
        Ok(Extracted { boxes: taken, complete, shortened })
    }

    /// The paper's 2/α, with α as a share of the free rows.
    fn n_seeds(&self, n_free: usize) -> usize {
        (2 * n_free).div_ceil(self.min_rows)
    }

    fn seeds(&self, free: &[u64], round: u64) -> Vec<usize> {
        let rows = bits::positions(free);
        let drawn = sample_rows(&mut stream(self.seed, round), rows.len(), self.n_seeds(rows.len()));
        drawn.into_iter().map(|at| rows[at as usize]).collect()
    }

    fn masks<'a>(&self, seed: usize, free: &'a [u64]) -> Masks<'a> {
        Masks::around(self.sample, seed, self.widths, free, self.chose_widths)
    }

    /// `pool` has each seed's last quality. That falls as rows are taken, so few need a new search.
    fn best_of_pool(&self, job: &Job, free: &[u64], pool: &mut Vec<(f64, usize)>) -> Result<Best> {
        pool.retain(|&(_, seed)| bits::holds(free, seed));
        pool.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut best = Best::new(self.min_rows, self.trade_off);
        for (quality, seed) in pool {
            if *quality <= best.quality {
                break;
            }
            job.check()?;
            let mut own = Best::new(self.min_rows, self.trade_off);
            mineclus::greedy(&self.masks(*seed, free), &mut own);
            *quality = own.quality;
            best = if own.quality > best.quality { own } else { best };
        }
        Ok(best)
    }

    fn best_box(&self, job: &Job, free: &[u64], round: u64) -> Result<(Best, bool)> {
        const PROBING_TRIALS: usize = 8;
        let seeds = self.seeds(free, round);
        let trials = |limit| Trials::new(self.widths.len(), self.trade_off, limit);
        // Every seed starts from the same box to beat, so the winner is the same on any threads.
        let pass = |seeds: &[usize], start: &Best, thorough: bool| {
            job.map(seeds, |&seed| {
                let masks = self.masks(seed, free);
                let rng = &mut stream(self.seed, (2 * round + 1 + u64::from(thorough)) << 32 | seed as u64);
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
            })
        };
        // A cheap pass over all seeds lets the thorough one dismiss most of them at once.
        let mut found = pass(&seeds, &Best::new(self.min_rows, self.trade_off), false)?;
        if matches!(self.search, Search::MineClus { .. } | Search::Doc { .. }) && !seeds.is_empty() {
            let mut ranked: Vec<_> = found.iter().map(|(best, _)| best).zip(seeds).collect();
            ranked.sort_by(|a, b| b.0.quality.total_cmp(&a.0.quality));
            ranked.truncate(if self.chose_widths { FINALISTS } else { usize::MAX });
            found = pass(&ranked.iter().map(|&(_, seed)| seed).collect::<Vec<_>>(), ranked[0].0, true)?;
        }
        let proven = found.iter().all(|&(_, proven)| proven);
        let better = |a: Best, (b, _): (Best, bool)| if b.quality > a.quality { b } else { a };
        Ok((found.into_iter().fold(Best::new(self.min_rows, self.trade_off), better), proven))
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
