//! The score of one complete row in one subspace, and how far away a given score can be.

use crate::model::{Cluster, Combine, Model, Normalization};
use crate::neighbors::squared_limit;

pub struct Metric {
    combine: Combine,
    normalization: Normalization,
    weights: Vec<f64>,
    least_weight: f64,
    /// The score is the root of the tree's own squared distance.
    plain: bool,
}

impl Metric {
    /// `None` unless Euclidean distance bounds the score in the cluster's subspace.
    pub fn new(model: &Model, cluster: &Cluster) -> Option<Self> {
        let (measure, fields) = (model.measure, cluster.dims.iter().map(|&dim| &model.fields[dim]));
        let moderate = |weight: f64| (1e-9..1e9).contains(&weight);
        let suits = !matches!(measure.combine, Combine::Minkowski(_) | Combine::Binary { .. })
            && !measure.similarity
            && model.is_abs_diff(cluster)
            && fields
                .clone()
                .all(|field| !field.constant && moderate(field.weight) && moderate(field.gap_weight));
        let weights: Vec<f64> = fields.map(|field| field.weight).collect();
        let (combine, normalization) = (measure.combine, measure.normalization);
        suits.then(|| Self {
            combine,
            normalization,
            least_weight: weights.iter().copied().fold(f64::INFINITY, f64::min),
            plain: (combine, normalization) == (Combine::Euclidean, Normalization::None)
                && weights.iter().all(|&weight| weight == 1.0),
            weights,
        })
    }

    /// As `exact.rs` defines it, but infinite where that is undefined.
    pub fn score(&self, row: &[f64], center: &[f64]) -> f64 {
        let terms = self.weights.iter().zip(row.iter().zip(center)).map(|(&w, (x, y))| (w, (x - y).abs()));
        let combined = match self.combine {
            Combine::CityBlock => terms.fold(0.0, |sum, (w, c)| sum + w * c),
            Combine::Chebychev => terms.fold(0.0, |max: f64, (w, c)| max.max(w * c)),
            _ => terms.fold(0.0, |sum, (w, c)| sum + w * (c * c)),
        };
        let score = if self.combine == Combine::Euclidean { combined.sqrt() } else { combined };
        match self.normalization {
            Normalization::None => score,
            Normalization::Product => score * self.weights.len() as f64,
            Normalization::Inverse => score / self.weights.len() as f64,
        }
    }

    /// Whether a centre's region holds the row.
    pub fn holds(&self, cluster: &Cluster, index: usize, row: &[f64]) -> bool {
        let center = cluster.center(index);
        let mut sides = row.iter().zip(center).zip(cluster.deviations_of(index).unwrap_or(&[]));
        self.score(row, center) <= radius(cluster, index).min(f64::MAX)
            && sides.all(|((x, y), &limit)| (x - y).abs() <= limit)
    }

    /// Whether the cluster's regions hold every row within their reach.
    pub fn reach_is_exact(&self, cluster: &Cluster) -> bool {
        self.plain && cluster.deviations.is_none()
    }

    /// No row with this score or a better one has a greater squared distance.
    pub fn reach(&self, score: f64) -> f64 {
        let size = self.weights.len() as f64;
        let combined = if self.normalization == Normalization::Inverse { score * size } else { score };
        let combined = if self.normalization == Normalization::Product { combined / size } else { combined };
        padded(match self.combine {
            Combine::SquaredEuclidean => combined / self.least_weight,
            Combine::Euclidean => combined * combined / self.least_weight,
            Combine::CityBlock => (combined / self.least_weight).powi(2),
            _ => (combined / self.least_weight).powi(2) * size,
        })
    }

    /// No row in a centre's region has a greater squared distance.
    pub fn reach_of(&self, cluster: &Cluster, index: usize) -> f64 {
        let radius = radius(cluster, index);
        if radius < 0.0 {
            return -1.0;
        }
        let ball = if self.plain { squared_limit(radius) } else { self.reach(radius) };
        cluster.deviations_of(index).map_or(ball, |sides| ball.min(padded(sides.iter().map(|d| d * d).sum())))
    }
}

fn radius(cluster: &Cluster, index: usize) -> f64 {
    cluster.radii.as_ref().map_or(f64::INFINITY, |radii| radii[index])
}

/// Allows for rounding and underflow.
fn padded(squared: f64) -> f64 {
    squared * (1.0 + 1e-9) + 1e-280
}
