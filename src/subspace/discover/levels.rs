//! A scale that is rid of skew and still shows gaps, which ranks close.

use super::information::standardize;

/// A column is continuous if no value holds more than this share of its rows.
const TIED: f64 = 0.08;
/// A least value with this share, in a column of many values, is a state of its own: "none".
const SPIKE: f64 = 0.15;
const MANY_VALUES: usize = 20;

/// Sorted values with their rows.
pub type Cells<'a> = &'a [(f64, usize)];

pub fn is_continuous(ties: &[Cells], n_known: usize) -> bool {
    ties.len() >= MANY_VALUES && ties.iter().all(|tie| tie.len() as f64 <= (TIED * n_known as f64).max(2.0))
}

/// Whether the least of many values is so common that it is a state of its own.
pub fn has_none(ties: &[Cells], n_known: usize) -> bool {
    ties.len() >= MANY_VALUES && ties[0].len() as f64 >= SPIKE * n_known as f64
}

/// The shifted logarithm, from either end, under which these sorted values are nearest to normal.
fn unskewing(order: Cells) -> impl Fn(f64) -> f64 {
    let (low, high) = (order[0].0 / 2.0, order[order.len() - 1].0 / 2.0);
    let shifted = move |x: f64, (from_top, shift): (bool, f64)| {
        let part = if from_top { high - x / 2.0 } else { x / 2.0 - low } / (high - low);
        (part.max(0.0) + shift).ln()
    };
    let stride = order.len().div_ceil(100);
    let misfit = |choice: (bool, f64)| {
        let logs = order.iter().skip(stride / 2).step_by(stride).map(|cell| shifted(cell.0, choice));
        let [n, sum, squares] = logs.fold([0.0; 3], |[n, s, q], y| [n + 1.0, s + y, q + y * y]);
        ((squares / n - (sum / n).powi(2)).ln() / 2.0 + sum / n, choice)
    };
    let choices = (-1..12).flat_map(|power| [false, true].map(|from_top| (from_top, 0.3_f64.powi(power))));
    let best = choices.map(misfit).min_by(|a, b| a.0.total_cmp(&b.0)).map_or((false, 1.0), |best| best.1);
    move |x| if best.0 { -shifted(x, best) } else { shifted(x, best) }
}

/// Each row's level, with mean 0 and variance 1. A column with many ties keeps its places.
pub fn levels(order: Cells, ties: &[Cells], places: &[f32], continuous: bool) -> Vec<f32> {
    let mut levels = places.to_vec();
    if continuous {
        // Rounded values are spread over their step, lest the steps look like gaps.
        let mut steps: Vec<f64> = ties.windows(2).map(|pair| pair[1][0].0 - pair[0][0].0).collect();
        let step = *steps.select_nth_unstable_by(ties.len() / 2, f64::total_cmp).1;
        let unskewed = unskewing(order);
        for tie in ties {
            for (&(value, row), index) in tie.iter().zip(0..) {
                let part = (f64::from(index) + 0.5) / tie.len() as f64 - 0.5;
                levels[row] = unskewed(value + part * step) as f32;
            }
        }
    } else if has_none(ties, order.len()) {
        ties[0].iter().for_each(|&(_, row)| levels[row] = 0.0);
    }
    standardize(&mut levels);
    levels
        .iter()
        .zip(places)
        .map(|(level, place)| if place.is_nan() { *place } else { level.clamp(-5.0, 5.0) })
        .collect()
}

/// Moves a cut by up to `reach` ranks into a gap of the sorted levels, if one is there.
pub fn into_gap(sorted: &[f32], cut: usize, reach: usize) -> usize {
    let depth = (reach / 4).clamp(1, 12);
    let (first, last) =
        (cut.saturating_sub(reach).max(2 * depth), (cut + reach).min(sorted.len() - 2 * depth));
    let room = |at: usize| (0..depth).map(|step| sorted[at + step] - sorted[at - 1 - step]).sum::<f32>();
    let mut rooms: Vec<(f32, usize)> = (first..last).map(|at| (room(at), at)).collect();
    rooms.sort_by(|a, b| b.0.total_cmp(&a.0));
    match rooms.first() {
        Some(&(widest, at)) if widest > 2.5 * rooms[rooms.len() / 2].0 && at > first && at + 1 < last => at,
        _ => cut,
    }
}
