//! A straight-line program that turns a tile of raw rows into field values.

use std::ops::Range;

use super::ops::{Op, is_invalid};
use super::tile::{Lane, Mask, TILE};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks};
use crate::table::{Rows, Table};

/// An operation on the values of earlier steps.
#[derive(Clone, Debug)]
pub struct Step {
    pub op: Op,
    pub args: Vec<usize>,
}

impl Step {
    fn column(&self) -> Option<usize> {
        if let Op::Load(column) = self.op { Some(column) } else { None }
    }
}

#[derive(Clone)]
pub struct Program {
    steps: Vec<Step>,
    /// The lane of each step. Column i is loaded into lane i before any step runs, and a lane is
    /// used again once nothing needs its value.
    lanes: Vec<usize>,
    n_lanes: usize,
    /// The steps whose values are there when the program ends.
    kept: Vec<bool>,
    /// The columns that a table must have.
    n_columns: usize,
}

/// The part of a program that one job needs.
pub struct Schedule {
    /// The runs of consecutive columns to load.
    pub columns: Vec<Range<usize>>,
    steps: Vec<usize>,
}

/// The values of one tile of rows.
#[derive(Default)]
pub struct Tile {
    lanes: Vec<Lane>,
    pub len: usize,
    /// Rows with no result.
    pub invalid: Mask,
    /// For each thing to blame, the number of rows that it was first to make invalid.
    pub blamed: Vec<(usize, usize)>,
}

impl Program {
    pub fn new(steps: Vec<Step>, keep: &[usize]) -> Result<Self> {
        let mut last_use: Vec<usize> = (0..steps.len()).collect();
        for (index, step) in steps.iter().enumerate() {
            ensure!(step.args.iter().all(|&arg| arg < index), "a step may use only earlier steps");
            step.args.iter().for_each(|&arg| last_use[arg] = index);
        }
        ensure!(keep.iter().all(|&step| step < steps.len()), "a kept step does not exist");
        keep.iter().for_each(|&step| last_use[step] = usize::MAX);
        let kept = last_use.iter().map(|&last| last == usize::MAX).collect();

        let loads = Vec::from_iter(steps.iter().filter_map(Step::column));
        ensure!(loads.is_sorted_by(|a, b| a < b), "a program must load its columns once, in order");
        let n_columns = loads.last().map_or(0, |last| last + 1);

        let (mut lanes, mut free, mut n_lanes) = (Vec::new(), Vec::new(), n_columns);
        for (index, step) in steps.iter().enumerate() {
            lanes.push(step.column().or_else(|| free.pop()).unwrap_or(n_lanes));
            n_lanes = n_lanes.max(lanes[index] + 1);
            for &done in step.args.iter().chain([&index]) {
                if last_use[done] == index {
                    last_use[done] = usize::MAX;
                    free.push(lanes[done]);
                }
            }
        }
        Ok(Self { steps, lanes, n_lanes, kept, n_columns })
    }

    /// Step i loads column i.
    pub fn of_columns(n_columns: usize) -> Result<Self> {
        let all: Vec<usize> = (0..n_columns).collect();
        Self::new(all.iter().map(|&column| Step { op: Op::Load(column), args: Vec::new() }).collect(), &all)
    }

    fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// Whether it computes nothing, so that no row of numbers can be invalid.
    pub fn only_loads(&self) -> bool {
        self.steps.iter().all(|step| matches!(step.op, Op::Load(_) | Op::Require(_)))
    }

    pub fn keeps(&self, step: usize) -> bool {
        self.kept.get(step) == Some(&true)
    }

    /// The column that a step loads, if that is all it does.
    pub fn column_of(&self, step: usize) -> Option<usize> {
        self.steps[step].column()
    }

    /// Roughly the arithmetic operations per row.
    pub fn cost(&self) -> usize {
        self.steps.iter().map(|step| 8 + step.args.len()).sum()
    }

    pub fn check(&self, table: &Table) -> Result<()> {
        ensure!(
            table.n_columns() >= self.n_columns,
            "the model reads {} columns, not {}",
            self.n_columns,
            table.n_columns()
        );
        Ok(())
    }

