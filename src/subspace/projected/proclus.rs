//! PROCLUS (Aggarwal, Procopiuc, Wolf, Yu and Park, 1999): medoids, each with its own columns.
//!
//! The choice of columns, the cost, the bad medoids and the last refinement are
//! the paper's. The climb departs from it, as full-space distances say little about a subspace:
//! - Farthest-first candidates are mostly noise. A new medoid is drawn in proportion to a row's
//!   distance from its own, and its locality is a fixed number of its nearest rows.
//! - Each set of medoids is refined before it is judged: columns from the clusters, and each
//!   medoid moved to the member nearest its centroid.
//!
//! A medoid reaches as far as the nearest other one. Where clusters touch, that alone would make
//! noise of half the rows, so it also reaches twice the median distance of its own rows. But
//! where its rows are a core with a wide gap around it, it reaches only into that gap.
//!
//! The climb's cost does not depend on the number of rows. The refinement takes three passes.

use rand::RngExt;

use super::Search;
use crate::centers::check_finite;
use crate::centers::lanes::{band_for, distances_to, task_rows};
use crate::centers::nearest::{self, check_assigned, close_gaps, members};
use crate::centers::seeding::locate;
use crate::error::Result;
use crate::job::{Job, blocks, parts};
use crate::model::tile::{Lane, TILE};
use crate::model::{Cluster, Combine, Measure, Model, Normalization, Rule, View};
use crate::random::{Rng, sample_rows};
use crate::score::Scorer;
use crate::table::{Rows, Table};

/// A cluster with less than this share of the mean size has a bad medoid (the paper's minDeviation).
const LEAST_SHARE: f64 = 0.1;
/// Trials in a row that may fail before a climb ends, besides one per cluster.
const PATIENCE: usize = 8;
/// The most refinements of one set of medoids.
const ROUNDS: usize = 8;
/// A cost must fall to this share of itself to count as progress.
const PROGRESS: f64 = 0.995;

pub struct Projection {
    /// One medoid each, with its radius.
    pub clusters: Vec<Cluster>,
    pub labels: Vec<i32>,
}

/// Gives each medoid its two columns of lowest standardised spread, then the lowest of all that
/// are left, until they have `avg_dims` on average. `spreads` has a row per medoid.
fn choose_dims(spreads: &[f64], width: usize, avg_dims: f64) -> Vec<Vec<usize>> {
    let count = spreads.len() / width;
    let total = ((count as f64 * avg_dims).round() as usize).clamp(count, count * width);
    let least = (total / count).min(2);
    let lowest_first = |entries: &mut [(f64, usize, usize)], count: usize| {
        if count < entries.len() {
            entries
                .select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        }
    };
    let (mut dims, mut rest) = (Vec::new(), Vec::new());
    for (label, spreads) in spreads.chunks(width).enumerate() {
        let unit = spreads.iter().fold(f64::MIN_POSITIVE, |most, &spread| most.max(spread));
        let mean = spreads.iter().map(|spread| spread / unit).sum::<f64>() / width as f64;
        let offsets = || spreads.iter().map(|spread| spread / unit - mean);
        let deviation = (offsets().map(|x| x * x).sum::<f64>() / (width - 1) as f64).sqrt();
        let score = |offset: f64| if deviation > 0.0 { offset / deviation } else { 0.0 };
        let mut ranked: Vec<_> = offsets().enumerate().map(|(dim, x)| (score(x), label, dim)).collect();
        lowest_first(&mut ranked, least);
        dims.push(ranked.drain(..least).map(|entry| entry.2).collect::<Vec<_>>());
        rest.append(&mut ranked);
    }
    lowest_first(&mut rest, total - count * least);
    rest[..total - count * least].iter().for_each(|&(_, label, dim)| dims[label].push(dim));
    dims.iter_mut().for_each(|dims| dims.sort_unstable());
    dims
}

