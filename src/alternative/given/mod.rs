//! Methods that take a known clustering: the loops over a sample's pairs of rows.

pub mod climb;
pub mod merge;

use crate::ensure;
use crate::error::Result;

/// A symmetric matrix with a finite value for each pair of rows.
#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    values: &'a [f64],
    size: usize,
}

impl<'a> Pairs<'a> {
    pub fn new(values: &'a [f64], size: usize) -> Result<Self> {
        ensure!(size > 0 && values.len() == size * size, "the matrix of pairs must be square and not empty");
        ensure!(values.iter().all(|value| value.is_finite()), "the matrix of pairs must be finite");
        Ok(Self { values, size })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    fn row(&self, row: usize) -> &'a [f64] {
        &self.values[row * self.size..][..self.size]
    }
}
