//! P3C's cluster cores (Moise, Sander and Ester, 2006): signatures, or sets of intervals, in which
//! each interval holds more of the others' rows than its width explains.
//!
//! Two departures, in the spirit of P3C+ (Fries, Wels and Seidl, 2014). The excess must be large as
//! well as significant, since on many rows every excess is significant. And a maximal signature is
//! no core if stronger ones explain its rows, as where two clusters cross. Such a signature can
//! hide the true one among its projections, so those get their turn afterwards.

use statrs::function::gamma::ln_gamma;

use super::surprise;
use crate::error::Result;
use crate::job::Job;
use crate::lattice::{Cells, Counter, Index, Level, Limits, Test, Units, Walk, keep_maximal, project, walk};
use crate::rowset::RowSet;

/// A core of q intervals has 2^q valid projections. Beyond this many, cores grow greedily.
const MAX_SIGNATURES: usize = 20_000;
/// At most so many signatures grow, the strongest ones.
const MAX_GROWTHS: usize = 500;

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

    /// The signatures with their supports, the most surprising first.
    fn ranked<'a>(&self, levels: &'a [Units]) -> Vec<(&'a [u32], u64)> {
        let all = levels.iter().flat_map(|units| units.level.iter().zip(units.supports.iter().copied()));
        let mut ranked: Vec<_> = all.collect();
        let strength =
            |(signature, support): (&[u32], u64)| surprise(support as f64, self.expected(signature));
        ranked.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        ranked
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
    let limits = Limits { max_dims, max_units: MAX_SIGNATURES + cells.columns.len() };
    let Walk { levels, exploded_at } = walk(job, cells, index, test, limits)?;
    found.greedy_from = exploded_at.map(|_| levels.len()).filter(|&dims| dims < max_dims);
    let maximal = keep_maximal(job, &levels, cells.columns.len(), true)?;
    let mut covered = vec![0u64; index.n_rows().div_ceil(64)];
    // The rows of a signature and how many are in no core so far, if most are.
    let fresh = |signature: &[u32], covered: &[u64]| -> Result<Option<(RowSet, u64)>> {
        let rows = index.rows(&Level::new(signature.len(), signature.to_vec()))?;
        let fresh = rows.len() - crate::vectorized!(rows.count_in(covered));
        Ok((2 * fresh > rows.len()).then_some((rows, fresh as u64)))
    };
    let mut growths = 0;
    for (signature, support) in test.ranked(&maximal).into_iter().chain(test.ranked(&levels)) {
        job.check()?;
        let (mut signature, mut unexplained) = (signature.to_vec(), fresh(signature, &covered)?);
        if found.greedy_from == Some(signature.len()) && unexplained.is_some() && growths < MAX_GROWTHS {
            grow(job, cells, index, test, max_dims, &mut signature, support)?;
            (unexplained, growths) = (fresh(&signature, &covered)?, growths + 1);
        }
        let exceeds = |(_, fresh): &(RowSet, u64)| test.exceeds(*fresh, test.expected(&signature));
        let Some((rows, _)) = unexplained.filter(exceeds) else { continue };
        rows.for_each(|row| covered[row / 64] |= 1 << (row % 64));
        found.signatures.push(signature);
        found.rows.push(rows);
    }
    Ok(found)
}

/// Adds, again and again, the interval that extends the signature most surprisingly. Each costs
/// rows, so it then goes back to where the whole was most surprising.
fn grow(
    job: &Job,
    cells: &Cells,
    index: &Index,
    test: &Poisson,
    max_dims: usize,
    signature: &mut Vec<u32>,
    mut support: u64,
) -> Result<()> {
    let column = |cell: u32| cells.columns[cell as usize];
    let mut open: Vec<u32> = (0..cells.columns.len() as u32).collect();
    open.retain(|&cell| signature.iter().all(|&own| column(own) != column(cell)));
    let mut best = (surprise(support as f64, test.expected(signature)), signature.len());
    while signature.len() < max_dims {
        let counts = index.count(job, &Level::new(signature.len(), signature.clone()).extended(&open))?;
        let expected = |cell: u32| support as f64 * test.widths[cell as usize];
        let valid = open.iter().zip(counts).filter(|&(&cell, count)| test.exceeds(count, expected(cell)));
        let steps: Vec<_> = valid.map(|(&cell, n)| (surprise(n as f64, expected(cell)), cell, n)).collect();
        let Some(&(_, cell, count)) = steps.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        signature.push(cell);
        support = count;
        let gain = surprise(support as f64, test.expected(signature));
        best = if gain > best.0 { (gain, signature.len()) } else { best };
        open = steps.iter().map(|step| step.1).filter(|&other| column(other) != column(cell)).collect();
    }
    signature.truncate(best.1);
    signature.sort_unstable();
    Ok(())
}
