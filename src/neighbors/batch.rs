//! Queries for every row of a table, answered in rows. A query with a gap has no neighbour.

use std::ops::Range;

use super::{Nearest, Point, Tree, squared_limit};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks, check_memory};
use crate::table::{Rows, Table};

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

/// Lets `find` list each query's rows with their squared distances, and keeps as many as `start` has
/// room for. Places left over hold -1 and infinity.
fn collect(
    job: &Job,
    queries: &Table,
    start: impl Fn(usize) -> usize + Sync,
    find: impl Fn(Point, &mut Nearest, &mut Vec<(u32, f64)>) + Sync + Send,
) -> Result<Found> {
    let total = start(queries.n_rows());
    let mut found = Found { rows: vec![-1; total], distances: vec![f64::INFINITY; total] };
    let (mut rows, mut distances) = (found.rows.as_mut_slice(), found.distances.as_mut_slice());
    let share = |block: Range<usize>| {
        let size = start(block.end) - start(block.start);
        Some((block, rows.split_off_mut(..size)?, distances.split_off_mut(..size)?))
    };
    let columns = Vec::from_iter(0..queries.n_columns());
    job.expect(queries.n_rows());
    job.map_with(
        blocks(queries.n_rows(), 128).filter_map(share),
        Default::default,
        |(scratch, list), task| {
            let (block, rows, distances) = task;
            let values = queries.gather(&columns, &Rows::Span(block.clone()));
            for (query, values) in block.clone().zip(values.chunks_exact(columns.len())) {
                job.check()?;
                if values.iter().all(|value| value.is_finite()) {
                    find(Point::of(values), scratch, list);
                    let places = start(query) - start(block.start)..start(query + 1) - start(block.start);
                    for (place, (row, squared)) in places.zip(list.drain(..)) {
                        (rows[place], distances[place]) = (i64::from(row), squared.sqrt());
                    }
                }
            }
            job.advance(block.len());
            Ok(())
        },
    )?;
    Ok(found)
}

/// Where each query's neighbours start, and its rows within `eps`, ascending.
pub fn within(job: &Job, tree: &Tree, queries: &Table, eps: f64) -> Result<(Vec<i64>, Found)> {
    let mut starts = [vec![0], count(job, tree, queries, eps)?].concat();
    (1..starts.len()).for_each(|query| starts[query] += starts[query - 1]);
    check_memory(16.0 * starts[starts.len() - 1] as f64, "the neighbours", "lower eps, or ask in batches")?;
    let limit = squared_limit(eps);
    let find = |query: Point, _: &mut Nearest, list: &mut Vec<(u32, f64)>| {
        tree.visit(query, limit, |point, squared| {
            list.extend(tree.rows(point).iter().map(|&row| (row, squared)));
            true
        });
        list.sort_unstable_by_key(|pair| pair.0);
    };
    let found = collect(job, queries, |query| starts[query] as usize, find)?;
    Ok((starts, found))
}

/// Each query's `count` nearest rows, nearest first.
pub fn nearest(job: &Job, tree: &Tree, queries: &Table, count: usize) -> Result<Found> {
    check_width(tree, queries)?;
    let bytes = 16.0 * count as f64 * queries.n_rows() as f64;
    check_memory(bytes, "the neighbours", "lower n_neighbors, or ask in batches")?;
    let find = |query: Point, scratch: &mut Nearest, list: &mut Vec<(u32, f64)>| {
        for &(point, squared) in tree.nearest(query, count, f64::INFINITY, scratch) {
            list.extend(tree.rows(point as usize).iter().take(count).map(|&row| (row, squared)));
        }
    };
    collect(job, queries, |query| query * count, find)
}
