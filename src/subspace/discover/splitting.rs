//! The partitions that one group of columns offers, found by splitting one class at a time.

use super::classes::{Classes, MAX_CLASSES};
use super::factors::factors;
use super::information::standardize;
use super::sample::{Column, Sample};
use super::valleys::{are_apart, separated_groups};
use crate::error::Result;
use crate::job::Job;

/// A partition has more classes than this only if they leave no dependence among its columns.
const MANY: usize = 12;
/// Rows lie along a gradient if its variance is this much above chance; that of one column is 1.
pub const SLANTED: f32 = 0.2;
/// Splitting ends after so many splits in a row that found no further gap.
const PATIENCE: usize = 4;
/// How many classes are tried before splitting is given up.
const ATTEMPTS: usize = 3;
const LEAST_ROWS: usize = 5;

/// A partition, and whether gaps lie between its classes. If not, it halves a gradient.
pub struct Offer {
    pub classes: Classes,
    pub gaps: bool,
}

/// The variance along the main axis of some rows, and the rows on either side of its middle.
///
/// This is power iteration; a category takes its rows' mean score. With `alike`, every column
/// weighs the same, and the axis is that of the correlations.
fn halve(columns: &[&Column], rows: &[u32], alike: bool) -> (f32, [Vec<u32>; 2]) {
    let centred = |column: &&Column| {
        let scale = if alike { &column.places } else { &column.levels };
        let mut values: Vec<f32> = rows.iter().map(|&row| scale[row as usize]).collect();
        let deviation = standardize(&mut values);
        if !alike {
            values.iter_mut().for_each(|value| *value *= deviation);
        }
        values
    };
    let values: Vec<Vec<f32>> = columns.iter().map(centred).collect();
    let (mut scores, mut eigenvalue) = (vec![0.0; rows.len()], 0.0);
    for (index, values) in values.iter().enumerate() {
        scores.iter_mut().zip(values).for_each(|(score, value)| *score += value / (index + 1) as f32);
    }
    for _ in 0..6 {
        let mut next = vec![0.0; rows.len()];
        for (column, values) in columns.iter().zip(&values) {
            if column.categorical {
                let bins = || rows.iter().map(|&row| column.bins[row as usize] as usize);
                let mut sums = vec![(0.0, 1.0); column.n_bins() + 1];
                bins()
                    .zip(&scores)
                    .for_each(|(bin, score)| sums[bin] = (sums[bin].0 + score, sums[bin].1 + 1.0));
                bins().zip(&mut next).for_each(|(bin, score)| *score += sums[bin].0 / sums[bin].1);
            } else {
                let slope = dot(values, &scores) / rows.len() as f32;
                next.iter_mut().zip(values).for_each(|(score, value)| *score += slope * value);
            }
        }
        eigenvalue = standardize(&mut next);
        scores = next;
    }
    let mut sides = [Vec::new(), Vec::new()];
    rows.iter().zip(scores).for_each(|(&row, score)| sides[usize::from(score > 0.0)].push(row));
    (eigenvalue, sides)
}

/// How far the greatest eigenvalue of some rows' correlations is above chance, and one half of them.
pub fn dependence(columns: &[&Column], rows: &[u32]) -> (f32, Vec<u32>) {
    let (eigenvalue, [side, _]) = halve(columns, rows, true);
    (eigenvalue - (1.0 + (columns.len() as f32 / rows.len() as f32).sqrt()).powi(2), side)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.chunks(8).zip(b.chunks(8)) {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum += a * b);
    }
    sums.iter().sum()
}

fn is_discrete(columns: &[&Column]) -> bool {
    2 * columns.iter().filter(|column| column.categorical || column.n_bins() <= 2).count() > columns.len()
}

