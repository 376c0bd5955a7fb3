//! The nearest centre, through the scorer, and what is derived from its labels.

use super::check_finite;
use super::lanes::{band_for, task_rows};
use crate::error::Result;
use crate::job::{Job, blocks, parts};
use crate::model::tile::TILE;
use crate::model::{Cluster, Combine, Measure, Model, Normalization, Rule, View};
use crate::score::{Pass, Scorer};
use crate::table::{Rows, Table};

/// The scorer of centres, given one after another, that span all `width` columns.
pub fn euclidean(centers: &[f64], width: usize) -> Result<Scorer> {
    let cluster =
        |center: &[f64]| Cluster { dims: (0..width).collect(), centers: center.into(), ..Cluster::default() };
    let view = View { rule: Rule::Best, clusters: centers.chunks(width).map(cluster).collect() };
    let measure = Measure::distance(Combine::SquaredEuclidean, Normalization::None);
    Scorer::new(Model::over_columns(width, measure, vec![view])?)
}

/// Each row's label in the scorer's one view. Unlike `Scorer::labels`, it reports no progress.
pub fn labels(job: &Job, table: &Table, scorer: &Scorer) -> Result<Vec<i32>> {
    let pass = Pass::new(scorer, job, table)?;
    let (mut labels, size) = (vec![0; table.n_rows()], task_rows(table.n_rows()));
    let tasks = blocks(table.n_rows(), size).zip(labels.chunks_mut(size));
    job.map_with(tasks, || pass.worker(), |worker, (rows, out)| worker.labels(rows, out))?;
    Ok(labels)
}

/// Refuses labels with a row whose distances are all undefined.
pub fn check_assigned(labels: &[i32]) -> Result<()> {
    let least = labels.iter().fold(0, |least, &label| label.min(least));
    check_finite(if least < 0 { f64::NAN } else { 0.0 }).map(drop)
}

/// Each row's squared distance to the centre of its label, with the scorer's bits; NaN for none.
pub fn own_distances(job: &Job, table: &Table, centers: &[f64], labels: &[i32]) -> Result<Vec<f64>> {
    let width = table.n_columns();
    let by_column: Vec<Vec<f64>> =
        (0..width).map(|column| centers.iter().skip(column).step_by(width).copied().collect()).collect();
    let (mut distances, size) = (vec![0.0; labels.len()], task_rows(labels.len()));
    job.map(blocks(labels.len(), size).zip(distances.chunks_mut(size)), |(rows, out)| {
        let mut band = band_for(table);
        for (span, out) in parts(rows, TILE).zip(out.chunks_mut(TILE)) {
            for columns in blocks(width, band.len()) {
                table.read_columns(columns.clone(), &Rows::Span(span.clone()), &mut band);
                for (values, centers) in band.iter().zip(&by_column[columns]) {
                    for ((sum, x), &label) in out.iter_mut().zip(&values.0).zip(&labels[span.clone()]) {
                        let difference = x - centers.get(label as usize).unwrap_or(&f64::NAN);
                        *sum += difference * difference;
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(distances)
}

/// The rows of each of `count` labels. Other labels are skipped.
pub fn members(labels: &[i32], count: usize) -> Vec<Vec<u32>> {
    let mut members = vec![Vec::new(); count];
    for (row, &label) in labels.iter().enumerate() {
        if let Some(rows) = members.get_mut(label as usize) {
            rows.push(row as u32);
        }
    }
    members
}

/// Renumbers the labels without gaps, and returns the old labels that have a row.
pub fn close_gaps(labels: &mut [i32], count: usize) -> Vec<usize> {
    let mut used = vec![false; count];
    labels.iter().filter(|&&label| label >= 0).for_each(|&label| used[label as usize] = true);
    let kept: Vec<usize> = (0..count).filter(|&label| used[label]).collect();
    if kept.len() < count {
        for label in labels.iter_mut().filter(|label| **label >= 0) {
            *label = kept.partition_point(|&old| old < *label as usize) as i32;
        }
    }
    kept
}

/// Up to `count` rows of the highest positive cost: where empty clusters start anew.
pub fn costliest(costs: &[f64], count: usize) -> Vec<u32> {
    let mut rows: Vec<u32> = (0..costs.len() as u32).filter(|&row| costs[row as usize] > 0.0).collect();
    if rows.len() > count {
        let costlier = |a: &u32, b: &u32| costs[*b as usize].total_cmp(&costs[*a as usize]).then(a.cmp(b));
        rows.select_nth_unstable_by(count, costlier);
        rows.truncate(count);
    }
    rows
}
