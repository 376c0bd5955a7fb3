//! CLIQUE's optional pruning of subspaces by minimum description length.
//!
//! The subspaces of a level are sorted by the rows that their dense units cover, and cut in two
//! where coding each part as a mean and deviations takes the fewest bits.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::job::Job;
use crate::lattice::{Cells, Units};

/// The dense candidates whose subspaces are selected.
pub fn prune(job: &Job, cells: &Cells, candidates: &Units, mut dense: Vec<usize>) -> Result<Vec<usize>> {
    let subspace = |unit: usize| cells.subspace(candidates.level.get(unit));
    let mut coverage = FxHashMap::<_, u64>::default();
    dense.iter().for_each(|&unit| *coverage.entry(subspace(unit)).or_default() += candidates.supports[unit]);
    let least = least_selected(job, coverage.values().copied().collect())?;
    dense.retain(|&unit| coverage[&subspace(unit)] >= least);
    Ok(dense)
}

/// The smallest coverage above the best cut. Equal coverages stay together, so that the order of
/// the columns decides nothing.
fn least_selected(job: &Job, mut coverages: Vec<u64>) -> Result<u64> {
    coverages.sort_unstable_by_key(|&coverage| Reverse(coverage));
    let runs: Vec<_> = coverages.chunk_by(PartialEq::eq).map(|run| (run[0], run.len() as u64)).collect();
    let lengths = job.map(1..=runs.len(), |cut| Ok(code_length(&runs[..cut]) + code_length(&runs[cut..])))?;
    let best = (0..runs.len()).rev().min_by(|&a, &b| lengths[a].total_cmp(&lengths[b]));
    Ok(best.map_or(0, |last| runs[last].0))
}

/// The bits for values that are given with how often each occurs.
fn code_length(runs: &[(u64, u64)]) -> f64 {
    let bits = |value: u64| (value.max(1) as f64).log2();
    let (sum, count) =
        runs.iter().fold((0, 0), |(sum, count), (value, times)| (sum + value * times, count + times));
    let mean = u64::div_ceil(sum, u64::max(count, 1));
    bits(mean) + runs.iter().map(|&(value, times)| times as f64 * bits(value.abs_diff(mean))).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cut_falls_in_the_gap() {
        assert_eq!(least_selected(&Job::default(), vec![20, 100, 95, 18, 98]).unwrap(), 95);
    }
}
