//! DOC and MineClus from table to clusters: they differ only in the search for a seed's columns.

use super::extract::{Extracted, Extraction, Search, Until};
use super::region::{Region, rows_of};
use super::sample::Sample;
use super::{merge, width};
use crate::ensure;
use crate::error::Result;
use crate::job::Job;
use crate::rowset::RowSet;
use crate::rowset::bits;
use crate::table::Table;

/// What is `None` is chosen from the data.
pub struct Settings {
    pub n_clusters: Option<usize>,
    /// A half-width per column.
    pub widths: Option<Vec<f64>>,
    pub categorical: Vec<bool>,
    /// The least number of rows that a cluster adds to those before it.
    pub min_rows: usize,
    pub trade_off: Option<f64>,
    pub sample_size: Option<usize>,
    /// Fit each box to its rows, and reach `n_clusters` by merging.
    pub refine: bool,
    pub seed: u64,
}

pub struct Outcome {
    pub clusters: Vec<Vec<Region>>,
    pub rows: Vec<RowSet>,
    pub widths: Vec<f64>,
    pub trade_off: f64,
    /// False if an exact search was stopped at its limit.
    pub complete: bool,
    /// True if significant boxes were left, to keep the answer short.
    pub shortened: bool,
}

/// A sample is large enough for the smallest cluster to have this many rows in it, and of this size.
const SEARCH_SAMPLE: (usize, usize) = (128, 4096);
const WIDTH_SAMPLE: (usize, usize) = (32, 1024);

pub fn cluster(job: &Job, table: &Table, settings: Settings, search: Search) -> Result<Outcome> {
    let Settings { n_clusters, widths, categorical, min_rows, trade_off, sample_size, refine, seed } =
        settings;
    let n_rows = table.n_rows();
    let per_column = [categorical.len(), widths.as_ref().map_or(categorical.len(), Vec::len)];
    ensure!(
        per_column == [table.n_columns(); 2],
        "expected a width for each of {} columns",
        table.n_columns()
    );
    ensure!((1..=n_rows).contains(&min_rows), "a cluster cannot have {min_rows} of {n_rows} rows");
    let enough = |(per_cluster, least): (usize, usize)| (per_cluster * n_rows / min_rows).max(least);
    let min_rows_in = |sample: &Sample| (min_rows * sample.n_rows).div_ceil(n_rows);
    let sample = Sample::draw(job, table, sample_size.unwrap_or(enough(SEARCH_SAMPLE)), seed)?;

    let chose_widths = widths.is_none();
    let (widths, share) = match widths {
        Some(widths) => (widths, 0.0),
        None => {
            let few = Sample::draw(job, table, enough(WIDTH_SAMPLE).min(sample.n_rows), seed)?;
            let share = width::choose(job, &few, &categorical, min_rows_in(&few), trade_off, seed)?;
            (sample.widths(share, &categorical), share)
        }
    };
    let trade_off = trade_off.unwrap_or(width::trade_off_for(share));
    let extraction = Extraction {
        sample: &sample,
        widths: &widths,
        min_rows: min_rows_in(&sample),
        trade_off,
        search,
        until: n_clusters.map_or(Until::Chance, if refine { Until::ChanceAfter } else { Until::Count }),
        chose_widths,
        refit: refine,
        seed,
    };
    let Extracted { boxes, complete, shortened } = extraction.run(job)?;
    let clusters = merge::down_to(job, &sample, boxes, n_clusters.unwrap_or(usize::MAX))?;
    let rows = rows_of(job, table, &clusters)?;

    // A cluster that was just large enough in the sample may not be in the table.
    let mut free = vec![u64::MAX; n_rows.div_ceil(64)];
    let large = clusters.into_iter().zip(rows).filter(|(_, rows)| {
        let large = rows.count_in(&free) >= min_rows;
        if large {
            bits::remove(&mut free, &rows.to_bits(n_rows));
        }
        large
    });
    let (clusters, rows) = large.unzip();
    Ok(Outcome { clusters, rows, widths, trade_off, complete, shortened })
}
