//! A count for each row of the bitsets that hold it.

use crate::rowset::bits::{Bits, add, keep};
use crate::vectorized;

/// Plane p holds bit p of every row's count.
pub struct Tally {
    planes: Vec<u64>,
    n_words: usize,
}

impl Tally {
    /// Rows outside `rows`, which has at least one word, count 0.
    pub fn new<'a>(rows: &[u64], sets: impl ExactSizeIterator<Item = &'a [u64]>) -> Self {
        let n_words = rows.len();
        let depth = |count: usize| (usize::BITS - count.leading_zeros()) as usize;
        let mut planes = vec![0; depth(sets.len()) * n_words];
        let mut carry = rows.to_vec();
        vectorized!(for (index, set) in sets.enumerate() {
            carry.iter_mut().zip(rows.iter().zip(set)).for_each(|(carry, (a, b))| *carry = a & b);
            for plane in planes.chunks_exact_mut(n_words).take(depth(index + 1)) {
                for (bit, carry) in plane.iter_mut().zip(&mut carry) {
                    (*bit, *carry) = (*bit ^ *carry, *bit & *carry);
                }
            }
        });
        Self { planes, n_words }
    }

    /// The rows that `least` or more of the sets hold, for `least` from 1 to the number of sets.
    pub fn at_least(&self, least: usize) -> Bits {
        let mut rows = vec![u64::MAX; self.n_words];
        for (place, plane) in self.planes.chunks_exact(self.n_words).enumerate() {
            if least >> place & 1 == 1 {
                keep(&mut rows, plane);
            } else {
                add(&mut rows, plane);
            }
        }
        rows
    }
}
