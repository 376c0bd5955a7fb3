//! Region views made of boxes, with the work on each field shared among all of them.
//!
//! The values x with |x - centre| <= deviation, as rounded in f64, form an interval. Its exact
//! ends become cuts on the field. A tile finds the rows at or above each cut once; a box is then
//! a few operations on bits.

use rustc_hash::FxHashMap;

use crate::model::ops::for_each_rank;
use crate::model::program::Tile;
use crate::model::tile::Mask;
use crate::model::{Combine, Model, Rule, View};
use crate::table::Lookahead;

/// With every number within this size no score overflows, so a box's test need not compute it.
const MODERATE: f64 = 1e30;

pub struct Boxes {
    /// Each limited field, with its ascending cuts. Masks are numbered through all of them.
    fields: Vec<(usize, Vec<f64>)>,
    /// Fields that belong to some box's subspace but do not limit it.
    unlimited: Vec<usize>,
    /// For each side of each box: the mask that must hold the row, and the one that must not.
    sides: Vec<[u32; 2]>,
    /// Where each box's sides start, and where each cluster's boxes start.
    boxes: Vec<usize>,
    clusters: Vec<usize>,
}

/// Floats in their order, as integers.
fn ordinal(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

/// The least float in `low..=high` that passes a test which `high` passes and which stays passed.
fn first_passing(low: f64, high: f64, passes: impl Fn(f64) -> bool) -> f64 {
    let float = |position: i64| f64::from_bits(ordinal(position) as u64);
    let (mut low, mut high) = (ordinal(low.to_bits() as i64), ordinal(high.to_bits() as i64));
    while low < high {
        let middle = (low >> 1) + (high >> 1) + (low & high & 1);
        if passes(float(middle)) { high = middle } else { low = middle + 1 }
    }
    float(low)
}

/// The first value inside a side, and the first beyond it.
fn side(center: f64, deviation: f64) -> [f64; 2] {
    let inside = |x: f64| (x - center).abs() <= deviation;
    if deviation < 0.0 {
        return [center; 2];
    }
    [first_passing(f64::MIN, center, inside), first_passing(center, f64::MAX, |x| !inside(x))]
}

impl Boxes {
    /// `None` unless the view is made of boxes alone.
    pub fn plan(model: &Model, view: &View) -> Option<Self> {
        let tame = match model.measure.combine {
            Combine::Minkowski(p) => (1.0..=4.0).contains(&p),
            Combine::Binary { .. } => false,
            _ => true,
        };
        if view.rule != Rule::Region || model.measure.similarity || !tame {
            return None;
        }
        let mut known = FxHashMap::default();
        let mut cuts = vec![Vec::new(); model.fields.len()];
        let (mut ends, mut unlimited, mut boxes, mut clusters) = (Vec::new(), Vec::new(), vec![0], vec![0]);
        for cluster in &view.clusters {
            let ordinary = cluster.dims.iter().map(|&dim| &model.fields[dim]).all(|field| {
                !field.constant
                    && field.weight <= MODERATE
                    && (1.0 / MODERATE..=MODERATE).contains(&field.gap_weight)
            });
            let has_radius = cluster.radii.iter().flatten().any(|&radius| radius != f64::INFINITY);
            if !ordinary || has_radius || !model.is_abs_diff(cluster) {
                return None;
            }
            for index in 0..cluster.n_centers() {
                for ((&dim, &center), &deviation) in
                    cluster.dims.iter().zip(cluster.center(index)).zip(cluster.deviations_of(index)?)
                {
                    if center.abs() > MODERATE || (deviation > MODERATE && deviation.is_finite()) {
                        return None;
                    } else if deviation == f64::INFINITY {
                        unlimited.push(dim);
                    } else {
                        let found =
                            known.entry((dim, center.to_bits(), deviation.to_bits())).or_insert_with(|| {
                                let found = side(center, deviation);
                                cuts[dim].extend(found);
                                found
                            });
                        ends.push((dim, *found));
                    }
                }
                if boxes.last() == Some(&ends.len()) {
                    return None;
                }
                boxes.push(ends.len());
            }
            clusters.push(boxes.len() - 1);
        }
        unlimited.sort_unstable();
        unlimited.dedup();
        let mut starts = vec![0];
        for cuts in &mut cuts {
            cuts.sort_unstable_by(f64::total_cmp);
            cuts.dedup();
            starts.push(starts[starts.len() - 1] + cuts.len());
        }
        let mask_of =
            |dim: usize, end: f64| (starts[dim] + cuts[dim].partition_point(|&cut| cut < end)) as u32;
        let sides = ends.iter().map(|&(dim, ends)| ends.map(|end| mask_of(dim, end))).collect();
        let fields = cuts.into_iter().enumerate().filter(|(_, cuts)| !cuts.is_empty()).collect();
        Some(Self { fields, unlimited, sides, boxes, clusters })
    }

    /// How often `prepare` steps the lookahead.
    pub fn steps(&self) -> usize {
        self.fields.len()
    }

    /// Finds the rows at or above each cut. False if the tile needs the exact kernel.
    pub fn prepare(&self, model: &Model, tile: &Tile, ahead: &mut Lookahead, masks: &mut Vec<Mask>) -> bool {
        /// Up to here, one vector comparison per cut beats ranking each row.
        const FEW_CUTS: usize = 24;
        crate::vectorized!({
            for &dim in &self.unlimited {
                if !Mask::of(model.lane(tile, dim), tile.len, |x| x.abs() > MODERATE).is_empty() {
                    return false;
                }
            }
            masks.clear();
            for (dim, cuts) in &self.fields {
                ahead.step();
                let (lane, start) = (model.lane(tile, *dim), masks.len());
                masks.resize(start + cuts.len(), Mask::default());
                let masks = &mut masks[start..];
                if cuts.len() <= FEW_CUTS {
                    for (mask, &cut) in masks.iter_mut().zip(cuts) {
                        *mask = Mask::of(lane, tile.len, |x| x >= cut);
                    }
                    continue;
                }
                for_each_rank(cuts, lane, tile.len, |row, rank| {
                    if rank > 0 {
                        masks[rank - 1].set(row);
                    }
                });
                let mut above = Mask::default();
                for mask in masks.iter_mut().rev() {
                    above = above | *mask;
                    *mask = above;
                }
            }
            true
        })
    }

    /// The rows in some box of the cluster, given the prepared masks.
    #[inline(always)]
    pub fn members(&self, masks: &[Mask], cluster: usize) -> Mask {
        let mut members = Mask::default();
        for ends in self.boxes[self.clusters[cluster]..=self.clusters[cluster + 1]].windows(2) {
            let mut inside = Mask([u64::MAX; 4]);
            for &[low, high] in &self.sides[ends[0]..ends[1]] {
                inside = inside & (masks[low as usize] - masks[high as usize]);
            }
            members = members | inside;
        }
        members
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_end_exactly_where_the_rounded_test_does() {
        for (center, deviation) in [(0.1, 0.2), (1.7e9, 1e-3), (-3.0, 3.0), (0.0, 0.0), (1e-300, 1e20)] {
            let inside = |x: f64| (x - center).abs() <= deviation;
            let [low, high] = side(center, deviation);
            assert!(inside(low) && !inside(low.next_down()));
            assert!(!inside(high) && inside(high.next_down()));
        }
    }
}
