//! A short answer from a lattice of dense units, and the threshold that gives the best one.
//!
//! Most connected sets of dense units say nothing new: they are a cluster with an unrelated column
//! added, or a projection of a cluster. The first kind fails a test of each of its columns; the
//! second repeats the rows of a stronger cluster. Everything here works on counts alone.

use super::dense::{Cluster, Density, Search};
use super::surprise;
use crate::error::Result;
use crate::job::Job;
use crate::lattice::{Cells, Component, Level, Remembering, Walk, project};

const MAX_CLUSTERS: usize = 20;
/// Only so many of the strongest clusters compete, and so many of the fullest units stand for one.
const MAX_RIVALS: usize = 2000;
const MAX_PROBES: usize = 64;
/// Once there is an answer, no lower threshold is tried beyond this many dense units.
const MAX_UNITS: usize = 50_000;
/// The same holds below this many rows per unit, where a few duplicate rows fill a whole lattice.
const FEW_ROWS: u64 = 10;
/// A lower threshold that adds the fringes of the same clusters may cost all but this of the gain.
const FRINGE_GAIN: f64 = 0.7;
/// Each column must make a cluster this much fuller than it would be if the column were unrelated.
pub const MIN_LIFT: f64 = 1.3;
/// Cells of one column with more of the rows than this set none apart.
const MAX_SHARE: f64 = 0.95;
/// A cluster is a repeat if this share of its fullest unit, beyond chance, is in stronger ones.
const MAX_OVERLAP: f64 = 0.35;

/// What a table without clusters would hold.
pub struct Chance {
    pub n_rows: f64,
    /// The share of the rows in each cell.
    pub shares: Vec<f64>,
}

struct Rival {
    component: Component,
    gain: f64,
    /// Its fullest units, the fullest first.
    probes: Vec<usize>,
    overlap: f64,
}

impl Rival {
    fn probe(&self, unit: usize) -> &[u32] {
        self.component.units.level.get(unit)
    }
}

/// The position of the best of some ever lower thresholds, and the clusters worth reporting there.
pub fn concise(
    job: &Job,
    search: Search,
    chance: &Chance,
    ladder: &[Density],
) -> Result<(usize, Vec<Cluster>)> {
    let counter = Remembering::new(search.counter);
    let mut search = Search { counter: &counter, ..search };
    let (mut best, mut best_rung, mut top_gain) = (Vec::new(), ladder.len().saturating_sub(1), 0.0);
    for (rung, density) in ladder.iter().enumerate() {
        let has_subspace = best.iter().any(|rival: &Rival| rival.component.units.level.width() > 1);
        let few_rows = rung > 0 && !search.cells.columns.is_empty() && density.least(&[0]) < FEW_ROWS;
        if has_subspace || few_rows {
            search.limits.max_units = MAX_UNITS;
        }
        let levels = match search.walk(job, density)? {
            Walk::Exploded(_) if few_rows || !best.is_empty() => break,
            walk => search.complete(walk)?,
        };
        let rivals = informative(job, &search, chance, search.connect(job, &levels)?)?;
        let chosen = distinct(job, &search, chance, rivals)?;
        let gain: f64 = chosen.iter().map(|rival| rival.gain).sum();
        let (old, new) = (outline(search.cells, &best), outline(search.cells, &chosen));
        if gain > top_gain || (new.0 == old.0 && new.1 > old.1 && gain >= FRINGE_GAIN * top_gain) {
            (best, best_rung, top_gain) = (chosen, rung, gain.max(top_gain));
        }
    }
    Ok((best_rung, search.describe(job, best.into_iter().map(|rival| rival.component).collect())?))
}

/// The subspaces of some clusters, sorted, and their summed size.
fn outline(cells: &Cells, clusters: &[Rival]) -> (Vec<Vec<u32>>, u64) {
    let subspace = |rival: &Rival| rival.probe(0).iter().map(|&cell| cells.columns[cell as usize]).collect();
    let mut subspaces: Vec<_> = clusters.iter().map(subspace).collect();
    subspaces.sort_unstable();
    (subspaces, clusters.iter().map(|rival| rival.component.size).sum())
}

