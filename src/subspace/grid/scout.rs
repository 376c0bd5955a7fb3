//! The dense units of a few promising subspaces, for a concise answer.
//!
//! A unit of q cells has 2^q dense projections, and a concise answer drops nearly all of them. So
//! this follows one path up the lattice for each cluster: from a surprising pair of cells, it keeps
//! adding the cell that concentrates the unit's rows most. Everything here works on counts alone.

use std::collections::BTreeMap;

use super::chance::Chance;
use super::dense::{Density, Search};
use super::surprise;
use crate::error::Result;
use crate::job::Job;
use crate::lattice::{Level, Limits, Units};

/// Pairs are formed among so many cells, the most surprising ones. A path may add any cell.
const PAIRED_CELLS: usize = 1024;
/// After its first step, a path chooses among so many cells.
const OPEN_CELLS: usize = 256;
/// One for each bit of a word.
const MAX_PATHS: usize = 64;
/// The surprise that makes a step worth trying, and the one that ties a cell to a path's rows.
const TRIED: f64 = 3.0;
const TIED: f64 = 8.0;

struct Scout<'a> {
    job: &'a Job,
    search: &'a Search<'a>,
    chance: &'a Chance,
    density: &'a Density,
}

/// A cell that a unit may add, and the support that is then left.
struct Step {
    cell: u32,
    support: u64,
    surprise: f64,
}

/// By level, all single cells, and the units that may be dense in each subspace on a path.
pub fn promising(job: &Job, search: &Search, chance: &Chance, density: &Density) -> Result<Vec<Units>> {
    let (scout, cells) = (Scout { job, search, chance, density }, search.cells);
    // For each cell, a bit for each path whose rows gather in or beside it.
    let (mut paths_of, mut n_paths) = (vec![0u64; cells.columns.len()], 0);
    let mut found = BTreeMap::new();
    for (first, second) in scout.pairs()? {
        if paths_of[first as usize] & paths_of[second.cell as usize] != 0 {
            continue;
        }
        let (path, tied) = scout.climb(first, second)?;
        scout.collect(&path, &mut found)?;
        for cell in tied.into_iter().flat_map(|cell| cells.beside(cell).chain([cell])) {
            paths_of[cell as usize] |= 1 << n_paths;
        }
        n_paths += 1;
        if n_paths == MAX_PATHS {
            break;
        }
    }
    let mut levels = vec![cells.singles()];
    for width in 2..=found.keys().map(Vec::len).max().unwrap_or(0) {
        let own = || found.iter().filter(|(unit, _)| unit.len() == width);
        let level = Level::new(width, own().flat_map(|(unit, _)| unit).copied().collect());
        levels.push(Units { level, supports: own().map(|(_, &support)| support).collect() });
    }
    Ok(levels)
}

