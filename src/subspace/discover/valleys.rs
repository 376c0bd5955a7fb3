//! Tells real gaps from cuts through a continuum.
//!
//! Where columns are correlated, more classes always save more bits. So two classes stay apart
//! only if the rows thin out on the line between their means, in levels or in ranks.

use super::kernels::greater;
use super::part::{Part, Values};
use super::sample::{Column, SLICES};
use crate::vectorized;

/// The valley's density must be below this share of the lower peak's, chance allowed for.
const DEEP: f32 = 0.6;
/// The line is cut into this many steps between the two means, and as many beyond them.
const STEPS: usize = 32;
/// More rows than this in the smaller class add nothing to the test.
const ENOUGH: usize = 500;

/// Two classes, each of one or more parts.
type Sides<'a> = [&'a [&'a Part<'a>]; 2];

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Levels,
    /// The ranks among all rows.
    Places,
    /// The ranks among the rows of the two classes, in continuous columns.
    OwnRanks,
}

/// Each part's ranks among the rows of both sides. Categories are first put in order from a to b.
fn own_ranks(column: &Column, sides: Sides) -> Vec<Values> {
    let (cells, n_cells) =
        if column.categorical { (&column.bins, column.n_bins()) } else { (&column.slices, SLICES) };
    let mut counts = vec![[0.0_f32; 2]; n_cells + 1];
    for (side, parts) in sides.iter().enumerate() {
        let rows = parts.iter().flat_map(|part| &part.rows);
        rows.for_each(|&row| counts[cells[row as usize] as usize][side] += 1.0);
    }
    let mut order: Vec<usize> = (0..n_cells).collect();
    if column.categorical {
        let lean = |cell: usize| (counts[cell][1] + 0.5) / (counts[cell][0] + 0.5);
        order.sort_by(|&a, &b| lean(a).total_cmp(&lean(b)));
    }
    let total: f32 = counts.as_flattened().iter().sum();
    let (mut spans, mut below) = (vec![(f32::NAN, 0.0); counts.len()], 0.0);
    for cell in order {
        spans[cell] = (below, (counts[cell][0] + counts[cell][1]) / total);
        below += spans[cell].1;
    }
    let rank = |&row: &u32| {
        let (cell, place) = (cells[row as usize], column.places[row as usize]);
        let ((start, width), [low, high]) = (spans[cell as usize], column.spans[row as usize]);
        let within = match column.categorical {
            true => (place - low) / (high - low),
            false => place * SLICES as f32 - f32::from(cell),
        };
        start + width * within
    };
    sides.into_iter().flatten().map(|part| Values::new(part.rows.iter().map(rank).collect())).collect()
}

/// The mean and the variance of several parts together.
fn pooled(parts: &[&Values]) -> (f32, f32) {
    let count: f32 = parts.iter().map(|part| part.count).sum();
    let mean = parts.iter().map(|part| part.count * part.mean).sum::<f32>() / count;
    let squares = parts.iter().map(|part| part.squares + part.count * (part.mean - mean).powi(2));
    (mean, squares.sum::<f32>() / count)
}

