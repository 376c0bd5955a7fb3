//! One search of one sample: partitions and pockets, and which of them explains each column.

use super::classes::Classes;
use super::information::{jaccard, moments};
use super::pairs::Pairs;
use super::partitions::{self, MAX_COLUMNS, Partition};
use super::pocket::Pocket;
use super::pockets;
use super::sample::{Column, Sample};
use super::{Cluster, Kind, Scoring, View};
use crate::error::Result;
use crate::job::Job;

/// A small class is background in a column where it keeps this much of the ranks' variance.
const SPREAD: f32 = 0.6;
/// A partition with a larger share of background cells is better told as pockets.
const HOLLOW: f64 = 0.2;
/// With no more columns than this, each must place the borders between classes finely.
const FEW: usize = 8;
/// How many columns have a typical value shown.
const TELLING: usize = 4;

/// Whether these rows lie all over the column.
fn is_background(column: &Column, rows: &[u32]) -> bool {
    if column.categorical {
        let mut counts = vec![0.0; column.n_bins() + 1];
        rows.iter().for_each(|&row| counts[column.bins[row as usize] as usize] += 1.0);
        let known: f64 = counts[..column.n_bins()].iter().sum();
        let moved: f64 = column.shares.iter().zip(counts).map(|(all, own)| (own / known - all).abs()).sum();
        return moved < 0.2;
    }
    // Even a class that has an interval to itself keeps the square of its share.
    let least = (rows.len() as f32 / column.places.len() as f32).powi(2);
    12.0 * moments(rows.iter().map(|&row| column.places[row as usize])).1 > least + SPREAD * (1.0 - least)
}

/// Whether the pockets tell what this partition tells, and it has background that they leave out.
fn yields_to(sample: &Sample, partition: &Partition, pockets: &[(&Pocket, f64)]) -> bool {
    let in_its_columns = |(pocket, nats): &(&Pocket, f64)| {
        nats * pocket.columns().filter(|j| partition.columns.contains(j)).count() as f64
            / pocket.sides.len() as f64
    };
    let rival: f64 = pockets.iter().map(in_its_columns).sum();
    let mut hollow = 0;
    for rows in partition.classes.rows() {
        hollow += rows.len()
            * partition.columns.iter().filter(|&&j| is_background(&sample.columns[j], &rows)).count();
    }
    let is_hollow = hollow as f64 > HOLLOW * (sample.n_rows * partition.columns.len()) as f64;
    rival > partition.nats * if is_hollow || !partition.gaps { 0.6 } else { 1.5 }
}

/// The columns to score by: the classes take turns to pick the one that tells most of them.
fn telling_columns(sample: &Sample, classes: &Classes, columns: &[usize]) -> Vec<usize> {
    let members = classes.rows();
    let worth = |&j: &usize| {
        let evidence = classes.evidence(&sample.columns[j]);
        (
            j,
            members
                .iter()
                .zip(evidence)
                .map(|(rows, bits)| telling(&sample.columns[j], &bits, rows))
                .collect(),
        )
    };
    let mut left: Vec<(usize, Vec<f64>)> = columns.iter().map(worth).collect();
    let pick = |turn: usize| {
        let class = turn % classes.count;
        let best = (0..left.len()).max_by(|&a, &b| left[a].1[class].total_cmp(&left[b].1[class]))?;
        Some(left.remove(best).0)
    };
    (0..MAX_COLUMNS).map_while(pick).collect()
}

/// The bits that a column saves on these rows.
fn telling(column: &Column, evidence: &[f64], rows: &[u32]) -> f64 {
    rows.iter().filter_map(|&row| evidence.get(column.bins[row as usize] as usize)).sum()
}

