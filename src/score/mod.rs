//! The scorer: labels, memberships and distances for all rows of a table.
//!
//! Each view gets the fastest plan that gives exactly the defined answer.

mod boxes;
mod exact;
mod filter;
mod indexed;
mod narrow;
mod sparse;
mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use boxes::Boxes;
use filter::Filter;
use indexed::Indexed;
use sparse::Sparse;
pub use sparse::SparseRows;
pub use worker::{Pass, Worker};

use crate::error::Result;
use crate::job::{Job, blocks, check_memory};
use crate::model::tile::{Mask, TILE};
use crate::model::{Model, View};
use crate::rowset::RowSet;
use crate::table::Table;

enum Plan {
    Exact,
    Filter(Filter),
    Boxes(Boxes),
    Indexed(Indexed),
}

impl Plan {
    fn prefetch_steps(&self, view: &View) -> usize {
        match self {
            Self::Exact => view.clusters.iter().map(|cluster| cluster.n_centers()).sum(),
            Self::Filter(filter) => filter.steps(),
            Self::Boxes(boxes) => boxes.steps(),
            Self::Indexed(indexed) => indexed.rest.iter().map(|&at| view.clusters[at].n_centers()).sum(),
        }
    }
}

pub struct Scorer {
    model: Model,
    plans: Vec<Plan>,
    /// For each view, the steps of the program that give its fields.
    view_steps: Vec<Vec<usize>>,
    /// How often the plans step the lookahead in one tile.
    prefetch_steps: usize,
    cost: usize,
    /// The plans for sparse rows, if every view has one; made when first needed.
    sparse: OnceLock<Option<Vec<Sparse>>>,
}

/// For each input or derived field to blame, the rows that it left with no result.
pub type Invalid = BTreeMap<usize, usize>;

fn tally(total: &mut Invalid, more: impl IntoIterator<Item = (usize, usize)>) {
    more.into_iter().for_each(|(blame, rows)| *total.entry(blame).or_default() += rows);
}

