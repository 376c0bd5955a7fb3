//! A short answer from the dense units of promising subspaces, and the threshold that gives the best one.
//!
//! Most connected sets of dense units say nothing new: they are a cluster with an unrelated column
//! added, or a projection of a cluster. The first kind fails a test of each of its columns; the
//! second repeats the rows of a stronger cluster. Everything here works on counts alone.

use super::chance::Chance;
use super::dense::{Apriori, Cluster, Density, Search};
use super::scout::promising;
use crate::error::Result;
use crate::job::Job;
use crate::lattice::{Cells, Component, Level, Remembering, Test, project};

const MAX_CLUSTERS: usize = 20;
/// Only so many of the strongest clusters compete, and so many of the fullest units stand for one.
const MAX_RIVALS: usize = 500;
const MAX_PROBES: usize = 64;
/// The columns of so many rivals are tested in one round of counts.
const BATCH: usize = 8;
/// A lower threshold that adds the fringes of the same clusters may cost all but this of the gain.
const FRINGE_GAIN: f64 = 0.7;
/// A cluster is a repeat if this share of its fullest unit, beyond chance, is in stronger ones.
const MAX_OVERLAP: f64 = 0.35;

struct Rival {
    component: Component,
    gain: f64,
    /// Its fullest units, the fullest first, and the support of that one.
    probes: Level,
    peak: u64,
    overlap: f64,
    /// Every column is known to matter.
    tested: bool,
}

impl Rival {
    fn new(component: Component, gain: f64) -> Self {
        let units = &component.units;
        let mut order: Vec<usize> = (0..units.level.len()).collect();
        order.sort_by_key(|&unit| std::cmp::Reverse(units.supports[unit]));
        order.truncate(MAX_PROBES);
        let (peak, tested) = (units.supports[order[0]], units.level.width() == 1);
        Self { probes: units.level.select(order), peak, gain, overlap: 0.0, tested, component }
    }
}

/// The position of the best of some ever lower thresholds, and the clusters worth reporting there.
pub fn concise(
    job: &Job,
    search: Search,
    chance: &Chance,
    ladder: &[Density],
) -> Result<(usize, Vec<Cluster>)> {
    let Some(lowest) = ladder.last() else { return Ok((0, Vec::new())) };
    let (candidates, cells) = (promising(job, &search, chance, lowest)?, search.cells);
    let counter = Remembering::new(search.counter);
    let search = Search { counter: &counter, ..search };
    let (mut best, mut best_rung, mut top_gain) = (Vec::new(), ladder.len() - 1, 0.0);
    for (rung, density) in ladder.iter().enumerate() {
        let mut levels = Vec::new();
        for units in &candidates {
            levels.push(units.select(&Apriori(cells, density).keep(job, units, &levels)?));
        }
        let found = search.connect(job, &levels)?.into_iter();
        let mut rivals: Vec<_> =
            found.filter_map(|one| chance.gain(&one).map(|g| Rival::new(one, g))).collect();
        rivals.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        rivals.truncate(MAX_RIVALS);
        let chosen = distinct(job, &search, chance, rivals)?;
        let gain: f64 = chosen.iter().map(|rival| rival.gain).sum();
        let (old, new) = (outline(cells, &best), outline(cells, &chosen));
        if gain > top_gain || (new.0 == old.0 && new.1 > old.1 && gain >= FRINGE_GAIN * top_gain) {
            (best, best_rung, top_gain) = (chosen, rung, gain.max(top_gain));
        }
    }
    Ok((best_rung, search.describe(job, best.into_iter().map(|rival| rival.component).collect())?))
}

/// The subspaces of some clusters, sorted, and their summed size.
fn outline(cells: &Cells, clusters: &[Rival]) -> (Vec<Vec<u32>>, u64) {
    let subspace = |rival: &Rival| cells.subspace(rival.probes.get(0));
    let mut subspaces: Vec<_> = clusters.iter().map(subspace).collect();
    subspaces.sort_unstable();
    (subspaces, clusters.iter().map(|rival| rival.component.size).sum())
}

