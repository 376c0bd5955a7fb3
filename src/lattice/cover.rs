//! CLIQUE's description of a cluster: maximal boxes, none of which the others make redundant.

use super::{Cells, Level};

/// A box of cells: along each axis, the first cell and the last.
pub type Block = Vec<[u32; 2]>;

/// Calls `visit` with each unit of a block until it returns false; true if it never does.
fn all_units(block: &[[u32; 2]], mut visit: impl FnMut(&[u32]) -> bool) -> bool {
    let mut unit: Vec<u32> = block.iter().map(|side| side[0]).collect();
    while visit(&unit) {
        let Some(axis) = (0..unit.len()).rfind(|&axis| unit[axis] < block[axis][1]) else { return true };
        unit[axis] += 1;
        (axis + 1..unit.len()).for_each(|later| unit[later] = block[later][0]);
    }
    false
}

/// Grows a box around a unit along each axis in turn, while the whole new slab is inside.
fn grow(cells: &Cells, unit: &[u32], inside: impl Fn(&[u32]) -> bool) -> Block {
    let mut block: Block = unit.iter().map(|&cell| [cell; 2]).collect();
    for axis in 0..block.len() {
        let [mut first, mut last] = block[axis];
        let mut slab_inside = |cell: u32| {
            block[axis] = [cell; 2];
            all_units(&block, &inside)
        };
        while first > 0 && cells.borders_next[first as usize - 1] && slab_inside(first - 1) {
            first -= 1;
        }
        while cells.borders_next[last as usize] && slab_inside(last + 1) {
            last += 1;
        }
        block[axis] = [first, last];
    }
    block
}

/// Boxes whose union is exactly these units of one subspace, ordered by their centres.
pub fn minimal_cover(cells: &Cells, units: &Level) -> Vec<Block> {
    let positions = units.positions();
    let mut depth = vec![0u32; units.len()];
    let mut grown = Vec::new();
    for (start, unit) in units.iter().enumerate() {
        if depth[start] == 0 {
            let (block, mut members) = (grow(cells, unit, |unit| positions.contains_key(unit)), Vec::new());
            all_units(&block, |unit| {
                members.push(positions[unit]);
                true
            });
            members.iter().for_each(|&member| depth[member] += 1);
            grown.push((block, members));
        }
    }
    grown.sort_by_key(|(_, members)| members.len());
    let mut cover = Vec::new();
    for (block, members) in grown {
        if members.iter().all(|&member| depth[member] > 1) {
            members.iter().for_each(|&member| depth[member] -= 1);
        } else {
            cover.push(block);
        }
    }
    cover.sort_by_cached_key(|block| block.iter().map(|[first, last]| first + last).collect::<Vec<_>>());
    cover
}
