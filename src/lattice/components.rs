//! Clusters as units of one subspace that are connected through shared faces.

use super::{Cells, Units};
use crate::error::Result;
use crate::job::Job;

/// Units of one subspace, in order.
#[derive(Clone)]
pub struct Component {
    pub units: Units,
    /// The number of its rows: units of one subspace share none.
    pub size: u64,
}

impl Component {
    pub fn new(units: Units) -> Self {
        Self { size: units.supports.iter().sum(), units }
    }
}

/// The connected components of one level, in the order of their first units.
pub fn components(job: &Job, cells: &Cells, units: &Units) -> Result<Vec<Component>> {
    let positions = units.level.positions();
    let mut seen = vec![false; units.level.len()];
    let (mut found, mut neighbor) = (Vec::new(), Vec::new());
    for start in 0..seen.len() {
        if std::mem::replace(&mut seen[start], true) {
            continue;
        }
        let (mut members, mut done) = (vec![start], 0);
        while let Some(&member) = members.get(done) {
            job.check()?;
            let unit = units.level.get(member);
            unit.clone_into(&mut neighbor);
            for (axis, &cell) in unit.iter().enumerate() {
                for step in cells.beside(cell) {
                    neighbor[axis] = step;
                    if let Some(&other) = positions.get(neighbor.as_slice())
                        && !std::mem::replace(&mut seen[other], true)
                    {
                        members.push(other);
                    }
                }
                neighbor[axis] = cell;
            }
            done += 1;
        }
        members.sort_unstable();
        found.push(Component::new(units.select(&members)));
    }
    Ok(found)
}
