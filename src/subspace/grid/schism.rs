//! SCHISM's search (Sequeira and Zaki, 2004).
//!
//! Its threshold falls as dimensions are added, so a unit may pass where a projection fails. As in
//! the authors' search, a unit is tried when the two projections without one of its last two cells
//! pass, with the cells ordered by rising number of interesting pairs.

use super::dense::{Density, Search};
use crate::error::Result;
use crate::job::Job;
use crate::lattice::{Cells, Counter, Join, Level, Limits, Test, Units, Walk, walk};

struct Interesting<'a>(&'a Density);

impl Test for Interesting<'_> {
    const JOIN: Join = Join::SharedPrefix;

    fn keep(&self, _: &Job, candidates: &Units, _: &[Units]) -> Result<Vec<usize>> {
        Ok(self.0.dense(candidates))
    }
}

/// Counts units whose cells are numbered by their place in an order.
struct Reordered<'a> {
    counter: &'a dyn Counter,
    order: Vec<u32>,
}

impl Reordered<'_> {
    fn cells_of(&self, units: &Level) -> Vec<u32> {
        units.items().iter().map(|&place| self.order[place as usize]).collect()
    }

    /// The units in the cells' own numbers and order.
    fn restore(&self, units: Units) -> Units {
        let (width, mut cells) = (units.level.width(), self.cells_of(&units.level));
        cells.chunks_exact_mut(width).for_each(<[u32]>::sort_unstable);
        let units = Units { level: Level::new(width, cells), supports: units.supports };
        let mut positions: Vec<usize> = (0..units.level.len()).collect();
        positions.sort_unstable_by_key(|&unit| units.level.get(unit));
        units.select(&positions)
    }
}

impl Counter for Reordered<'_> {
    fn count(&self, job: &Job, units: &Level) -> Result<Vec<u64>> {
        self.counter.count(job, &Level::new(units.width(), self.cells_of(units)))
    }
}

pub fn walk_in_order(job: &Job, search: &Search, density: &Density) -> Result<Walk> {
    let (Search { cells, counter, limits, .. }, test) = (*search, Interesting(density));
    let first = walk(job, cells, counter, &test, Limits { max_dims: limits.max_dims.min(2), ..limits })?;
    let Some(pairs) = first.levels.get(1).filter(|_| first.exploded_at.is_none() && limits.max_dims > 2)
    else {
        return Ok(first);
    };
    let mut ties = vec![(0, 0); cells.columns.len()];
    for (pair, support) in pairs.level.iter().zip(&pairs.supports) {
        for &cell in pair {
            ties[cell as usize] = (ties[cell as usize].0 + 1, ties[cell as usize].1 + support);
        }
    }
    let mut order: Vec<u32> = (0..ties.len() as u32).collect();
    order.sort_by_key(|&cell| (ties[cell as usize], cells.supports[cell as usize]));
    let ordered = Cells {
        columns: order.iter().map(|&cell| cells.columns[cell as usize]).collect(),
        supports: order.iter().map(|&cell| cells.supports[cell as usize]).collect(),
        borders_next: vec![false; order.len()],
    };
    let counter = Reordered { counter, order };
    let mut found = walk(job, &ordered, &counter, &test, limits)?;
    if found.exploded_at.is_none() {
        found.levels = found.levels.into_iter().map(|units| counter.restore(units)).collect();
    }
    Ok(found)
}
