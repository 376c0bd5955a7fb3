//! Gaussian mixtures by EM (Dempster, Laird and Rubin, 1977).
//!
//! `fit` does the E step and the sums of the M step in one pass, so it never holds the
//! responsibilities of more than a tile. `expect` and `maximize` are the steps alone.

use std::f64::consts::TAU;

use super::lanes::{add_across, lanes_for, load, task_rows};
use super::moments::{Moments, Shape, Sums, finish_all};
use super::{check_finite, check_not_empty};
use crate::ensure;
use crate::error::{Error, Result};
use crate::job::{Job, blocks, parts};
use crate::linalg::whitening;
use crate::model::tile::{Lane, TILE};
use crate::table::{Rows, Table};

/// A component this far below a row's best, in logs, gets none of it. That spares the
/// exponential, and keeps subnormal numbers, which are slow, out of the sums.
const NEGLIGIBLE: f64 = -50.0;

#[derive(Clone)]
pub struct Gaussian {
    pub weight: f64,
    pub mean: Vec<f64>,
    /// A matrix or its diagonal, by the mixture's shape.
    pub covariance: Vec<f64>,
}

#[derive(Clone)]
pub struct Mixture {
    pub shape: Shape,
    pub components: Vec<Gaussian>,
}

/// How moments become covariances.
#[derive(Clone, Copy)]
pub struct Form {
    pub shape: Shape,
    /// All components share the pooled covariance.
    pub tied: bool,
    /// The share of each column's total variance that is added to the diagonal.
    pub ridge: f64,
}

pub struct Fit {
    pub mixture: Mixture,
    /// Each row's most probable component.
    pub labels: Vec<i32>,
    /// The mean over the rows.
    pub log_likelihood: f64,
    pub n_iter: usize,
}

/// The M step. A group with no weight stays, with weight 0 and the Gaussian of all rows.
pub fn maximize(groups: &[Moments], form: Form) -> Result<Mixture> {
    ensure!((0.0..f64::INFINITY).contains(&form.ridge), "ridge must be finite and not negative");
    let all = groups.iter().cloned().reduce(|a, b| a.merged(&b, form.shape)).filter(|all| all.weight > 0.0);
    let all = all.ok_or_else(|| Error::Invalid("no row is in any component".into()))?;
    let step = form.shape.diagonal_step(all.mean.len());
    let covariance = |scatter: &[f64], weight: f64| {
        let mut values: Vec<f64> = scatter.iter().map(|sum| sum / weight).collect();
        for (value, &total) in values.iter_mut().zip(&all.scatter).step_by(step) {
            *value += form.ridge * if total > 0.0 { total / all.weight } else { 1.0 };
        }
        values
    };
    let pooled = form.tied.then(|| {
        let sum = |entry: usize| groups.iter().map(|group| group.scatter[entry]).sum();
        covariance(&(0..all.scatter.len()).map(sum).collect::<Vec<f64>>(), all.weight)
    });
    let component = |group: &Moments| {
        let source = if group.weight > 0.0 { group } else { &all };
        let covariance = pooled.clone().unwrap_or_else(|| covariance(&source.scatter, source.weight));
        Gaussian { weight: group.weight / all.weight, mean: source.mean.clone(), covariance }
    };
    Ok(Mixture { shape: form.shape, components: groups.iter().map(component).collect() })
}

/// A component as the E step needs it: ln(weight · density) = `height` - |`factor` (x - mean)|² / 2.
pub struct Whitened {
    /// A lower triangular matrix, or a diagonal.
    pub factor: Vec<f64>,
    pub height: f64,
}

