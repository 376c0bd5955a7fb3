//! StatPC's choice of a few boxes that explain all the others.
//!
//! A set of boxes stands for a mixture: each box, and the whole space, spreads some rows over itself.
//! It explains a box whose support is not significantly above what that mixture puts there. In the
//! paper a box spreads its rows evenly, which leaves the middle of every bell-shaped cluster
//! unexplained. Here it spreads them, in each of its own columns, as its rows lie.

use super::background::stands_out;
use super::bits;
use super::region::{Region, Side};
use super::sample::Sample;
use super::statpc::Candidate;
use crate::error::Result;
use crate::job::Job;

/// Two boxes that share this much of their united rows are one cluster, whatever their volumes.
const SAME_CLUSTER: f64 = 0.75;

/// Takes each box, most surprising first, unless those before it explain it. Then drops each box
/// that the other taken ones explain.
pub fn reduce(
    job: &Job,
    sample: &Sample,
    mut boxes: Vec<Candidate>,
    significance: f64,
) -> Result<Vec<Region>> {
    boxes.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    let mut mixture = Mixture::new(sample, Vec::new());
    for candidate in &boxes {
        job.check()?;
        if !mixture.explains(candidate, significance) {
            mixture = Mixture::new(sample, [mixture.boxes.as_slice(), &[candidate]].concat());
        }
    }
    for at in (0..mixture.boxes.len()).rev() {
        job.check()?;
        let mut others = mixture.boxes.clone();
        let candidate = others.remove(at);
        let smaller = Mixture::new(sample, others);
        if smaller.explains(candidate, significance) {
            mixture = smaller;
        }
    }
    Ok(mixture.boxes.iter().map(|candidate| candidate.region.clone()).collect())
}

struct Mixture<'a> {
    sample: &'a Sample,
    boxes: Vec<&'a Candidate>,
    /// The rows that each box spreads, and last those of the whole space.
    weights: Vec<f64>,
}

impl<'a> Mixture<'a> {
    /// Finds the weights that give each box its support, by Gauss-Seidel steps that stop at 0.
    fn new(sample: &'a Sample, boxes: Vec<&'a Candidate>) -> Self {
        const MAX_SWEEPS: usize = 200;
        const TOLERANCE: f64 = 0.01;
        let mut mixture = Self { sample, weights: vec![0.0; boxes.len() + 1], boxes };
        let own = mixture.boxes.iter().map(|one| (mixture.shares(&one.region), one.support));
        let equations: Vec<_> = own.chain([(mixture.shares(&[]), sample.n_rows)]).collect();
        for _ in 0..MAX_SWEEPS {
            let mut moved = 0.0;
            for (at, (shares, support)) in equations.iter().enumerate() {
                let step = (*support as f64 - mixture.expected(shares)).max(-mixture.weights[at]);
                mixture.weights[at] += step;
                moved += step.abs();
            }
            if moved < TOLERANCE {
                break;
            }
        }
        mixture
    }

    /// For each component, the share of its rows that lies in the region.
    fn shares(&self, region: &[Side]) -> Vec<f64> {
        let mut shares = vec![1.0; self.boxes.len() + 1];
        for side in region {
            let (within, background) = (self.sample.within(side), self.sample.share(side));
            for (share, one) in shares.iter_mut().zip(&self.boxes) {
                *share *= match one.region.binary_search_by_key(&side.column, |own| own.column) {
                    Ok(_) => bits::count_both(&one.rows, &within) as f64 / one.support as f64,
                    Err(_) => background,
                };
            }
            shares[self.boxes.len()] *= background;
        }
        shares
    }

    fn expected(&self, shares: &[f64]) -> f64 {
        shares.iter().zip(&self.weights).map(|(share, weight)| share * weight).sum()
    }

    fn explains(&self, candidate: &Candidate, significance: f64) -> bool {
        let same = |one: &&Candidate| {
            let common = bits::count_both(&one.rows, &candidate.rows);
            common as f64 >= SAME_CLUSTER * (one.support + candidate.support - common) as f64
        };
        let n_rows = self.sample.n_rows;
        let chance = || self.expected(&self.shares(&candidate.region)) / n_rows as f64;
        self.boxes.iter().any(same) || !stands_out(candidate.support, n_rows, chance(), significance.ln())
    }
}
