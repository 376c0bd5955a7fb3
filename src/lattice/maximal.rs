//! The units that are no projection of another.

use super::{Units, project};
use crate::error::Result;
use crate::job::Job;

/// Drops each unit whose cells all occur in one larger unit.
///
/// `closed` promises that every projection of a unit is present, so that the next level tells all.
pub fn keep_maximal(job: &Job, levels: &[Units], n_cells: usize, closed: bool) -> Result<Vec<Units>> {
    // For each cell, a bit for each maximal unit so far that has it.
    let (mut holders, mut n_held) = (vec![Vec::<u64>::new(); n_cells], 0);
    let (mut maximal, mut projection) = (Vec::new(), Vec::new());
    for (depth, units) in levels.iter().enumerate().rev() {
        let (positions, mut extended) = (units.level.positions(), vec![false; units.level.len()]);
        for larger in levels.get(depth + 1).into_iter().flat_map(|next| next.level.iter()) {
            job.check()?;
            for axis in 0..larger.len() {
                project(larger, axis, &mut projection);
                if let Some(&unit) = positions.get(projection.as_slice()) {
                    extended[unit] = true;
                }
            }
        }
        let mut kept: Vec<usize> = (0..extended.len()).filter(|&unit| !extended[unit]).collect();
        if !closed {
            let free =
                job.map(kept, |unit| Ok((!is_held(&holders, units.level.get(unit))).then_some(unit)))?;
            kept = free.into_iter().flatten().collect();
            for &unit in &kept {
                for &cell in units.level.get(unit) {
                    holders[cell as usize].resize(n_held / 64 + 1, 0);
                    holders[cell as usize][n_held / 64] |= 1 << (n_held % 64);
                }
                n_held += 1;
            }
        }
        maximal.push(units.select(&kept));
    }
    maximal.reverse();
    Ok(maximal)
}

fn is_held(holders: &[Vec<u64>], unit: &[u32]) -> bool {
    let words = unit.iter().map(|&cell| holders[cell as usize].len()).min().unwrap_or(0);
    let common =
        |word: usize, bits: u64, cell: u32| Some(bits & holders[cell as usize][word]).filter(|&b| b != 0);
    (0..words).any(|word| unit.iter().try_fold(u64::MAX, |bits, &cell| common(word, bits, cell)).is_some())
}
