//! The defined f64 score of a tile of rows against one centre, and the scans built on it.
//!
//! Every faster plan must agree with this one. Terms are added in field order with no fused
//! multiply-add, so the bits are the same on every CPU.

use std::f64::consts::LN_2;

use crate::job::Job;
use crate::model::program::Tile;
use crate::model::tile::{GROUP, Lane, Mask, TILE};
use crate::model::{Cluster, Combine, Compare, Model, Normalization, Rule, View, no_limit};
use crate::table::Lookahead;

/// Scores one tile. An undefined score is NaN.
pub struct Exact<'a> {
    model: &'a Model,
    job: &'a Job,
    /// Per field, the rows of the tile that have a value; found when first needed.
    present: Vec<Option<Mask>>,
    /// For the current cluster: the rows with all its fields, and, if any row lacks one, the
    /// factor that makes up for gaps (NaN for a row with nothing known).
    complete: Mask,
    adjustment: Option<Box<Lane>>,
    score: Lane,
    compared: Lane,
    /// The next tile's rows. It is stepped once per centre.
    pub ahead: Lookahead,
}

impl<'a> Exact<'a> {
    pub fn new(model: &'a Model, job: &'a Job) -> Self {
        let (score, compared) = Default::default();
        Self {
            model,
            job,
            present: Vec::new(),
            complete: Mask::default(),
            adjustment: None,
            score,
            compared,
            ahead: Lookahead::default(),
        }
    }

    /// Must be called whenever the tile's values change.
    pub fn reset(&mut self) {
        self.present.clear();
    }

    #[inline(always)]
    fn enter(&mut self, tile: &Tile, cluster: &Cluster) {
        let (model, len) = (self.model, tile.len);
        let (mut known, mut total) = (Mask::default(), 0.0);
        self.complete = Mask::first(len);
        self.present.resize(model.fields.len(), None);
        for &dim in &cluster.dims {
            let field = &model.fields[dim];
            let present = match self.present[dim] {
                Some(present) => present,
                None => *self.present[dim].insert(Mask::of(model.lane(tile, dim), len, |x| !x.is_nan())),
            };
            self.complete = self.complete & present;
            known = if field.constant { known } else { known | present };
            total += field.gap_weight;
        }
        if self.complete & known == Mask::first(len) && total > 0.0 {
            self.adjustment = None;
            return;
        }
        let factor = &mut self.adjustment.get_or_insert_default().0[..len];
        factor.fill(0.0);
        for &dim in &cluster.dims {
            let weight = model.fields[dim].gap_weight;
            for (sum, x) in factor.iter_mut().zip(&model.lane(tile, dim).0) {
                *sum += if x.is_nan() { 0.0 } else { weight };
            }
        }
        let binary = matches!(model.measure.combine, Combine::Binary { .. });
        factor.iter_mut().for_each(|sum| *sum = if binary { 1.0 } else { total / *sum });
        (Mask::first(len) - known).for_each(|row| factor[row] = f64::NAN);
    }

    /// Fills `self.score` for one centre of the entered cluster.
    #[inline(always)]
    fn measure(&mut self, tile: &Tile, cluster: &Cluster, center: &[f64]) {
        self.ahead.step();
        let measure = self.model.measure;
        let square = |sum: f64, weight: f64, c: f64| sum + weight * (c * c);
        let greatest = |max: f64, weight: f64, c: f64| {
            if (weight * c > max) | (weight * c).is_nan() { weight * c } else { max }
        };
        match measure.combine {
            Combine::SquaredEuclidean | Combine::Euclidean => self.fold(tile, cluster, center, 0.0, square),
            Combine::CityBlock => self.fold(tile, cluster, center, 0.0, |sum, weight, c| sum + weight * c),
            Combine::Chebychev => self.fold(tile, cluster, center, f64::NEG_INFINITY, greatest),
            Combine::Minkowski(p) => {
                self.fold_any(tile, cluster, center, 0.0, |sum, weight, c| sum + weight * c.powf(p))
            }
            Combine::Binary { above, below } => self.count_pairs(tile, cluster, center, above, below),
        }
        let score = &mut self.score.0[..tile.len];
        if let Some(factor) = &self.adjustment {
            score.iter_mut().zip(&factor.0).for_each(|(score, factor)| *score *= factor);
        }
        match measure.combine {
            Combine::Euclidean => score.iter_mut().for_each(|score| *score = score.sqrt()),
            Combine::Minkowski(p) => score.iter_mut().for_each(|score| *score = score.powf(1.0 / p)),
            _ => {}
        }
        let size = cluster.dims.len() as f64;
        match measure.normalization {
            Normalization::None => {}
            Normalization::Product => score.iter_mut().for_each(|score| *score *= size),
            Normalization::Inverse => score.iter_mut().for_each(|score| *score /= size),
        }
        score.iter_mut().for_each(|score| *score = if score.is_finite() { *score } else { f64::NAN });
    }

