//! The partitions that one group of columns offers, found by splitting one class at a time.

use super::classes::{Classes, MAX_CLASSES};
use super::sample::{Column, Sample};
use super::valleys::{moments, separated_groups};
use crate::error::Result;
use crate::job::Job;

/// Splitting goes beyond this many classes only while nearly all of them are apart.
const MANY: usize = 12;
/// How many classes are tried before splitting is given up.
const ATTEMPTS: usize = 3;
const LEAST_ROWS: usize = 5;

/// A partition, and whether gaps lie between its classes. If not, it halves a gradient.
pub struct Offer {
    pub classes: Classes,
    pub gaps: bool,
}

fn standardize(values: &mut [f32]) -> f32 {
    let (mean, variance) = moments(values.iter().copied());
    let scale = variance.max(1e-12).sqrt();
    values.iter_mut().for_each(|x| *x = if x.is_nan() { 0.0 } else { (*x - mean) / scale });
    scale
}

/// How much dependence is left among some rows, and those on one side of its main axis.
///
/// This is power iteration on the correlations of ranks; a category takes its rows' mean score.
fn halve(columns: &[&Column], rows: &[u32]) -> (f32, Vec<u32>) {
    let ranks = |column: &&Column| {
        let mut ranks: Vec<f32> =
            rows.iter().map(|&row| column.spans[row as usize]).map(|s| s[0] + s[1]).collect();
        standardize(&mut ranks);
        ranks
    };
    let ranks: Vec<Vec<f32>> = columns.iter().map(ranks).collect();
    let (mut scores, mut eigenvalue) = (vec![0.0; rows.len()], 0.0);
    for (index, ranks) in ranks.iter().enumerate() {
        scores.iter_mut().zip(ranks).for_each(|(score, rank)| *score += rank / (index + 1) as f32);
    }
    for _ in 0..8 {
        let mut next = vec![0.0; rows.len()];
        for (column, ranks) in columns.iter().zip(&ranks) {
            if column.categorical {
                let bins = || rows.iter().map(|&row| column.bins[row as usize] as usize);
                let mut sums = vec![(0.0, 1.0); column.n_bins() + 1];
                bins()
                    .zip(&scores)
                    .for_each(|(bin, score)| sums[bin] = (sums[bin].0 + score, sums[bin].1 + 1.0));
                bins().zip(&mut next).for_each(|(bin, score)| *score += sums[bin].0 / sums[bin].1);
            } else {
                let slope = dot(ranks, &scores) / rows.len() as f32;
                next.iter_mut().zip(ranks).for_each(|(score, rank)| *score += slope * rank);
            }
        }
        eigenvalue = standardize(&mut next);
        scores = next;
    }
    let chance = (1.0 + (columns.len() as f32 / rows.len() as f32).sqrt()).powi(2);
    let side = rows.iter().zip(scores).filter(|(_, score)| *score > 0.0).map(|(&row, _)| row);
    (rows.len() as f32 * (eigenvalue - chance), side.collect())
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.chunks(8).zip(b.chunks(8)) {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum += a * b);
    }
    sums.iter().sum()
}

/// The fit with one class more, if some split saves more than `saved` nats.
fn split(sample: &Sample, columns: &[&Column], classes: &Classes, saved: f64) -> Option<(Classes, f64)> {
    let large = classes.rows().into_iter().filter(|rows| rows.len() >= 2 * LEAST_ROWS);
    let mut halves: Vec<_> = large.map(|rows| halve(columns, &rows)).collect();
    halves.sort_by(|a, b| b.0.total_cmp(&a.0));
    halves.iter().take(ATTEMPTS).find_map(|(_, side)| {
        let mut labels = classes.labels();
        side.iter().for_each(|&row| labels[row as usize] = classes.count as u8);
        let mut finer = Classes::from_labels(&labels, classes.count + 1);
        let nats = finer.fit(sample, columns);
        (nats > saved && finer.rows().iter().all(|rows| rows.len() >= LEAST_ROWS)).then_some((finer, nats))
    })
}

/// For each number of classes, the best partition that these columns give.
pub fn offers(job: &Job, sample: &Sample, group: &[usize], max_classes: usize) -> Result<Vec<Offer>> {
    let columns: Vec<&Column> = group.iter().map(|&index| &sample.columns[index]).collect();
    // Categories and flags have no continuum to cut through.
    let discrete = 2 * columns.iter().filter(|c| c.categorical || c.n_bins() <= 2).count() > columns.len();
    let (mut classes, mut saved) = (Classes::from_labels(&vec![0; sample.n_rows], 1), f64::NEG_INFINITY);
    let mut best: Vec<(f64, Offer)> = Vec::new();
    while let Some(finer) = split(sample, &columns, &classes, saved) {
        job.check()?;
        (classes, saved) = finer;
        let groups = match discrete {
            true => (0..classes.count).map(|class| vec![class]).collect(),
            false => separated_groups(&columns, classes.rows()),
        };
        let gaps = groups.len() > 1;
        if (gaps || classes.count == 2) && groups.len() <= max_classes {
            let classes = if gaps { classes.joined(&groups) } else { classes.clone() };
            let nats = columns.iter().map(|c| classes.saving(sample, c)).sum::<f64>() - classes.cost(sample);
            let rival = best.iter().position(|(_, o)| (o.classes.count, o.gaps) == (classes.count, gaps));
            match rival {
                Some(index) if best[index].0 >= nats => {}
                Some(index) => best[index] = (nats, Offer { classes, gaps }),
                None => best.push((nats, Offer { classes, gaps })),
            }
        }
        let apart = !discrete && groups.len() + 2 >= classes.count;
        if classes.count >= if apart { MAX_CLASSES } else { MANY } {
            break;
        }
    }
    Ok(best.into_iter().map(|(_, offer)| offer).collect())
}
