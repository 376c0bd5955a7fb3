//! Methods that count rows in the cells of a grid.

pub mod chance;
pub mod concise;
pub mod dense;
pub mod enclus;
mod mdl;
pub mod p3c;
mod schism;
mod scout;

/// The log-likelihood ratio of a Poisson count against its expected value; 0 unless it is above.
fn surprise(count: f64, expected: f64) -> f64 {
    let ratio = count.ln() - expected.max(f64::MIN_POSITIVE).ln();
    if count > expected { count * ratio - (count - expected) } else { 0.0 }
}