/// The rows in each step of the line. Each column votes on a row's position, from 0 at a's mean to 1 at b's.
fn profile(sides: Sides, scale: Scale) -> [f32; 2 * STEPS] {
    let parts = sides.concat();
    let [a, b] = sides.map(|parts| parts.iter().map(|part| part.rows.len()).sum::<usize>());
    // The sample is in random order, so a part's first rows are as good as any.
    let stride = (a.min(b) / ENOUGH).max(1);
    let blank = |part: &&Part| [(); 2].map(|()| vec![0.0_f32; part.rows.len().div_ceil(stride)]);
    let mut votes: Vec<[Vec<f32>; 2]> = parts.iter().map(blank).collect();
    for (slot, column) in parts[0].columns.iter().enumerate() {
        let is_ranked = column.categorical || (scale == Scale::OwnRanks && column.continuous);
        let own = is_ranked.then(|| own_ranks(column, sides));
        let values: Vec<&Values> = match &own {
            Some(own) => own.iter().collect(),
            None if scale == Scale::Levels => parts.iter().map(|part| &part.levels()[slot]).collect(),
            None => parts.iter().map(|part| &part.places()[slot]).collect(),
        };
        let (of_a, of_b) = values.split_at(sides[0].len());
        let ((from, spread_a), (to, spread_b)) = (pooled(of_a), pooled(of_b));
        let slope = (to - from) / (spread_a + spread_b + 1e-4);
        vectorized!(for ([sums, weights], values) in votes.iter_mut().zip(&values) {
            let (shift, full) = (values.mean - from, slope * (to - from));
            for ((sum, weight), offset) in sums.iter_mut().zip(weights).zip(&values.offsets) {
                let term = slope * (offset + shift);
                *sum += if term.is_nan() { 0.0 } else { term };
                *weight += if term.is_nan() { 0.0 } else { full };
            }
        });
    }
    let mut counts = [0_u32; 2 * STEPS];
    for [sums, weights] in &votes {
        let positions = sums.iter().zip(weights).map(|(sum, weight)| sum / weight + 0.5);
        for position in positions.filter(|x| (0.0..2.0).contains(x)) {
            counts[(position * STEPS as f32) as usize] += 1;
        }
    }
    counts.map(|count| count as f32)
}

/// The density in the deepest valley between two classes, as a share of that of the lower peak.
fn depth_on(sides: Sides, scale: Scale) -> f32 {
    let (counts, mut below) = (profile(sides, scale), [0.0; 2 * STEPS + 1]);
    (0..2 * STEPS).for_each(|step| below[step + 1] = below[step] + counts[step]);
    let mut deepest = f32::INFINITY;
    for width in [2, 4, 8, 12] {
        // The root of a count has a standard deviation of one half, whatever its mean.
        let (mut roots, mut later) = ([0.0; 2 * STEPS], [0.0; 2 * STEPS + 1]);
        (0..=2 * STEPS - width).for_each(|at| roots[at] = (below[at + width] - below[at]).sqrt());
        (STEPS / 2..2 * STEPS).rev().for_each(|at| later[at] = greater(roots[at], later[at + 1]));
        let mut earlier = roots[..STEPS / 2].iter().copied().fold(0.0, greater);
        for at in STEPS / 2..=3 * STEPS / 2 - width {
            deepest = deepest.min((roots[at] + 0.9) / greater(earlier.min(later[at]) - 0.9, 1e-3));
            earlier = greater(earlier, roots[at]);
        }
    }
    deepest * deepest
}

fn depth(sides: Sides) -> f32 {
    let in_levels = depth_on(sides, Scale::Levels);
    if in_levels <= DEEP {
        return in_levels;
    }
    // Where a third class is dense, it takes up ranks and so tears a hole into an even class.
    // Such a hole leaves no dip at all in the ranks of the two alone.
    let in_ranks = match depth_on(sides, Scale::Places) {
        deep if deep <= DEEP && depth_on(sides, Scale::OwnRanks) >= 1.0 => in_levels,
        other => other,
    };
    in_levels.min(in_ranks)
}

pub fn are_apart([a, b]: &[Part; 2]) -> bool {
    depth([&[a], &[b]]) <= DEEP
}

/// Joins classes, the least separated first, until a valley lies between each two groups.
pub fn separated_groups(parts: &[Part]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = (0..parts.len()).map(|class| vec![class]).collect();
    let members = |group: &[usize]| group.iter().map(|&class| &parts[class]).collect::<Vec<_>>();
    let pairs = (0..parts.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let mut depths: Vec<_> = pairs.map(|(a, b)| (depth([&[&parts[a]], &[&parts[b]]]), a, b)).collect();
    while let Some(&(_, a, b)) = depths.iter().filter(|d| d.0 > DEEP).max_by(|x, y| x.0.total_cmp(&y.0)) {
        let classes = std::mem::take(&mut groups[b]);
        groups[a].extend(classes);
        depths.retain(|pair| pair.1 != b && pair.2 != b);
        for (value, x, y) in depths.iter_mut().filter(|pair| pair.1 == a || pair.2 == a) {
            *value = depth([&members(&groups[*x]), &members(&groups[*y])]);
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}