impl Mixture {
    pub fn whitened(&self, width: usize) -> Result<Vec<Whitened>> {
        let fits = |one: &Gaussian| one.mean.len() == width && one.covariance.len() == self.shape.len(width);
        ensure!(self.components.iter().all(fits), "the mixture does not have {width} columns");
        let weights = || self.components.iter().map(|one| one.weight);
        ensure!(
            weights().all(|w| w >= 0.0) && weights().any(|w| w > 0.0),
            "the mixture needs positive weights"
        );
        let whiten = |one: &Gaussian| {
            let factor = match self.shape {
                Shape::Full => whitening(&one.covariance, width)?,
                Shape::Diagonal => one.covariance.iter().map(|variance| variance.sqrt().recip()).collect(),
            };
            let scale: f64 = factor.iter().step_by(self.shape.diagonal_step(width)).map(|x| x.ln()).sum();
            let height = one.weight.ln() + scale - 0.5 * width as f64 * TAU.ln();
            scale.is_finite().then_some(Whitened { factor, height })
        };
        let all: Option<Vec<_>> = self.components.iter().map(whiten).collect();
        all.ok_or_else(|| {
            Error::Invalid("a covariance is singular; raise ridge, or set scale='standard'".into())
        })
    }
}

/// One thread's E step, a tile at a time.
struct Posterior<'a> {
    mixture: &'a Mixture,
    whitened: &'a [Whitened],
    lanes: Vec<Lane>,
    offsets: Vec<Lane>,
    /// A lane of responsibilities per component.
    shares: Vec<Lane>,
    labels: [i32; TILE],
}

impl<'a> Posterior<'a> {
    fn new(table: &Table, mixture: &'a Mixture, whitened: &'a [Whitened]) -> Self {
        let shares = vec![Lane::default(); whitened.len()];
        Self {
            mixture,
            whitened,
            lanes: lanes_for(table),
            offsets: lanes_for(table),
            shares,
            labels: [0; TILE],
        }
    }

    /// Fills `shares` with ln(weight · density).
    #[inline(always)]
    fn measure(&mut self, len: usize) {
        let (width, mut axis) = (self.lanes.len(), Lane::default());
        for ((one, whitened), out) in self.mixture.components.iter().zip(self.whitened).zip(&mut self.shares)
        {
            out.0.fill(0.0);
            if self.mixture.shape == Shape::Diagonal {
                let values = one.mean.iter().copied().zip(whitened.factor.iter().copied());
                add_across(&self.lanes, values, len, out, |x, (mean, factor)| ((x - mean) * factor).powi(2));
            } else {
                for ((lane, mean), offsets) in self.lanes.iter().zip(&one.mean).zip(&mut self.offsets) {
                    offsets.0.iter_mut().zip(&lane.0).for_each(|(offset, x)| *offset = x - mean);
                }
                for (index, row) in whitened.factor.chunks(width).enumerate() {
                    axis.0.fill(0.0);
                    add_across(&self.offsets, row[..=index].iter().copied(), len, &mut axis, |x, y| x * y);
                    out.0.iter_mut().zip(&axis.0).for_each(|(sum, z)| *sum += z * z);
                }
            }
            out.0.iter_mut().for_each(|value| *value = whitened.height - 0.5 * *value);
        }
    }

    /// Loads rows, fills `shares` and `labels`, and returns the rows' log-likelihood.
    fn run(&mut self, table: &Table, rows: &Rows) -> f64 {
        let len = rows.len();
        load(table, rows, &mut self.lanes);
        crate::vectorized!({
            self.measure(len);
            let (mut best, mut total) = ([f64::NEG_INFINITY; TILE], [0.0; TILE]);
            for (label, logs) in self.shares.iter().enumerate() {
                for i in 0..TILE {
                    let (log, old, winner) = (logs.0[i], best[i], self.labels[i]);
                    self.labels[i] = if log > old { label as i32 } else { winner };
                    best[i] = if log > old { log } else { old };
                }
            }
            for shares in &mut self.shares {
                for ((share, best), total) in shares.0[..len].iter_mut().zip(&best).zip(&mut total) {
                    *share = if *share - best < NEGLIGIBLE { 0.0 } else { (*share - best).exp() };
                    *total += *share;
                }
                shares.0[len..].fill(0.0);
            }
            for shares in &mut self.shares {
                shares.0[..len].iter_mut().zip(&total).for_each(|(share, total)| *share /= total);
            }
            best[..len].iter().zip(&total).map(|(best, total)| best + total.ln()).sum()
        })
    }
}