/// The Manhattan segmental distance.
fn segmental(a: &[f64], b: &[f64], dims: &[usize]) -> f64 {
    dims.iter().map(|&dim| (a[dim] - b[dim]).abs()).sum::<f64>() / dims.len() as f64
}

/// The medoids in their columns.
fn clusters_of(medoids: &[&[f64]], dims: &[Vec<usize>]) -> Vec<Cluster> {
    let cluster = |(medoid, dims): (&&[f64], &Vec<usize>)| Cluster {
        dims: dims.clone(),
        centers: dims.iter().map(|&dim| medoid[dim]).collect(),
        ..Cluster::default()
    };
    medoids.iter().zip(dims).map(cluster).collect()
}

fn assign(job: &Job, table: &Table, clusters: Vec<Cluster>, rule: Rule) -> Result<Vec<i32>> {
    let measure = Measure::distance(Combine::CityBlock, Normalization::Inverse);
    let model = Model::over_columns(table.n_columns(), measure, vec![View { rule, clusters }])?;
    let labels = nearest::labels(job, table, &Scorer::new(model)?)?;
    if rule == Rule::Best {
        check_assigned(&labels)?;
    }
    Ok(labels)
}

/// Per cluster and column, Σ |x - the cluster's point| over rows given one after another, noise aside.
fn sum_offsets(values: &[f64], labels: &[i32], points: &[&[f64]]) -> Vec<f64> {
    let width = points[0].len();
    let mut sums = vec![0.0; points.len() * width];
    crate::vectorized!(for (row, &label) in values.chunks_exact(width).zip(labels) {
        let Some(point) = points.get(label as usize) else { continue };
        for ((sum, x), y) in sums[label as usize * width..].iter_mut().zip(row).zip(*point) {
            *sum += (x - y).abs();
        }
    });
    sums
}

/// A radius in the gap between a core and the noise around it, if these ascending distances show one.
fn around_core(distances: &[f64]) -> Option<f64> {
    let count = distances.len();
    let gap = |core: usize| {
        let edge = distances[core - 1];
        let within = distances.partition_point(|&distance| distance <= 2.0 * edge);
        (edge > 0.0 && 10 * (within - core) < core && 20 * (count - within) > count).then_some(2.0 * edge)
    };
    ((count / 10).max(10)..count).find_map(gap)
}

/// A set of medoids on the sample, with the clusters that they give.
#[derive(Clone)]
struct Solution {
    medoids: Vec<usize>,
    dims: Vec<Vec<usize>>,
    labels: Vec<i32>,
    sizes: Vec<usize>,
    /// Each row's segmental distance to its centroid, and their sum.
    distances: Vec<f64>,
    cost: f64,
}

struct Climb<'a> {
    job: &'a Job,
    sample: &'a Table,
    /// The sample again, row by row.
    values: &'a [f64],
    avg_dims: f64,
}

