//! Chooses the boxes' width from the data, as a share of each column's span.
//!
//! Quick greedy runs try a few widths. The run whose fitted boxes describe the rows best tells how
//! far clusters spread, and the width follows from that.

use super::extract::{Extraction, Search, Taken, Until};
use super::sample::Sample;
use crate::error::Result;
use crate::job::Job;

const TRIED: [f64; 4] = [0.16, 0.08, 0.04, 0.02];
const NARROWEST: f64 = 0.01;
/// A box is centred on a row, not on its cluster's mean, so it must reach far.
const SPREADS: f64 = 4.5;
/// A side of half-width w keeps 2w of an unrelated column's rows. β must be well above that.
const TRADE_OFF_PER_WIDTH: f64 = 3.0;

/// The paper's β of 1/4, or more where boxes are so wide that unrelated columns would join them.
pub fn trade_off_for(share: f64) -> f64 {
    (TRADE_OFF_PER_WIDTH * share).max(0.25)
}

pub fn choose(
    job: &Job,
    sample: &Sample,
    categorical: &[bool],
    min_rows: usize,
    trade_off: Option<f64>,
    seed: u64,
) -> Result<f64> {
    let runs = job.map(TRIED, |share| {
        let extraction = Extraction {
            sample,
            widths: &sample.widths(share, categorical),
            min_rows,
            trade_off: trade_off_for(share),
            search: Search::Greedy,
            until: Until::Chance,
            chose_widths: true,
            refit: true,
            seed,
        };
        let boxes = extraction.run(job)?.boxes;
        Ok((penalized_likelihood(sample, &boxes), boxes))
    })?;
    let best = runs.iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let spread = best.and_then(|(_, boxes)| upper_spread(sample, boxes));
    let widest = trade_off.map_or(TRIED[0], |trade_off| TRIED[0].min(trade_off / TRADE_OFF_PER_WIDTH));
    Ok(spread.map_or(TRIED[1], |spread| SPREADS * spread).max(NARROWEST).min(widest))
}

/// Of a density that is constant in each box and outside them, less BIC's price of two ends a side.
fn penalized_likelihood(sample: &Sample, boxes: &[Taken]) -> f64 {
    let n_rows = sample.n_rows as f64;
    let (mut total, mut rest) = (0.0, n_rows);
    for Taken { region, rows } in boxes {
        let size = rows.len() as f64;
        total += size * ((size / n_rows).ln() - sample.ln_volume(region)) - region.len() as f64 * n_rows.ln();
        rest -= size;
    }
    total + rest * (rest.max(1.0) / n_rows).ln()
}

/// The upper quartile, weighted by rows, of the boxes' standard deviations in spans.
fn upper_spread(sample: &Sample, boxes: &[Taken]) -> Option<f64> {
    let mut spreads = Vec::new();
    for Taken { region, rows } in boxes {
        for side in region.iter().filter(|side| side.deviation > 0.0) {
            let moments = sample.moments(side.column, rows);
            spreads.push((moments.spread / sample.backgrounds[side.column].span, moments.count));
        }
    }
    spreads.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (total, mut passed) = (spreads.iter().map(|&(_, count)| count).sum::<usize>(), 0);
    spreads.into_iter().find_map(|(spread, count)| {
        passed += count;
        (4 * passed >= 3 * total).then_some(spread)
    })
}
