//! Queries for every row of a table, answered in rows. A query with a gap has no neighbour.

use std::sync::Mutex;

use super::{Tree, squared_limit};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::table::Table;

/// Neighbours, query after query.
pub struct Found {
    pub rows: Vec<i64>,
    pub distances: Vec<f64>,
}

fn check_width(tree: &Tree, queries: &Table) -> Result<()> {
    let (given, wanted) = (queries.n_columns(), tree.n_dims());
    ensure!(given == wanted, "the queries have {given} columns, but the index has {wanted}");
    Ok(())
}

/// For each query, the number of rows within `eps`.
pub fn count(job: &Job, tree: &Tree, queries: &Table, eps: f64) -> Result<Vec<i64>> {
    check_width(tree, queries)?;
    let (points, mut counts) = (Tree::of(job, queries)?, vec![0; queries.n_rows()]);
    for (point, count) in tree.counts(job, &points, squared_limit(eps))?.into_iter().enumerate() {
        points.rows(point).iter().for_each(|&row| counts[row as usize] = i64::from(count));
    }
    Ok(counts)
}

/// Takes rows with their squared distances for a point of the queries.
type Keep<'a> = &'a (dyn Fn(usize, &[(u32, f64)]) + Sync);

/// Lets `find` list the rows of each distinct query, and keeps as many as `start` has room for.
/// Places left over hold -1 and infinity.
fn collect(
    job: &Job,
    queries: &Table,
    start: impl Fn(usize) -> usize + Sync,
    find: impl FnOnce(&Tree, Keep) -> Result<Vec<()>>,
) -> Result<Found> {
    let (points, total) = (Tree::of(job, queries)?, start(queries.n_rows()));
    let mut found = Found { rows: vec![-1; total], distances: vec![f64::INFINITY; total] };
    let (mut rows, mut distances) = (found.rows.as_mut_slice(), found.distances.as_mut_slice());
    let share = |query: usize| {
        let size = start(query + 1) - start(query);
        Some(Mutex::new((rows.split_off_mut(..size)?, distances.split_off_mut(..size)?)))
    };
    let shares = Vec::from_iter((0..queries.n_rows()).filter_map(share));
    job.expect(points.n_points());
    find(&points, &|point, list| {
        for mut share in points.rows(point).iter().flat_map(|&query| shares[query as usize].lock()) {
            for (place, &(row, squared)) in (0..share.0.len()).zip(list) {
                (share.0[place], share.1[place]) = (i64::from(row), squared.sqrt());
            }
        }
        job.advance(1);
    })?;
    Ok(found)
}

/// Where each query's neighbours start, and its rows within `eps`, ascending.
pub fn within(job: &Job, tree: &Tree, queries: &Table, eps: f64) -> Result<(Vec<i64>, Found)> {
    let mut starts = [vec![0], count(job, tree, queries, eps)?].concat();
    (1..starts.len()).for_each(|query| starts[query] += starts[query - 1]);
    check_memory(16.0 * starts[starts.len() - 1] as f64, "the neighbours", "lower eps, or ask in batches")?;
    let find = |points: &Tree, keep: Keep| {
        tree.map_neighborhoods(job, points, squared_limit(eps), Vec::new, |list, point, neighbors| {
            list.clear();
            for (other, squared) in tree.distances_to(points.point(point), neighbors.iter().copied()) {
                list.extend(tree.rows(other as usize).iter().map(|&row| (row, squared)));
            }
            list.sort_unstable_by_key(|pair| pair.0);
            keep(point, list);
            Ok(())
        })
    };
    let found = collect(job, queries, |query| starts[query] as usize, find)?;
    Ok((starts, found))
}

/// Each query's `count` nearest rows, nearest first.
pub fn nearest(job: &Job, tree: &Tree, queries: &Table, count: usize) -> Result<Found> {
    check_width(tree, queries)?;
    let bytes = 16.0 * count as f64 * queries.n_rows() as f64;
    check_memory(bytes, "the neighbours", "lower n_neighbors, or ask in batches")?;
    let find = |points: &Tree, keep: Keep| {
        tree.map_nearest(job, points, count, f64::INFINITY, |point, nearest| {
            let mut list = Vec::with_capacity(count);
            for &(other, squared) in nearest {
                list.extend(tree.rows(other as usize).iter().take(count).map(|&row| (row, squared)));
            }
            keep(point, &list);
        })
    };
    collect(job, queries, |query| query * count, find)
}
