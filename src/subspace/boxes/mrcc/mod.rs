//! MrCC (Cordeiro, Traina, Faloutsos and Traina, 2010): peaks in grids of doubling resolution.
//!
//! Each resolution costs one sort of the rows. Three steps depart from the paper's, which take
//! even noise for clusters, or join unrelated ones; see `peak_box`, `extent` and `joined`.

mod cells;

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
    // The finest cells are halved once more, so that each has a centre among the edges.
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
            let center = |column| (2 * codes.at(row, column, level) + 1) << (n_levels - level);
            let within =
                |(column, bins): &(usize, Range<u16>)| (bins.start + 1..bins.end).contains(&center(*column));
            peaks.iter().any(|peak| peak.iter().all(within))
        };
        let row = levels[at].next_peak(covered);
        match row.and_then(|row| peak_box(&codes, &levels[at - 1], &levels[at], row, significance)) {
            Some(peak) => {
                peaks.push(peak);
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

/// The box around a row's cell, if the cell is significantly full along some column.
///
/// Along a column, the cell's slice of its parent is one of six slices in the parent and its two
/// neighbours. At the border of the grid it is one of four, where the paper still expects a sixth.
fn peak_box(codes: &Codes, parents: &Level, cells: &Level, row: u32, significance: f64) -> Option<Peak> {
    let key = parents.key_of(row);
    let family = parents.rows(key);
    let mut significant = false;
    let relevance = |column: usize| {
        let own = codes.at(row, column, cells.level);
        let hits = family.iter().filter(|&&other| codes.at(other, column, cells.level) == own).count();
        let around = parents.neighbors(row, key, column).into_iter().flatten();
        let (trials, slices) = around.fold((family.len(), 2.0), |(sum, n), count| (sum + count, n + 2.0));
        significant |= stands_out(hits, trials, 1.0 / slices, significance.ln());
        100.0 * slices * hits as f64 / trials as f64
    };
    let relevances: Vec<f64> = (0..codes.columns.len()).map(relevance).collect();
    significant.then(|| {
        let (cut, key) = (shortest_cut(&relevances), cells.key_of(row));
        let relevant = (0..relevances.len()).filter(|&column| relevances[column] >= cut);
        relevant.map(|column| (column, extent(codes, cells, row, key, column))).collect()
    })
}

/// The cell, and each neighbour that holds more rows than the grid's mean. The paper takes any that
/// is not empty, which is the same where cells outnumber rows.
fn extent(codes: &Codes, cells: &Level, row: u32, key: u64, column: usize) -> Range<u16> {
    let mean =
        codes.columns[column].len() as f64 / (f64::from(cells.level) * codes.columns.len() as f64).exp2();
    let full = |count: Option<usize>| u16::from(count.is_some_and(|count| count as f64 > mean));
    let [below, above] = cells.neighbors(row, key, column).map(full);
    let (at, shift) = (codes.at(row, column, cells.level), codes.depth - cells.level);
    (at - below) << shift..(at + 1 + above) << shift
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

/// Joins chains of boxes that share rows. The paper asks only for shared space, but a box spans up to
/// three quarters of a column, and the empty corners of unrelated ones often meet.
fn joined(job: &Job, table: &Table, boxes: Vec<Vec<Region>>) -> Result<Vec<Vec<Region>>> {
    const SHARED: f64 = 0.1;
    let rows = rows_of(job, table, &boxes)?;
    let rows: Vec<&RowSet> = rows.iter().collect();
    let sets = UnionFind::new(boxes.len());
    for (a, met) in overlaps(job, &rows, &rows, table.n_rows())?.iter().enumerate() {
        for &(b, common) in met {
            if f64::from(common) >= SHARED * rows[a].len().min(rows[b as usize].len()) as f64 {
                sets.join(a, b as usize);
            }
        }
    }
    let mut groups = vec![Vec::new(); boxes.len()];
    boxes.into_iter().enumerate().for_each(|(index, one)| groups[sets.find(index)].extend(one));
    groups.retain(|group| !group.is_empty());
    Ok(groups)
}
