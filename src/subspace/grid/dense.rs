//! The search that CLIQUE, MAFIA and SCHISM share: units with enough rows, joined into clusters.
//!
//! The three differ in their cells and in how many rows are enough, which `Density` describes.

use std::cmp::Reverse;

use super::{mdl, schism};
use crate::ensure;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::lattice::{
    Block, Cells, Component, Counter, Limits, Test, Units, Walk, components, keep_maximal, minimal_cover,
    walk,
};

/// A model with more clusters than this takes longer to build than to find, and serves no one.
const MAX_CLUSTERS: usize = 250_000;

/// How many rows make a unit dense.
pub enum Density {
    /// CLIQUE: one count for all units, and optionally only the subspaces that MDL selects.
    Fixed { least: u64, prune: bool },
    /// MAFIA: a count for each cell. A unit needs the largest among its cells'.
    PerCell(Vec<u64>),
    /// SCHISM: a count for each number of dimensions, from 1. The last holds for all further ones.
    PerLevel(Vec<u64>),
}

impl Density {
    fn least(&self, unit: &[u32]) -> u64 {
        match self {
            Self::Fixed { least, .. } => *least,
            Self::PerCell(counts) => unit.iter().map(|&cell| counts[cell as usize]).max().unwrap_or(0),
            Self::PerLevel(counts) => counts[unit.len().min(counts.len()) - 1],
        }
    }

    /// The rows that a unit needs if it, or one that extends it, is to be dense.
    pub(super) fn floor(&self, unit: &[u32]) -> u64 {
        match self {
            Self::PerLevel(counts) => counts.iter().skip(unit.len()).fold(self.least(unit), |a, &b| a.min(b)),
            _ => self.least(unit),
        }
    }

    /// The positions of the candidates that have enough rows.
    pub(super) fn dense(&self, candidates: &Units) -> Vec<usize> {
        let enough = |&unit: &usize| candidates.supports[unit] >= self.least(candidates.level.get(unit));
        (0..candidates.level.len()).filter(enough).collect()
    }
}

/// What stays the same while thresholds vary.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub cells: &'a Cells,
    pub counter: &'a dyn Counter,
    pub limits: Limits,
    /// Which settings make the lattice smaller, for the error.
    pub advice: &'a str,
}

pub struct Cluster {
    pub component: Component,
    pub cover: Vec<Block>,
}

pub(super) struct Apriori<'a>(pub &'a Cells, pub &'a Density);

impl Test for Apriori<'_> {
    fn keep(&self, job: &Job, candidates: &Units, lower: &[Units]) -> Result<Vec<usize>> {
        let dense = self.1.dense(candidates);
        match self.1 {
            Density::Fixed { prune: true, .. } if !lower.is_empty() => {
                mdl::prune(job, self.0, candidates, dense)
            }
            _ => Ok(dense),
        }
    }
}

impl Search<'_> {
    /// The dense units of every subspace, by level.
    fn lattice(&self, job: &Job, density: &Density) -> Result<Vec<Units>> {
        let Walk { levels, exploded_at } = match density {
            Density::PerLevel(_) => schism::walk_in_order(job, self, density)?,
            _ => walk(job, self.cells, self.counter, &Apriori(self.cells, density), self.limits)?,
        };
        let Some(dims) = exploded_at else { return Ok(levels) };
        Err(Error::Invalid(format!(
            "the dense units grow too many at {dims} dimensions (the limit is {}); {}, \
             set max_dims to {} or less, or set concise=True",
            self.limits.max_units,
            self.advice,
            dims.max(2) - 1
        )))
    }

    pub(super) fn connect(&self, job: &Job, levels: &[Units]) -> Result<Vec<Component>> {
        Ok(job.map(levels, |units| components(job, self.cells, units))?.into_iter().flatten().collect())
    }

    /// The clusters that the method's paper defines.
    pub fn clusters(&self, job: &Job, density: &Density) -> Result<Vec<Cluster>> {
        let levels = self.lattice(job, density)?;
        let maximal = |closed| keep_maximal(job, &levels, self.cells.columns.len(), closed);
        let found = match density {
            Density::Fixed { .. } => self.connect(job, &levels)?,
            Density::PerCell(_) => self.connect(job, &maximal(true)?)?,
            Density::PerLevel(_) => maximal(false)?.iter().flat_map(one_by_one).collect(),
        };
        self.describe(job, found)
    }

    /// Covers each component with boxes, and puts the most specific first.
    pub(super) fn describe(&self, job: &Job, found: Vec<Component>) -> Result<Vec<Cluster>> {
        let (count, advice) = (found.len(), self.advice);
        ensure!(
            count <= MAX_CLUSTERS,
            "{count} clusters are too many for a model; {advice}, or set max_dims"
        );
        let mut clusters = job.map(found, |component| {
            Ok(Cluster { cover: minimal_cover(self.cells, &component.units.level), component })
        })?;
        clusters.sort_by_cached_key(|Cluster { component, cover }| {
            let columns: Vec<_> = cover[0].iter().map(|side| self.cells.columns[side[0] as usize]).collect();
            let center: Vec<_> = cover[0].iter().map(|[first, last]| first + last).collect();
            (Reverse(columns.len()), Reverse(component.size), columns, center)
        });
        Ok(clusters)
    }
}

/// Each unit as a cluster of its own.
fn one_by_one(units: &Units) -> impl Iterator<Item = Component> {
    (0..units.level.len()).map(|unit| Component::new(units.select(&[unit])))
}
