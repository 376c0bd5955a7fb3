//! Greedy k-means++ (Arthur and Vassilvitskii, 2007).
//!
//! Each step draws a few rows in proportion to their squared distance from the centres so far,
//! and keeps the one that lowers the sum of those distances most. One pass serves all the draws.

use rand::RngExt;

use super::lanes::{band_for, by_column, distances_to, dot, rows_of, task_rows};
use super::nearest::{self, euclidean, own_distances};
use super::{check_finite, check_not_empty};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks};
use crate::model::tile::{Lane, TILE};
use crate::random::{Rng, sample_rows};
use crate::table::{Rows, Table};

/// What is known about one tile of rows.
struct Patch {
    len: usize,
    /// Zero beyond the rows, like `closest`.
    weights: Lane,
    /// The squared distance to the nearest centre, and its weighted sum.
    closest: Lane,
    potential: f64,
    /// The same two if a candidate were added.
    trials: Vec<Lane>,
    potentials: Vec<f64>,
}

/// The position that a point of `0..Σ masses` falls on, and how far into it. Never one of mass 0.
pub fn locate(masses: impl Iterator<Item = f64>, mut point: f64) -> (usize, f64) {
    let mut found = (0, 0.0);
    for (index, mass) in masses.enumerate().filter(|&(_, mass)| mass > 0.0) {
        found = (index, point);
        if point < mass {
            break;
        }
        point -= mass;
    }
    found
}

fn draw(patches: &[Patch], total: f64, rng: &mut Rng) -> u32 {
    let (index, rest) = locate(patches.iter().map(|patch| patch.potential), total * rng.random::<f64>());
    let Patch { len, weights, closest, .. } = &patches[index];
    (index * TILE + locate((0..*len).map(|i| weights.0[i] * closest.0[i]), rest).0) as u32
}

/// Fills each patch's trials. Before the first centre, `closest` only serves the draw.
fn try_candidates(job: &Job, table: &Table, rows: &[u32], first: bool, patches: &mut [Patch]) -> Result<()> {
    let (candidates, size) = (rows_of(table, rows), task_rows(table.n_rows()));
    let tasks = (0..).step_by(size).zip(patches.chunks_mut(size / TILE));
    let work = |band: &mut Vec<Lane>, (start, patches): (usize, &mut [Patch])| {
        for (start, patch) in (start..).step_by(TILE).zip(patches) {
            let (len, trials) = (patch.len, &mut patch.trials[..rows.len()]);
            distances_to(table, start..start + len, &candidates, band, trials, |offset| offset * offset);
            crate::vectorized!(for (trial, potential) in trials.iter_mut().zip(&mut patch.potentials) {
                if !first {
                    for (new, &old) in trial.0.iter_mut().zip(&patch.closest.0) {
                        *new = if old < *new { old } else { *new };
                    }
                }
                trial.0[len..].fill(0.0);
                *potential = dot(trial, &patch.weights, len);
            });
        }
        Ok(())
    };
    job.map_with(tasks, || band_for(table), work).map(drop)
}

/// The rows chosen as centres: `count`, or as many as are distinct and have weight.
pub fn plus_plus(
    job: &Job,
    table: &Table,
    weights: Option<&[f64]>,
    count: usize,
    rng: &mut Rng,
) -> Result<Vec<u32>> {
    plus_plus_with(job, table, weights, count, 1, rng)
}

/// `plus_plus` with `effort` times the usual draws in each step.
pub fn plus_plus_with(
    job: &Job,
    table: &Table,
    weights: Option<&[f64]>,
    count: usize,
    effort: usize,
    rng: &mut Rng,
) -> Result<Vec<u32>> {
    check_not_empty(table)?;
    let n_trials = effort * (2 + (count.min(table.n_rows()) as f64).ln() as usize);
    let patch = |rows: std::ops::Range<usize>| {
        let (len, mut lane) = (rows.len(), Lane::default());
        match weights {
            Some(weights) => lane.0[..len].copy_from_slice(&weights[rows]),
            None => lane.0[..len].fill(1.0),
        }
        let (closest, trials) = (Lane([1.0; TILE]), vec![Default::default(); n_trials]);
        Patch {
            len,
            potential: dot(&lane, &closest, len),
            weights: lane,
            closest,
            trials,
            potentials: vec![0.0; n_trials],
        }
    };
    let mut patches: Vec<Patch> = blocks(table.n_rows(), TILE).map(patch).collect();
    let mut total: f64 = patches.iter().map(|patch| patch.potential).sum();
    let mut chosen = Vec::new();
    while chosen.len() < count && total > 0.0 {
        let first = chosen.is_empty();
        let rows: Vec<u32> =
            (0..if first { 1 } else { n_trials }).map(|_| draw(&patches, total, rng)).collect();
        try_candidates(job, table, &rows, first, &mut patches)?;
        let potential =
            |trial: usize| (trial, patches.iter().map(|patch| patch.potentials[trial]).sum::<f64>());
        let (best, least) =
            (0..rows.len()).map(potential).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        for patch in &mut patches {
            patch.closest.clone_from(&patch.trials[best]);
            patch.potential = patch.potentials[best];
        }
        total = check_finite(least)?;
        if first && total < 1e-280 {
            let distinguishable = |range: f64| range == 0.0 || range > 1e-140;
            let widest =
                table.summarize(job)?.iter().map(|column| column.max - column.min).fold(0.0, f64::max);
            ensure!(distinguishable(widest), "the values are too small to be squared; set scale='standard'");
        }
        chosen.push(rows[best]);
    }
    Ok(chosen)
}

