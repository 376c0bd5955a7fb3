//! P3C's cluster cores (Moise, Sander and Ester, 2006): signatures, or sets of intervals, in which
//! each interval holds more of the others' rows than its width explains.
//!
//! Two departures, in the spirit of P3C+ (Fries, Wels and Seidl, 2014). The excess must be large as
//! well as significant, since on many rows every excess is significant. And the cores are not the
//! maximal signatures but the strongest that no stronger ones explain: where two clusters cross,
//! a maximal signature describes neither, and hides the true one.

use statrs::function::gamma::ln_gamma;

use super::surprise;
use crate::error::Result;
use crate::job::Job;
use crate::lattice::{Cells, Counter, Index, Level, Limits, Test, Units, Walk, project, walk};
use crate::rowset::RowSet;

/// A core of q intervals has 2^q valid projections. Beyond this many, cores grow greedily.
const MAX_SIGNATURES: usize = 100_000;

pub struct Poisson {
    /// Each interval's share of its column's range.
    pub widths: Vec<f64>,
    pub n_rows: f64,
    pub threshold: f64,
    pub min_effect: f64,
}

impl Poisson {
    /// Whether a count is too high, and too improbable, for its expected value.
    fn exceeds(&self, count: u64, expected: f64) -> bool {
        let count = count as f64;
        count > (1.0 + self.min_effect) * expected
            && count * expected.ln() - expected - ln_gamma(count + 1.0) < self.threshold.ln()
    }

    /// The rows of an even spread in a signature.
    fn expected(&self, signature: &[u32]) -> f64 {
        self.n_rows * signature.iter().map(|&cell| self.widths[cell as usize]).product::<f64>()
    }
}

impl Test for Poisson {
    fn keep(&self, job: &Job, candidates: &Units, lower: &[Units]) -> Result<Vec<usize>> {
        let Some(below) = lower.last() else { return Ok((0..candidates.level.len()).collect()) };
        let positions = below.level.positions();
        let valid = job.map_with(0..candidates.level.len(), Vec::new, |others, unit| {
            let signature = candidates.level.get(unit);
            let extends = |(axis, &cell): (usize, &u32)| {
                project(signature, axis, others);
                let rest = below.supports[positions[others.as_slice()]] as f64;
                self.exceeds(candidates.supports[unit], rest * self.widths[cell as usize])
            };
            Ok(signature.iter().enumerate().all(extends).then_some(unit))
        })?;
        Ok(valid.into_iter().flatten().collect())
    }
}

#[derive(Default)]
pub struct Cores {
    /// The strongest first.
    pub signatures: Vec<Vec<u32>>,
    pub rows: Vec<RowSet>,
    /// The last level that was searched in full, if there were too many signatures for the next.
    pub greedy_from: Option<usize>,
}

pub fn cores(job: &Job, cells: &Cells, index: &Index, test: &Poisson, max_dims: usize) -> Result<Cores> {
    let mut found = Cores::default();
    let mut limits = Limits { max_dims, max_units: MAX_SIGNATURES + cells.columns.len() };
    let levels = loop {
        match walk(job, cells, index, test, limits)? {
            Walk::Complete(levels) => break levels,
            Walk::Exploded(dims) => (limits.max_dims, found.greedy_from) = (dims - 1, Some(dims - 1)),
        }
    };
    let mut ranked: Vec<_> =
        levels.iter().flat_map(|units| units.level.iter().zip(&units.supports)).collect();
    let strength = |(signature, &support): (&[u32], &u64)| surprise(support as f64, test.expected(signature));
    ranked.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));

    let mut covered = vec![0u64; index.n_rows().div_ceil(64)];
    let rows_of = |signature: &[u32]| index.rows(&Level::new(signature.len(), signature.to_vec()));
    for (signature, &support) in ranked {
        job.check()?;
        let mut rows = rows_of(signature)?;
        let fresh = (rows.len() - crate::vectorized!(rows.count_in(&covered))) as u64;
        if 2 * fresh < support || !test.exceeds(fresh, test.expected(signature)) {
            continue;
        }
        let mut signature = signature.to_vec();
        rows.for_each(|row| covered[row / 64] |= 1 << (row % 64));
        if found.greedy_from == Some(signature.len()) {
            grow(job, cells, index, test, max_dims, &mut signature, support)?;
            rows = rows_of(&signature)?;
        }
        found.signatures.push(signature);
        found.rows.push(rows);
    }
    Ok(found)
}

/// Adds, again and again, the interval that extends the signature most surprisingly.
fn grow(
    job: &Job,
    cells: &Cells,
    index: &Index,
    test: &Poisson,
    max_dims: usize,
    signature: &mut Vec<u32>,
    mut support: u64,
) -> Result<()> {
    while signature.len() < max_dims {
        let column = |cell: u32| cells.columns[cell as usize];
        let free = |&cell: &u32| signature.iter().all(|&own| column(own) != column(cell));
        let options: Vec<u32> = (0..cells.columns.len() as u32).filter(free).collect();
        let extended = options.iter().flat_map(|cell| signature.iter().chain([cell])).copied().collect();
        let counts = index.count(job, &Level::new(signature.len() + 1, extended))?;
        let expected = |cell: u32| support as f64 * test.widths[cell as usize];
        let strength = |&(cell, count): &(u32, u64)| surprise(count as f64, expected(cell));
        let valid =
            options.into_iter().zip(counts).filter(|&(cell, count)| test.exceeds(count, expected(cell)));
        let Some((cell, count)) = valid.max_by(|a, b| strength(a).total_cmp(&strength(b))) else { break };
        signature.push(cell);
        support = count;
    }
    signature.sort_unstable();
    Ok(())
}
