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

impl Cells {
    /// Each cell as a unit.
    pub fn singles(&self) -> Units {
        Units { level: Level::singles(0..self.columns.len() as u32), supports: self.supports.clone() }
    }

    pub fn subspace(&self, unit: &[u32]) -> Vec<u32> {
        unit.iter().map(|&cell| self.columns[cell as usize]).collect()
    }

    /// The cells that border on this one.
    pub fn beside(&self, cell: u32) -> impl Iterator<Item = u32> {
        let below = cell.checked_sub(1).filter(|&below| self.borders_next[below as usize]);
        below.into_iter().chain(self.borders_next[cell as usize].then_some(cell + 1))
    }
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

    fn counted(&self, job: &Job, level: Level) -> Result<Units> {
        Ok(Units { supports: if level.is_empty() { Vec::new() } else { self.count(job, &level)? }, level })
    }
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

pub struct Walk {
    /// The survivors of each level that was counted, none empty.
    pub levels: Vec<Units>,
    /// The number of dimensions at which the limits were passed, if they were.
    pub exploded_at: Option<usize>,
}

/// Walks up from single cells until no candidate survives.
pub fn walk<T: Test>(
    job: &Job,
    cells: &Cells,
    counter: &dyn Counter,
    test: &T,
    limits: Limits,
) -> Result<Walk> {
    let (mut candidates, mut levels, mut total) = (cells.singles(), Vec::new(), 0);
    let apart = |a: u32, b: u32| cells.columns[a as usize] != cells.columns[b as usize];
    let exploded_at = loop {
        let units = candidates.select(&test.keep(job, &candidates, &levels)?);
        if units.level.is_empty() {
            break None;
        }
        total += units.level.len();
        levels.push(units);
        let dims = levels.len();
        if total > limits.max_units || dims >= limits.max_dims {
            break (total > limits.max_units).then_some(dims);
        }
        let limit = limits.max_units * Limits::CANDIDATE_CELLS / (dims + 1);
        let Some(next) = levels[dims - 1].level.join(job, T::JOIN, limit, apart)? else {
            break Some(dims + 1);
        };
        candidates = counter.counted(job, next)?;
    };
    Ok(Walk { levels, exploded_at })
}

/// A counter that counts no unit twice, for several thresholds over the same cells.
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
