//! Views with many centres, searched through a tree for each subspace.
//!
//! The tree knows plain Euclidean distance. A centre's *reach* is a squared distance beyond which
//! the model's own measure cannot matter; the defined score then decides among those in reach.

mod group;
mod metric;
mod shortcuts;

use std::collections::BTreeMap;

use group::Group;
use metric::Metric;

use super::filter::UNDECIDED;
use crate::model::program::Tile;
use crate::model::tile::{Mask, TILE};
use crate::model::{Model, Rule, View};
use crate::neighbors::Nearest;

/// With fewer centres in a subspace, testing each region on a whole tile is faster.
const MANY_REGIONS: usize = 128;

/// From here on a tree finds the nearest centre faster than a scan of all.
fn many_centers(n_dims: usize) -> usize {
    256 << n_dims.clamp(3, 20)
}

pub struct Indexed {
    groups: Vec<Group>,
    /// The clusters of a region view that are left to the exact kernel, ascending.
    pub rest: Vec<usize>,
}

/// One thread's scratch space.
#[derive(Default)]
pub struct Probe {
    row: Vec<f64>,
    nearest: Nearest,
    found: Vec<u32>,
}

impl Probe {
    /// Copies a row of the tile. False if it has a gap or an infinity.
    #[inline(always)]
    fn load(&mut self, lanes: &[&[f64; TILE]], row: usize) -> bool {
        self.row.resize(lanes.len(), 0.0);
        let mut finite = true;
        for (value, lane) in self.row.iter_mut().zip(lanes) {
            *value = lane[row];
            finite &= value.is_finite();
        }
        finite
    }
}

fn lanes_of<'t>(model: &Model, tile: &'t Tile, group: &Group) -> Vec<&'t [f64; TILE]> {
    group.dims.iter().map(|&dim| &model.lane(tile, dim).0).collect()
}

impl Indexed {
    /// `None` unless the view has enough centres, and a measure that Euclidean distance bounds.
    pub fn plan(model: &Model, view: &View) -> Option<Self> {
        let size = |label: &usize| view.clusters[*label].n_centers();
        let region = view.rule == Rule::Region;
        let total: usize = (0..view.clusters.len()).map(|label| size(&label)).sum();
        if total < MANY_REGIONS || !(region || view.rule == Rule::Best) {
            return None;
        }
        let (mut by_dims, mut rest) = (BTreeMap::<&[usize], Vec<usize>>::new(), Vec::new());
        for (label, cluster) in view.clusters.iter().enumerate() {
            let bounded =
                |metric: &Metric| (0..cluster.n_centers()).all(|at| metric.reach_of(cluster, at) < 1e300);
            match Metric::new(model, cluster) {
                Some(metric) if !region || bounded(&metric) => {
                    by_dims.entry(&cluster.dims).or_default().push(label)
                }
                _ => rest.push(label),
            }
        }
        if region {
            for labels in by_dims.values_mut() {
                if labels.iter().map(size).sum::<usize>() < MANY_REGIONS {
                    rest.append(labels);
                }
            }
            by_dims.retain(|_, labels| !labels.is_empty());
            rest.sort_unstable();
        } else if !rest.is_empty() || total < by_dims.keys().map(|dims| many_centers(dims.len())).sum() {
            return None;
        }
        let groups: Vec<_> =
            by_dims.values().map(|labels| Group::new(model, view, labels)).collect::<Option<_>>()?;
        (!groups.is_empty()).then_some(Self { groups, rest })
    }

    /// The labels of a best view. A row with a gap is left undecided.
    pub fn winners(
        &self,
        model: &Model,
        view: &View,
        tile: &Tile,
        probe: &mut Probe,
        labels: &mut [i32; TILE],
    ) {
        let (mut best, mut gaps) = ([(f64::INFINITY, -1); TILE], Mask::default());
        for group in &self.groups {
            let lanes = lanes_of(model, tile, group);
            for row in 0..tile.len {
                if probe.load(&lanes, row) {
                    group.improve(view, &probe.row, &mut probe.nearest, &mut best[row]);
                } else {
                    gaps.set(row);
                }
            }
        }
        labels.iter_mut().zip(best).for_each(|(label, best)| *label = best.1);
        gaps.for_each(|row| labels[row] = UNDECIDED);
    }

    /// Lowers each row's label, of which -1 is the highest, to its first indexed cluster.
    pub fn first(
        &self,
        model: &Model,
        view: &View,
        tile: &Tile,
        probe: &mut Probe,
        labels: &mut [i32; TILE],
    ) {
        self.for_each_row(
            model,
            tile,
            probe,
            #[inline(always)]
            |group, row, probe| labels[row] = group.first(view, &probe.row, labels[row] as u32) as i32,
        );
    }

    /// Calls `member` with each row and each indexed cluster that holds it.
    pub fn all(
        &self,
        model: &Model,
        view: &View,
        tile: &Tile,
        probe: &mut Probe,
        mut member: impl FnMut(usize, usize),
    ) {
        self.for_each_row(
            model,
            tile,
            probe,
            #[inline(always)]
            |group, row, probe| {
                group.all(view, &probe.row, &mut probe.found);
                probe.found.iter().for_each(|&label| member(row, label as usize));
            },
        );
    }

    /// Every indexed region limits all its fields, so it holds no row with a gap.
    fn for_each_row(
        &self,
        model: &Model,
        tile: &Tile,
        probe: &mut Probe,
        mut work: impl FnMut(&Group, usize, &mut Probe),
    ) {
        for group in &self.groups {
            let lanes = lanes_of(model, tile, group);
            crate::vectorized!(for row in 0..tile.len {
                if probe.load(&lanes, row) && !tile.invalid.has(row) {
                    work(group, row, probe);
                }
            });
        }
    }
}