    /// Folds the fields' comparisons; in registers for the common case of absDiff with no gap.
    #[inline(always)]
    fn fold(
        &mut self,
        tile: &Tile,
        cluster: &Cluster,
        center: &[f64],
        start: f64,
        add: impl Fn(f64, f64, f64) -> f64,
    ) {
        let model = self.model;
        if self.adjustment.is_some() || !model.is_abs_diff(cluster) {
            return self.fold_any(tile, cluster, center, start, add);
        }
        for (index, out) in
            self.score.0.as_chunks_mut::<GROUP>().0.iter_mut().enumerate().take(tile.len.div_ceil(GROUP))
        {
            let mut sums = [start; GROUP];
            for (&dim, &y) in cluster.dims.iter().zip(center) {
                let (x, weight) =
                    (&model.lane(tile, dim).0.as_chunks::<GROUP>().0[index], model.fields[dim].weight);
                for i in 0..GROUP {
                    sums[i] = add(sums[i], weight, (x[i] - y).abs());
                }
            }
            *out = sums;
        }
    }

    #[inline(always)]
    fn fold_any(
        &mut self,
        tile: &Tile,
        cluster: &Cluster,
        center: &[f64],
        start: f64,
        add: impl Fn(f64, f64, f64) -> f64,
    ) {
        self.score.0[..tile.len].fill(start);
        for (&dim, &y) in cluster.dims.iter().zip(center) {
            self.compare(tile, dim, y);
            let weight = self.model.fields[dim].weight;
            for (sum, &c) in self.score.0[..tile.len].iter_mut().zip(&self.compared.0) {
                let next = add(*sum, weight, c);
                *sum = if c.is_nan() { *sum } else { next };
            }
        }
    }

    /// Fills `self.compared` with one field's comparison, NaN for a gap.
    #[inline(always)]
    fn compare(&mut self, tile: &Tile, dim: usize, y: f64) {
        let pairs = self.compared.0[..tile.len].iter_mut().zip(&self.model.lane(tile, dim).0);
        match &self.model.fields[dim].compare {
            Compare::AbsDiff => pairs.for_each(|(c, &x)| *c = (x - y).abs()),
            Compare::GaussSim { scale } => {
                pairs.for_each(|(c, &x)| *c = (-LN_2 * (x - y) * (x - y) / (scale * scale)).exp())
            }
            Compare::Delta => pairs.for_each(|(c, &x)| *c = if x.is_nan() { x } else { f64::from(x != y) }),
            Compare::Equal => pairs.for_each(|(c, &x)| *c = if x.is_nan() { x } else { f64::from(x == y) }),
            Compare::Table { size, cells } => pairs.for_each(|(c, &x)| {
                *c = if x.is_nan() {
                    x
                } else {
                    cells.get(x as usize * size + y as usize).copied().unwrap_or(f64::NAN)
                };
            }),
        }
    }

    #[inline(always)]
    fn count_pairs(
        &mut self,
        tile: &Tile,
        cluster: &Cluster,
        center: &[f64],
        above: [f64; 4],
        below: [f64; 4],
    ) {
        for (index, out) in
            self.score.0.as_chunks_mut::<GROUP>().0.iter_mut().enumerate().take(tile.len.div_ceil(GROUP))
        {
            let mut counts = [[0.0; GROUP]; 4];
            for (&dim, &y) in cluster.dims.iter().zip(center) {
                let (x, y) =
                    (&self.model.lane(tile, dim).0.as_chunks::<GROUP>().0[index], usize::from(y != 0.0));
                for i in 0..GROUP {
                    counts[y][i] += f64::from(x[i] == 0.0);
                    counts[2 + y][i] += f64::from(x[i] == 1.0);
                }
            }
            for i in 0..GROUP {
                let weigh = |w: [f64; 4]| {
                    w[3] * counts[3][i] + w[2] * counts[2][i] + w[1] * counts[1][i] + w[0] * counts[0][i]
                };
                out[i] = weigh(above) / weigh(below);
            }
        }
    }