impl Climb<'_> {
    fn rows(&self, rows: &[usize]) -> Vec<&[f64]> {
        let width = self.sample.n_columns();
        rows.iter().map(|row| &self.values[row * width..][..width]).collect()
    }

    /// Per column, the summed distance from a medoid to the rows nearest to it in all columns.
    fn local_spreads(&self, medoid: usize, count: usize) -> Vec<f64> {
        let (n_rows, point) = (self.sample.n_rows(), self.rows(&[medoid]));
        let (mut band, mut lane, mut near) = (band_for(self.sample), [Lane::default()], Vec::new());
        for span in blocks(n_rows, TILE) {
            distances_to(self.sample, span.clone(), point[0], &mut band, &mut lane, f64::abs);
            near.extend(lane[0].0.iter().map(|distance| distance.to_bits()).zip(span));
        }
        let size = (n_rows / (2 * count)).max(4).min(n_rows);
        near.select_nth_unstable(size - 1);
        let mut labels = vec![-1; n_rows];
        near[..size].iter().for_each(|&(_, row)| labels[row] = 0);
        sum_offsets(self.values, &labels, &point)
    }

    /// Assigns the rows to medoids with these spreads.
    fn evaluate(&self, medoids: Vec<usize>, spreads: &[f64]) -> Result<Solution> {
        let (width, points) = (self.sample.n_columns(), self.rows(&medoids));
        let dims = choose_dims(spreads, width, self.avg_dims);
        let labels = assign(self.job, self.sample, clusters_of(&points, &dims), Rule::Best)?;
        let mut sizes = vec![0; medoids.len()];
        labels.iter().for_each(|&label| sizes[label as usize] += 1);
        // A centroid counts only in its cluster's columns.
        let mut centroids = vec![0.0; medoids.len() * width];
        for (row, label) in self.values.chunks_exact(width).zip(labels.iter().map(|&label| label as usize)) {
            let (sums, point) = (&mut centroids[label * width..][..width], &points[label][..width]);
            dims[label].iter().for_each(|&dim| sums[dim] += row[dim] - point[dim]);
        }
        for (label, centroid) in centroids.chunks_mut(width).enumerate() {
            let size = sizes[label].max(1) as f64;
            dims[label].iter().for_each(|&dim| centroid[dim] = points[label][dim] + centroid[dim] / size);
        }
        let distance = |(row, &label): (&[f64], &i32)| {
            segmental(row, &centroids[label as usize * width..], &dims[label as usize])
        };
        let distances: Vec<f64> = self.values.chunks_exact(width).zip(&labels).map(distance).collect();
        let cost = check_finite(distances.iter().sum())?;
        Ok(Solution { medoids, dims, labels, sizes, distances, cost })
    }

    fn spreads(&self, medoids: &[usize], labels: &[i32]) -> Vec<f64> {
        sum_offsets(self.values, labels, &self.rows(medoids))
    }

    /// Centres the medoids and chooses their columns anew, for as long as that pays.
    fn refine(&self, mut best: Solution) -> Result<Solution> {
        for _ in 0..ROUNDS {
            let (mut medoids, mut least) = (best.medoids.clone(), vec![f64::INFINITY; best.medoids.len()]);
            for (row, (&label, &distance)) in best.labels.iter().zip(&best.distances).enumerate() {
                if distance < least[label as usize] {
                    (medoids[label as usize], least[label as usize]) = (row, distance);
                }
            }
            let spreads = self.spreads(&medoids, &best.labels);
            let next = self.evaluate(medoids, &spreads)?;
            let progress = next.cost < PROGRESS * best.cost;
            if next.cost < best.cost {
                best = next;
            }
            if !progress {
                break;
            }
        }
        Ok(best)
    }

    /// Replaces the bad medoids, and one more: the smallest cluster's, or after a failure any.
    fn vary(&self, best: &Solution, failures: usize, rng: &mut Rng) -> Result<Solution> {
        let (count, width) = (best.medoids.len(), self.sample.n_columns());
        let smallest = (0..count).min_by_key(|&label| best.sizes[label]).unwrap_or(0);
        let chosen = if failures.is_multiple_of(2) { smallest } else { rng.random_range(0..count) };
        let least = LEAST_SHARE * self.sample.n_rows() as f64 / count as f64;
        let (mut medoids, mut spreads) = (best.medoids.clone(), self.spreads(&best.medoids, &best.labels));
        for label in (0..count).filter(|&label| label == chosen || (best.sizes[label] as f64) < least) {
            medoids[label] = locate(best.distances.iter().copied(), best.cost * rng.random::<f64>()).0;
            spreads[label * width..][..width].copy_from_slice(&self.local_spreads(medoids[label], count));
        }
        self.refine(self.evaluate(medoids, &spreads)?)
    }

    /// The clusters, each with its radius.
    fn bounded(&self, medoids: &[&[f64]], dims: &[Vec<usize>]) -> Result<Vec<Cluster>> {
        let mut clusters = clusters_of(medoids, dims);
        let labels = assign(self.job, self.sample, clusters.clone(), Rule::Best)?;
        for (label, rows) in members(&labels, medoids.len()).iter().enumerate() {
            let distance = |point: &&[f64]| segmental(medoids[label], point, &dims[label]);
            let others = medoids[..label].iter().chain(&medoids[label + 1..]);
            let rows: Vec<usize> = rows.iter().map(|&row| row as usize).collect();
            let mut own: Vec<f64> = self.rows(&rows).iter().map(distance).collect();
            own.sort_unstable_by(f64::total_cmp);
            let usual = 2.0 * own.get(own.len() / 2).unwrap_or(&0.0);
            let reach = others.map(distance).fold(f64::INFINITY, f64::min).max(usual);
            clusters[label].radii = Some(vec![around_core(&own).map_or(reach, |radius| radius.min(reach))]);
        }
        Ok(clusters)
    }

    fn run(&self, count: usize, rng: &mut Rng) -> Result<(f64, Solution)> {
        let medoids: Vec<usize> =
            sample_rows(rng, self.sample.n_rows(), count).iter().map(|&row| row as usize).collect();
        let spreads = self.job.map(&medoids, |&medoid| Ok(self.local_spreads(medoid, medoids.len())))?;
        let mut best = self.refine(self.evaluate(medoids, &spreads.concat())?)?;
        let mut failures = 0;
        while failures < PATIENCE + best.medoids.len() && best.cost > 0.0 {
            let next = self.vary(&best, failures, rng)?;
            failures = if next.cost < PROGRESS * best.cost { 0 } else { failures + 1 };
            if next.cost < best.cost {
                best = next;
            }
        }
        Ok((best.cost, best))
    }
}

