//! The tree of boxes over distinct points, and its distance kernels.

use std::ops::Range;
use std::sync::OnceLock;

use super::order::{DUPLICATE, arrange, position};
use super::screen::Screen;
use crate::error::Result;
use crate::job::{Job, blocks, check_memory};
use crate::rowset::RowSet;
use crate::table::{Rows, Table};

/// The most points in a leaf. A set of a leaf's points is a `u32`, a bit for each lane.
pub const LEAF: usize = 32;

/// The coordinates of a query, or of one of a tree's points.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    values: &'a [f64],
    stride: usize,
}

impl<'a> Point<'a> {
    pub fn of(values: &'a [f64]) -> Self {
        Self { values, stride: 1 }
    }

    #[inline(always)]
    pub fn get(&self, dim: usize) -> f64 {
        self.values[dim * self.stride]
    }
}

/// Nodes are numbered in preorder: the root is 0, and a left child follows its parent.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// The first node beyond this one's subtree.
    after: u32,
}

/// The distinct points of some rows. A point's number is its place along the curve.
pub struct Tree {
    n_dims: usize,
    /// Column after column, each padded so that any leaf can be read at full width.
    coordinates: Vec<f64>,
    stride: usize,
    /// The table's rows, point after point, and where each point's rows start.
    rows: Vec<u32>,
    starts: Vec<u32>,
    nodes: Vec<Node>,
    /// For each node and dim, the least and the greatest coordinate.
    boxes: Vec<[f64; 2]>,
    screen: OnceLock<Screen>,
}

/// Unlike `f64::max`, one instruction.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn gap(a: [f64; 2], b: [f64; 2]) -> f64 {
    greater(greater(a[0] - b[1], b[0] - a[1]), 0.0)
}

/// The lanes that pass a test.
#[inline(always)]
pub fn lanes(passes: impl Fn(usize) -> bool) -> u32 {
    let mut flags = [0u8; LEAF];
    for lane in 0..LEAF {
        flags[lane] = if passes(lane) { 0xFF } else { 0 };
    }
    crate::simd::top_bits(&flags) as u32
}

/// The lanes of a set, ascending.
#[inline(always)]
pub fn bits(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize % LEAF);
        set &= set.wrapping_sub(1);
        lane
    })
}

fn add_nodes(nodes: &mut Vec<Node>, cuts: &[i16], span: Range<usize>, depth: usize) {
    /// From here on, cuts near the middle keep the tree shallow whatever the data.
    const DEEP: usize = 64;
    let id = nodes.len();
    nodes.push(Node { start: span.start as u32, end: span.end as u32, after: 0 });
    if span.len() > LEAF {
        let margin = if depth < DEEP { 0 } else { span.len() / 4 };
        let first = span.start + 1 + margin;
        let choices = &cuts[first..span.end - margin];
        let shallowest = choices.iter().fold(DUPLICATE, |least, &cut| least.min(cut));
        let middle = first + choices.iter().position(|&cut| cut == shallowest).unwrap_or(0);
        add_nodes(nodes, cuts, span.start..middle, depth + 1);
        add_nodes(nodes, cuts, middle..span.end, depth + 1);
    }
    nodes[id].after = nodes.len() as u32;
}

impl Tree {
    /// Indexes some rows in the given columns, which must be ascending to match the scorer.
    /// A row with a gap or an infinity there is left out.
    pub fn build(job: &Job, table: &Table, dims: &[usize], rows: &Rows) -> Result<Self> {
        let (count, n_dims) = (rows.len(), dims.len());
        crate::ensure!(n_dims > 0, "a neighbourhood needs at least one column");
        check_memory(count as f64 * (24 * n_dims + 20) as f64, "the index", "use fewer rows or columns")?;
        let table = table.select(dims)?;
        let mut columns = Vec::from_iter((0..n_dims).map(|_| vec![0.0; count]));
        let together = if n_dims < 8 { 1 } else { 8 };
        job.map(blocks(n_dims, together).zip(columns.chunks_mut(together)), |(dims, out)| {
            table.read_columns(dims, rows, out);
            Ok(())
        })?;
        let mut items: Vec<u64> = (0..count as u64).collect();
        for column in &columns {
            if !column.iter().fold(true, |all, value| all & value.is_finite()) {
                items.retain(|&item| column[position(item)].is_finite());
            }
        }
        let mut cuts = vec![0; items.len()];
        arrange(job, &columns, &mut items, &mut cuts, 0)?;

        let mut starts = Vec::with_capacity(items.len() + 1);
        starts.extend((0..items.len() as u32).filter(|&at| cuts[at as usize] != DUPLICATE));
        cuts.retain(|&cut| cut != DUPLICATE);
        let stride = starts.len() + LEAF;
        let mut coordinates = vec![0.0; n_dims * stride];
        job.map(coordinates.chunks_mut(stride).zip(columns), |(out, column)| {
            // Adding zero turns -0 into 0, so that it does not matter which came first.
            out.iter_mut()
                .zip(&starts)
                .for_each(|(out, &at)| *out = column[position(items[at as usize])] + 0.0);
            Ok(())
        })?;
        starts.push(items.len() as u32);
        let rows = match rows {
            Rows::Span(span) => items.iter().map(|&item| (span.start + position(item)) as u32).collect(),
            Rows::Picked(rows) => items.iter().map(|&item| rows[position(item)]).collect(),
        };
        let mut nodes = Vec::new();
        if !cuts.is_empty() {
            add_nodes(&mut nodes, &cuts, 0..cuts.len(), 0);
        }
        let mut tree = Self {
            n_dims,
            coordinates,
            stride,
            rows,
            starts,
            nodes,
            boxes: Vec::new(),
            screen: OnceLock::new(),
        };
        tree.boxes = tree.find_boxes();
        Ok(tree)
    }

