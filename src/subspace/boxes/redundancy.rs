//! StatPC's choice of a few boxes that explain all the others.
//!
//! A set of boxes stands for a mixture: each box, and the whole space, spreads some rows over itself.
//! It explains a box whose support is not significantly above what that mixture puts there. In the
//! paper a box spreads its rows evenly, which leaves the middle of every bell-shaped cluster
//! unexplained. Here it spreads them, in each of its own columns, as its rows lie.

use super::background::stands_out;
use super::fit::keeps_it_short;
use super::region::Region;
use super::sample::Sample;
use super::statpc::{Candidate, Settings};
use crate::error::Result;
use crate::job::Job;
use crate::rowset::bits;

/// Two boxes that share this much of their united rows are one cluster, whatever their volumes.
const SAME_CLUSTER: f64 = 0.75;

/// Takes each box, most surprising first, unless those before it explain it. Then drops each box
/// that the other taken ones explain. Also tells whether some were left to keep the answer short.
pub fn reduce(
    job: &Job,
    sample: &Sample,
    mut boxes: Vec<Candidate>,
    settings: &Settings,
) -> Result<(Vec<Region>, bool)> {
    boxes.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    let (mut mixture, mut shortened) = (Mixture::new(sample, Vec::new(), Vec::new()), false);
    for candidate in &boxes {
        job.check()?;
        if mixture.explains(candidate, settings.significance) {
            continue;
        }
        if !settings.concise || keeps_it_short(sample, mixture.boxes.len(), &candidate.region) {
            mixture = mixture.with(candidate);
        } else {
            shortened = true;
        }
    }
    for at in (0..mixture.boxes.len()).rev() {
        job.check()?;
        let smaller = mixture.without(at);
        if smaller.explains(mixture.boxes[at], settings.significance) {
            mixture = smaller;
        }
    }
    Ok((mixture.boxes.iter().map(|candidate| candidate.region.clone()).collect(), shortened))
}

/// For each of some boxes, and last for the whole space, the share of its rows that lies in a region.
fn shares(sample: &Sample, boxes: &[&Candidate], region: &Region) -> Vec<f64> {
    let mut shares = vec![1.0; boxes.len() + 1];
    for side in region {
        let (within, background) = (sample.within(side), sample.share(side));
        for (share, one) in shares.iter_mut().zip(boxes) {
            *share *= match one.region.binary_search_by_key(&side.column, |own| own.column) {
                Ok(_) => bits::count_both(&one.rows, &within) as f64 / one.support as f64,
                Err(_) => background,
            };
        }
        shares[boxes.len()] *= background;
    }
    shares
}

struct Mixture<'a> {
    sample: &'a Sample,
    boxes: Vec<&'a Candidate>,
    /// The `shares` of all components in each box.
    shares: Vec<Vec<f64>>,
    /// The rows that each box spreads, and last those of the whole space.
    weights: Vec<f64>,
}

impl<'a> Mixture<'a> {
    /// Finds the weights that give each box its support, by Gauss-Seidel steps that stop at 0.
    fn new(sample: &'a Sample, boxes: Vec<&'a Candidate>, shares: Vec<Vec<f64>>) -> Self {
        const MAX_SWEEPS: usize = 200;
        const TOLERANCE: f64 = 0.01;
        let whole = vec![1.0; boxes.len() + 1];
        let mut mixture = Self { sample, weights: vec![0.0; boxes.len() + 1], boxes, shares };
        for _ in 0..MAX_SWEEPS {
            let mut moved = 0.0;
            let own = mixture.shares.iter().zip(mixture.boxes.iter().map(|one| one.support));
            for (at, (shares, support)) in own.chain([(&whole, sample.n_rows)]).enumerate() {
                let step = (support as f64 - mixture.expected(shares)).max(-mixture.weights[at]);
                mixture.weights[at] += step;
                moved += step.abs();
            }
            if moved < TOLERANCE {
                break;
            }
        }
        mixture
    }

    fn with(mut self, new: &'a Candidate) -> Self {
        for (own, one) in self.shares.iter_mut().zip(&self.boxes) {
            own.insert(self.boxes.len(), shares(self.sample, &[new], &one.region)[0]);
        }
        self.boxes.push(new);
        self.shares.push(shares(self.sample, &self.boxes, &new.region));
        Self::new(self.sample, self.boxes, self.shares)
    }

    fn without(&self, at: usize) -> Self {
        let (mut boxes, mut shares) = (self.boxes.clone(), self.shares.clone());
        boxes.remove(at);
        shares.remove(at);
        for own in &mut shares {
            own.remove(at);
        }
        Self::new(self.sample, boxes, shares)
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
        let chance = || self.expected(&shares(self.sample, &self.boxes, &candidate.region)) / n_rows as f64;
        self.boxes.iter().any(same) || !stands_out(candidate.support, n_rows, chance(), significance.ln())
    }
}
