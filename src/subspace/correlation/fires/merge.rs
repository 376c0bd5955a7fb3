//! Which base clusters belong together. A merger is a list of their positions, ascending.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::base::{Base, most_similar};
use crate::error::Result;
use crate::job::Job;
use crate::rowset::{RowSet, count_bits};
use crate::subspace::selection::osclu::{Candidate, Orthogonality};
use crate::vectorized;

/// The rows in all of some base clusters, as bits.
pub fn intersection<'a>(merger: impl IntoIterator<Item = &'a Base>, n_rows: usize) -> Vec<u64> {
    let mut bits = vec![u64::MAX; n_rows.div_ceil(64)];
    for base in merger {
        bits.iter_mut().zip(&base.bits).for_each(|(bit, word)| *bit &= word);
    }
    bits
}

/// The distinct columns of some base clusters, ascending.
pub fn columns<'a>(merger: impl Iterator<Item = &'a Base>) -> Vec<usize> {
    Vec::from_iter(BTreeSet::from_iter(merger.map(|base| base.dim)))
}

/// The square of the paper's score, √rows · size, which is a whole number.
fn score(rows: usize, size: usize) -> usize {
    rows * size * size
}

/// The paper's rule: base clusters merge if their most similar ones are largely the same.
pub struct Graph {
    /// k
    pub n_similar: usize,
    /// μ
    pub min_shared: usize,
    /// minClu
    pub min_partners: usize,
}

impl Graph {
    pub fn mergers(&self, job: &Job, bases: &[Base], n_rows: usize) -> Result<Vec<Vec<usize>>> {
        let all = 0..bases.len();
        let similar = job.map(all.clone(), |own| {
            Ok(BTreeSet::from_iter(most_similar(bases, own).into_iter().take(self.n_similar)))
        })?;
        let partners = job.map(all.clone(), |own| {
            let alike =
                |&x: &usize| x != own && similar[own].intersection(&similar[x]).count() >= self.min_shared;
            Ok(BTreeSet::from_iter(all.clone().filter(alike)))
        })?;
        let merges = |own: &usize| partners[*own].len() >= self.min_partners;
        let mut unions = BTreeSet::new();
        for own in all.filter(merges) {
            job.check()?;
            for &other in partners[own].range(..own).filter(|other| merges(other)) {
                unions.insert(Vec::from_iter(partners[own].union(&partners[other]).copied()));
            }
        }
        let pruned = job.map(unions, |merger| prune(job, bases, merger, n_rows))?;
        Ok(Vec::from_iter(BTreeSet::from_iter(pruned)))
    }
}

/// Removes the base cluster that raises the score most, while one does. Where no row is in all of
/// them the score cannot guide, and the one that shares the fewest rows with the others goes.
fn prune(job: &Job, bases: &[Base], mut merger: Vec<usize>, n_rows: usize) -> Result<Vec<usize>> {
    while merger.len() > 1 {
        job.check()?;
        // The rows that are missing from no base cluster, and from at most one.
        let (mut none, mut one) = (vec![u64::MAX; n_rows.div_ceil(64)], vec![u64::MAX; n_rows.div_ceil(64)]);
        for &member in &merger {
            for ((none, one), word) in none.iter_mut().zip(&mut one).zip(&bases[member].bits) {
                (*none, *one) = (*none & word, *none | *one & word);
            }
        }
        let (in_all, nearly) = vectorized!((count_bits(&none), count_bits(&one)));
        let without = |member: usize| in_all + nearly - bases[member].shared(&one);
        let ties = |member: usize| {
            merger
                .iter()
                .filter(|&&x| x != member)
                .map(|&x| bases[x].shared(&bases[member].bits))
                .sum::<usize>()
        };
        let worst = if nearly == 0 {
            merger.iter().copied().min_by_key(|&member| ties(member))
        } else {
            let best = merger.iter().copied().min_by_key(|&member| Reverse(without(member)));
            best.filter(|&member| score(without(member), merger.len() - 1) > score(in_all, merger.len()))
        };
        let Some(worst) = worst else { break };
        merger.retain(|&member| member != worst);
    }
    Ok(merger)
}

/// The rule that needs no setting: the same score is climbed from each base cluster, and mergers
/// that repeat a better one are dropped.
pub fn grown(job: &Job, bases: &[Base], n_rows: usize) -> Result<Vec<Vec<usize>>> {
    let mergers = BTreeSet::from_iter(job.map(0..bases.len(), |seed| grow(job, bases, seed, n_rows))?);
    let mut mergers = job.map(mergers, |merger| {
        let rows = RowSet::from_bits(intersection(merger.iter().map(|&i| &bases[i]), n_rows), n_rows);
        Ok((rows, columns(merger.iter().map(|&i| &bases[i])), merger))
    })?;
    if mergers.iter().any(|(_, dims, _)| dims.len() > 1) {
        mergers.retain(|(_, dims, _)| dims.len() > 1);
    }
    mergers.sort_by_key(|(rows, dims, _)| Reverse(score(rows.len(), dims.len())));
    let candidates = Vec::from_iter(mergers.iter().map(|(rows, dims, _)| Candidate { rows, dims }));
    let kept =
        Orthogonality { min_new_rows: 0.5, min_shared_dims: 0.75, n_rows }.select(job, &candidates, &[])?;
    Ok(kept.into_iter().map(|index| mergers[index].2.clone()).collect())
}

/// Adds the base cluster that shares the most rows beyond chance, while that raises the score.
fn grow(job: &Job, bases: &[Base], seed: usize, n_rows: usize) -> Result<Vec<usize>> {
    /// The shared rows must exceed chance by so many standard deviations,
    const SIGNIFICANT: f64 = 4.0;
    /// and by this share of the most by which they could.
    const SUBSTANTIAL: f64 = 0.2;
    let (mut merger, mut bits, mut size) = (vec![seed], bases[seed].bits.clone(), bases[seed].rows.len());
    loop {
        job.check()?;
        let offer = |(index, base): (usize, &Base)| {
            let (shared, share) = (base.shared(&bits), base.rows.len() as f64 / n_rows as f64);
            let (excess, room) = (shared as f64 - size as f64 * share, size as f64 * (1.0 - share));
            let deviation = (room * share * (1.0 - size as f64 / n_rows as f64)).sqrt();
            let telling = excess > SIGNIFICANT * deviation && excess > SUBSTANTIAL * room;
            (telling && score(shared, merger.len() + 1) > score(size, merger.len()))
                .then_some((excess, shared, index))
        };
        let unused = |(_, base): &(usize, &Base)| merger.iter().all(|&member| bases[member].dim != base.dim);
        let best =
            bases.iter().enumerate().filter(unused).filter_map(offer).min_by(|a, b| b.0.total_cmp(&a.0));
        let Some((_, shared, index)) = best else { break };
        bits.iter_mut().zip(&bases[index].bits).for_each(|(bit, word)| *bit &= word);
        merger.push(index);
        size = shared;
    }
    merger.sort_unstable();
    Ok(merger)
}