/// Per cluster and column, the summed distance of all its rows from its medoid.
fn table_spreads(job: &Job, table: &Table, labels: &[i32], medoids: &[&[f64]]) -> Result<Vec<f64>> {
    let columns: Vec<usize> = (0..table.n_columns()).collect();
    let add = |mut total: Vec<f64>, more: Vec<f64>| {
        total.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        total
    };
    let of_tile = |span: std::ops::Range<usize>| {
        sum_offsets(&table.gather(&columns, &Rows::Span(span.clone())), &labels[span], medoids)
    };
    let tasks = blocks(table.n_rows(), task_rows(table.n_rows()));
    let sums = job.map(tasks, |rows| Ok(parts(rows, TILE).map(of_tile).reduce(add)))?;
    Ok(sums.into_iter().flatten().reduce(add).unwrap_or_default())
}

/// Clusters the rows. A medoid that wins no row, which takes tied values, is dropped.
pub fn proclus(job: &Job, table: &Table, search: Search, avg_dims: f64) -> Result<Projection> {
    let width = table.n_columns();
    let sample = &search.sample(
        table,
        search.n_clusters.saturating_mul(256).max(2048),
        search.n_clusters.saturating_mul(64),
    )?;
    let values = &sample.gather(&(0..width).collect::<Vec<_>>(), &Rows::Span(0..sample.n_rows()));
    let climb = Climb { job, sample, values, avg_dims };
    let best = search.best(job, |rng| climb.run(search.n_clusters, rng))?;

    let mut medoids = climb.rows(&best.medoids);
    let labels = assign(job, table, climb.bounded(&medoids, &best.dims)?, Rule::BestWithinOwn)?;
    let mut spreads = table_spreads(job, table, &labels, &medoids)?;
    check_finite(spreads.iter().sum())?;
    loop {
        let clusters = climb.bounded(&medoids, &choose_dims(&spreads, width, avg_dims))?;
        let mut labels = assign(job, table, clusters.clone(), Rule::BestWithinAny)?;
        let kept = close_gaps(&mut labels, medoids.len());
        if kept.len() == medoids.len() {
            return Ok(Projection { clusters, labels });
        }
        medoids = kept.iter().map(|&label| medoids[label]).collect();
        spreads = kept.iter().flat_map(|label| &spreads[label * width..][..width]).copied().collect();
    }
}
