//! The nearest Euclidean centre through an f32 filter.
//!
//! Rows and centres are shifted to the centres' mean and scaled. For each row, f32 dot products
//! give the best and second best of |c|² - 2 x·c. Where they differ by more than rounding can
//! explain, the best is also the best under the defined f64 distance. The few other rows (near
//! ties, gaps, huge values) are left to the exact kernel.

use pulp::{Simd, WithSimd};

use super::narrow::{Axis, PANEL, Panel};
use crate::model::tile::TILE;
use crate::model::{Combine, Model, Rule, View};
use crate::table::Lookahead;

/// Centres scored together.
const BATCH: usize = 4;
/// The label of a row that the filter cannot decide.
pub const UNDECIDED: i32 = -2;

pub struct Filter {
    /// The fields that all centres share, and how each is shifted and scaled.
    pub dims: Vec<usize>,
    pub axes: Vec<Axis>,
    /// Per batch of centres: their squared norms, then -2c for each dim.
    batches: Vec<[f32; BATCH]>,
    /// The label of each centre, padded like the batches.
    labels: Vec<[f32; BATCH]>,
    /// A lead is safe beyond `tolerance * (|x|² + 1)`.
    tolerance: f32,
}

impl Filter {
    /// `None` unless the view is a plain Euclidean best view on one subspace.
    pub fn plan(model: &Model, view: &View) -> Option<Self> {
        let first = view.clusters.first()?;
        let dims = first.dims.clone();
        let fields = || dims.iter().map(|&dim| &model.fields[dim]);
        let suits = view.rule == Rule::Best
            && matches!(model.measure.combine, Combine::SquaredEuclidean | Combine::Euclidean)
            && !model.measure.similarity
            && model.is_abs_diff(first)
            && fields().any(|field| !field.constant && field.gap_weight > 0.0)
            && view.clusters.len() < 1 << f32::MANTISSA_DIGITS
            && view.clusters.iter().all(|cluster| cluster.dims == dims);
        if !suits {
            return None;
        }
        let centers: Vec<(usize, &[f64])> = (view.clusters.iter().enumerate())
            .flat_map(|(label, cluster)| {
                cluster.centers.chunks(dims.len()).map(move |center| (label, center))
            })
            .collect();
        let mean =
            |slot: usize| centers.iter().map(|(_, center)| center[slot]).sum::<f64>() / centers.len() as f64;
        let mut axes: Vec<Axis> = fields()
            .enumerate()
            .map(|(slot, field)| Axis { shift: mean(slot), scale: field.weight.sqrt() })
            .collect();
        let norm = |axes: &[Axis], center: &[f64]| {
            axes.iter().zip(center).map(|(axis, &y)| axis.apply(y).powi(2)).sum::<f64>()
        };
        let spread = centers.iter().map(|(_, center)| norm(&axes, center)).fold(0.0, f64::max).sqrt();
        axes.iter_mut().for_each(|axis| axis.scale /= spread);
        // Within these ranges neither f32 here nor f64 in the definition overflows or underflows.
        let moderate = |value: f64| (1e-30..1e30).contains(&value);
        if !moderate(spread)
            || !axes.iter().all(|axis| axis.shift.abs() < 1e30 && (axis.scale == 0.0 || moderate(axis.scale)))
        {
            return None;
        }

        let (mut batches, mut labels) = (Vec::new(), Vec::new());
        for batch in centers.chunks(BATCH) {
            let each = |pad: f32, value: &dyn Fn(usize, &[f64]) -> f64| {
                std::array::from_fn(|i| {
                    batch.get(i).map_or(pad, |&(label, center)| value(label, center) as f32)
                })
            };
            labels.push(each(0.0, &|label, _| label as f64));
            batches.push(each(f32::INFINITY, &|_, center| norm(&axes, center)));
            batches.extend(
                axes.iter()
                    .enumerate()
                    .map(|(slot, axis)| each(0.0, &|_, center| -2.0 * axis.apply(center[slot]))),
            );
        }
        // Each value is off by at most (d + 8) u (|x| + |c|)², with u = ε/2 and |c| <= 1.
        let tolerance = 2.0 * (dims.len() + 8) as f32 * f32::EPSILON;
        Some(Self { dims, axes, batches, labels, tolerance })
    }

