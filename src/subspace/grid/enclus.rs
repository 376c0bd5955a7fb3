//! ENCLUS (Cheng, Fu and Zhang, 1999): subspaces whose grid has low entropy and whose columns
//! depend on each other. All figures are in bits.
//!
//! Entropy never falls when a column is added, so the subspaces below a limit form a lattice. The
//! cells of a subspace are numbered densely from those of its prefix: a pass over the rows each.

use std::f64::consts::LN_2;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::job::Job;
use crate::lattice::{Join, Level, project};

/// Limits on one level: its candidates, and those times the rows.
const MAX_CANDIDATES: usize = 2_000_000;
const MAX_WORK: usize = 100_000_000_000;
/// Without a threshold, a gain must exceed chance by this much, and each level keeps so many.
const MIN_GAIN: f64 = 0.02;
const BEAM: usize = 300;

pub enum Report {
    /// The paper's significant subspaces: interest above this, and no subset reported.
    Minimal(f64),
    /// The paper's interesting subspaces: gain above this.
    Gain(f64),
    /// Gain beyond chance. Only the best of these are extended.
    Best,
}

#[derive(Clone, Copy)]
pub struct Score {
    pub entropy: f64,
    /// The columns' own entropies, less their joint one.
    pub interest: f64,
    /// The least mutual information between one column and the others.
    pub gain: f64,
    /// The same, less what independent columns would show.
    excess: f64,
    n_cells: usize,
}

/// Each row's bin in one column, and how many different codes there can be.
pub struct Coded {
    pub codes: Vec<u16>,
    pub radix: usize,
}

/// Each row's cell in a subspace, numbered from 0 without gaps.
struct Partition {
    cells: Vec<u32>,
    n_cells: usize,
}

impl Partition {
    fn of(columns: &[Coded], subspace: &[u32]) -> Self {
        let mut partition = Self { cells: vec![0; columns[0].codes.len()], n_cells: 1 };
        subspace.iter().for_each(|&column| partition.split(&columns[column as usize]));
        partition
    }

    /// Whether an array can have an entry for every pair of a cell and a code.
    fn fits_array(&self, column: &Coded) -> bool {
        self.n_cells * column.radix <= 16 * self.cells.len() + 4096
    }

    fn split(&mut self, column: &Coded) {
        let mut array = vec![0u32; if self.fits_array(column) { self.n_cells * column.radix } else { 0 }];
        let (mut map, mut count) = (FxHashMap::default(), 0);
        for (cell, &code) in self.cells.iter_mut().zip(&column.codes) {
            let key = *cell as usize * column.radix + usize::from(code);
            let number = array.get_mut(key).unwrap_or_else(|| map.entry(key).or_insert(0));
            if *number == 0 {
                count += 1;
                *number = count;
            }
            *cell = *number - 1;
        }
        self.n_cells = count as usize;
    }

    /// The entropy, and the number of cells with rows, once a column is added.
    fn entropy_with(&self, column: &Coded) -> (f64, usize) {
        /// Sums in fixed point depend on no order, neither the rows' nor the columns'.
        const UNIT: f64 = (1 << 24) as f64;
        let mut counts;
        if self.fits_array(column) {
            counts = vec![0u32; self.n_cells * column.radix];
            for (&cell, &code) in self.cells.iter().zip(&column.codes) {
                counts[cell as usize * column.radix + usize::from(code)] += 1;
            }
            counts.retain(|&count| count > 0);
        } else {
            let mut finer = Self { cells: self.cells.clone(), n_cells: self.n_cells };
            finer.split(column);
            counts = vec![0; finer.n_cells];
            finer.cells.iter().for_each(|&cell| counts[cell as usize] += 1);
        }
        let term = |count: f64| (count * count.log2() * UNIT).round() as u64;
        let sum: u64 = counts.iter().filter(|&&count| count > 1).map(|&count| term(count.into())).sum();
        let n_rows = self.cells.len() as f64;
        (term(n_rows).saturating_sub(sum) as f64 / UNIT / n_rows, counts.len())
    }
}

