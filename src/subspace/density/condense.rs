//! Picks the few clusters that stand for a whole lattice of them.
//!
//! A cluster's gain is its size times the log of how much fuller its bounding box is than expected.
//! The expectation in each column is the geometric mean of the box's share of the range and its
//! share of the rows. Where the cluster is slanted, the box leans with it. Projections of a cluster, and slices through it, gain less than it does.

use super::region::Region;
use crate::error::Result;
use crate::job::Job;
use crate::linalg::whitening;
use crate::neighbors::Tree;
use crate::rowset::RowSet;
use crate::table::{Rows, Table};

const MOST_CLUSTERS: usize = 20;
/// What a column must add to a row's gain to be worth naming.
const COLUMN_COST: f64 = 0.1;
/// The least gain of a cluster, as a share of the best one's.
const LEAST_GAIN: f64 = 0.02;

/// A method's clusters, in the order of a region view.
pub struct Outcome {
    pub regions: Vec<Region>,
    pub stopped_at: Option<usize>,
    /// What condensed clusters gain together, by which radii can be compared.
    pub gain: f64,
}

/// The share of rows expected between the least and the greatest of some values of a column.
fn expected_share(column: &Tree, values: &[f64]) -> f64 {
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let sorted = column.column(0);
    let inside = sorted.partition_point(|&x| x < low)..sorted.partition_point(|&x| x <= high);
    let of_rows = column.weight(inside).max(1) as f64 / column.n_rows() as f64;
    let of_range = (high - low) / (column.sides(0)[0][1] - column.sides(0)[0][0]);
    if of_range > 0.0 { (of_rows * of_range).sqrt() } else { of_rows }
}

/// For each column, the log of how much of its spread the earlier ones take away. It overwrites the values.
fn slant(columns: &mut [Vec<f64>]) -> Vec<f64> {
    let (n_dims, size) = (columns.len(), columns[0].len() as f64);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for values in columns.iter_mut() {
        let first = values[0];
        let mean = values.iter().map(|x| x - first).sum::<f64>() / size;
        values.iter_mut().for_each(|x| *x = *x - first - mean);
        let length = dot(values, values).sqrt();
        values.iter_mut().for_each(|x| *x = if length > 0.0 { *x / length } else { 0.0 });
    }
    // Few rows in many columns correlate by chance, and no cluster counts as wholly flat.
    let trust = 0.999 * size / (size + n_dims as f64);
    let mut correlations = vec![1.0; n_dims * n_dims];
    for (i, j) in (0..n_dims).flat_map(|i| (0..i).map(move |j| (i, j))) {
        correlations[i * n_dims + j] = trust * dot(&columns[i], &columns[j]);
        correlations[j * n_dims + i] = correlations[i * n_dims + j];
    }
    let inverse = whitening(&correlations, n_dims);
    (0..n_dims).map(|dim| inverse.as_ref().map_or(0.0, |inverse| inverse[dim * (n_dims + 1)].ln())).collect()
}

/// A cluster's gain, given the sum of its columns' logs.
fn gain(dims: &[usize], rows: &RowSet, n_rows: usize, tightness: f64) -> f64 {
    let (n_dims, size, n_rows) = (dims.len() as f64, rows.len() as f64, n_rows as f64);
    size * ((size / n_rows).ln() + tightness - n_dims * COLUMN_COST) - n_dims * n_rows.ln()
}

/// Goes through the clusters by falling gain, and keeps each that still has half of it when values
/// that earlier ones hold count for nothing. Returns what they gain together.
pub fn condense<T: Sync>(
    job: &Job,
    table: &Table,
    clusters: &mut Vec<T>,
    parts: impl Fn(&T) -> (&[usize], &RowSet) + Sync + Send,
) -> Result<f64> {
    let n_rows = table.n_rows();
    let columns =
        job.map(0..table.n_columns(), |dim| Tree::build(job, table, &[dim], &Rows::Span(0..n_rows)))?;
    let tightness = job.map(clusters.iter().map(&parts), |(dims, rows)| {
        let (rows, mut values) = (rows.to_vec(), vec![vec![0.0; rows.len()]; dims.len()]);
        let of_column = |(&dim, values): (&usize, &mut Vec<f64>)| {
            table.read(dim, &Rows::Picked(&rows), values);
            -expected_share(&columns[dim], values).ln()
        };
        let mut logs = Vec::from_iter(dims.iter().zip(&mut values).map(of_column));
        logs.iter_mut().zip(slant(&mut values)).for_each(|(log, slant)| *log += slant);
        Ok(logs)
    })?;
    let whole =
        |((dims, rows), logs): ((&[usize], &RowSet), &Vec<f64>)| gain(dims, rows, n_rows, logs.iter().sum());
    let gains: Vec<f64> = clusters.iter().map(&parts).zip(&tightness).map(whole).collect();
    let mut order: Vec<usize> = (0..gains.len()).collect();
    order.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
    let least = order.first().map_or(0.0, |&best| LEAST_GAIN * gains[best].max(0.0));

    let mut covered = vec![vec![0u64; n_rows.div_ceil(64)]; table.n_columns()];
    let (mut kept, mut total) = (Vec::new(), 0.0);
    for index in order.into_iter().take_while(|&index| gains[index] > least) {
        job.check()?;
        let (dims, rows) = parts(&clusters[index]);
        let unclaimed = |(&dim, log): (&usize, &f64)| {
            log * (1.0 - rows.count_in(&covered[dim]) as f64 / rows.len() as f64)
        };
        let new = gain(dims, rows, n_rows, dims.iter().zip(&tightness[index]).map(unclaimed).sum());
        if new > 0.5 * gains[index] && kept.len() < MOST_CLUSTERS {
            dims.iter().for_each(|&dim| rows.for_each(|row| covered[dim][row / 64] |= 1 << (row % 64)));
            kept.push(index);
            total += new;
        }
    }
    let mut numbers = 0..;
    clusters.retain(|_| numbers.next().is_some_and(|index| kept.contains(&index)));
    Ok(total)
}