impl Scout<'_> {
    fn column(&self, cell: u32) -> u32 {
        self.search.cells.columns[cell as usize]
    }

    fn share(&self, cell: u32) -> f64 {
        self.search.cells.supports[cell as usize] as f64 / self.chance.n_rows
    }

    /// The share of a unit's rows that a cell must exceed: its own, or an even spread's if that is more.
    fn usual(&self, cell: u32) -> f64 {
        self.share(cell).max(self.chance.shares[cell as usize])
    }

    /// The step to a cell from a unit of so many rows. It has no surprise unless it has some lift.
    fn step(&self, rows: f64, cell: u32, support: u64) -> Step {
        let expected = rows * self.usual(cell);
        let lift = Chance::least_lift(self.share(cell), self.chance.shares[cell as usize]);
        let lifts = support as f64 >= lift * expected;
        Step { cell, support, surprise: if lifts { surprise(support as f64, expected) } else { 0.0 } }
    }

    /// The pairs that are worth a path, the most surprising first.
    fn pairs(&self) -> Result<Vec<(u32, Step)>> {
        let supports = &self.search.cells.supports;
        let mut paired: Vec<u32> = (0..supports.len() as u32).collect();
        let strength = |&cell: &u32| {
            let support = supports[cell as usize];
            (surprise(support as f64, self.chance.expected(&[cell])).to_bits(), support)
        };
        paired.sort_by_cached_key(|cell| std::cmp::Reverse(strength(cell)));
        paired.truncate(if self.search.limits.max_dims > 1 { PAIRED_CELLS } else { 0 });
        let mut pairs = Vec::new();
        for (at, &a) in paired.iter().enumerate() {
            let others = paired[..at].iter().filter(|&&b| self.column(a) != self.column(b));
            others.for_each(|&b| pairs.extend([a, b]));
        }
        let pairs = self.search.counter.counted(self.job, Level::new(2, pairs))?;
        let dense = pairs.level.iter().zip(pairs.supports).filter(|(pair, n)| *n >= self.density.floor(pair));
        let steps = dense.map(|(pair, support)| {
            (pair[0], self.step(self.chance.n_rows * self.usual(pair[0]), pair[1], support))
        });
        let mut steps: Vec<_> = steps.filter(|(_, step)| step.surprise > TRIED).collect();
        steps.sort_by(|a, b| b.1.surprise.total_cmp(&a.1.surprise));
        Ok(steps)
    }

    /// The cells of a path in their order, and those in which the rows of its strongest unit gather.
    fn climb(&self, first: u32, mut step: Step) -> Result<(Vec<u32>, Vec<u32>)> {
        let (mut path, mut tied, mut top_gain) = (vec![first], Vec::new(), f64::NEG_INFINITY);
        let mut open: Vec<u32> = (0..self.search.cells.columns.len() as u32).collect();
        loop {
            path.push(step.cell);
            let free =
                |&cell: &u32| ![first, step.cell].iter().any(|&own| self.column(own) == self.column(cell));
            open.retain(free);
            let unit = Level::new(path.len(), path.clone());
            let longer = self.search.counter.counted(self.job, unit.extended(&open))?;
            let mut steps: Vec<Step> = (longer.level.iter().zip(longer.supports))
                .filter(|(unit, support)| *support >= self.density.floor(unit))
                .map(|(unit, support)| self.step(step.support as f64, unit[path.len()], support))
                .collect();
            steps.sort_by(|a, b| b.surprise.total_cmp(&a.surprise).then(b.support.cmp(&a.support)));
            let gain = surprise(step.support as f64, self.chance.expected(&path));
            if gain > top_gain {
                let gathering = steps.iter().filter(|step| step.surprise > TIED).map(|step| step.cell);
                (tied, top_gain) = (gathering.chain(path.iter().copied()).collect(), gain);
            }
            open = steps.iter().take(OPEN_CELLS).map(|step| step.cell).collect();
            match steps.into_iter().next() {
                Some(next) if next.surprise > TRIED && path.len() < self.search.limits.max_dims => {
                    step = next
                }
                _ => return Ok((path, tied)),
            }
        }
    }

    /// Adds all units that may be dense in the first two columns of a path, in the first three, and so on.
    fn collect(&self, path: &[u32], found: &mut BTreeMap<Vec<u32>, u64>) -> Result<()> {
        let columns = &self.search.cells.columns;
        let siblings = |cell: u32| -> Vec<u32> {
            let end = |column: u32| columns.partition_point(|&other| other < column) as u32;
            (end(self.column(cell))..end(self.column(cell) + 1)).collect()
        };
        let mut level = Level::singles(siblings(path[0]));
        for cells in path[1..].iter().map(|&cell| siblings(cell)) {
            if level.len() * cells.len() > Limits::MAX_UNITS {
                break;
            }
            let units = self.search.counter.counted(self.job, level.extended(&cells))?;
            let enough = |&at: &usize| units.supports[at] >= self.density.floor(units.level.get(at));
            let kept: Vec<usize> = (0..units.level.len()).filter(enough).collect();
            for &at in &kept {
                let mut unit = units.level.get(at).to_vec();
                unit.sort_unstable();
                found.insert(unit, units.supports[at]);
            }
            level = units.level.select(kept);
        }
        Ok(())
    }
}