    /// Indexes all rows and columns of a table.
    pub fn of(job: &Job, table: &Table) -> Result<Self> {
        Self::build(job, table, &Vec::from_iter(0..table.n_columns()), &Rows::Span(0..table.n_rows()))
    }

    fn find_boxes(&self) -> Vec<[f64; 2]> {
        let cover = |a: [f64; 2], b: [f64; 2]| [if a[0] < b[0] { a[0] } else { b[0] }, greater(a[1], b[1])];
        let width = self.n_dims;
        let mut boxes = vec![[f64::INFINITY, f64::NEG_INFINITY]; self.n_nodes() * width];
        let leaves = self.leaves();
        // A column at a time, so that its values are read in order.
        for leaves in leaves.chunks(64) {
            for dim in 0..width {
                for &leaf in leaves {
                    let side = &mut boxes[leaf * width + dim];
                    *side = self.column(dim)[self.points(leaf)]
                        .iter()
                        .fold(*side, |side, &x| cover(side, [x, x]));
                }
            }
        }
        for node in (0..self.n_nodes()).rev() {
            if let Some([left, right]) = self.children(node) {
                for dim in 0..width {
                    boxes[node * width + dim] = cover(boxes[left * width + dim], boxes[right * width + dim]);
                }
            }
        }
        boxes
    }

    pub(super) fn screen(&self) -> &Screen {
        self.screen.get_or_init(|| Screen::new(self))
    }

    #[inline(always)]
    pub fn n_dims(&self) -> usize {
        self.n_dims
    }

    /// The number of distinct points.
    pub fn n_points(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of rows indexed.
    pub fn n_rows(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn point(&self, point: usize) -> Point<'_> {
        Point { values: &self.coordinates[point..], stride: self.stride }
    }

    /// One coordinate of every point.
    pub fn column(&self, dim: usize) -> &[f64] {
        &self.coordinates[dim * self.stride..][..self.n_points()]
    }

    /// One coordinate of the points from `start` on. Lanes beyond the last point are arbitrary.
    #[inline(always)]
    pub(super) fn run(&self, dim: usize, start: usize) -> &[f64] {
        &self.coordinates[dim * self.stride + start..][..LEAF]
    }

    /// The coordinates of some points, point after point.
    pub fn gather(&self, points: &[u32]) -> Vec<f64> {
        let mut values = Vec::with_capacity(points.len() * self.n_dims);
        for point in points.iter().map(|&point| self.point(point as usize)) {
            values.extend((0..self.n_dims).map(|dim| point.get(dim)));
        }
        values
    }

    /// The table's rows that lie at a point, in the order in which they were given.
    #[inline(always)]
    pub fn rows(&self, point: usize) -> &[u32] {
        &self.rows[self.starts[point] as usize..self.starts[point + 1] as usize]
    }

    /// The number of rows at a run of points.
    #[inline(always)]
    pub fn weight(&self, points: Range<usize>) -> usize {
        (self.starts[points.end] - self.starts[points.start]) as usize
    }

    /// The number of rows at some lanes of the points from `start` on.
    #[inline(always)]
    pub(super) fn weight_of(&self, start: usize, set: u32) -> usize {
        let span = LEAF - set.leading_zeros() as usize;
        if self.weight(start..start + span) == span {
            return set.count_ones() as usize;
        }
        bits(set).map(|lane| self.weight(start + lane..start + lane + 1)).sum()
    }

    /// The rows at some distinct points, among a table's `n_rows`.
    pub fn row_set(&self, points: impl Iterator<Item = u32>, n_rows: usize) -> RowSet {
        let mut rows = Vec::new();
        points.for_each(|point| self.rows(point as usize).iter().for_each(|&row| rows.push(row)));
        if rows.len() < n_rows / 512 {
            rows.sort_unstable();
            return RowSet::from_sorted(rows, n_rows);
        }
        RowSet::from_bits(RowSet::List(rows).to_bits(n_rows), n_rows)
    }

    #[inline(always)]
    pub fn n_nodes(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn points(&self, node: usize) -> Range<usize> {
        self.nodes[node].start as usize..self.nodes[node].end as usize
    }

    /// The first node beyond a subtree.
    #[inline(always)]
    pub fn after(&self, node: usize) -> usize {
        self.nodes[node].after as usize
    }

    #[inline(always)]
    pub fn is_leaf(&self, node: usize) -> bool {
        self.after(node) == node + 1
    }

    #[inline(always)]
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        if self.is_leaf(node) { None } else { Some([node + 1, self.after(node + 1)]) }
    }

    pub fn leaves(&self) -> Vec<usize> {
        (0..self.n_nodes()).filter(|&node| self.is_leaf(node)).collect()
    }

    /// A value for each node: that of a leaf's points, or its children's merged.
    pub fn fold<T: Copy + Default>(
        &self,
        leaf: impl Fn(Range<usize>) -> T,
        merge: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.n_nodes()];
        for node in (0..self.n_nodes()).rev() {
            values[node] = match self.children(node) {
                Some([left, right]) => merge(values[left], values[right]),
                None => leaf(self.points(node)),
            };
        }
        values
    }

