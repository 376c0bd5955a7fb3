//! A grid over a tree's widest dims, whose cells list the small subtrees that can reach them.
//!
//! It saves a row the way down from the root, which is mostly mispredicted branches. Where the
//! centres crowd into one cell, the row still has a tree to search.

use crate::neighbors::Tree;

const MOST_AXES: usize = 4;
/// The cells and the entries allowed for each point of the tree.
const CELLS_PER_POINT: usize = 4;
const ENTRIES_PER_POINT: usize = 8;

struct Axis {
    dim: usize,
    low: f64,
    width: f64,
    /// Cells per unit, and their number.
    scale: f64,
    count: usize,
}

impl Axis {
    /// Monotone, so the cells of an interval's ends enclose those of all its values.
    #[inline(always)]
    fn cell(&self, value: f64) -> usize {
        ((((value - self.low) * self.scale) as u32) as usize).min(self.count - 1)
    }
}

#[derive(Clone, Copy)]
pub struct Shortcut {
    pub rank: u32,
    pub node: u32,
}

#[derive(Default)]
pub struct Shortcuts {
    axes: Vec<Axis>,
    /// Each cell's nodes, by rank and then nearest first, and where each cell's nodes start.
    nodes: Vec<Shortcut>,
    starts: Vec<u32>,
}

/// Axes with about this many cells in all, as square as they can be.
fn axes(tree: &Tree, radius: f64, n_cells: usize) -> Vec<Axis> {
    let whole = |(dim, side): (usize, &[f64; 2])| Axis {
        dim,
        low: side[0] - radius,
        width: side[1] - side[0] + 2.0 * radius,
        scale: 0.0,
        count: 1,
    };
    let mut axes: Vec<Axis> = tree.sides(0).iter().enumerate().map(whole).collect();
    axes.retain(|axis| axis.width.is_normal());
    axes.sort_by(|a, b| b.width.total_cmp(&a.width));
    axes.truncate(MOST_AXES);
    for _ in 0..n_cells.ilog2() {
        if let Some(widest) = axes.iter_mut().max_by(|a, b| a.width.total_cmp(&b.width)) {
            widest.width /= 2.0;
            widest.count *= 2;
            widest.scale = (1.0 / widest.width).min(f64::MAX);
        }
    }
    axes.retain(|axis| axis.count > 1);
    axes
}

impl Shortcuts {
    /// `reach` gives the squared distance within which a node's points matter.
    pub fn new(tree: &Tree, reach: impl Fn(usize) -> f64, rank: impl Fn(usize) -> u32) -> Self {
        let radius = |node: usize| reach(node).max(0.0).sqrt() * (1.0 + 1e-9) + 1e-150;
        let mut n_cells = (CELLS_PER_POINT * tree.n_points()).clamp(1, 1 << 24);
        loop {
            let axes = axes(tree, radius(0), n_cells);
            if let Some(mut entries) = entries(tree, &axes, radius) {
                entries.sort_unstable_by_key(|&(cell, far, node)| (cell, rank(node as usize), far, node));
                let mut starts = vec![0; axes.iter().map(|axis| axis.count).product::<usize>() + 1];
                entries.iter().for_each(|entry| starts[entry.0 as usize + 1] += 1);
                (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
                let shortcut = |&(_, _, node): &(u32, u32, u32)| Shortcut { rank: rank(node as usize), node };
                return Self { axes, nodes: entries.iter().map(shortcut).collect(), starts };
            }
            n_cells = n_cells.div_ceil(4);
        }
    }

    /// Disjoint subtrees with every point that can reach the row.
    #[inline(always)]
    pub fn near(&self, row: &[f64]) -> &[Shortcut] {
        let cell = self.axes.iter().fold(0, |cell, axis| cell * axis.count + axis.cell(row[axis.dim]));
        &self.nodes[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }
}

/// Each cell with the bits of a distance to a node that can reach it, and that node; `None` if they are too many.
fn entries(tree: &Tree, axes: &[Axis], radius: impl Fn(usize) -> f64) -> Option<Vec<(u32, u32, u32)>> {
    let (mut entries, mut room) =
        (Vec::new(), Some((ENTRIES_PER_POINT * tree.n_points()).min(u32::MAX as usize)));
    tree.walk(0, |node| {
        let (sides, radius) = (tree.sides(node), radius(node));
        let large = |axis: &Axis| sides[axis.dim][1] - sides[axis.dim][0] > axis.width.max(radius);
        if !tree.is_leaf(node) && axes.iter().any(large) {
            return room.is_some();
        }
        let span = |axis: &Axis| {
            let [low, high] = sides[axis.dim];
            axis.cell((low - radius).next_down())..axis.cell((high + radius).next_up()) + 1
        };
        room = room.and_then(|room| room.checked_sub(axes.iter().map(|axis| span(axis).len()).product()));
        let mut cells = Vec::from_iter(room.map(|_| (0, 0.0)));
        for axis in axes {
            let middle =
                ((0.5 * sides[axis.dim][0] + 0.5 * sides[axis.dim][1]) - axis.low) * axis.scale - 0.5;
            let extend = |&(cell, squared): &(usize, f64)| {
                span(axis).map(move |at| (cell * axis.count + at, squared + (at as f64 - middle).powi(2)))
            };
            cells = cells.iter().flat_map(extend).collect();
        }
        entries.extend(
            cells.iter().map(|&(cell, squared)| (cell as u32, (squared as f32).to_bits(), node as u32)),
        );
        false
    });
    room.map(|_| entries)
}
