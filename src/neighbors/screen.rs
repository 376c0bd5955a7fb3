//! Bounds on many distances at once, from dot products in `f32`.
//!
//! For centred points, |q - p|² = |q|² + |p|² - 2 q·p. All rounding together, that of the defined
//! distance included, stays below `error` times |q|² + |p|². Between the two bounds that follow, the
//! defined distance decides, so no result depends on the screen or on the CPU.

use pulp::Simd;

use super::{LEAF, Point, Tree};

/// The most points in a block: a node that is screened as a whole.
pub const BLOCK: usize = 8 * LEAF;
/// The queries that share the loads of a panel. Their sums fill twelve registers.
pub const GROUP: usize = 6;
/// Rows and boxes are padded to a multiple of this.
const STEP: usize = 8;
/// Covers underflow, in units of the scaled points.
const TINY: f64 = 1e-30;
/// A point with a greater squared length is in doubt with every other.
const HUGE: f64 = 1e30;

/// Up to `LEAF` consecutive points of a block.
pub struct Panel {
    pub start: usize,
    pub filled: u32,
    /// Half of each point's squared length, less the error.
    pub halves: [f32; LEAF],
}

/// One dim of a panel, on whole cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; LEAF]);

pub struct Screen {
    center: Vec<f64>,
    scale: f64,
    error: f64,
    /// Block after block.
    pub panels: Vec<Panel>,
    values: Vec<Lanes>,
    /// For each node down to the blocks, its first panel and the start of its box.
    places: Vec<(usize, usize)>,
    /// The low corner of a box, then the high one.
    boxes: Vec<f32>,
}

/// A query's limit as thresholds. A pair's score is its product less the panel's half.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// A pair with a lower score is beyond the limit.
    pub beyond: f32,
    /// A pair is within the limit if its score, less `slack` times the half, is higher.
    pub within: f32,
    pub slack: f32,
    /// A box with a greater squared gap is beyond the limit.
    pub gap: f32,
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

impl Screen {
    pub fn new(tree: &Tree) -> Self {
        let some = || (0..tree.n_points()).step_by(1 + tree.n_points() / 32);
        let dims = || 0..tree.n_dims();
        let center =
            Vec::from_iter(dims().map(|dim| median(some().map(|at| tree.column(dim)[at]).collect())));
        let reach =
            |at: usize| dims().map(|dim| (tree.column(dim)[at] - center[dim]).abs()).fold(0.0, f64::max);
        let mut screen = Self {
            scale: median(some().map(reach).collect()).clamp(1e-100, 1e100).recip(),
            error: ((tree.n_dims() + 24) as f64 * f64::from(f32::EPSILON) / 2.0).exp_m1(),
            center,
            panels: Vec::new(),
            values: Vec::with_capacity(tree.n_points() / LEAF * tree.n_dims() * 5 / 4),
            places: vec![(0, 0); tree.n_nodes()],
            boxes: Vec::new(),
        };
        crate::vectorized!(tree.walk(
            0,
            #[inline(always)]
            |node| {
                screen.add_box(tree, node);
                let points = tree.points(node);
                if points.len() <= BLOCK {
                    for start in points.clone().step_by(LEAF) {
                        screen.add_panel(tree, start, LEAF.min(points.end - start));
                    }
                }
                points.len() > BLOCK
            }
        ));
        screen
    }