    /// How often labelling a tile steps the lookahead, at the least.
    pub fn steps(&self) -> usize {
        TILE / PANEL * self.dims.len() * (self.labels.len() + 2)
    }

    /// Labels one panel of rows.
    pub fn label(&self, panel: &Panel, ahead: &mut Lookahead, out: &mut [i32; PANEL]) {
        pulp::Arch::new().dispatch(Kernel { filter: self, panel, ahead, out });
    }
}

struct Kernel<'a> {
    filter: &'a Filter,
    panel: &'a Panel,
    ahead: &'a mut Lookahead,
    out: &'a mut [i32; PANEL],
}

impl WithSimd for Kernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // As many vectors of rows as leave the sums in registers.
        if S::REGISTER_COUNT >= 32 { self.run::<S, 4>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl Kernel<'_> {
    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) {
        let Self { filter, panel, ahead, out } = self;
        let passes = PANEL / (ROWS * S::F32_LANES);
        for pass in 0..passes {
            let mut best = [simd.splat_f32s(f32::INFINITY); ROWS];
            let mut second = best;
            let mut winner = [simd.splat_f32s(0.0); ROWS];
            for (batch, labels) in filter.batches.chunks_exact(panel.len() + 1).zip(&filter.labels) {
                // Keeps these in memory, where they cost little, so that the sums get the registers.
                std::hint::black_box((&mut best, &mut second, &mut winner));
                let mut sums = [[simd.splat_f32s(0.0); ROWS]; BATCH];
                for c in 0..BATCH {
                    sums[c] = [simd.splat_f32s(batch[0][c]); ROWS];
                }
                for (strip, factors) in panel.iter().zip(&batch[1..]) {
                    ahead.step();
                    let x = bytemuck::cast_slice::<f32, S::f32s>(&strip.0).as_chunks::<ROWS>().0[pass];
                    for c in 0..BATCH {
                        let factor = simd.splat_f32s(factors[c]);
                        for r in 0..ROWS {
                            sums[c][r] = simd.mul_add_e_f32s(x[r], factor, sums[c][r]);
                        }
                    }
                }
                for c in 0..BATCH {
                    let label = simd.splat_f32s(labels[c]);
                    for r in 0..ROWS {
                        let sum = sums[c][r];
                        winner[r] = simd.select_f32s(simd.less_than_f32s(sum, best[r]), label, winner[r]);
                        second[r] = simd.min_f32s(second[r], simd.max_f32s(best[r], sum));
                        best[r] = simd.min_f32s(best[r], sum);
                    }
                }
            }
            let mut norms = [simd.splat_f32s(1.0); ROWS];
            for strip in panel {
                let x = bytemuck::cast_slice::<f32, S::f32s>(&strip.0).as_chunks::<ROWS>().0[pass];
                for r in 0..ROWS {
                    norms[r] = simd.mul_add_e_f32s(x[r], x[r], norms[r]);
                }
            }
            for r in 0..ROWS {
                // A gap or an overflow makes the norm NaN or infinite, and so fails this test.
                let margin = simd.mul_f32s(norms[r], simd.splat_f32s(filter.tolerance));
                let safe = simd.less_than_f32s(margin, simd.sub_f32s(second[r], best[r]));
                winner[r] = simd.select_f32s(safe, winner[r], simd.splat_f32s(UNDECIDED as f32));
            }
            let winners: &[f32] = bytemuck::cast_slice(&winner);
            for (out, &label) in out[pass * winners.len()..].iter_mut().zip(winners) {
                // SAFETY: it is one of the labels or `UNDECIDED`, all small whole numbers.
                *out = unsafe { label.to_int_unchecked() };
            }
        }
    }
}