impl Scorer {
    pub fn new(model: Model) -> Result<Self> {
        model.check()?;
        let plan = |view| {
            (Boxes::plan(&model, view).map(Plan::Boxes))
                .or_else(|| Indexed::plan(&model, view).map(Plan::Indexed))
                .or_else(|| Filter::plan(&model, view).map(Plan::Filter))
                .unwrap_or(Plan::Exact)
        };
        let plans: Vec<Plan> = model.views.iter().map(plan).collect();
        let clusters = || model.views.iter().flat_map(|view| &view.clusters);
        let values: usize = clusters().map(|cluster| cluster.centers.len()).sum();
        let prefetch_steps =
            plans.iter().zip(&model.views).map(|(plan, view)| plan.prefetch_steps(view)).sum();
        let steps_of = |view: &View| {
            let dims: BTreeSet<usize> =
                view.clusters.iter().flat_map(|cluster| cluster.dims.iter().copied()).collect();
            dims.into_iter().map(|dim| model.fields[dim].step).collect()
        };
        let view_steps = model.views.iter().map(steps_of).collect();
        let cost = 1 + model.program.cost() + values;
        Ok(Self { cost, plans, view_steps, prefetch_steps, model, sparse: OnceLock::new() })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn n_clusters(&self) -> usize {
        self.model.views.iter().map(|view| view.clusters.len()).sum()
    }

    /// Roughly the arithmetic operations per row.
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// Rows per parallel task: whole tiles, and enough tasks to share out.
    fn block_rows(&self, n_rows: usize) -> usize {
        ((1 << 26) / self.cost).min(n_rows / 16).clamp(1, 64 * TILE).next_multiple_of(TILE)
    }

    /// Fills `out`, `width` values per row, block by block.
    fn fill<T: Send>(
        &self,
        pass: &Pass,
        width: usize,
        out: &mut [T],
        work: impl Fn(&mut Worker, std::ops::Range<usize>, &mut [T]) -> Result<()> + Sync + Send,
    ) -> Result<Invalid> {
        let (job, n_rows) = (pass.job, pass.table.n_rows());
        let size = self.block_rows(n_rows);
        job.expect(n_rows);
        let tasks = blocks(n_rows, size).zip(out.chunks_mut(size * width.max(1)));
        let parts = job.map_with(
            tasks,
            || pass.worker(),
            |worker, (rows, out)| {
                work(worker, rows.clone(), out)?;
                job.advance(rows.len());
                Ok(std::mem::take(&mut worker.invalid))
            },
        )?;
        let mut invalid = Invalid::new();
        tally(&mut invalid, parts.into_iter().flatten());
        Ok(invalid)
    }

    /// Writes each row's label in each view, row by row.
    pub fn labels(&self, job: &Job, table: &Table, out: &mut [i32]) -> Result<Invalid> {
        self.fill(&Pass::new(self, job, table)?, self.plans.len(), out, |worker, rows, out| {
            worker.labels(rows, out)
        })
    }

    /// Writes the labels of sparse rows, view by view. A row that is left to `labels` has -2, and
    /// if some view has no plan for sparse rows, all are and the result is false.
    pub fn sparse_labels(
        &self,
        job: &Job,
        rows: &SparseRows,
        places: &[i32],
        out: &mut [i32],
    ) -> Result<bool> {
        let plan = |(plan, view): (&Plan, &View)| match plan {
            Plan::Filter(filter) if self.model.program.only_loads() => {
                Sparse::plan(&self.model, view, &filter.dims)
            }
            _ => None,
        };
        let plans = self.sparse.get_or_init(|| self.plans.iter().zip(&self.model.views).map(plan).collect());
        for (plan, out) in plans.iter().flatten().zip(out.chunks_mut(rows.starts.len().max(2) - 1)) {
            plan.label(job, rows, places, out)?;
        }
        Ok(plans.is_some())
    }

    /// Writes each row's score against each cluster, row by row.
    pub fn distances(&self, job: &Job, table: &Table, out: &mut [f64]) -> Result<Invalid> {
        self.fill(&Pass::new(self, job, table)?, self.n_clusters(), out, |worker, rows, out| {
            worker.distances(rows, out)
        })
    }

    /// The rows of each cluster.
    pub fn assign(&self, job: &Job, table: &Table) -> Result<(Vec<RowSet>, Invalid)> {
        /// Bytes of memberships found before they move into their sets.
        const ROUND: usize = 16 << 20;
        let pass = Pass::new(self, job, table)?;
        let (n_rows, n_clusters) = (table.n_rows(), self.n_clusters());
        let size = self.block_rows(n_rows);
        let per_block = size / TILE * n_clusters.max(1) * 2 * size_of::<Mask>();
        let all: Vec<_> = blocks(n_rows, size).collect();
        let (mut sets, mut invalid) = (vec![RowSet::default(); n_clusters], Invalid::new());
        job.expect(n_rows);
        for (index, round) in all.chunks((ROUND / per_block).max(16)).enumerate() {
            let parts = job.map_with(
                round,
                || pass.worker(),
                |worker, rows| {
                    let found = worker.memberships(rows.clone())?;
                    job.advance(rows.len());
                    Ok((found, std::mem::take(&mut worker.invalid)))
                },
            )?;
            let done = round[round.len() - 1].end;
            if done < n_rows && (index + 1).is_power_of_two() {
                foresee(&sets, parts.iter().flat_map(|part| &part.0), done, n_rows)?;
            }
            for (found, blamed) in parts {
                crate::vectorized!(for piece in &found {
                    sets[piece.cluster].append(piece.first_row / 64, &piece.rows.0, n_rows);
                });
                tally(&mut invalid, blamed);
            }
        }
        Ok((sets, invalid))
    }
}

/// Refuses memberships that would not fit if the remaining rows are like those done.
fn foresee<'a>(
    sets: &[RowSet],
    found: impl Iterator<Item = &'a worker::Piece>,
    done: usize,
    n_rows: usize,
) -> Result<()> {
    let mut sizes: Vec<usize> = sets.iter().map(RowSet::len).collect();
    found.for_each(|piece| sizes[piece.cluster] += crate::rowset::count_bits(&piece.rows.0));
    let in_the_end = |&size: &usize| (4.0 * size as f64 / done as f64).min(0.125) * n_rows as f64;
    let more =
        sizes.iter().map(in_the_end).sum::<f64>() - sets.iter().map(RowSet::bytes).sum::<usize>() as f64;
    check_memory(more, "the memberships", "use labels(), or assign the rows in batches")
}
