//! Row bitsets over a sample, and a count per row of the bitsets that hold it.

use crate::rowset::count_bits;
use crate::vectorized;

pub type Bits = Vec<u64>;

pub fn count(bits: &[u64]) -> usize {
    vectorized!(count_bits(bits))
}

pub fn count_both(a: &[u64], b: &[u64]) -> usize {
    vectorized!(a.iter().zip(b).map(|(a, b)| (a & b).count_ones() as usize).sum())
}

pub fn both(a: &[u64], b: &[u64]) -> Bits {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

pub fn keep(rows: &mut [u64], other: &[u64]) {
    rows.iter_mut().zip(other).for_each(|(a, b)| *a &= b);
}

pub fn remove(rows: &mut [u64], other: &[u64]) {
    rows.iter_mut().zip(other).for_each(|(a, b)| *a &= !b);
}

pub fn positions(bits: &[u64]) -> Vec<usize> {
    let mut rows = Vec::new();
    crate::rowset::for_each_bit(bits, |row| rows.push(row));
    rows
}

/// For each row, how many of some bitsets hold it. Plane p holds bit p of every row's count.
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
                rows.iter_mut().zip(plane).for_each(|(a, b)| *a |= b);
            }
        }
        rows
    }
}
