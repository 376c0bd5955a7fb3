//! A straight-line program that turns a tile of raw rows into field values.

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

#[derive(Clone)]
pub struct Program {
    steps: Vec<Step>,
    /// The lane of each step. A lane is used again once nothing needs its value.
    lanes: Vec<usize>,
    n_lanes: usize,
    /// The steps whose values are there when the program ends.
    kept: Vec<bool>,
    /// The columns that a table must have.
    n_columns: usize,
}

/// The values of one tile of rows.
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

        let (mut lanes, mut free, mut n_lanes) = (Vec::new(), Vec::new(), 0);
        for (index, step) in steps.iter().enumerate() {
            lanes.push(free.pop().unwrap_or(n_lanes));
            n_lanes = n_lanes.max(lanes[index] + 1);
            for &done in step.args.iter().chain([&index]) {
                if last_use[done] == index {
                    last_use[done] = usize::MAX;
                    free.push(lanes[done]);
                }
            }
        }
        let mut program = Self { steps, lanes, n_lanes, kept, n_columns: 0 };
        program.n_columns =
            (0..program.len()).filter_map(|step| program.column_of(step)).max().map_or(0, |last| last + 1);
        Ok(program)
    }

    /// Step i loads column i.
    pub fn of_columns(n_columns: usize) -> Result<Self> {
        let all: Vec<usize> = (0..n_columns).collect();
        Self::new(all.iter().map(|&column| Step { op: Op::Load(column), args: Vec::new() }).collect(), &all)
    }

    fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn keeps(&self, step: usize) -> bool {
        self.kept.get(step) == Some(&true)
    }

    /// The column that a step loads, if that is all it does.
    pub fn column_of(&self, step: usize) -> Option<usize> {
        match self.steps[step].op {
            Op::Load(column) => Some(column),
            _ => None,
        }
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
    pub fn schedule(&self, table: &Table, wanted: impl IntoIterator<Item = usize>) -> Vec<usize> {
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
        (0..self.len()).filter(|&step| needed[step]).collect()
    }

    pub fn tile(&self) -> Tile {
        Tile {
            lanes: vec![Lane::default(); self.n_lanes],
            len: 0,
            invalid: Mask::default(),
            blamed: Vec::new(),
        }
    }

    /// The values of a kept step.
    #[inline(always)]
    pub fn lane<'t>(&self, tile: &'t Tile, step: usize) -> &'t Lane {
        &tile.lanes[self.lanes[step]]
    }

    /// Runs a schedule on at most `TILE` rows.
    pub fn run(&self, schedule: &[usize], table: &Table, rows: &Rows, tile: &mut Tile) {
        let len = rows.len();
        (tile.len, tile.invalid) = (len, Mask::default());
        tile.blamed.clear();
        crate::vectorized!(for &index in schedule {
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
                Op::Load(column) => table.read(column, rows, &mut out[0].0),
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
        const BLOCK: usize = 32 * TILE;
        self.check(table)?;
        ensure!(steps.iter().all(|&step| self.keeps(step)), "the program does not keep that value");
        let schedule = self.schedule(table, steps.iter().copied());
        let mut tasks: Vec<_> = blocks(table.n_rows(), BLOCK).map(|block| (block, Vec::new())).collect();
        for column in out.chunks_mut(table.n_rows().max(1)) {
            tasks.iter_mut().zip(column.chunks_mut(BLOCK)).for_each(|(task, part)| task.1.push(part));
        }
        job.map_with(
            tasks,
            || self.tile(),
            |tile, (block, mut columns)| {
                for part in blocks(block.len(), TILE) {
                    job.check()?;
                    self.run(
                        &schedule,
                        table,
                        &Rows::Span(block.start + part.start..block.start + part.end),
                        tile,
                    );
                    for (column, &step) in columns.iter_mut().zip(steps) {
                        let column = &mut column[part.clone()];
                        column.copy_from_slice(&self.lane(tile, step).0[..part.len()]);
                        tile.invalid.for_each(|row| column[row] = f64::NAN);
                    }
                }
                Ok(())
            },
        )?;
        Ok(())
    }
}