fn partition_view(sample: &Sample, pairs: &Pairs, partition: Partition) -> View {
    let Partition { mut classes, columns, gaps, nats, .. } = partition;
    let scored = telling_columns(sample, &classes, &columns);
    let narrow = gaps && scored.len() <= FEW;
    let prepared = |column: &Column| if narrow { column.narrowed() } else { column.clone() };
    let prepared: Vec<Column> = scored.iter().map(|&j| prepared(&sample.columns[j])).collect();
    let used: Vec<&Column> = prepared.iter().collect();
    if narrow {
        classes.fit(sample, &used, 5);
    }
    let evidence: Vec<_> = used.iter().map(|column| classes.evidence(column)).collect();
    let priors = classes.priors();
    classes.step(&used);
    let cluster = |(class, rows): (usize, Vec<u32>)| {
        let mut own = columns.clone();
        own.retain(|&j| !is_background(&sample.columns[j], &rows));
        // A class of most rows is spread out like the table, and still differs from the others.
        if own.len() < 2 || 2 * rows.len() > sample.n_rows || !gaps {
            own.clone_from(&columns);
        }
        let worth = |slot: usize| (telling(used[slot], &evidence[slot][class], &rows), slot);
        let mut slots: Vec<(f64, usize)> = (0..used.len()).map(worth).collect();
        slots.sort_by(|a, b| b.0.total_cmp(&a.0));
        let typical =
            slots.iter().take(TELLING).map(|&(_, slot)| (scored[slot], used[slot].typical(&rows))).collect();
        let table = |slot: usize| (scored[slot], used[slot].keys.clone(), evidence[slot][class].clone());
        let scoring =
            Scoring::Class { prior: priors[class], tables: (0..used.len()).map(table).collect(), typical };
        Cluster { columns: pairs.with_copies(&own), rows, scoring, stability: None }
    };
    let filled = classes.rows().into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
    let mut clusters: Vec<Cluster> = filled.map(cluster).collect();
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.rows.len()));
    View { kind: if gaps { Kind::Gaps } else { Kind::Gradient }, nats, clusters }
}

fn pocket_view(pairs: &Pairs, pool: &[Pocket], mut entries: Vec<(usize, f64)>) -> View {
    entries.sort_by(|a, b| b.1.total_cmp(&a.1));
    let cluster = |pocket: &Pocket| Cluster {
        columns: pairs.with_copies(&pocket.columns().collect::<Vec<_>>()),
        rows: pocket.rows.clone(),
        scoring: Scoring::Box { sides: pocket.sides.iter().map(|side| (side.column, side.limits)).collect() },
        stability: None,
    };
    let mut clusters: Vec<Cluster> = entries.iter().map(|entry| cluster(&pool[entry.0])).collect();
    // A row's label is its first cluster, so a pocket comes before the one around it.
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.columns.len()));
    View { kind: Kind::Pockets, nats: entries.iter().map(|entry| entry.1).sum(), clusters }
}

/// The views of a sample that are not among the given ones, the best first.
///
/// Partitions and pockets are each sought only if a kind that they give is `wanted`.
pub fn search(
    job: &Job,
    sample: &Sample,
    given: &[Classes],
    max_clusters: usize,
    wanted: impl Fn(Kind) -> bool,
) -> Result<Vec<View>> {
    let pairs = Pairs::new(job, sample)?;
    let (mut partitions, mut pool) = (Vec::new(), Vec::new());
    if wanted(Kind::Gaps) || wanted(Kind::Gradient) || !given.is_empty() {
        partitions = partitions::find(job, sample, &pairs, given, max_clusters)?;
    }
    if wanted(Kind::Pockets) {
        pool = pockets::candidates(job, sample, &pairs)?;
    }

    let mut taken = vec![false; sample.columns.len()];
    let mut chosen = pockets::choose(job, sample, &pool, &taken)?;
    let rivals: Vec<_> = chosen.iter().map(|&(index, nats)| (&pool[index], nats)).collect();
    partitions.retain(|partition| !yields_to(sample, partition, &rivals));
    if !partitions.is_empty() {
        partitions.iter().flat_map(|one| &one.columns).for_each(|&column| taken[column] = true);
        chosen = pockets::choose(job, sample, &pool, &taken)?;
    }
    let known: Vec<Vec<u32>> = given.iter().flat_map(Classes::rows).collect();
    chosen.retain(|entry| known.iter().all(|rows| jaccard(rows, &pool[entry.0].rows) < 0.4));

    let new = partitions.into_iter().filter(|partition| !partition.given);
    let mut views: Vec<View> = new.map(|partition| partition_view(sample, &pairs, partition)).collect();
    views.retain(|view| view.clusters.len() > 1);
    for mut entries in pockets::into_views(&pool, chosen) {
        entries.truncate(max_clusters);
        views.push(pocket_view(&pairs, &pool, entries));
    }
    views.sort_by(|a, b| b.nats.total_cmp(&a.nats));
    Ok(views)
}
