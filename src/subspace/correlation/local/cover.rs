//! The clusters as centres that hold exactly their training rows.
//!
//! A centre reaches as far as its ellipsoid's bounding box, and a radius of ε or less keeps out the
//! outsiders in that box. The centres are the cores, and the borders that these then miss.

use std::collections::BTreeMap;

use super::neighborhood::Survey;
use super::{Memberships, Weighting, map_points};
use crate::ensure;
use crate::error::Result;
use crate::job::Job;
use crate::neighbors::NONE;
use crate::subspace::density::region::Region;

pub struct Cluster {
    pub region: Region,
    /// Like the centres: how far a row may be from each in each column.
    pub deviations: Vec<f64>,
    /// The first centres are the cores. This is the dimensionality of each.
    pub core_dims: Vec<usize>,
}

struct Reach {
    deviations: Vec<f64>,
    radius: f64,
}

impl Reach {
    fn of(survey: &Survey<impl Weighting>, members: &Memberships, label: u32, point: usize) -> Self {
        let mut reach = Self { deviations: survey.deviations(point), radius: survey.eps };
        survey.visit(point, |other| {
            if !members.holds(label, other)
                && let Some(distance) = reach.distance(survey.at(point), survey.at(other))
            {
                reach.radius = distance * (1.0 - 1e-9);
            }
            true
        });
        reach
    }

    /// The distance of a point from the centre, as the scorer finds it, if it is within reach.
    fn distance(&self, center: &[f64], point: &[f64]) -> Option<f64> {
        let mut sum = 0.0;
        for ((x, y), deviation) in point.iter().zip(center).zip(&self.deviations) {
            if (x - y).abs() > *deviation {
                return None;
            }
            sum += (x - y) * (x - y);
        }
        Some(f64::sqrt(sum)).filter(|&distance| distance <= self.radius)
    }
}

/// The clusters in the order of their first cores.
pub(super) fn clusters(
    job: &Job,
    survey: &Survey<impl Weighting>,
    members: &Memberships,
    n_rows: usize,
) -> Result<Vec<Cluster>> {
    let (tree, labels) = (survey.tree, &members.labels);
    let reaches = map_points(job, tree, |point| {
        (labels[point] != NONE).then(|| Reach::of(survey, members, labels[point], point))
    })?;
    let mut points: BTreeMap<u32, [Vec<u32>; 2]> = BTreeMap::new();
    for (point, &label) in labels.iter().enumerate() {
        if label != NONE {
            points.entry(label).or_default()[0].push(point as u32);
        }
        members.borders[point]
            .iter()
            .for_each(|&label| points.entry(label).or_default()[1].push(point as u32));
    }
    job.map(points, |(label, [cores, borders])| {
        let missed = job.map(&borders, |&border| {
            let (border, mut missed) = (border as usize, true);
            survey.visit(border, |other| {
                let reach = reaches[other].as_ref().filter(|_| labels[other] == label);
                missed =
                    reach.and_then(|reach| reach.distance(survey.at(other), survey.at(border))).is_none();
                missed
            });
            Ok(missed.then(|| Reach::of(survey, members, label, border)))
        })?;
        let rows = tree.row_set(cores.iter().chain(&borders).copied(), n_rows);
        let mut cluster = Cluster {
            region: Region {
                dims: (0..tree.n_dims()).collect(),
                centers: Vec::new(),
                radii: Vec::new(),
                rows,
            },
            deviations: Vec::new(),
            core_dims: cores.iter().map(|&core| survey.n_dims(core as usize)).collect(),
        };
        for (&point, reach) in
            cores.iter().map(|core| (core, &reaches[*core as usize])).chain(borders.iter().zip(&missed))
        {
            let Some(reach) = reach else { continue };
            ensure!(
                reach.radius > 0.0,
                "some rows are too close to tell apart; set scale, or round the values"
            );
            cluster.region.centers.extend(survey.at(point as usize));
            cluster.region.radii.push(reach.radius);
            cluster.deviations.extend(&reach.deviations);
        }
        Ok(cluster)
    })
}
