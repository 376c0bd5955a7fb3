//! ORCLUS (Aggarwal and Yu, 2000): clusters that are thin in directions of their own.
//!
//! Many small clusters are merged while their subspaces shrink, as in the paper. Merges work on
//! moments, so they touch no row. Seeds come from k-means++, and after the last merge the
//! clusters are refined until their energy stops falling; the paper assigns once.
//!
//! A search costs O(s²d³) for s seeds in d columns, besides its passes over the sample.

use super::Search;
use crate::centers::lanes::rows_of;
use crate::centers::moments::{Moments, Shape, of_lists};
use crate::centers::nearest::{self, check_assigned, members};
use crate::centers::seeding::plus_plus;
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::linalg::{eigen, eigenvalues};
use crate::model::ops::Op;
use crate::model::program::{Program, Step};
use crate::model::{Cluster, Combine, Measure, Model, Normalization, Rule, View};
use crate::random::Rng;
use crate::score::Scorer;
use crate::table::Table;

/// The share of the clusters that a round keeps (the paper's α).
const KEEP: f64 = 0.5;
/// The most refinements after the last merge, and the share to which each must lower the energy.
const ROUNDS: usize = 20;
const PROGRESS: f64 = 0.999;

/// A centroid, and the orthonormal directions in which distance from it counts, one after another.
pub struct Flat {
    pub center: Vec<f64>,
    pub basis: Vec<f64>,
}

fn flats(job: &Job, groups: &[Moments], n_dims: usize) -> Result<Vec<Flat>> {
    job.map(groups, |group| {
        let width = group.mean.len();
        let mut basis = eigen(&group.scatter, width)?.1;
        basis.truncate(n_dims * width);
        Ok(Flat { center: group.mean.clone(), basis })
    })
}

/// The rows' summed squared distance from their mean, in their thinnest directions.
fn energy(group: &Moments, n_dims: usize) -> Result<f64> {
    Ok(eigenvalues(&group.scatter, group.mean.len())?[..n_dims].iter().sum::<f64>().max(0.0))
}

/// Scores projected distances. Rows are first shifted to the first centre, to keep their digits.
fn scorer(flats: &[Flat]) -> Result<Scorer> {
    let (origin, width) = (&flats[0].center, flats[0].center.len());
    let linear = |weights: &[f64], intercept, args| Step {
        op: Op::Linear { weights: weights.into(), intercept },
        args,
    };
    let mut steps: Vec<Step> =
        (0..width).map(|column| Step { op: Op::Load(column), args: Vec::new() }).collect();
    steps.extend((0..width).map(|column| linear(&[1.0], -origin[column], vec![column])));
    let mut clusters = Vec::new();
    for flat in flats {
        let mut cluster = Cluster::default();
        for axis in flat.basis.chunks(width) {
            cluster.dims.push(steps.len() - 2 * width);
            cluster.centers.push((0..width).map(|j| axis[j] * (flat.center[j] - origin[j])).sum());
            steps.push(linear(axis, 0.0, (width..2 * width).collect()));
        }
        clusters.push(cluster);
    }
    let axes: Vec<usize> = (2 * width..steps.len()).collect();
    let measure = Measure::distance(Combine::SquaredEuclidean, Normalization::None);
    let mut model = Model::over_columns(axes.len(), measure, vec![View { rule: Rule::Best, clusters }])?;
    model.fields.iter_mut().zip(&axes).for_each(|(field, &step)| field.step = step);
    model.program = Program::new(steps, &axes)?;
    Scorer::new(model)
}

/// The moments of the scorer's clusters, but for the empty ones.
fn regroup(job: &Job, table: &Table, scorer: &Scorer) -> Result<Vec<Moments>> {
    let labels = nearest::labels(job, table, scorer)?;
    check_assigned(&labels)?;
    let mut lists = members(&labels, scorer.n_clusters());
    lists.retain(|rows| !rows.is_empty());
    of_lists(job, table, &lists, Shape::Full)
}

