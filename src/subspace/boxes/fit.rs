//! Fits a box that was placed around a seed row to the cluster that it hit.

use super::background::stands_out;
use super::region::{Region, Side};
use super::sample::{Moments, Sample};
use crate::rowset::bits;

/// A fitted side reaches this many standard deviations from the mean.
const SPREADS: f64 = 4.0;
/// A column describes a cluster, and does not cut it, if it keeps this share of the rows.
const MOST: f64 = 0.9;

/// Centres the box on its rows, sizes each side to their spread, and adds the columns in which they
/// are tight, out of those that `widths` lists in order. No side reaches beyond `growth` widths, and
/// a step that would leave fewer than `min_rows` of `among` is not taken.
pub fn refit(
    sample: &Sample,
    mut region: Region,
    widths: &[(usize, f64)],
    growth: f64,
    among: &[u64],
    min_rows: usize,
) -> Region {
    const ROUNDS: usize = 4;
    // So many rows show that a column is far from tight.
    const GLANCE: usize = 32;
    let mut rows = sample.rows(&region, among);
    for _ in 0..ROUNDS {
        let members = bits::positions(&rows);
        let size = members.len();
        let side = |&(column, width): &(usize, f64)| {
            let own = region.binary_search_by_key(&column, |side| side.column).is_ok();
            if !own && size > 2 * GLANCE && sample.moments(column, &members[..GLANCE]).spread > 1.5 * width {
                return None;
            }
            let Moments { count, mean, spread } = sample.moments(column, &members);
            let tight = spread <= width && count as f64 >= MOST * size as f64;
            let deviation = (SPREADS * spread).min(growth * width);
            ((own || tight) && mean.is_finite()).then_some(Side { column, center: mean, deviation })
        };
        let mut next: Region = widths.iter().filter_map(side).collect();
        for (slab, side) in sample.slabs(&next, among).iter().zip(&mut next) {
            *side = trimmed(sample, *side, slab, size);
        }
        let held = sample.rows(&next, among);
        if next.is_empty() || bits::count(&held) < min_rows {
            break;
        }
        region = next;
        if held == rows {
            break;
        }
        rows = held;
    }
    region
}

/// Pulls each end in to where the cluster's own rows become fewer than those that lie everywhere
/// along the side's slab. Without this, a box in few columns would feed on the rows around it.
fn trimmed(sample: &Sample, side: Side, slab: &[u64], size: usize) -> Side {
    const BINS: usize = 16;
    // A gain below this share of the cluster is not worth the margin that new rows need.
    const NEGLIGIBLE: f64 = 0.01;
    if bits::count(slab) < size + BINS / 2 {
        return side;
    }
    let background = &sample.backgrounds[side.column];
    let mut values = sample.values(side.column, slab);
    let mut counts = [0; BINS];
    values.iter().for_each(|&x| counts[((background.below(x) * BINS as f64) as usize).min(BINS - 1)] += 1);
    counts.sort_unstable();
    let density = (2 * BINS * counts[BINS / 2 - 1]) as f64;
    if density * sample.share(&side) <= NEGLIGIBLE * size as f64 {
        return side;
    }
    values.retain(|x| (x - side.center).abs() <= side.deviation);
    values.sort_unstable_by(f64::total_cmp);
    let (lower, upper) = values.split_at(values.partition_point(|&x| x < side.center));
    let end = |outwards: &mut dyn ExactSizeIterator<Item = &f64>, limit: f64| {
        let excess = |count: usize, x: f64| {
            count as f64 - density * background.share(x.min(side.center), x.max(side.center))
        };
        let untrimmed = (excess(outwards.len(), limit) + NEGLIGIBLE * size as f64, limit);
        let ends = outwards.enumerate().map(|(index, &x)| (excess(index + 1, x), x));
        ends.fold(untrimmed, |best, end| if end.0 > best.0 { end } else { best }).1
    };
    Side::spanning(side.column, end(&mut lower.iter().rev(), side.low()), end(&mut upper.iter(), side.high()))
}

/// Whether a short answer that has so many boxes takes one more. A continuum can be tiled with any
/// number of significant boxes, so beyond `SHORT` each must stand apart: wider, it holds few more rows.
pub fn keeps_it_short(sample: &Sample, count: usize, region: &[Side]) -> bool {
    const SHORT: usize = 20;
    const WIDER: f64 = 2.0;
    const MORE_ROWS: f64 = 1.5;
    let size = |factor: f64| {
        let scaled: Region = region.iter().map(|s| Side { deviation: factor * s.deviation, ..*s }).collect();
        bits::count(&sample.rows(&scaled, &sample.all())) as f64
    };
    count < SHORT || size(WIDER) <= MORE_ROWS * size(1.0)
}

/// Drops, down to `least` of them, the sides that cut their slab as `chance` would, or through a slope.
/// Such a side comes from luck, or from a skewed or categorical column that is unrelated to the cluster.
pub fn drop_idle_sides(
    sample: &Sample,
    region: &mut Region,
    among: &[u64],
    least: usize,
    chance: impl Fn(&Side) -> f64,
) {
    // The box is the best of many, so luck goes far.
    const LEVEL: f64 = 1e-5;
    let ln_level = (LEVEL / sample.n_columns() as f64).ln();
    while region.len() > least {
        let size = bits::count(&sample.rows(region, among));
        let slabs = sample.slabs(region, among);
        let is_idle = |&at: &usize| {
            let (side, slab) = (&region[at], &slabs[at]);
            let total = bits::count(slab);
            (size as f64) < MOST * total as f64
                && (!stands_out(size, total, chance(side), ln_level) || is_slope(sample, side, slab, size))
        };
        let idle = (0..region.len()).filter(is_idle);
        let Some(at) = idle.max_by_key(|&at| bits::count(&slabs[at])) else { return };
        region.remove(at);
    }
}

/// Whether a side that holds `size` rows leaves out much of its slab, and the rows go on past its ends.
fn is_slope(sample: &Sample, side: &Side, slab: &[u64], size: usize) -> bool {
    const KEPT: f64 = 0.6;
    const GROWN: f64 = 1.3;
    let doubled =
        || bits::count_both(slab, &sample.within(&Side { deviation: 2.0 * side.deviation, ..*side }));
    (size as f64) < KEPT * bits::count(slab) as f64 && doubled() as f64 > GROWN * size as f64
}

/// Whether the box lies on the slope of a cluster that was already taken: moved uphill among all
/// rows, it comes to hold few free ones.
pub fn is_fringe(sample: &Sample, region: &[Side], free: &[u64]) -> bool {
    const STEPS: usize = 4;
    const FREE_SHARE: f64 = 0.25;
    let (all, mut region) = (sample.all(), region.to_vec());
    let mut rows = sample.rows(&region, &all);
    for _ in 0..STEPS {
        let members = bits::positions(&rows);
        region.iter_mut().for_each(|side| side.center = sample.moments(side.column, &members).mean);
        rows = sample.rows(&region, &all);
    }
    (bits::count_both(&rows, free) as f64) < FREE_SHARE * bits::count(&rows) as f64
}