/// The E step: writes each row's responsibilities, row by row, and returns the mean log-likelihood.
pub fn expect(job: &Job, table: &Table, mixture: &Mixture, out: &mut [f64]) -> Result<f64> {
    check_not_empty(table)?;
    let whitened = mixture.whitened(table.n_columns())?;
    let (n_rows, count, size) = (table.n_rows(), whitened.len(), task_rows(table.n_rows()));
    let tasks = blocks(n_rows, size).zip(out.chunks_mut(size * count));
    let scratch = || Posterior::new(table, mixture, &whitened);
    let found = job.map_with(tasks, scratch, |posterior, (rows, out)| {
        let mut likelihood = 0.0;
        for (span, out) in parts(rows, TILE).zip(out.chunks_mut(TILE * count)) {
            job.check()?;
            likelihood += posterior.run(table, &Rows::Span(span));
            for (index, shares) in posterior.shares.iter().enumerate() {
                out[index..].iter_mut().step_by(count).zip(&shares.0).for_each(|(out, &share)| *out = share);
            }
        }
        Ok(likelihood)
    })?;
    check_finite(found.iter().sum::<f64>() / n_rows as f64)
}

/// An E step that writes labels, and gives the mean log-likelihood and the next M step's moments.
fn sweep(job: &Job, table: &Table, mixture: &Mixture, labels: &mut [i32]) -> Result<(f64, Vec<Moments>)> {
    let (n_rows, width, size) = (table.n_rows(), table.n_columns(), task_rows(table.n_rows()));
    let whitened = mixture.whitened(width)?;
    let means = || mixture.components.iter().map(|one| one.mean.as_slice());
    let tasks = blocks(n_rows, size).zip(labels.chunks_mut(size));
    let scratch = || Posterior::new(table, mixture, &whitened);
    let found = job.map_with(tasks, scratch, |posterior, (rows, labels)| {
        let mut sums: Vec<Sums> = means().map(|_| Sums::new(mixture.shape, width)).collect();
        let mut likelihood = 0.0;
        for (span, labels) in parts(rows, TILE).zip(labels.chunks_mut(TILE)) {
            job.check()?;
            likelihood += posterior.run(table, &Rows::Span(span));
            labels.copy_from_slice(&posterior.labels[..labels.len()]);
            for ((sums, shares), mean) in sums.iter_mut().zip(&posterior.shares).zip(means()) {
                sums.add(&posterior.lanes, shares, labels.len(), mean, &mut posterior.offsets);
            }
        }
        Ok((likelihood, sums))
    })?;
    let (likelihoods, sums): (Vec<f64>, Vec<_>) = found.into_iter().unzip();
    Ok((check_finite(likelihoods.iter().sum::<f64>() / n_rows as f64)?, finish_all(sums, means())?))
}

/// EM from the moments of a first grouping, until the mean log-likelihood changes by `tolerance` or less.
pub fn fit(
    job: &Job,
    table: &Table,
    start: &[Moments],
    form: Form,
    max_iter: usize,
    tolerance: f64,
) -> Result<Fit> {
    let (mut mixture, mut labels) = (maximize(start, form)?, vec![0; table.n_rows()]);
    let (mut previous, mut n_iter) = (f64::NEG_INFINITY, 0);
    job.expect(max_iter);
    loop {
        let (log_likelihood, groups) = sweep(job, table, &mixture, &mut labels)?;
        if n_iter == max_iter || (log_likelihood - previous).abs() <= tolerance {
            job.advance(max_iter - n_iter);
            return Ok(Fit { mixture, labels, log_likelihood, n_iter });
        }
        (mixture, previous, n_iter) = (maximize(&groups, form)?, log_likelihood, n_iter + 1);
        job.advance(1);
    }
}
