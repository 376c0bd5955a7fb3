//! Tells real gaps from cuts through a continuum.
//!
//! Where columns are correlated, more classes always save more bits. So two classes stay apart
//! only if the rows thin out on the line between their means, in ranks or in levels.

use super::information::moments;
use super::sample::Column;

/// The valley's density must be below this share of the lower peak's, chance allowed for.
const DEEP: f64 = 0.6;
/// The line is cut into this many steps between the two means, and as many beyond them.
const STEPS: usize = 32;
/// More rows than this in the smaller class add nothing to the test.
const ENOUGH: usize = 500;

/// The places of both classes' rows in a column. Categories are first put in order from a to b.
fn places(column: &Column, scale: &[f32], sides: &[Vec<u32>; 2]) -> [Vec<f32>; 2] {
    if !column.categorical {
        return sides.each_ref().map(|rows| rows.iter().map(|&row| scale[row as usize]).collect());
    }
    let mut counts = vec![[0.0_f32; 2]; column.n_bins() + 1];
    for (side, rows) in sides.iter().enumerate() {
        rows.iter().for_each(|&row| counts[column.bins[row as usize] as usize][side] += 1.0);
    }
    let mut order: Vec<usize> = (0..column.n_bins()).collect();
    let lean = |bin: usize| (counts[bin][1] + 0.5) / (counts[bin][0] + 0.5);
    order.sort_by(|&a, &b| lean(a).total_cmp(&lean(b)));
    let (mut spans, mut below) = (vec![(f32::NAN, 0.0); counts.len()], 0.0);
    for bin in order {
        spans[bin] = (below, (counts[bin][0] + counts[bin][1]) / (sides[0].len() + sides[1].len()) as f32);
        below += spans[bin].1;
    }
    let place = |&row: &u32| {
        let row = row as usize;
        let ((start, width), [low, high]) = (spans[column.bins[row] as usize], column.spans[row]);
        start + width * (column.places[row] - low) / (high - low)
    };
    sides.each_ref().map(|rows| rows.iter().map(place).collect())
}

/// The density in the deepest valley between two classes, as a share of that of the lower peak.
fn depth(columns: &[&Column], a: &[u32], b: &[u32]) -> f64 {
    let stride = (a.len().min(b.len()) / ENOUGH).max(1);
    let sides = [a, b].map(|rows| rows.iter().copied().step_by(stride).collect::<Vec<_>>());
    match depth_on(columns, |column| &column.levels, &sides) {
        deep if deep <= DEEP => deep,
        shallow => shallow.min(depth_on(columns, |column| &column.places, &sides)),
    }
}

pub fn are_apart(columns: &[&Column], a: &[u32], b: &[u32]) -> bool {
    depth(columns, a, b) <= DEEP
}

fn depth_on(columns: &[&Column], scale: fn(&Column) -> &[f32], sides: &[Vec<u32>; 2]) -> f64 {
    // Each column votes on a row's position, from 0 at a's mean to 1 at b's.
    let mut votes = vec![(0.0, 0.0); sides[0].len() + sides[1].len()];
    for column in columns {
        let places = places(column, scale(column), sides);
        let [(from, spread_a), (to, spread_b)] = places.each_ref().map(|side| moments(side.iter().copied()));
        let slope = (to - from) / (spread_a + spread_b + 1e-4);
        for (vote, place) in votes.iter_mut().zip(places.iter().flatten()) {
            let term = slope * (place - from);
            if !term.is_nan() {
                *vote = (vote.0 + term, vote.1 + slope * (to - from));
            }
        }
    }
    let mut counts = [0.0_f64; 2 * STEPS];
    for position in votes.iter().map(|(sum, weight)| sum / weight).filter(|x| (-0.5..1.5).contains(x)) {
        counts[(((position + 0.5) * STEPS as f32) as usize).min(2 * STEPS - 1)] += 1.0;
    }
    let mut deepest = f64::INFINITY;
    for width in [2, 4, 8, 12] {
        // The root of a count has a standard deviation of one half, whatever its mean.
        let roots: Vec<f64> = counts.windows(width).map(|window| window.iter().sum::<f64>().sqrt()).collect();
        let peak = |part: &[f64]| part.iter().copied().fold(0.0, f64::max);
        for at in STEPS / 2..=3 * STEPS / 2 - width {
            let lower = peak(&roots[..at]).min(peak(&roots[at..]));
            deepest = deepest.min(((roots[at] + 0.9) / (lower - 0.9).max(1e-3)).powi(2));
        }
    }
    deepest
}

/// Joins classes, the least separated first, until a valley lies between each two groups.
pub fn separated_groups(columns: &[&Column], mut rows: Vec<Vec<u32>>) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = (0..rows.len()).map(|class| vec![class]).collect();
    let pairs = (0..rows.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let mut depths: Vec<_> = pairs.map(|(a, b)| (depth(columns, &rows[a], &rows[b]), a, b)).collect();
    while let Some(&(_, a, b)) = depths.iter().filter(|d| d.0 > DEEP).max_by(|x, y| x.0.total_cmp(&y.0)) {
        let (classes, moved) = (std::mem::take(&mut groups[b]), std::mem::take(&mut rows[b]));
        groups[a].extend(classes);
        rows[a].extend(moved);
        depths.retain(|pair| pair.1 != b && pair.2 != b);
        for (value, x, y) in depths.iter_mut().filter(|pair| pair.1 == a || pair.2 == a) {
            *value = depth(columns, &rows[*x], &rows[*y]);
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}