/// The fit with one class more: by a split at a gap, or else one that saves more than `saved` nats.
fn split(sample: &Sample, columns: &[&Column], classes: &Classes, saved: f64) -> Option<(Classes, f64)> {
    let refit = |side: &[u32], steps: usize| {
        let mut labels = classes.labels();
        side.iter().for_each(|&row| labels[row as usize] = classes.count as u8);
        let mut finer = Classes::from_labels(&labels, classes.count + 1);
        let nats = finer.fit(sample, columns, steps);
        finer.rows().iter().all(|rows| rows.len() >= LEAST_ROWS).then_some((finer, nats))
    };
    let mut large = classes.rows();
    large.retain(|rows| rows.len() >= 2 * LEAST_ROWS);
    large.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    // The first split must not depend on gaps: it is also how a gradient is halved.
    if classes.count > 1 && !is_discrete(columns) {
        let halves = large.iter().map(|rows| halve(columns, rows, false).1);
        let mut at_gaps = halves.filter(|[a, b]| are_apart(columns, a, b)).take(ATTEMPTS);
        // EM sees no gap that lies in one column alone, and would blur it.
        if let Some(finer) = at_gaps.find_map(|[side, _]| refit(&side, 1)) {
            return Some(finer);
        }
    }
    let by_dependence = |rows: &Vec<u32>| {
        let (excess, side) = dependence(columns, rows);
        (rows.len() as f32 * excess, side)
    };
    let mut halves: Vec<_> = large.iter().map(by_dependence).collect();
    halves.sort_by(|a, b| b.0.total_cmp(&a.0));
    halves.iter().take(ATTEMPTS).find_map(|(_, side)| refit(side, 25).filter(|finer| finer.1 > saved))
}

/// For each number of classes, the best partition that these columns give; and its factors.
pub fn offers(job: &Job, sample: &Sample, group: &[usize], max_classes: usize) -> Result<Vec<Offer>> {
    let columns: Vec<&Column> = group.iter().map(|&index| &sample.columns[index]).collect();
    // Categories and flags have no continuum to cut through.
    let discrete = is_discrete(&columns);
    let (mut classes, mut saved) = (Classes::from_labels(&vec![0; sample.n_rows], 1), f64::NEG_INFINITY);
    let (mut best, mut most, mut fruitless) = (Vec::<(f64, Offer)>::new(), 1, 0);
    while fruitless < PATIENCE && classes.count < if discrete { MANY } else { MAX_CLASSES } {
        job.check()?;
        let Some(finer) = split(sample, &columns, &classes, saved) else { break };
        (classes, saved) = finer;
        let groups = match discrete {
            true => (0..classes.count).map(|class| vec![class]).collect(),
            false => separated_groups(&columns, classes.rows()),
        };
        if groups.len() > MANY && groups.len() + 2 < classes.count {
            break;
        }
        (most, fruitless) = if groups.len() > most { (groups.len(), 0) } else { (most, fruitless + 1) };
        let gaps = groups.len() > 1;
        if gaps || classes.count == 2 {
            let classes = if gaps { classes.joined(&groups) } else { classes.clone() };
            let nats = columns.iter().map(|c| classes.saving(sample, c)).sum::<f64>() - classes.cost(sample);
            let rival = best.iter().position(|(_, o)| (o.classes.count, o.gaps) == (classes.count, gaps));
            match rival {
                Some(index) if best[index].0 >= nats => {}
                Some(index) => best[index] = (nats, Offer { classes, gaps }),
                None => best.push((nats, Offer { classes, gaps })),
            }
        }
    }
    let is_plain = |classes: &Classes| {
        let left = classes.rows().into_iter().map(|rows| rows.len() as f32 * dependence(&columns, &rows).0);
        left.sum::<f32>() < SLANTED * sample.n_rows as f32
    };
    let finest = best.iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let parts = finest.map_or(Vec::new(), |(_, offer)| factors(&columns, &offer.classes));
    let parts = parts.into_iter().map(|classes| Offer { classes, gaps: true });
    let all = best.into_iter().map(|(_, offer)| offer).chain(parts);
    let fits =
        |classes: &Classes| classes.count <= max_classes && (classes.count <= MANY || is_plain(classes));
    Ok(all.filter(|offer| fits(&offer.classes)).collect())
}
