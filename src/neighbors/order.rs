//! Sorts rows along a Z-order curve, and says how deep a cut lies between each two of them.
//!
//! A cell that holds many rows gets a grid of its own, so outliers and heavy tails cost one more
//! round. The order of the distinct points does not depend on the order of the rows.

use super::{LEAF, both};
use crate::error::Result;
use crate::job::Job;

/// The depth of the cut before a row that equals its predecessor.
pub const DUPLICATE: i16 = i16::MAX;
/// The depths that one round may use.
const ROUND: i16 = 64;
const DEEPEST: i16 = 64 * ROUND;
const CHUNK: usize = 1 << 14;

/// An item is a key in the high half, and a position in the columns in the low half.
pub fn position(item: u64) -> usize {
    item as u32 as usize
}

/// How one column's values become its bits of the key.
struct Axis<'a> {
    values: &'a [f64],
    low: f64,
    /// Half the range, which cannot overflow.
    half_range: f64,
    /// The bits of the key that it fills.
    mask: u32,
}

impl<'a> Axis<'a> {
    fn new(values: &'a [f64], items: &[u64]) -> (Self, bool) {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for value in items.iter().map(|&item| values[position(item)]) {
            low = if value < low { value } else { low };
            high = if value > high { value } else { high };
        }
        (Self { values, low, half_range: 0.5 * high - 0.5 * low, mask: 0 }, low < high)
    }

    /// For each byte of a cell number, where its bits go in the key.
    fn tables(&self) -> Vec<Vec<u32>> {
        let (mut rest, mut tables) = (self.mask, Vec::new());
        while rest != 0 {
            let higher = (0..8).fold(rest, |bits, _| bits & bits.wrapping_sub(1));
            let mask = rest ^ higher;
            let next = |&spread: &u32| (spread != mask).then(|| spread.wrapping_sub(mask) & mask);
            tables.push(std::iter::successors(Some(0), next).collect());
            rest = higher;
        }
        tables
    }

    fn add_bits(&self, tables: &[Vec<u32>], items: &mut [u64]) {
        let last = u32::MAX >> self.mask.count_zeros();
        let scale = (f64::from(last) + 1.0) / self.half_range;
        for item in items {
            let cell = (((0.5 * self.values[position(*item)] - 0.5 * self.low) * scale) as u32).min(last);
            for (byte, table) in tables.iter().enumerate() {
                *item |= u64::from(table[(cell >> (8 * byte)) as usize & 0xFF]) << 32;
            }
        }
    }
}

/// Gives each bit of the key, from the top, to the axis whose cells are widest.
fn share_bits(axes: &mut Vec<Axis>, n_bits: u32) {
    let mut widths: Vec<f64> = axes.iter().map(|axis| axis.half_range).collect();
    for bit in (32 - n_bits..32).rev() {
        let widest =
            (0..axes.len()).fold(0, |best, axis| if widths[axis] > widths[best] { axis } else { best });
        axes[widest].mask |= 1 << bit;
        widths[widest] *= 0.5;
    }
    axes.retain(|axis| axis.mask != 0);
}

fn sort(items: &mut [u64], splits: u32) {
    if items.len() < 8 * CHUNK || splits == 0 {
        return items.sort_unstable();
    }
    let (low, _, high) = items.select_nth_unstable(items.len() / 2);
    both(low.len(), || sort(low, splits - 1), || sort(high, splits - 1));
}

/// Orders rows that no grid need, or can, tell apart.
fn compare_rows(columns: &[Vec<f64>], items: &mut [u64], cuts: &mut [i16], depth: i16) {
    let row = |&item: &u64| columns.iter().map(move |column| column[position(item)]);
    items.sort_by(|a, b| row(a).partial_cmp(row(b)).unwrap_or(std::cmp::Ordering::Equal));
    for at in 1..items.len() {
        let same = row(&items[at - 1]).eq(row(&items[at]));
        cuts[at] = if same { DUPLICATE } else { depth + 32 - at.trailing_zeros() as i16 };
    }
}

/// Sorts the items, whose values are finite, and fills all of `cuts` but the first.
pub fn arrange(
    job: &Job,
    columns: &[Vec<f64>],
    items: &mut [u64],
    cuts: &mut [i16],
    depth: i16,
) -> Result<()> {
    if items.len() <= LEAF || depth >= DEEPEST {
        compare_rows(columns, items, cuts, depth);
        return Ok(());
    }
    let measured = columns.iter().map(|column| Axis::new(column, items));
    let mut axes: Vec<Axis> = measured.filter_map(|(axis, varies)| varies.then_some(axis)).collect();
    if axes.is_empty() {
        cuts[1..].fill(DUPLICATE);
        return Ok(());
    }
    share_bits(&mut axes, (2 * items.len().ilog2() + 4).min(32));
    let tables: Vec<_> = axes.iter().map(Axis::tables).collect();
    job.map(items.chunks_mut(CHUNK), |items| {
        items.iter_mut().for_each(|item| *item = position(*item) as u64);
        axes.iter().zip(&tables).for_each(|(axis, tables)| axis.add_bits(tables, items));
        Ok(())
    })?;
    sort(items, rayon::current_thread_index().map_or(0, |_| rayon::current_num_threads().ilog2()));
    for (cut, pair) in cuts[1..].iter_mut().zip(items.windows(2)) {
        *cut = depth + (pair[0] ^ pair[1]).leading_zeros() as i16;
    }
    let (mut crowded, mut rest) = (Vec::new(), cuts);
    for cell in items.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        let cuts;
        (cuts, rest) = rest.split_at_mut(cell.len());
        if cell.len() > 1 {
            crowded.push((cell, cuts));
        }
    }
    job.map(crowded, |(cell, cuts)| arrange(job, columns, cell, cuts, depth + ROUND)).map(drop)
}