/// Takes the strongest cluster in which every column matters, drops those that it repeats, and so on.
fn distinct(job: &Job, search: &Search, chance: &Chance, mut rivals: Vec<Rival>) -> Result<Vec<Rival>> {
    let mut chosen = Vec::new();
    while !rivals.is_empty() && chosen.len() < MAX_CLUSTERS {
        if rivals[0].tested {
            let winner = rivals.remove(0);
            drop_repeats(job, search, chance, &winner, &mut rivals)?;
            chosen.push(winner);
        } else {
            let batch = rivals.drain(..BATCH.min(rivals.len())).collect();
            rivals.splice(..0, informative(job, search, chance, batch)?);
        }
    }
    Ok(chosen)
}

/// The rivals in which every column matters.
fn informative(job: &Job, search: &Search, chance: &Chance, mut rivals: Vec<Rival>) -> Result<Vec<Rival>> {
    let mut projections = Vec::new();
    for units in rivals.iter().filter(|rival| !rival.tested).map(|rival| &rival.component.units.level) {
        for (axis, unit) in (0..units.width()).flat_map(|axis| units.iter().map(move |unit| (axis, unit))) {
            let mut subset = Vec::new();
            project(unit, axis, &mut subset);
            projections.push(subset);
        }
    }
    let counts = count_mixed(job, search, projections)?;
    let mut rest = counts.as_slice();
    rivals.retain_mut(|Rival { component, tested, .. }| {
        if std::mem::replace(tested, true) {
            return true;
        }
        let (own, later) = rest.split_at(component.units.level.items().len());
        rest = later;
        let mut axes = own.chunks(component.units.level.len()).enumerate();
        axes.all(|(axis, rests)| chance.matters(search.cells, component, axis, rests))
    });
    Ok(rivals)
}

fn drop_repeats(
    job: &Job,
    search: &Search,
    chance: &Chance,
    winner: &Rival,
    rivals: &mut Vec<Rival>,
) -> Result<()> {
    let column = |cell: u32| search.cells.columns[cell as usize];
    let (mut owners, mut unions, mut union) = (Vec::new(), Vec::new(), Vec::new());
    let mut shared = vec![0.0; rivals.len()];
    for (owner, rival) in rivals.iter().enumerate() {
        for probe in winner.probes.iter() {
            let peak = rival.probes.get(0);
            let clashes = |&cell: &u32| {
                probe
                    .binary_search_by_key(&column(cell), |&own| column(own))
                    .is_ok_and(|at| probe[at] != cell)
            };
            if peak.iter().any(clashes) {
                continue;
            }
            probe.clone_into(&mut union);
            union.extend(peak.iter().filter(|cell| probe.binary_search(cell).is_err()));
            if union.len() == probe.len() {
                shared[owner] = f64::INFINITY;
                break;
            }
            owners.push(owner);
            unions.push(union.clone());
        }
    }
    for (owner, count) in owners.into_iter().zip(count_mixed(job, search, unions)?) {
        shared[owner] += count as f64;
    }
    let by_chance = winner.component.size as f64 / chance.n_rows;
    for (rival, shared) in rivals.iter_mut().zip(shared) {
        rival.overlap += ((shared / rival.peak as f64 - by_chance) / (1.0 - by_chance)).max(0.0);
    }
    rivals.retain(|rival| rival.overlap <= MAX_OVERLAP);
    Ok(())
}

/// The supports of units of any sizes.
fn count_mixed(job: &Job, search: &Search, mut units: Vec<Vec<u32>>) -> Result<Vec<u64>> {
    // Repeating its last cell brings a unit to the common width and changes no count.
    let width = units.iter().map(Vec::len).max().unwrap_or(1);
    units.iter_mut().for_each(|unit| unit.resize(width, unit[unit.len() - 1]));
    search.counter.count(job, &Level::new(width, units.concat()))
}
