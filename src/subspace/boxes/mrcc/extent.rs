//! Widens a peak's box on each side as far as its cluster goes on, by one cell at most.
//!
//! The paper adds the whole cell wherever the peak's face neighbour is not empty. In few columns noise
//! fills every cell, and in many the neighbour is empty by chance. So this counts the whole slice
//! beside the box, and moves on by one of the finest bins at a time.

use std::ops::Range;

use super::Peak;
use super::cells::Codes;
use crate::error::Result;
use crate::job::{Job, blocks};
use crate::vectorized;

/// A slice must add this share to the box's rows, and be fuller than the grid is on average.
const LEAST_GAIN: f64 = 0.002;

/// `peak` is one cell wide on every side, which is `cell` of the finest bins.
pub fn widen(job: &Job, codes: &Codes, mut peak: Peak, cell: u16) -> Result<Peak> {
    let start = peak.clone();
    loop {
        let (inside, beside) = count_around(job, codes, &peak)?;
        let volume: f64 = peak.iter().map(|(column, bins)| codes.share(*column, bins)).product();
        let mut widened = false;
        for (((column, bins), (_, first)), [below, above]) in peak.iter_mut().zip(&start).zip(beside) {
            let slab = codes.n_rows() as f64 * volume / codes.share(*column, bins);
            let is_full = |count: usize, bin: u16| {
                count as f64 > (LEAST_GAIN * inside as f64).max(slab * codes.share(*column, &(bin..bin + 1)))
            };
            if first.start - bins.start < cell && is_full(below, bins.start.saturating_sub(1)) {
                (bins.start, widened) = (bins.start - 1, true);
            }
            if bins.end - first.end < cell && is_full(above, bins.end) {
                (bins.end, widened) = (bins.end + 1, true);
            }
        }
        if !widened {
            return Ok(peak);
        }
    }
}

/// The rows in the box and, for each side, those in the slices just below and above it.
fn count_around(job: &Job, codes: &Codes, peak: &Peak) -> Result<(usize, Vec<[usize; 2]>)> {
    const BLOCK: usize = 4096;
    let parts = job.map(blocks(codes.n_rows(), BLOCK), |block| {
        let misses = codes.misses(peak, block.clone());
        let bins_of =
            |column: usize| codes.columns[column][block.clone()].iter().map(|code| code.saturating_sub(1));
        let near_misses = |column: usize, slice: u16| {
            let hits = misses.iter().zip(bins_of(column));
            vectorized!(hits.map(|(&count, bin)| u16::from((count == 1) & (bin == slice))).sum::<u16>())
        };
        let beside = peak.iter().map(|&(column, Range { start, end })| {
            [near_misses(column, start.wrapping_sub(1)), near_misses(column, end)]
        });
        Ok((misses.iter().filter(|&&count| count == 0).count(), beside.collect::<Vec<_>>()))
    })?;
    let total = |side: usize, end: usize| parts.iter().map(|part| usize::from(part.1[side][end])).sum();
    let beside = (0..peak.len()).map(|side| [total(side, 0), total(side, 1)]);
    Ok((parts.iter().map(|part| part.0).sum(), beside.collect()))
}