    /// The rows that the region of the centre just measured holds.
    #[inline(always)]
    fn inside(&mut self, tile: &Tile, cluster: &Cluster, index: usize) -> Mask {
        let model = self.model;
        let similarity = model.measure.similarity;
        let radius = cluster.radii.as_ref().map_or(no_limit(similarity), |radii| radii[index]);
        let mut inside = meets(&self.score, tile.len, radius, similarity);
        if radius != no_limit(similarity) {
            inside = inside & self.complete;
        }
        for ((&dim, &y), &limit) in
            cluster.dims.iter().zip(cluster.center(index)).zip(cluster.deviations_of(index).unwrap_or(&[]))
        {
            let floor = model.measure.higher_is_closer(&model.fields[dim]);
            if limit != no_limit(floor) && !inside.is_empty() {
                self.compare(tile, dim, y);
                inside = inside & meets(&self.compared, tile.len, limit, floor);
            }
        }
        inside
    }

    /// The rows that some region of the cluster holds.
    pub fn members(&mut self, tile: &Tile, cluster: &Cluster) -> Mask {
        crate::vectorized!({
            let mut members = Mask::default();
            self.enter(tile, cluster);
            for index in 0..cluster.n_centers() {
                if members == Mask::first(tile.len) || self.job.is_cancelled() {
                    break;
                }
                self.measure(tile, cluster, cluster.center(index));
                members = members | self.inside(tile, cluster, index);
            }
            members
        })
    }

    /// Each row's score against the cluster's best centre.
    pub fn best_score(&mut self, tile: &Tile, cluster: &Cluster, best: &mut Lane) {
        let sign = self.model.sign();
        crate::vectorized!({
            best.0[..tile.len].fill(f64::NAN);
            self.enter(tile, cluster);
            for index in 0..cluster.n_centers() {
                if self.job.is_cancelled() {
                    break;
                }
                self.measure(tile, cluster, cluster.center(index));
                for (best, &score) in best.0[..tile.len].iter_mut().zip(&self.score.0) {
                    *best = if best.is_nan() | (sign * score < sign * *best) { score } else { *best };
                }
            }
        });
    }

    /// The labels of a best view. Ties go to the first cluster.
    pub fn winners(&mut self, tile: &Tile, view: &View, labels: &mut [i32; TILE]) {
        let (sign, len) = (self.model.sign(), tile.len);
        crate::vectorized!({
            let mut best = [f64::INFINITY; TILE];
            let mut held = if view.rule == Rule::Best { Mask::first(len) } else { Mask::default() };
            labels.fill(-1);
            for (label, cluster) in view.clusters.iter().enumerate() {
                self.enter(tile, cluster);
                for index in 0..cluster.n_centers() {
                    if self.job.is_cancelled() {
                        return;
                    }
                    self.measure(tile, cluster, cluster.center(index));
                    if view.rule == Rule::BestWithinAny {
                        held = held | self.inside(tile, cluster, index);
                    } else if view.rule == Rule::BestWithinOwn {
                        let inside = self.inside(tile, cluster, index);
                        for i in 0..len.min(TILE) {
                            self.compared.0[i] = f64::from(sign * self.score.0[i] < best[i]);
                        }
                        let won = Mask::of(&self.compared, len, |won| won != 0.0);
                        held = (held - won) | (won & inside);
                    }
                    for i in 0..len.min(TILE) {
                        let (key, old, winner) = (sign * self.score.0[i], best[i], labels[i]);
                        labels[i] = if key < old { label as i32 } else { winner };
                        best[i] = if key < old { key } else { old };
                    }
                }
            }
            (Mask::first(len) - held).for_each(|row| labels[row] = -1);
        });
    }
}

#[inline(always)]
fn meets(lane: &Lane, len: usize, limit: f64, floor: bool) -> Mask {
    if floor {
        Mask::of(lane, len, |value| value >= limit)
    } else {
        Mask::of(lane, len, |value| value <= limit)
    }
}