/// The clusters in which every column matters, the strongest first.
fn informative(job: &Job, search: &Search, chance: &Chance, found: Vec<Component>) -> Result<Vec<Rival>> {
    let mut rivals = Vec::new();
    let (mut subset, n_cells) = (Vec::new(), chance.shares.len() as f64);
    for group in found.chunk_by(|a, b| a.units.level.width() == b.units.level.width()) {
        let width = group[0].units.level.width();
        let mut projections = Vec::new();
        for unit in group.iter().flat_map(|component| component.units.level.iter()) {
            for axis in 0..width {
                project(unit, axis, &mut subset);
                projections.extend_from_slice(&subset);
            }
        }
        let mut supports = match width {
            1 => Vec::new(),
            2 => projections.iter().map(|&cell| search.cells.supports[cell as usize]).collect(),
            _ => search.counter.count(job, &Level::new(width - 1, projections))?,
        }
        .into_iter();
        // Out of this many tries, chance alone would give a surprise of about their logarithm.
        let least_surprise = width.min(2) as f64 * n_cells.ln() + 1.0;
        for component in group {
            let (mut unrelated, mut expected, mut if_filled) = (vec![0.0; width], 0.0, 0.0);
            for unit in component.units.level.iter() {
                let own = unit.iter().fold(chance.n_rows, |rows, &cell| rows * chance.shares[cell as usize]);
                expected += own;
                // A dense unit is never empty, so on few rows chance alone beats `expected`.
                if_filled += (own / -(-own).exp_m1()).max(1.0);
                for ((sum, &cell), rest) in unrelated.iter_mut().zip(unit).zip(&mut supports) {
                    *sum += rest as f64 * search.cells.supports[cell as usize] as f64 / chance.n_rows;
                }
            }
            let (size, gain) = (component.size as f64, surprise(component.size as f64, expected));
            let matters = |axis: usize| {
                let lift = least_lift(search.cells, &component.units.level, axis, chance);
                size >= lift * unrelated[axis] && surprise(size, unrelated[axis]) > least_surprise / 2.0
            };
            let stands_out = match width {
                1 => size >= MIN_LIFT * expected && size * MIN_LIFT <= chance.n_rows,
                _ => (0..width).all(matters),
            };
            if stands_out && gain > least_surprise && surprise(size, if_filled) > least_surprise / 2.0 {
                let mut probes: Vec<usize> = (0..component.units.level.len()).collect();
                probes.sort_by_key(|&unit| std::cmp::Reverse(component.units.supports[unit]));
                probes.truncate(MAX_PROBES);
                rivals.push(Rival { component: component.clone(), gain, probes, overlap: 0.0 });
            }
        }
    }
    rivals.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    rivals.truncate(MAX_RIVALS);
    Ok(rivals)
}

/// `MIN_LIFT`, or less on a peak that leaves too few rows outside for any cluster to reach it.
fn least_lift(cells: &Cells, units: &Level, axis: usize, chance: &Chance) -> f64 {
    let mut own: Vec<u32> = units.iter().map(|unit| unit[axis]).collect();
    own.sort_unstable();
    own.dedup();
    let share = own.iter().map(|&cell| cells.supports[cell as usize]).sum::<u64>() as f64 / chance.n_rows;
    let by_chance: f64 = own.iter().map(|&cell| chance.shares[cell as usize]).sum();
    let is_peak = (MIN_LIFT * by_chance..=MAX_SHARE).contains(&share);
    if is_peak { MIN_LIFT.min(1.0 + 0.7 * (1.0 - share) / share) } else { MIN_LIFT }
}

/// Takes the strongest cluster, drops those that it repeats, and so on.
fn distinct(job: &Job, search: &Search, chance: &Chance, mut rivals: Vec<Rival>) -> Result<Vec<Rival>> {
    let column = |cell: u32| search.cells.columns[cell as usize];
    let mut chosen = Vec::new();
    while !rivals.is_empty() && chosen.len() < MAX_CLUSTERS {
        let winner = rivals.remove(0);
        let (mut owners, mut unions) = (Vec::new(), Vec::new());
        for (owner, rival) in rivals.iter().enumerate() {
            for &probe in &winner.probes {
                let mut union = [rival.probe(rival.probes[0]), winner.probe(probe)].concat();
                union.sort_unstable();
                union.dedup();
                if union.windows(2).all(|pair| column(pair[0]) != column(pair[1])) {
                    owners.push((owner, union.len() == winner.probe(probe).len()));
                    unions.push(union);
                }
            }
        }
        // Repeating its last cell brings a unit to the common width and changes no count.
        let width = unions.iter().map(Vec::len).max().unwrap_or(1);
        unions.iter_mut().for_each(|union| union.resize(width, union[union.len() - 1]));
        let counts = search.counter.count(job, &Level::new(width, unions.concat()))?;
        let mut shared = vec![0.0; rivals.len()];
        for ((owner, is_projection), count) in owners.into_iter().zip(counts) {
            shared[owner] += if is_projection { f64::INFINITY } else { count as f64 };
        }
        let by_chance = winner.component.size as f64 / chance.n_rows;
        for (rival, shared) in rivals.iter_mut().zip(shared) {
            let share = shared / rival.component.units.supports[rival.probes[0]] as f64;
            rival.overlap += ((share - by_chance) / (1.0 - by_chance)).max(0.0);
        }
        rivals.retain(|rival| rival.overlap <= MAX_OVERLAP);
        chosen.push(winner);
    }
    Ok(chosen)
}
