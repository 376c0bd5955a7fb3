//! What centre-based methods stand on: k-means, weighted moments and Gaussian mixtures.
//!
//! Tables must have no gaps. Rows are summed as differences from a nearby point, so that a
//! column with a large offset keeps its digits, and in fixed blocks, so that threads change no bit.

pub mod kmeans;
pub mod lanes;
pub mod mixture;
pub mod moments;
pub mod nearest;
pub mod seeding;

use crate::ensure;
use crate::error::Result;
use crate::table::Table;

/// Refuses a sum over rows that overflowed or met a gap.
pub fn check_finite(sum: f64) -> Result<f64> {
    ensure!(sum.is_finite(), "the values are missing, or too large to be squared; set scale='standard'");
    Ok(sum)
}

pub fn check_not_empty(table: &Table) -> Result<()> {
    ensure!(table.n_rows() > 0 && table.n_columns() > 0, "the table needs a row and a column");
    Ok(())
}
