//! DBSCAN on several representations (Kailing, Kriegel, Pryakhin and Schubert, 2004).
//!
//! A row's neighbourhood is the union or the intersection of its neighbourhoods in the sources.
//! No neighbour list is stored. A border row belongs to every cluster that reaches it.

use std::ops::Range;

use crate::error::Result;
use crate::job::{Job, blocks};
use crate::neighbors::{Components, Kernel, NONE, Tree, UnionFind, squared_limit};
use crate::rowset::RowSet;
use crate::subspace::density::region::{Region, sort_regions};
use crate::table::{Rows, Table};

const BLOCK: usize = 256;

/// A run of the table's columns, and its radius.
pub struct Source {
    pub dims: Range<usize>,
    pub eps: f64,
}

/// A cluster's core rows, and all its rows. A row may be listed twice.
pub struct Members {
    cores: Vec<u32>,
    rows: Vec<u32>,
}

fn rows_at<'a>(tree: &'a Tree, points: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
    points.iter().flat_map(|&point| tree.rows(point as usize)).copied()
}

/// Rows are neighbours if they are close in every source. A row with a gap is noise.
pub fn intersection(
    job: &Job,
    table: &Table,
    sources: &[Source],
    min_samples: usize,
) -> Result<Vec<Members>> {
    let tree = Tree::of(job, table)?;
    let limits = Vec::from_iter(sources.iter().map(|source| squared_limit(source.eps)));
    // Neighbours lie within this ball in the joined columns, whatever the rounding.
    let outer = limits.iter().sum::<f64>() * (1.0 + 1e-9);
    let close = |a: usize, b: usize| {
        let (a, b) = (tree.point(a), tree.point(b));
        sources.iter().zip(&limits).all(|(source, &limit)| {
            source.dims.clone().map(|dim| a.get(dim) - b.get(dim)).fold(0.0, |sum, d| sum + d * d) <= limit
        })
    };
    let is_core = |point: usize| {
        let mut count = 0;
        !tree.visit(tree.point(point), outer, |other, _| {
            count += if close(point, other) { tree.rows(other).len() } else { 0 };
            count < min_samples
        })
    };
    let is_core =
        job.map(blocks(tree.n_points(), BLOCK), |points| Ok(Vec::from_iter(points.map(is_core))))?;
    let components = Components::find(job, &tree, outer, &is_core.concat(), close)?;
    let borders = components.borders(job, &tree, outer, close)?;
    let members = components.cores().into_iter().zip(borders).map(|(cores, borders)| Members {
        cores: rows_at(&tree, &cores).collect(),
        rows: rows_at(&tree, &cores).chain(rows_at(&tree, &borders)).collect(),
    });
    Ok(members.collect())
}

/// One source's index.
struct Indexed {
    tree: Tree,
    limit: f64,
    /// Each row's point, or `NONE` if it has a gap in this source.
    point_of: Vec<u32>,
}

impl Indexed {
    fn new(job: &Job, table: &Table, source: &Source) -> Result<Self> {
        let tree =
            Tree::build(job, table, &Vec::from_iter(source.dims.clone()), &Rows::Span(0..table.n_rows()))?;
        let mut point_of = vec![NONE; table.n_rows()];
        for point in 0..tree.n_points() {
            tree.rows(point).iter().for_each(|&row| point_of[row as usize] = point as u32);
        }
        Ok(Self { tree, limit: squared_limit(source.eps), point_of })
    }
}

/// Whether each row has `min_samples` distinct neighbours in all sources together.
fn union_cores(job: &Job, indexes: &[Indexed], n_rows: usize, min_samples: usize) -> Result<Vec<bool>> {
    let dense = |index: &Indexed| index.tree.dense(job, Kernel::Rectangular, index.limit, min_samples as f64);
    let dense = indexes.iter().map(dense).collect::<Result<Vec<_>>>()?;
    let is_core = |neighbors: &mut Vec<u32>, row: usize| {
        let known = || indexes.iter().zip(&dense).filter(|(index, _)| index.point_of[row] != NONE);
        if known().any(|(index, dense)| dense[index.point_of[row] as usize]) {
            return true;
        }
        // Each source has fewer than `min_samples` to add.
        neighbors.clear();
        for (Indexed { tree, limit, point_of }, _) in known() {
            tree.visit(tree.point(point_of[row] as usize), *limit, |other, _| {
                neighbors.extend(tree.rows(other));
                true
            });
        }
        neighbors.sort_unstable();
        neighbors.dedup();
        neighbors.len() >= min_samples
    };
    let parts = job.map_with(blocks(n_rows, BLOCK), Vec::new, |neighbors, rows| {
        Ok(Vec::from_iter(rows.map(|row| is_core(neighbors, row))))
    })?;
    Ok(parts.concat())
}

/// Rows are neighbours if they are close in any source that both have in full.
pub fn union(job: &Job, table: &Table, sources: &[Source], min_samples: usize) -> Result<Vec<Members>> {
    let indexes =
        sources.iter().map(|source| Indexed::new(job, table, source)).collect::<Result<Vec<_>>>()?;
    let is_core = union_cores(job, &indexes, table.n_rows(), min_samples)?;
    let (sets, mut pieces) = (UnionFind::new(table.n_rows()), Vec::new());
    for Indexed { tree, limit, .. } in &indexes {
        // Rows at one point of this source may differ in the others, so only some need be core.
        let has_core =
            (0..tree.n_points()).map(|point| tree.rows(point).iter().any(|&row| is_core[row as usize]));
        let components = Components::find(job, tree, *limit, &Vec::from_iter(has_core), |_, _| true)?;
        let borders = components.borders(job, tree, *limit, |_, _| true)?;
        for (points, borders) in components.cores().into_iter().zip(borders) {
            let cores = Vec::from_iter(rows_at(tree, &points).filter(|&row| is_core[row as usize]));
            cores.iter().for_each(|&row| sets.join(cores[0] as usize, row as usize));
            pieces.push(Members {
                cores,
                rows: rows_at(tree, &points).chain(rows_at(tree, &borders)).collect(),
            });
        }
    }
    let root = |piece: &Members| sets.find(piece.cores[0] as usize);
    pieces.sort_by_cached_key(root);
    let clusters = pieces.chunk_by(|a, b| root(a) == root(b)).map(|pieces| Members {
        cores: pieces.iter().flat_map(|piece| &piece.cores).copied().collect(),
        rows: pieces.iter().flat_map(|piece| &piece.rows).copied().collect(),
    });
    Ok(clusters.collect())
}

/// Each cluster as balls in `space` that hold just its rows, and the number of rows that none can
/// tell from an outsider. A cluster that is left without a ball is dropped.
pub fn regions(
    job: &Job,
    space: &Table,
    clusters: Vec<Members>,
    radius: f64,
) -> Result<(Vec<Region>, usize)> {
    let dims = Vec::from_iter(0..space.n_columns());
    job.expect(clusters.len());
    let trimmed = job.map(clusters, |Members { cores, mut rows }| {
        rows.sort_unstable();
        rows.dedup();
        job.advance(1);
        Region::trimmed(job, space, &dims, &cores, radius, RowSet::from_sorted(rows, space.n_rows()))
    })?;
    let lost = trimmed.iter().map(|pair| pair.1).sum();
    let mut regions =
        Vec::from_iter(trimmed.into_iter().map(|pair| pair.0).filter(|one| !one.radii.is_empty()));
    sort_regions(&mut regions);
    Ok((regions, lost))
}
