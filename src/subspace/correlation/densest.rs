//! The histograms of all pairs of columns, from which DensEst (Müller, Assent, Krieger, Günnemann
//! and Seidl, 2009) estimates the rows in a region.

use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::lattice::{Cuts, bin_codes};
use crate::table::Table;

/// For each column and each earlier one, in that order: the rows in each pair of their bins.
pub fn pair_histograms(job: &Job, table: &Table, cuts: &[Cuts]) -> Result<Vec<u32>> {
    let n_bins: usize = cuts.iter().map(Cuts::n_bins).sum();
    check_memory(6.0 * (n_bins as f64).powi(2), "the histograms", "lower n_bins, or use fewer columns")?;
    let codes = bin_codes(job, table, cuts)?;
    job.expect(cuts.len() * cuts.len().saturating_sub(1) / 2);
    let histograms = job.map((0..cuts.len()).flat_map(|i| (0..i).map(move |j| (i, j))), |(i, j)| {
        // Code 0 is a gap, and the last is beyond all bins.
        let (height, width) = (cuts[i].n_bins(), cuts[j].n_bins());
        let mut counts = vec![0u32; (height + 2) * (width + 2)];
        codes[i]
            .iter()
            .zip(&codes[j])
            .for_each(|(&a, &b)| counts[a as usize * (width + 2) + b as usize] += 1);
        job.advance(1);
        Ok(Vec::from_iter(
            counts.chunks(width + 2).skip(1).take(height).flat_map(|row| &row[1..=width]).copied(),
        ))
    })?;
    Ok(histograms.concat())
}