    /// A node's least and greatest coordinate in each dim.
    #[inline(always)]
    pub fn sides(&self, node: usize) -> &[[f64; 2]] {
        &self.boxes[node * self.n_dims..][..self.n_dims]
    }

    /// The lanes of a leaf that hold a point.
    #[inline(always)]
    pub fn filled(&self, leaf: usize) -> u32 {
        u32::MAX >> (LEAF - self.points(leaf).len())
    }

    /// No point of the node has a lower squared distance from the query.
    #[inline(always)]
    pub fn gap_to(&self, node: usize, query: Point) -> f64 {
        let mut sum = 0.0;
        for (dim, &side) in self.sides(node).iter().enumerate() {
            let gap = gap(side, [query.get(dim); 2]);
            sum += gap * gap;
        }
        sum
    }

    /// The least and the greatest squared distance between a node and a box.
    #[inline(always)]
    pub fn bounds(&self, node: usize, sides: &[[f64; 2]]) -> [f64; 2] {
        let (mut least, mut greatest) = (0.0, 0.0);
        for (&a, &b) in self.sides(node).iter().zip(sides) {
            let (gap, span) = (gap(a, b), greater(a[1] - b[0], b[1] - a[0]));
            least += gap * gap;
            greatest += span * span;
        }
        [least, greatest]
    }

    #[inline(always)]
    fn add_squares(&self, start: usize, difference: impl Fn(usize, f64) -> f64) -> [f64; LEAF] {
        let mut sums = [0.0; LEAF];
        for dim in 0..self.n_dims {
            let values = self.run(dim, start);
            for lane in 0..LEAF {
                let difference = difference(dim, values[lane]);
                sums[lane] += difference * difference;
            }
        }
        sums
    }

    /// The squared distances of a leaf's points from the query. Unfilled lanes are arbitrary.
    #[inline(always)]
    pub fn distances(&self, leaf: usize, query: Point) -> [f64; LEAF] {
        self.distances_from(self.points(leaf).start, query)
    }

    #[inline(always)]
    pub(super) fn distances_from(&self, start: usize, query: Point) -> [f64; LEAF] {
        self.add_squares(start, |dim, value| value - query.get(dim))
    }

    /// Some points, each with its squared distance from the query.
    pub fn distances_to(&self, query: Point, points: impl Iterator<Item = u32>) -> Vec<(u32, f64)> {
        let mut found = Vec::from_iter(points.map(|point| (point, 0.0)));
        for dim in 0..self.n_dims {
            let (column, own) = (self.column(dim), query.get(dim));
            for (point, sum) in &mut found {
                let difference = column[*point as usize] - own;
                *sum += difference * difference;
            }
        }
        found
    }

    /// The points of a leaf that are within the limit of the query.
    #[inline(always)]
    pub fn within(&self, leaf: usize, query: Point, limit: f64) -> u32 {
        let distances = self.distances(leaf, query);
        lanes(|lane| distances[lane] <= limit) & self.filled(leaf)
    }

    /// The points of a leaf that are within the limit of a box.
    #[inline(always)]
    pub fn near_box(&self, leaf: usize, sides: &[[f64; 2]], limit: f64) -> u32 {
        let gaps = self.add_squares(self.points(leaf).start, |dim, value| gap(sides[dim], [value; 2]));
        lanes(|lane| gaps[lane] <= limit) & self.filled(leaf)
    }
}
