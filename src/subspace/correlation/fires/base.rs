//! The base clusters: DBSCAN in each column, without the small ones, and with mixed ones split.

use std::cmp::Reverse;

use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::neighbors::{Kernel, Tree, squared_limit};
use crate::rowset::RowSet;
use crate::subspace::density::dbscan::Clusters;
use crate::table::{Rows, Table};
use crate::vectorized;

pub struct BaseSettings {
    /// For each column.
    pub eps: Vec<f64>,
    pub min_samples: usize,
    /// Shares of the base clusters' mean size: the least that is kept, and the least part of a split.
    pub min_size: f64,
    pub min_split: f64,
}

pub struct Base {
    pub dim: usize,
    pub rows: RowSet,
    pub bits: Vec<u64>,
}

impl Base {
    fn of(dim: usize, bits: Vec<u64>, n_rows: usize) -> Self {
        Self { dim, rows: RowSet::from_bits(bits.clone(), n_rows), bits }
    }

    pub fn shared(&self, bits: &[u64]) -> usize {
        vectorized!(self.rows.count_in(bits))
    }
}

/// The other base clusters by falling shared rows, then by size, then by position.
pub fn most_similar(bases: &[Base], own: usize) -> Vec<usize> {
    let mut others = Vec::from_iter((0..bases.len()).filter(|&other| other != own));
    others.sort_by_cached_key(|&other| {
        (Reverse(bases[other].shared(&bases[own].bits)), bases[other].rows.len())
    });
    others
}

pub fn clusters(job: &Job, table: &Table, settings: &BaseSettings) -> Result<Vec<Base>> {
    let n_rows = table.n_rows();
    job.expect(table.n_columns());
    let columns = job.map(settings.eps.iter().enumerate(), |(dim, &eps)| {
        let (tree, limit) = (Tree::build(job, table, &[dim], &Rows::Span(0..n_rows))?, squared_limit(eps));
        let is_core = tree.dense(job, Kernel::Rectangular, limit, settings.min_samples as f64)?;
        let Clusters { cores, borders } = Clusters::around(job, &tree, limit, &is_core, 1)?;
        job.advance(1);
        let points = cores.into_iter().zip(borders).map(|(cores, borders)| cores.into_iter().chain(borders));
        Ok(Vec::from_iter(points.map(|points| (dim, tree.row_set(points, n_rows)))))
    })?;
    let mut found = columns.concat();
    let mean = found.iter().map(|(_, rows)| rows.len()).sum::<usize>() as f64 / found.len() as f64;
    found.retain(|(_, rows)| rows.len() as f64 >= settings.min_size * mean);
    let bytes = found.len() as f64 * (n_rows as f64 / 2.0 + 8.0 * found.len() as f64);
    check_memory(bytes, "the base clusters", "raise base_eps or base_min_samples")?;
    let bases = found.into_iter().map(|(dim, rows)| Base { dim, bits: rows.to_bits(n_rows), rows }).collect();
    split(job, bases, (settings.min_split * mean).max(1.0), n_rows)
}

/// Cuts base clusters by their most similar one, as long as both parts have `least` rows.
fn split(job: &Job, mut bases: Vec<Base>, least: f64, n_rows: usize) -> Result<Vec<Base>> {
    loop {
        let before = bases.len();
        for own in 0..before {
            job.check()?;
            let (Base { dim, rows, bits }, large) = (&bases[own], |size: usize| size as f64 >= least);
            if !large(rows.len() / 2) {
                continue;
            }
            let Some(other) = most_similar(&bases, own).first().map(|&other| &bases[other]) else { continue };
            let shared = other.shared(bits);
            if large(shared) && large(rows.len() - shared) {
                let part = |flip: u64| bits.iter().zip(&other.bits).map(|(a, b)| a & (b ^ flip)).collect();
                let [inside, outside] = [0, u64::MAX].map(|flip| Base::of(*dim, part(flip), n_rows));
                bases[own] = inside;
                bases.push(outside);
            }
        }
        if bases.len() == before {
            return Ok(bases);
        }
    }
}
