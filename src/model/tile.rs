//! The unit of work: a few hundred rows, one lane per value, small enough to stay in cache.

use crate::simd::top_bits;

pub const TILE: usize = 256;
/// Kernels work on this many rows at once, in registers.
pub const GROUP: usize = 32;

/// One value for each row of a tile. Entries beyond the tile's rows are arbitrary.
#[derive(Clone)]
#[repr(align(64))]
pub struct Lane(pub [f64; TILE]);

impl Default for Lane {
    fn default() -> Self {
        Self([0.0; TILE])
    }
}

impl AsMut<[f64]> for Lane {
    fn as_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }
}

/// One bit for each row of a tile.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub struct Mask(pub [u64; TILE / 64]);

impl Mask {
    /// The first `len` rows.
    #[inline(always)]
    pub fn first(len: usize) -> Self {
        let mut mask = Self::default();
        for word in 0..TILE / 64 {
            let rest = len.saturating_sub(word * 64);
            mask.0[word] = if rest < 64 { (1 << rest) - 1 } else { u64::MAX };
        }
        mask
    }

    /// The rows, among the first `len`, whose value passes.
    #[inline(always)]
    pub fn of(lane: &Lane, len: usize, passes: impl Fn(f64) -> bool) -> Self {
        let mut mask = Self::default();
        for (word, values) in mask.0.iter_mut().zip(lane.0.as_chunks::<64>().0).take(len.div_ceil(64)) {
            let mut flags = [0u8; 64];
            for i in 0..64 {
                flags[i] = if passes(values[i]) { 0xFF } else { 0 };
            }
            *word = top_bits(&flags);
        }
        mask & Self::first(len)
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize) {
        self.0[row / 64 % (TILE / 64)] |= 1 << (row % 64);
    }

    #[inline(always)]
    pub fn has(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn for_each(&self, visit: impl FnMut(usize)) {
        crate::rowset::for_each_bit(&self.0, visit);
    }
}

macro_rules! mask_operator {
    ($trait:ident, $method:ident, $word:expr) => {
        impl std::ops::$trait for Mask {
            type Output = Self;
            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for i in 0..self.0.len() {
                    self.0[i] = $word(self.0[i], other.0[i]);
                }
                self
            }
        }
    };
}
mask_operator!(BitAnd, bitand, std::ops::BitAnd::bitand);
mask_operator!(BitOr, bitor, std::ops::BitOr::bitor);
mask_operator!(Sub, sub, without);

#[inline(always)]
fn without(a: u64, b: u64) -> u64 {
    a & !b
}
