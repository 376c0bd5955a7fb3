//! The walk: join the units of a level, count the candidates, keep those that pass a test.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Join, Level};
use crate::error::Result;
use crate::job::Job;

/// The cells that a walk combines. Those of one column are consecutive and ascending.
pub struct Cells {
    pub columns: Vec<u32>,
    /// Whether the next cell borders on this one. False for the last of a column, and for categories.
    pub borders_next: Vec<bool>,
    pub supports: Vec<u64>,
}

/// Units of one size with their supports.
#[derive(Clone)]
pub struct Units {
    pub level: Level,
    pub supports: Vec<u64>,
}

impl Units {
    pub fn select(&self, positions: &[usize]) -> Self {
        let supports = positions.iter().map(|&unit| self.supports[unit]).collect();
        Self { level: self.level.select(positions.iter().copied()), supports }
    }
}

/// Candidates in, supports out. Cells may come in any order, and may repeat.
pub trait Counter: Sync {
    fn count(&self, job: &Job, units: &Level) -> Result<Vec<u64>>;
}

/// Decides which candidates of a level survive.
pub trait Test {
    const JOIN: Join = Join::AllSubsets;

    /// The ascending positions of the survivors. `lower` holds those of all earlier levels.
    fn keep(&self, job: &Job, candidates: &Units, lower: &[Units]) -> Result<Vec<usize>>;
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The walk ends, complete, after this level.
    pub max_dims: usize,
    /// The walk gives up beyond this many units in all.
    pub max_units: usize,
}

impl Limits {
    /// More than anyone can use, and little enough to be reached within seconds.
    pub const MAX_UNITS: usize = 1_000_000;
    /// Candidates per level for each unit allowed; fewer when they are wide.
    const CANDIDATE_CELLS: usize = 128;
}

pub enum Walk {
    /// The survivors of each level, none empty.
    Complete(Vec<Units>),
    /// The limits were passed at this number of dimensions.
    Exploded(usize),
}

/// Walks up from single cells until no candidate survives.
pub fn walk<T: Test>(
    job: &Job,
    cells: &Cells,
    counter: &dyn Counter,
    test: &T,
    limits: Limits,
) -> Result<Walk> {
    let level = Level::singles(0..cells.columns.len() as u32);
    let mut candidates = Units { level, supports: cells.supports.clone() };
    let (mut levels, mut total) = (Vec::new(), 0);
    loop {
        let (units, dims) = (candidates.select(&test.keep(job, &candidates, &levels)?), levels.len() + 1);
        total += units.level.len();
        if total > limits.max_units {
            return Ok(Walk::Exploded(dims));
        }
        let limit = limits.max_units * Limits::CANDIDATE_CELLS / (dims + 1);
        let apart = |a: u32, b: u32| cells.columns[a as usize] != cells.columns[b as usize];
        let next = (dims < limits.max_dims).then(|| units.level.join(job, T::JOIN, limit, apart));
        levels.extend((!units.level.is_empty()).then_some(units));
        match next.transpose()? {
            Some(None) => return Ok(Walk::Exploded(dims + 1)),
            Some(Some(level)) if !level.is_empty() => {
                candidates = Units { supports: counter.count(job, &level)?, level };
            }
            _ => return Ok(Walk::Complete(levels)),
        }
    }
}

/// A counter that counts no unit twice, for several walks over the same cells.
pub struct Remembering<'a> {
    counter: &'a dyn Counter,
    known: Mutex<FxHashMap<Box<[u32]>, u64>>,
}

impl<'a> Remembering<'a> {
    pub fn new(counter: &'a dyn Counter) -> Self {
        Self { counter, known: Mutex::default() }
    }
}

impl Counter for Remembering<'_> {
    fn count(&self, job: &Job, units: &Level) -> Result<Vec<u64>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut supports: Vec<_> = units.iter().map(|unit| known.get(unit).copied()).collect();
        let new: Vec<_> = (0..units.len()).filter(|&unit| supports[unit].is_none()).collect();
        if !new.is_empty() {
            let counted = self.counter.count(job, &units.select(new.iter().copied()))?;
            for (unit, support) in new.into_iter().zip(counted) {
                supports[unit] = Some(support);
                if known.len() < 2 * Limits::MAX_UNITS {
                    known.insert(units.get(unit).into(), support);
                }
            }
        }
        Ok(supports.into_iter().flatten().collect())
    }
}