    /// The length of a packed row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.center.len().next_multiple_of(STEP)
    }

    #[inline(always)]
    fn scaled(&self, dim: usize, value: f64) -> f64 {
        (value - self.center[dim]) * self.scale
    }

    #[inline(always)]
    fn add_box(&mut self, tree: &Tree, node: usize) {
        let (start, width) = (self.boxes.len(), self.width());
        self.places[node] = (self.panels.len(), start);
        self.boxes.resize(start + 2 * width, 0.0);
        for (dim, &[low, high]) in tree.sides(node).iter().enumerate() {
            self.boxes[start + dim] = self.scaled(dim, low) as f32;
            self.boxes[start + width + dim] = self.scaled(dim, high) as f32;
        }
    }

    #[inline(always)]
    fn add_panel(&mut self, tree: &Tree, start: usize, count: usize) {
        let mut lengths = [0.0; LEAF];
        for dim in 0..tree.n_dims() {
            let (given, mut values) = (tree.run(dim, start), [0.0; LEAF]);
            for lane in 0..LEAF {
                let value = self.scaled(dim, given[lane]);
                lengths[lane] += value * value;
                values[lane] = value as f32;
            }
            self.values.push(Lanes(values));
        }
        let halves = lengths.map(|length| (0.5 * (1.0 - self.error) * ordinary(length)) as f32);
        self.panels.push(Panel { start, filled: u32::MAX >> (LEAF - count), halves });
    }

    /// Writes a query's row, and returns its squared length.
    pub fn pack(&self, query: Point, row: &mut [f32]) -> f64 {
        let mut length = 0.0;
        for dim in 0..self.center.len() {
            let value = self.scaled(dim, query.get(dim));
            length += value * value;
            row[dim] = value as f32;
        }
        ordinary(length)
    }

    /// A comparison with NaN fails, which leaves a pair in doubt.
    pub fn thresholds(&self, length: f64, limit: f64) -> Thresholds {
        let limit = limit * self.scale * self.scale;
        let (more, less) = (1.0 + self.error, 1.0 - self.error);
        Thresholds {
            beyond: (0.5 * (less * length - more * limit) - TINY) as f32,
            within: (0.5 * (more * length - less * limit) + TINY) as f32,
            slack: (2.0 * self.error / less) as f32,
            gap: (limit + 4.0 * self.error * (limit + length) + TINY) as f32,
        }
    }

    /// The least and the greatest squared distance that a pair's score allows.
    #[inline(always)]
    pub fn bounds(&self, length: f64, half: f32, score: f32) -> [f64; 2] {
        let least = (1.0 - self.error) * length - 2.0 * f64::from(score) - TINY;
        let doubt = 2.0 * (self.error * (length + 2.0 * f64::from(half) / (1.0 - self.error)) + TINY);
        let unit = (self.scale * self.scale).recip();
        if least.is_finite() { [least * unit, (least + doubt) * unit] } else { [0.0, f64::INFINITY] }
    }

    /// The panels of a block.
    #[inline(always)]
    pub fn panels_of(&self, tree: &Tree, block: usize) -> std::ops::Range<usize> {
        self.places[block].0..self.places[block].0 + tree.points(block).len().div_ceil(LEAF)
    }

    /// The squared gap between a packed row and the box of a block, or of a node above.
    #[inline(always)]
    pub fn gap(&self, node: usize, row: &[f32]) -> f32 {
        let (low, high) = self.boxes[self.places[node].1..][..2 * row.len()].split_at(row.len());
        let mut sums = [0.0; STEP];
        let sides = low.as_chunks::<STEP>().0.iter().zip(high.as_chunks::<STEP>().0);
        for (row, (low, high)) in row.as_chunks::<STEP>().0.iter().zip(sides) {
            for lane in 0..STEP {
                let raised = if row[lane] > low[lane] { row[lane] } else { low[lane] };
                let gap = row[lane] - if raised < high[lane] { raised } else { high[lane] };
                sums[lane] += gap * gap;
            }
        }
        // Otherwise the compiler narrows the loop above to the pairs that are added here.
        let sums = std::hint::black_box(sums);
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
    }

    /// The scores of some packed rows with the points of a panel.
    #[inline(always)]
    pub fn scores<S: Simd>(
        &self,
        simd: S,
        panel: usize,
        rows: [&[f32]; GROUP],
        out: &mut [[f32; LEAF]; GROUP],
    ) {
        let n_dims = self.center.len();
        let values = &self.values[panel * n_dims..][..n_dims];
        let halves = S::as_simd_f32s(&self.panels[panel].halves).0;
        assert!(rows.iter().all(|row| row.len() >= n_dims));
        for part in 0..halves.len() / 2 {
            let mut sums = [[simd.splat_f32s(0.0); 2]; GROUP];
            for dim in 0..n_dims {
                let lanes = S::as_simd_f32s(&values[dim].0).0;
                for member in 0..GROUP {
                    // SAFETY: every row has `n_dims` values, as asserted above.
                    let value = simd.splat_f32s(unsafe { *rows[member].get_unchecked(dim) });
                    for side in 0..2 {
                        sums[member][side] =
                            simd.mul_add_e_f32s(value, lanes[2 * part + side], sums[member][side]);
                    }
                }
            }
            for member in 0..GROUP {
                for side in 0..2 {
                    S::as_mut_simd_f32s(&mut out[member]).0[2 * part + side] =
                        simd.sub_f32s(sums[member][side], halves[2 * part + side]);
                }
            }
        }
    }
}

#[inline(always)]
fn ordinary(length: f64) -> f64 {
    if length < HUGE { length } else { f64::NAN }
}