/// A table whose rows' distances are about in proportion to these, in few enough columns for many
/// passes; `None` if this one is narrow enough.
///
/// Each column is added, with a random factor, to a random column in each half of the new table
/// (Charikar, Chen and Farach-Colton, 2002), so that two columns hardly ever meet in both. The
/// factors' sizes vary, so that distinct rows stay distinct.
pub fn sketch(job: &Job, table: &Table, rng: &mut Rng) -> Result<Option<Table>> {
    const HALF: usize = 64;
    let width = table.n_columns();
    if width < 6 * HALF {
        return Ok(None);
    }
    // A run of `HALF` columns shares one random rotation, so that it is added as a whole.
    let mut run = || -> (usize, [f64; HALF]) {
        let factor = |_| rng.random_range(0.9..1.1) * if rng.random() { 1.0 } else { -1.0 };
        let factors = std::array::from_fn(factor);
        (rng.random_range(0..HALF), factors)
    };
    let halves = [(); 2].map(|()| Vec::from_iter((0..width.div_ceil(HALF)).map(|_| run())));
    let rows = job.map(blocks(table.n_rows(), 32), |rows| {
        let values = table.gather(&Vec::from_iter(0..width), &Rows::Span(rows.clone()));
        let mut out = Vec::with_capacity(rows.len() * 2 * HALF);
        crate::vectorized!(for row in values.chunks(width) {
            for runs in &halves {
                let mut sums = [0.0; 2 * HALF];
                for (part, (rotation, factors)) in row.chunks(HALF).zip(runs) {
                    for ((sum, x), factor) in sums[*rotation..].iter_mut().zip(part).zip(factors) {
                        *sum += x * factor;
                    }
                }
                out.extend((0..HALF).map(|at| sums[at] + sums[at + HALF]));
            }
        });
        Ok(out)
    })?;
    by_column(&Table::from_rows(rows.concat(), 2 * HALF)?, &Rows::Span(0..table.n_rows())).map(Some)
}

/// About `size` weighted rows on which any centres cost about what they do on the table.
///
/// Half are drawn by weight and half by their cost under rough centres, so that a few far rows
/// are not missed (Bachem, Lucic and Krause, 2018).
pub fn coreset(
    job: &Job,
    table: &Table,
    weights: Option<&[f64]>,
    count: usize,
    size: usize,
    rng: &mut Rng,
) -> Result<(Table, Vec<f64>)> {
    let even = by_column(table, &Rows::Picked(&sample_rows(rng, table.n_rows(), size / 4)))?;
    let centers = rows_of(&even, &plus_plus(job, &even, None, count, rng)?);
    let labels = nearest::labels(job, table, &euclidean(&centers, table.n_columns())?)?;
    let distances = own_distances(job, table, &centers, &labels)?;
    let weighted = || {
        distances.iter().enumerate().map(|(row, &distance)| (weights.map_or(1.0, |all| all[row]), distance))
    };
    let (mass, cost) = weighted()
        .fold((0.0, 0.0), |(mass, cost), (weight, distance)| (mass + weight, cost + weight * distance));
    let cost = check_finite(cost)?.max(f64::MIN_POSITIVE);
    let (mut rows, mut kept) = (Vec::new(), Vec::new());
    for ((weight, distance), row) in weighted().zip(0..) {
        let chance = (0.5 * size as f64 * (weight / mass + weight * distance / cost)).min(1.0);
        if rng.random::<f64>() < chance {
            rows.push(row);
            kept.push(weight / chance);
        }
    }
    Ok((by_column(table, &Rows::Picked(&rows))?, kept))
}