fn entropies(job: &Job, columns: &[Coded], subspaces: &Level) -> Result<Vec<(f64, usize)>> {
    let last = subspaces.width() - 1;
    job.expect(subspaces.len());
    let families = job.map(subspaces.families(0..subspaces.len()), |family| {
        let prefix = Partition::of(columns, &subspaces.get(family.start)[..last]);
        let entropy = |subspace: usize| {
            job.check()?;
            job.advance(1);
            Ok(prefix.entropy_with(&columns[subspaces.get(subspace)[last] as usize]))
        };
        family.map(entropy).collect::<Result<Vec<_>>>()
    })?;
    Ok(families.concat())
}

/// The mutual information that independent codes rarely exceed: its mean and three deviations.
fn by_chance(a: &Score, b: &Score, n_rows: usize) -> f64 {
    let freedom = (a.n_cells - 1) as f64 * (b.n_cells - 1) as f64;
    (freedom + 3.0 * (2.0 * freedom).sqrt()) / (2.0 * n_rows as f64 * LN_2)
}

/// The reported subspaces of two or more columns, level by level. There must be a row and a column.
pub fn search(
    job: &Job,
    columns: &[Coded],
    max_entropy: f64,
    report: &Report,
    max_dims: usize,
) -> Result<Vec<(Vec<u32>, Score)>> {
    let n_rows = columns[0].codes.len();
    let single = |(entropy, n_cells)| Score { entropy, interest: 0.0, gain: 0.0, excess: 0.0, n_cells };
    let all = Level::singles(0..columns.len() as u32);
    let singles: Vec<Score> = entropies(job, columns, &all)?.into_iter().map(single).collect();
    let low: Vec<usize> = (0..all.len()).filter(|&column| singles[column].entropy < max_entropy).collect();
    let (mut pool, mut scores): (_, Vec<_>) =
        (all.select(low.clone()), low.iter().map(|&c| singles[c]).collect());
    let (mut reported, mut others) = (Vec::new(), Vec::new());
    while !pool.is_empty() && pool.width() < max_dims {
        let limit = MAX_CANDIDATES.min(MAX_WORK / n_rows);
        let candidates = pool.join(job, Join::AllSubsets, limit, |_, _| true)?.ok_or_else(|| {
            Error::Invalid(format!(
                "there are too many subspaces of {} columns; lower max_entropy or max_dims, \
                 or choose fewer columns",
                pool.width() + 1
            ))
        })?;
        let (positions, mut kept) = (pool.positions(), Vec::new());
        for (index, joint) in entropies(job, columns, &candidates)?.into_iter().enumerate() {
            let subspace = candidates.get(index);
            let mut score = Score { gain: f64::INFINITY, excess: f64::INFINITY, ..single(joint) };
            score.interest =
                subspace.iter().map(|&c| singles[c as usize].entropy).sum::<f64>() - score.entropy;
            for (axis, &column) in subspace.iter().enumerate() {
                project(subspace, axis, &mut others);
                let (own, rest) = (&singles[column as usize], &scores[positions[others.as_slice()]]);
                let shared = own.entropy + rest.entropy - score.entropy;
                score.gain = score.gain.min(shared);
                score.excess = score.excess.min(shared - by_chance(own, rest, n_rows));
            }
            let (reports, extends) = match *report {
                _ if score.entropy >= max_entropy => (false, false),
                Report::Minimal(least) => (score.interest > least, score.interest <= least),
                Report::Gain(least) => (score.gain > least, true),
                Report::Best => (score.excess > MIN_GAIN, score.excess > MIN_GAIN),
            };
            reported.extend(reports.then(|| (subspace.to_vec(), score)));
            kept.extend(extends.then_some((index, score)));
        }
        if matches!(report, Report::Best) {
            kept.sort_by(|a, b| b.1.interest.total_cmp(&a.1.interest));
            kept.truncate(BEAM);
            kept.sort_by_key(|&(index, _)| index);
        }
        pool = candidates.select(kept.iter().map(|&(index, _)| index));
        scores = kept.into_iter().map(|(_, score)| score).collect();
    }
    Ok(reported)
}