    /// The steps to run, in order, for the wanted values and for the checks that can fail on this table.
    pub fn schedule(&self, table: &Table, wanted: impl IntoIterator<Item = usize>) -> Schedule {
        let mut needed = vec![false; self.len()];
        wanted.into_iter().for_each(|step| needed[step] = true);
        for (index, step) in self.steps.iter().enumerate().rev() {
            if let Op::Require(_) = step.op {
                needed[index] = self.column_of(step.args[0]).is_none_or(|column| table.is_coded(column));
            }
            if needed[index] {
                step.args.iter().for_each(|&arg| needed[arg] = true);
            }
        }
        let (loads, steps): (Vec<_>, _) =
            (0..self.len()).filter(|&step| needed[step]).partition(|&step| self.column_of(step).is_some());
        let runs = loads.chunk_by(|&a, &b| self.lanes[a] + 1 == self.lanes[b]);
        let columns = runs.map(|run| self.lanes[run[0]]..self.lanes[run[0]] + run.len()).collect();
        Schedule { columns, steps }
    }

    /// The values of a kept step.
    #[inline(always)]
    pub fn lane<'t>(&self, tile: &'t Tile, step: usize) -> &'t Lane {
        &tile.lanes[self.lanes[step]]
    }

    /// Runs a schedule on at most `TILE` rows.
    pub fn run(&self, schedule: &Schedule, table: &Table, rows: &Rows, tile: &mut Tile) {
        let len = rows.len();
        (tile.len, tile.invalid) = (len, Mask::default());
        tile.blamed.clear();
        if !(schedule.columns.is_empty() && schedule.steps.is_empty()) {
            tile.lanes.resize_with(self.n_lanes, Lane::default);
        }
        for run in &schedule.columns {
            table.read_columns(run.clone(), rows, &mut tile.lanes[run.clone()]);
        }
        crate::vectorized!(for &index in &schedule.steps {
            let Step { op, args } = &self.steps[index];
            let at = self.lanes[index];
            let (below, rest) = tile.lanes.split_at_mut(at);
            let (out, above) = rest.split_at_mut(1);
            let (below, above) = (&*below, &*above);
            let arg = |position: usize| {
                let lane = self.lanes[args[position]];
                if lane < at { &below[lane] } else { &above[lane - at - 1] }
            };
            match *op {
                Op::Require(blame) => {
                    let fresh = Mask::of(arg(0), len, is_invalid) - tile.invalid;
                    if !fresh.is_empty() {
                        tile.invalid = tile.invalid | fresh;
                        tile.blamed.push((blame, crate::rowset::count_bits(&fresh.0)));
                    }
                }
                _ => op.apply(arg, args.len(), len, &mut out[0]),
            }
        });
    }

    /// Writes the values of kept steps for all rows, column after column. Invalid rows are gaps.
    pub fn evaluate(&self, job: &Job, table: &Table, steps: &[usize], out: &mut [f64]) -> Result<()> {
        let size = (table.n_rows() / 8).clamp(1, 32 * TILE).next_multiple_of(TILE);
        self.check(table)?;
        ensure!(steps.iter().all(|&step| self.keeps(step)), "the program does not keep that value");
        let schedule = self.schedule(table, steps.iter().copied());
        let mut tasks: Vec<_> = blocks(table.n_rows(), size).map(|block| (block, Vec::new())).collect();
        for column in out.chunks_mut(table.n_rows().max(1)) {
            tasks.iter_mut().zip(column.chunks_mut(size)).for_each(|(task, part)| task.1.push(part));
        }
        job.map_with(tasks, Tile::default, |tile, (block, mut columns)| {
            for part in blocks(block.len(), TILE) {
                job.check()?;
                self.run(&schedule, table, &Rows::Span(block.clone()).part(part.clone()), tile);
                for (column, &step) in columns.iter_mut().zip(steps) {
                    let column = &mut column[part.clone()];
                    column.copy_from_slice(&self.lane(tile, step).0[..part.len()]);
                    tile.invalid.for_each(|row| column[row] = f64::NAN);
                }
            }
            Ok(())
        })?;
        Ok(())
    }
}
