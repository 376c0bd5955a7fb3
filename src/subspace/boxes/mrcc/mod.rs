//! MrCC (Cordeiro, Traina, Faloutsos and Traina, 2010): peaks in grids of doubling resolution.
//!
//! Each resolution costs one sort of the rows. Three steps depart from the paper's, which take
//! even noise for clusters, or join unrelated ones; see `peak_box`, `extent` and `joined`.

mod cells;
mod extent;

use std::ops::Range;

use self::cells::{Codes, Level};
use super::background::stands_out;
use super::region::{Region, Side, rows_of};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::lattice::{Cuts, bin_codes};
use crate::metrics::overlaps;
use crate::neighbors::UnionFind;
use crate::rowset::RowSet;
use crate::table::Table;

/// The paper's β-cluster: for each relevant column, a range of the finest bins.
type Peak = Vec<(usize, Range<u16>)>;

/// The clusters, each a union of boxes, from grids of 2^2 to 2^`n_levels` cells a side.
pub fn cluster(job: &Job, table: &Table, n_levels: u32, significance: f64) -> Result<Vec<Vec<Region>>> {
    ensure!((2..=12).contains(&n_levels), "n_levels must be from 2 to 12, not {n_levels}");
    let bytes = table.n_rows() as f64 * f64::from(28 * n_levels + 16);
    check_memory(bytes, "the grids", "lower n_levels, or fit a sample of the rows")?;
    // The finest cells are halved once more, for the steps in which boxes are widened.
    let depth = n_levels + 1;
    let edges: Vec<_> = table.summarize(job)?.iter().map(|s| even_edges(s.min, s.max, 1 << depth)).collect();
    let cuts = edges.iter().cloned().map(Cuts::new).collect::<Result<Vec<_>>>()?;
    let codes = Codes { columns: bin_codes(job, table, &cuts)?, depth };
    let mut levels = job.map(1..=n_levels, |level| Ok(Level::new(&codes, level)))?;

    let mut peaks: Vec<Peak> = Vec::new();
    let mut at = 1;
    while at < levels.len() {
        job.check()?;
        let level = levels[at].level;
        let covered = |row: u32| {
            let meets = |(column, bins): &(usize, Range<u16>)| {
                let cells = bins.start >> (depth - level)..=(bins.end - 1) >> (depth - level);
                cells.contains(&codes.at(row, *column, level))
            };
            peaks.iter().any(|peak| peak.iter().all(meets))
        };
        let row = levels[at].next_peak(covered);
        match row.and_then(|row| peak_box(&codes, &levels[at - 1], &levels[at], row, significance)) {
            Some(peak) => {
                peaks.push(extent::widen(job, &codes, peak, 1 << (depth - level))?);
                at = 1;
            }
            None => at += 1,
        }
    }
    let side = |(column, bins): &(usize, Range<u16>)| {
        let edges = &edges[*column];
        Side::spanning(*column, edges[bins.start as usize], edges[bins.end as usize].next_down())
    };
    joined(job, table, peaks.iter().map(|peak| vec![peak.iter().map(side).collect()]).collect())
}

/// Rising edges of half-open bins, the last of which holds the maximum.
fn even_edges(min: f64, max: f64, n_bins: usize) -> Vec<f64> {
    let step = max / n_bins as f64 - min / n_bins as f64;
    let mut edges = vec![min];
    for bin in 1..=n_bins {
        let edge = if bin < n_bins { step.mul_add(bin as f64, min) } else { max.next_up() };
        edges.push(edge.max(edges[bin - 1].next_up()));
    }
    edges
}

/// A row's cell in its relevant columns, if the cell is significantly full along some column.
///
/// Along a column, the cell's slice of its parent is one of six slices in the parent and its two
/// neighbours. At the border of the grid it is one of four, where the paper still expects a sixth.
fn peak_box(codes: &Codes, parents: &Level, cells: &Level, row: u32, significance: f64) -> Option<Peak> {
    let key = parents.key_of(row);
    let family = parents.rows(key);
    let test = |column: usize| {
        let own = codes.at(row, column, cells.level);
        let hits = family.iter().filter(|&&other| codes.at(other, column, cells.level) == own).count();
        let around = parents.neighbors(row, key, column).into_iter().flatten();
        let (trials, slices) = around.fold((family.len(), 2.0), |(sum, n), count| (sum + count, n + 2.0));
        (
            stands_out(hits, trials, 1.0 / slices, significance.ln()),
            100.0 * slices * hits as f64 / trials as f64,
        )
    };
    let (significant, relevances): (Vec<bool>, Vec<f64>) = (0..codes.columns.len()).map(test).unzip();
    significant.contains(&true).then(|| {
        let (cut, shift) = (shortest_cut(&relevances), codes.depth - cells.level);
        // The paper's cut alone drops a column in which the cluster straddles two cells.
        let relevant =
            (0..relevances.len()).filter(|&column| relevances[column] >= cut || significant[column]);
        let cell = relevant.map(|column| (column, codes.at(row, column, cells.level)));
        cell.map(|(column, at)| (column, at << shift..(at + 1) << shift)).collect()
    })
}

/// The least value of the upper part, for the split with the shortest description.
fn shortest_cut(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let bits = |x: f64| x.ceil().max(1.0).log2();
    let length = |part: &[f64]| {
        let mean = part.iter().sum::<f64>() / part.len().max(1) as f64;
        bits(mean) + part.iter().map(|x| bits((x - mean).abs())).sum::<f64>()
    };
    let splits = (0..sorted.len()).map(|cut| (length(&sorted[..cut]) + length(&sorted[cut..]), sorted[cut]));
    splits.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, least)| least)
}

/// Joins chains of boxes that share rows. The paper asks only for shared space, but boxes are
/// coarse, and the empty corners of unrelated ones often meet. A box that holds most of two earlier
/// clusters has too few columns to tell them apart, and is dropped.
fn joined(job: &Job, table: &Table, boxes: Vec<Vec<Region>>) -> Result<Vec<Vec<Region>>> {
    const SHARED: f64 = 0.1;
    const HELD: f64 = 0.5;
    let rows = rows_of(job, table, &boxes)?;
    let rows: Vec<&RowSet> = rows.iter().collect();
    let sets = UnionFind::new(boxes.len());
    let mut kept: Vec<bool> = Vec::new();
    for (own, met) in overlaps(job, &rows, &rows, table.n_rows())?.iter().enumerate() {
        let all = met.iter().map(|&(other, common)| (other as usize, f64::from(common)));
        let earlier = all.filter(|&(other, _)| other < own && kept[other]);
        let held = earlier.clone().filter(|&(other, common)| common > HELD * rows[other].len() as f64);
        let held: Vec<usize> = held.map(|(other, _)| sets.find(other)).collect();
        let is_bridge = held.iter().any(|&cluster| cluster != held[0]);
        for (other, common) in earlier {
            if !is_bridge && common >= SHARED * rows[own].len().min(rows[other].len()) as f64 {
                sets.join(own, other);
            }
        }
        kept.push(!is_bridge);
    }
    let mut groups = vec![Vec::new(); boxes.len()];
    for (index, one) in boxes.into_iter().enumerate().filter(|&(index, _)| kept[index]) {
        groups[sets.find(index)].extend(one);
    }
    groups.retain(|group| !group.is_empty());
    Ok(groups)
}