/// Merges the pair whose union has the least energy per row, until `target` groups are left.
fn merge(job: &Job, groups: &mut Vec<Moments>, target: usize, n_dims: usize) -> Result<()> {
    if groups.len() <= target {
        return Ok(());
    }
    let cost = |a: &Moments, b: &Moments| {
        job.check()?;
        let union = a.merged(b, Shape::Full);
        Ok(energy(&union, n_dims)? / union.weight)
    };
    // `costs[a][b]` for b < a. A group that is gone keeps its place, but is not `alive`.
    let mut costs: Vec<Vec<f64>> =
        job.map(0..groups.len(), |a| (0..a).map(|b| cost(&groups[a], &groups[b])).collect())?;
    let mut alive: Vec<usize> = (0..groups.len()).collect();
    while alive.len() > target {
        let pairs = alive.iter().enumerate().flat_map(|(at, &a)| alive[..at].iter().map(move |&b| (a, b)));
        let Some((gone, kept)) = pairs.min_by(|x, y| costs[x.0][x.1].total_cmp(&costs[y.0][y.1])) else {
            break;
        };
        groups[kept] = groups[kept].merged(&groups[gone], Shape::Full);
        alive.retain(|&group| group != gone);
        let others = alive.iter().copied().filter(|&other| other != kept && alive.len() > target);
        for (other, cost) in job.map(others, |other| Ok((other, cost(&groups[kept], &groups[other])?)))? {
            costs[other.max(kept)][other.min(kept)] = cost;
        }
    }
    *groups = alive.iter().map(|&group| groups[group].clone()).collect();
    Ok(())
}

/// One search: its energy and its clusters.
fn run(
    job: &Job,
    sample: &Table,
    count: usize,
    n_dims: usize,
    n_seeds: usize,
    rng: &mut Rng,
) -> Result<(f64, Vec<Moments>)> {
    let width = sample.n_columns();
    let seeds = rows_of(sample, &plus_plus(job, sample, None, n_seeds, rng)?);
    let mut groups = regroup(job, sample, &nearest::euclidean(&seeds, width)?)?;
    let first = groups.len() as f64;
    while groups.len() > count {
        // The subspaces shrink by a constant factor, and reach their size when the clusters do.
        let target = count.max((KEEP * groups.len() as f64) as usize);
        let way = (first / target as f64).ln() / (first / count as f64).ln();
        let size = (width as f64 * (n_dims as f64 / width as f64).powf(way)).round() as usize;
        merge(job, &mut groups, target, size.clamp(n_dims, width))?;
        groups = regroup(job, sample, &scorer(&flats(job, &groups, size.clamp(n_dims, width))?)?)?;
    }
    let total = |groups: &[Moments]| groups.iter().map(|group| energy(group, n_dims)).sum::<Result<f64>>();
    let mut cost = total(&groups)?;
    for _ in 0..ROUNDS {
        groups = regroup(job, sample, &scorer(&flats(job, &groups, n_dims)?)?)?;
        let previous = std::mem::replace(&mut cost, total(&groups)?);
        if cost >= PROGRESS * previous {
            break;
        }
    }
    Ok((cost, groups))
}

/// The clusters' subspaces, of `n_dims` directions each. The last assignment is the caller's.
pub fn orclus(job: &Job, table: &Table, search: Search, n_dims: usize, n_seeds: usize) -> Result<Vec<Flat>> {
    /// The most operations that the merges may take.
    const MOST: f64 = 1e13;
    let (width, n_seeds) = (table.n_columns(), n_seeds.min(table.n_rows()).max(1));
    ensure!((1..=width).contains(&n_dims), "avg_dims must be from 1 to {width}");
    let (seeds, size) = (n_seeds as f64, width as f64);
    ensure!(
        search.n_init as f64 * seeds * seeds * (size.powi(3) + seeds) < MOST,
        "merging {n_seeds} seeds in {width} columns would take too long; lower n_seeds or n_clusters, or choose fewer columns"
    );
    let bytes = 8.0 * search.n_init as f64 * seeds * (seeds + size * (6.0 * size + 512.0));
    check_memory(bytes, "the seeds' covariances", "lower n_seeds or n_init, or choose fewer columns")?;
    let sample = &search.sample(table, 8192, n_seeds * 8 * width)?;
    let mut groups = search.best(job, |rng| run(job, sample, search.n_clusters, n_dims, n_seeds, rng))?;
    if sample.n_rows() < table.n_rows() {
        groups = regroup(job, table, &scorer(&flats(job, &groups, n_dims)?)?)?;
    }
    flats(job, &groups, n_dims)
}
