//! Plain bitsets over the same rows.

use super::{count_bits, count_common, for_each_bit};
use crate::vectorized;

pub type Bits = Vec<u64>;

pub fn count(bits: &[u64]) -> usize {
    vectorized!(count_bits(bits))
}

pub fn count_both(a: &[u64], b: &[u64]) -> usize {
    vectorized!(count_common(a, b))
}

#[inline(always)]
pub fn holds(bits: &[u64], row: usize) -> bool {
    bits[row / 64] >> (row % 64) & 1 == 1
}

pub fn both(a: &[u64], b: &[u64]) -> Bits {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

#[inline(always)]
pub fn keep(rows: &mut [u64], other: &[u64]) {
    rows.iter_mut().zip(other).for_each(|(a, b)| *a &= b);
}

#[inline(always)]
pub fn add(rows: &mut [u64], other: &[u64]) {
    rows.iter_mut().zip(other).for_each(|(a, b)| *a |= b);
}

pub fn remove(rows: &mut [u64], other: &[u64]) {
    rows.iter_mut().zip(other).for_each(|(a, b)| *a &= !b);
}

pub fn positions(bits: &[u64]) -> Vec<usize> {
    let mut rows = Vec::new();
    for_each_bit(bits, |row| rows.push(row));
    rows
}
