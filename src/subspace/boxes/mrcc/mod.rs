//! MrCC (Cordeiro, Traina, Faloutsos and Traina, 2010): peaks in grids of doubling resolution.
//!
//! Each resolution costs one sort of the rows. Three steps depart from the paper's, which take
//! even noise for clusters, or join unrelated ones; see `peak_box`, `extent` and `joined`. A last
//! step is added: `projected` looks for clusters that are tight in too few columns to fill a cell.

mod cells;
mod extent;
mod projected;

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
use crate::rowset::{RowSet, bits};
use crate::table::Table;

/// The paper's β-cluster: for each relevant column, a range of the finest bins.
type Peak = Vec<(usize, Range<u16>)>;

/// The finest bins of one column: their cuts, and the share of the rows that each would hold without
/// clusters. The cuts span all values. A column with few values may have fewer bins than the grid.
pub type Axis = (Vec<f64>, Vec<f64>);

/// The clusters, each a union of boxes, from grids of 2^2 to 2^`n_levels` cells a side.
pub fn cluster(
    job: &Job,
    table: &Table,
    axes: &[Axis],
    n_levels: u32,
    significance: f64,
) -> Result<Vec<Vec<Region>>> {
    ensure!((2..=12).contains(&n_levels), "n_levels must be from 2 to 12, not {n_levels}");
    let bytes = table.n_rows() as f64 * f64::from(20 * n_levels + 16);
    check_memory(bytes, "the grids", "lower n_levels, or fit a sample of the rows")?;
    // The finest cells are halved once more, for the steps in which boxes are widened.
    let depth = n_levels + 1;
    let cuts = axes.iter().map(|(cuts, _)| Cuts::new(cuts.clone())).collect::<Result<Vec<_>>>()?;
    let below = |(_, shares): &Axis| {
        let mut below = vec![0.0];
        (0..1 << depth).for_each(|bin| below.push(below[bin] + shares.get(bin).unwrap_or(&0.0)));
        below
    };
    let codes =
        Codes { columns: bin_codes(job, table, &cuts)?, depth, below: axes.iter().map(below).collect() };
    let inside = |column: &Vec<u16>| column.iter().max().is_none_or(|&code| code <= 1 << depth);
    ensure!(codes.columns.iter().all(inside), "expected at most {} bins that hold all values", 1 << depth);

    let full = full_peaks(job, &codes, n_levels, significance)?;
    let side = |(column, bins): &(usize, Range<u16>)| {
        let cuts = &axes[*column].0;
        let cut = |bin: u16| cuts[usize::from(bin).min(cuts.len() - 1)];
        Side::spanning(*column, cut(bins.start), cut(bins.end).next_down())
    };
    let region = |peak: &Peak| peak.iter().map(side).collect::<Region>();
    let alone = |peaks: &[Peak]| peaks.iter().map(|peak| vec![region(peak)]).collect::<Vec<_>>();
    let groups = joined(job, table, &alone(&full))?;
    let kept: Vec<Peak> = groups.iter().flatten().map(|&at| full[at].clone()).collect();
    let mut clusters: Vec<_> =
        groups.iter().map(|group| group.iter().map(|&at| region(&full[at])).collect()).collect();
    clusters.extend(alone(&projected::peaks(job, &codes, &kept, significance)?));
    Ok(clusters)
}

/// The peaks of the grids over all columns.
fn full_peaks(job: &Job, codes: &Codes, n_levels: u32, significance: f64) -> Result<Vec<Peak>> {
    let depth = codes.depth;
    let mut levels = job.map(1..=n_levels, |level| Ok(Level::new(codes, level)))?;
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
        match row.and_then(|row| peak_box(codes, &levels[at - 1], &levels[at], row, significance)) {
            Some(peak) => {
                peaks.push(extent::widen(job, codes, peak, 1 << (depth - level))?);
                at = 1;
            }
            None => at += 1,
        }
    }
    Ok(peaks)
}

/// A row's cell in its relevant columns, if the cell is significantly full along some column.
///
/// Along a column, the cell's slice of its parent is one of six slices in the parent and its two
/// neighbours. At the border of the grid it is one of four, where the paper still expects a sixth.
fn peak_box(codes: &Codes, parents: &Level, cells: &Level, row: u32, significance: f64) -> Option<Peak> {
    let (key, shift) = (parents.key_of(row), codes.depth - cells.level);
    let family = parents.rows(key);
    let test = |column: usize| {
        let own = codes.at(row, column, cells.level);
        let hits = family.iter().filter(|other| codes.at(other.row, column, cells.level) == own).count();
        let trials = family.len() + parents.neighbors(row, key, column).into_iter().flatten().sum::<usize>();
        let share = |first: u16, end: u16| codes.share(column, &(first << shift..end << shift));
        let chance = share(own, own + 1) / share((own & !1).saturating_sub(2), (own & !1) + 4);
        (stands_out(hits, trials, chance, significance.ln()), 100.0 * hits as f64 / trials as f64 / chance)
    };
    let (significant, relevances): (Vec<bool>, Vec<f64>) = (0..codes.columns.len()).map(test).unzip();
    significant.contains(&true).then(|| {
        let cut = shortest_cut(&relevances);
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
/// clusters has too few columns to tell them apart, and is dropped. So is a chain through nearly all
/// rows, which is only the bulk of the table.
fn joined(job: &Job, table: &Table, boxes: &[Vec<Region>]) -> Result<Vec<Vec<usize>>> {
    const SHARED: f64 = 0.1;
    const HELD: f64 = 0.5;
    const BULK: f64 = 0.75;
    let rows = rows_of(job, table, boxes)?;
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
    (0..boxes.len()).filter(|&at| kept[at]).for_each(|at| groups[sets.find(at)].push(at));
    groups.retain(|group| {
        let mut union = vec![0; table.n_rows().div_ceil(64)];
        group.iter().for_each(|&at| bits::add(&mut union, &rows[at].to_bits(table.n_rows())));
        !group.is_empty() && bits::count(&union) as f64 <= BULK * table.n_rows() as f64
    });
    Ok(groups)
}
