//! The bin of each value, decided by comparison with stored cuts, as the scorer decides it.

use std::ops::Range;

use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks, check_memory};
use crate::model::ops::for_each_rank;
use crate::model::tile::{Lane, TILE};
use crate::table::{Lookahead, Rows, Table};

/// Ascending cuts of one column. Bin b runs from cut b up to, but not including, cut b + 1.
pub struct Cuts {
    values: Vec<f64>,
    even: Option<Even>,
}

/// A monotone map that takes cut b to within `slack` of b + 1. A value that it takes further than
/// that from every whole number lies, by monotonicity, strictly between two known cuts.
struct Even {
    low: f64,
    scale: f64,
    slack: f64,
}

impl Even {
    fn fit(cuts: &[f64]) -> Option<Self> {
        let scale = (cuts.len() - 1) as f64 / (cuts[cuts.len() - 1] - cuts[0]);
        let mut even = Self { low: cuts[0], scale, slack: 0.0 };
        let errors = cuts.iter().zip(1..).map(|(&cut, rank)| (even.place(cut) - f64::from(rank)).abs());
        even.slack = errors.max_by(f64::total_cmp)?;
        (even.slack < 1e-4).then_some(even)
    }

    #[inline(always)]
    fn place(&self, x: f64) -> f64 {
        (x - self.low) * self.scale + 1.0
    }
}

impl Cuts {
    pub fn new(values: Vec<f64>) -> Result<Self> {
        let rising = values.is_sorted_by(|a, b| a < b);
        ensure!(rising && (2..1 << 30).contains(&values.len()), "bins need two or more rising edges");
        Ok(Self { even: Even::fit(&values), values })
    }

    pub fn n_bins(&self) -> usize {
        self.values.len() - 1
    }

    /// For each value, how many cuts are at most it: its bin plus one, and 0 for a gap.
    #[inline(always)]
    fn rank(&self, lane: &Lane, len: usize, ranks: &mut [u32; TILE]) {
        let Some(even) = &self.even else {
            return for_each_rank(&self.values, lane, len, |row, rank| ranks[row] = rank as u32);
        };
        let top = self.values.len() as f64 + 0.5;
        let place = |x: f64| {
            let place = even.place(x);
            let place = if place > 0.5 { place } else { 0.5 };
            if place < top { place } else { top }
        };
        let near_cut = |place: f64| (place - place.round_ties_even()).abs() <= even.slack;
        let mut doubt = false;
        for row in 0..TILE {
            let place = place(lane.0[row]);
            // SAFETY: the place is a number between 0.5 and `top`, which is below 2^31.
            ranks[row] = unsafe { place.to_int_unchecked::<i32>() } as u32;
            doubt |= near_cut(place);
        }
        if doubt {
            for (rank, &x) in ranks.iter_mut().zip(&lane.0[..len]).filter(|(_, x)| near_cut(place(**x))) {
                let nearest = place(x).round_ties_even() as usize;
                *rank = (nearest - usize::from(x < self.values[nearest - 1])) as u32;
            }
        }
    }
}

/// Reads some rows of some columns, tile by tile. `visit` gets the column's position in the list.
#[inline(always)]
pub(super) fn scan(
    table: &Table,
    columns: &[usize],
    rows: Range<usize>,
    mut visit: impl FnMut(usize, Range<usize>, &Lane),
) {
    let (mut lane, mut ahead) = (Lane::default(), Lookahead::default());
    for start in rows.clone().step_by(TILE) {
        let tile = start..rows.end.min(start + TILE);
        ahead.aim(table, columns, tile.end..rows.end.min(tile.end + TILE), columns.len());
        for (slot, &column) in columns.iter().enumerate() {
            ahead.step();
            table.read(column, &Rows::Span(tile.clone()), &mut lane.0);
            visit(slot, tile.clone(), &lane);
        }
    }
}

fn check_width(table: &Table, cuts: &[Cuts]) -> Result<()> {
    ensure!(cuts.len() == table.n_columns(), "expected edges for each of {} columns", table.n_columns());
    Ok(())
}

/// The number of rows in each bin of each column.
pub fn histograms(job: &Job, table: &Table, cuts: &[Cuts]) -> Result<Vec<Vec<u64>>> {
    check_width(table, cuts)?;
    let columns: Vec<usize> = (0..cuts.len()).collect();
    let size = table.n_rows().div_ceil(64).clamp(1 << 13, 1 << 20);
    let parts = job.map(blocks(table.n_rows(), size), |block| {
        let mut counts: Vec<_> = cuts.iter().map(|cuts| vec![0u32; cuts.n_bins() + 2]).collect();
        let mut ranks = [0; TILE];
        scan(table, &columns, block, |column, tile, lane| {
            crate::vectorized!(cuts[column].rank(lane, tile.len(), &mut ranks));
            let counts = counts[column].as_mut_slice();
            ranks[..tile.len()].iter().for_each(|&rank| counts[rank as usize] += 1);
        });
        Ok(counts)
    })?;
    let total = |column: usize, bin: usize| parts.iter().map(|part| u64::from(part[column][bin + 1])).sum();
    Ok(columns.iter().map(|&c| (0..cuts[c].n_bins()).map(|bin| total(c, bin)).collect()).collect())
}

/// For each column, every row's bin plus one; 0 for a gap and for a value below all bins.
pub fn bin_codes(job: &Job, table: &Table, cuts: &[Cuts]) -> Result<Vec<Vec<u16>>> {
    const BLOCK: usize = 1 << 15;
    check_width(table, cuts)?;
    ensure!(cuts.iter().all(|cuts| cuts.n_bins() < 65_535), "a column has too many bins; lower n_bins");
    let n_rows = table.n_rows();
    check_memory(2.0 * n_rows as f64 * cuts.len() as f64, "the bin codes", "fit a sample of the rows")?;
    let columns: Vec<usize> = (0..cuts.len()).collect();
    let mut codes: Vec<_> = cuts.iter().map(|_| vec![0; n_rows]).collect();
    let mut pieces: Vec<_> = codes.iter_mut().map(|column| column.chunks_mut(BLOCK)).collect();
    let mut next_pieces = || pieces.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>();
    job.map(blocks(n_rows, BLOCK).map(|block| (block, next_pieces())), |(block, mut out)| {
        let mut ranks = [0; TILE];
        scan(table, &columns, block.clone(), |column, tile, lane| {
            crate::vectorized!(cuts[column].rank(lane, tile.len(), &mut ranks));
            let out = &mut out[column][tile.start - block.start..][..tile.len()];
            out.iter_mut().zip(&ranks).for_each(|(code, &rank)| *code = rank as u16);
        });
        Ok(())
    })?;
    Ok(codes)
}
