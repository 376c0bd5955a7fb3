//! LAC (Domeniconi et al., 2007): k-means in which each cluster weighs the columns in its own way.
//!
//! A column's weight falls exponentially with the cluster's variance in it. The rounds are the
//! paper's, at O(nkd) each; the start is k-means++, as farthest-first would pick outliers.

use super::Search;
use crate::centers::check_finite;
use crate::centers::lanes::rows_of;
use crate::centers::moments::{Moments, Shape, of_lists};
use crate::centers::nearest::{self, check_assigned, close_gaps, costliest, own_distances};
use crate::centers::seeding::plus_plus;
use crate::error::Result;
use crate::job::Job;
use crate::model::{Cluster, Combine, Measure, Model, Normalization, Rule, View};
use crate::score::Scorer;
use crate::table::Table;

/// Labels hold when at most one row in this many changes.
const HOLD: usize = 1000;

/// Centres and weights have a row per cluster. Each row of weights sums to 1.
pub struct Weighted {
    pub centers: Vec<f64>,
    pub weights: Vec<f64>,
    pub labels: Vec<i32>,
    pub n_iter: usize,
}

impl Weighted {
    /// The nearest centre, through a field for each cluster and column.
    fn assign(&self, job: &Job, table: &Table) -> Result<Vec<i32>> {
        let width = table.n_columns();
        let cluster = |(label, center): (usize, &[f64])| Cluster {
            dims: (label * width..(label + 1) * width).collect(),
            centers: center.into(),
            ..Cluster::default()
        };
        let view = View {
            rule: Rule::Best,
            clusters: self.centers.chunks(width).enumerate().map(cluster).collect(),
        };
        let measure = Measure::distance(Combine::SquaredEuclidean, Normalization::None);
        let mut model = Model::over_columns(width, measure, vec![view])?;
        let plain = std::mem::take(&mut model.fields);
        model.fields.extend(plain.iter().cycle().take(self.weights.len()).cloned());
        model.fields.iter_mut().zip(&self.weights).for_each(|(field, &weight)| field.weight = weight);
        let labels = nearest::labels(job, table, &Scorer::new(model)?)?;
        check_assigned(&labels)?;
        Ok(labels)
    }

    /// Labels the rows anew, and brings the clusters' moments up to date from the rows that moved.
    fn relabel(&mut self, job: &Job, table: &Table, groups: &mut [Moments]) -> Result<()> {
        let labels = self.assign(job, table)?;
        let (mut joined, mut left) = (vec![Vec::new(); groups.len()], vec![Vec::new(); groups.len()]);
        for ((&old, &new), row) in
            self.labels.iter().zip(&labels).zip(0..).filter(|((old, new), _)| old != new)
        {
            joined[new as usize].push(row);
            left.get_mut(old as usize).into_iter().for_each(|rows| rows.push(row));
        }
        let changes = |lists: &[Vec<u32>]| of_lists(job, table, lists, Shape::Diagonal);
        for ((group, joined), left) in groups.iter_mut().zip(changes(&joined)?).zip(changes(&left)?) {
            *group = group.merged(&joined, Shape::Diagonal).without(left, Shape::Diagonal);
        }
        self.labels = labels;
        Ok(())
    }

    /// Sets the weights from the spread about the centres, and returns the objective: over the
    /// rows, their weighted squared distance less `bandwidth` times the entropy of their weights.
    fn weigh(&mut self, groups: &[Moments], bandwidth: f64) -> Result<f64> {
        let (width, mut objective) = (groups[0].mean.len(), 0.0);
        let clusters = groups.iter().zip(self.centers.chunks(width)).zip(self.weights.chunks_mut(width));
        for ((group, center), weights) in clusters.filter(|((group, _), _)| group.weight > 0.0) {
            let spread = |j: usize| group.scatter[j] / group.weight + (group.mean[j] - center[j]).powi(2);
            let least = (0..width).map(spread).fold(f64::INFINITY, f64::min);
            (0..width).for_each(|j| weights[j] = ((least - spread(j)) / bandwidth).exp());
            let total: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= total);
            objective += group.weight * (least - bandwidth * (total / width as f64).ln());
        }
        check_finite(objective)
    }

    /// Moves the centres to the means, and those of empty clusters to the farthest rows.
    fn recenter(&mut self, job: &Job, table: &Table, groups: &[Moments]) -> Result<()> {
        let width = table.n_columns();
        let (full, empty): (Vec<usize>, Vec<usize>) =
            (0..groups.len()).partition(|&c| groups[c].weight > 0.0);
        full.iter()
            .for_each(|&label| self.centers[label * width..][..width].copy_from_slice(&groups[label].mean));
        if !empty.is_empty() {
            let rows = costliest(&own_distances(job, table, &self.centers, &self.labels)?, empty.len());
            for (label, row) in empty.iter().zip(rows_of(table, &rows).chunks(width)) {
                self.centers[label * width..][..width].copy_from_slice(row);
                self.weights[label * width..][..width].fill(1.0 / width as f64);
            }
        }
        Ok(())
    }

    /// Runs rounds until the labels hold, and ends with an assignment.
    fn converge(mut self, job: &Job, table: &Table, bandwidth: f64, max_iter: usize) -> Result<(f64, Self)> {
        let (width, mut objective) = (table.n_columns(), f64::INFINITY);
        let mut groups = vec![Moments::empty(Shape::Diagonal, width); self.centers.len() / width];
        (self.labels, self.n_iter) = (vec![-1; table.n_rows()], 0);
        self.relabel(job, table, &mut groups)?;
        while self.n_iter < max_iter {
            self.n_iter += 1;
            let before = self.labels.clone();
            objective = self.weigh(&groups, bandwidth)?;
            self.relabel(job, table, &mut groups)?;
            self.recenter(job, table, &groups)?;
            self.relabel(job, table, &mut groups)?;
            if before.iter().zip(&self.labels).filter(|(a, b)| a != b).count() <= table.n_rows() / HOLD {
                break;
            }
        }
        Ok((objective, self))
    }
}

/// Clusters the rows. Every row has its nearest centre, and every centre has a row.
pub fn lac(job: &Job, table: &Table, search: Search, bandwidth: f64, max_iter: usize) -> Result<Weighted> {
    let width = table.n_columns();
    let sample = &search.sample(
        table,
        search.n_clusters.saturating_mul(512).max(8192),
        search.n_clusters.saturating_mul(128),
    )?;
    let mut best = search.best(job, |rng| {
        let centers = rows_of(sample, &plus_plus(job, sample, None, search.n_clusters, rng)?);
        let weights = vec![1.0 / width as f64; centers.len()];
        Weighted { centers, weights, labels: Vec::new(), n_iter: 0 }
            .converge(job, sample, bandwidth, max_iter)
    })?;
    if sample.n_rows() < table.n_rows() {
        best = best.converge(job, table, bandwidth, max_iter)?.1;
    }
    let kept = close_gaps(&mut best.labels, best.centers.len() / width);
    for values in [&mut best.centers, &mut best.weights] {
        *values = kept.iter().flat_map(|label| &values[label * width..][..width]).copied().collect();
    }
    Ok(best)
}
