//! Discover: every grouping in a table, with no parameters.
//!
//! Structure is what the columns say about each other, so everything is scored by what it saves
//! against the table with each column shuffled, less what describes it. Two kinds compete:
//! partitions of all rows on a group of columns, and pockets of some rows against a background.
//! The search sees a bounded sample, and costs rows × columns² at most.

mod bells;
mod classes;
mod factors;
mod information;
mod kernels;
mod levels;
mod pairs;
mod part;
mod partitions;
mod pocket;
mod pockets;
mod sample;
mod search;
mod splitting;
mod valleys;

use rand::seq::SliceRandom;

use self::classes::{Classes, MAX_CLASSES};
use self::information::jaccard;
use self::sample::Sample;
use self::search::search;
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::random::{sample_rows, stream};
use crate::table::{Rows, Table};

pub struct Settings {
    /// Per column: whether it holds category codes.
    pub categorical: Vec<bool>,
    pub max_clusters: usize,
    pub n_resamples: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Gaps,
    Gradient,
    Pockets,
}

/// How to tell whether a row is in a cluster.
pub enum Scoring {
    /// The class with the greatest sum of bits wins. A table holds a column, its bins' keys and
    /// their bits. `typical` has a value for each of the few most telling columns.
    Class { prior: f64, tables: Vec<(usize, Vec<f64>, Vec<f64>)>, typical: Vec<(usize, f64)> },
    /// Columns with their least and greatest value.
    Box { sides: Vec<(usize, [f64; 2])> },
}

pub struct Cluster {
    /// Positions in the sample.
    rows: Vec<u32>,
    pub columns: Vec<usize>,
    pub scoring: Scoring,
    /// The mean Jaccard index with its best match in searches of other samples.
    pub stability: Option<f64>,
}

pub struct View {
    pub kind: Kind,
    /// What it saves on the sample.
    pub nats: f64,
    pub clusters: Vec<Cluster>,
}

/// Labels of any kind as classes. The rarest share the last class, if there are too many.
fn as_classes(labels: &[i32], rows: impl Iterator<Item = u32>) -> Classes {
    let labels: Vec<i32> = rows.map(|row| labels[row as usize]).collect();
    let mut sorted = labels.clone();
    sorted.sort_unstable();
    let mut runs: Vec<&[i32]> = sorted.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs.truncate(MAX_CLASSES);
    let class = |label: &i32| runs.iter().position(|run| run[0] == *label).unwrap_or(MAX_CLASSES - 1) as u8;
    Classes::from_labels(&labels.iter().map(class).collect::<Vec<_>>(), runs.len())
}

/// Searches `rows` of the table. `given` holds known labelings of all of its rows.
pub fn discover(
    job: &Job,
    table: &Table,
    sample_size: usize,
    given: &[&[i32]],
    settings: &Settings,
) -> Result<Vec<View>> {
    let (n_columns, seed) = (table.n_columns(), settings.seed);
    ensure!(settings.categorical.len() == n_columns, "each column must be marked as categorical or not");
    ensure!(given.iter().all(|labels| labels.len() == table.n_rows()), "given labels must cover every row");
    let mut rng = stream(seed, 0);
    let mut rows = sample_rows(&mut rng, table.n_rows(), sample_size);
    ensure!(!rows.is_empty(), "the table has no rows");
    let bytes = n_columns as f64 * (50.0 * rows.len() as f64 + 24.0 * n_columns as f64);
    check_memory(bytes, "comparing every two columns", "choose fewer with `columns`")?;
    rows.shuffle(&mut rng);
    job.expect(2 + settings.n_resamples);
    let sample = Sample::new(job, (rows.len(), n_columns), seed, |column| {
        let mut values = vec![0.0; rows.len()];
        table.read(column, &Rows::Picked(&rows), &mut values);
        (values, settings.categorical[column])
    })?;
    let known: Vec<Classes> = given.iter().map(|labels| as_classes(labels, rows.iter().copied())).collect();
    let mut views = search(job, &sample, &known, settings.max_clusters, |_| true)?;
    job.advance(2);

    let mut used: Vec<usize> =
        views.iter().flat_map(|v| &v.clusters).flat_map(|c| c.columns.clone()).collect();
    used.sort_unstable();
    used.dedup();
    let was_found = |kind: Kind| views.iter().any(|view| view.kind == kind);
    let matches = job.map(0..if used.is_empty() { 0 } else { settings.n_resamples }, |task| {
        let half = sample_rows(&mut stream(seed, 1 + task as u64), rows.len(), rows.len().div_ceil(2));
        let resample = Sample::new(job, (half.len(), used.len()), seed, |slot| {
            let column = &sample.columns[used[slot]];
            (half.iter().map(|&row| column.values[row as usize]).collect(), column.categorical)
        })?;
        let in_table = || half.iter().map(|&row| rows[row as usize]);
        let known: Vec<Classes> = given.iter().map(|labels| as_classes(labels, in_table())).collect();
        let again = search(job, &resample, &known, settings.max_clusters, was_found)?;
        job.advance(1);
        Ok(best_matches(&views, &half, &again))
    })?;
    for (index, cluster) in views.iter_mut().flat_map(|view| &mut view.clusters).enumerate() {
        let sum: f64 = matches.iter().map(|found| found[index]).sum();
        cluster.stability = (!matches.is_empty()).then(|| sum / matches.len() as f64);
    }
    Ok(views)
}

/// For each cluster, its greatest Jaccard index with one found in a part of the sample (Hennig, 2007).
fn best_matches(views: &[View], part: &[u32], again: &[View]) -> Vec<f64> {
    let best = |cluster: &Cluster| {
        let own: Vec<u32> =
            cluster.rows.iter().filter_map(|row| Some(part.binary_search(row).ok()? as u32)).collect();
        again
            .iter()
            .flat_map(|view| &view.clusters)
            .map(|other| jaccard(&own, &other.rows))
            .fold(0.0, f64::max)
    };
    views.iter().flat_map(|view| &view.clusters).map(best).collect()
}
