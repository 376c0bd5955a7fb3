//! The tile loop: one thread's way through a block of rows.

use std::ops::Range;

use super::exact::Exact;
use super::filter::{Filter, UNDECIDED};
use super::indexed::{Indexed, Probe};
use super::narrow::{self, Direct, PANEL, Strip};
use super::{Invalid, Plan, Scorer, tally};
use crate::error::Result;
use crate::job::{Job, parts};
use crate::model::program::{Schedule, Tile};
use crate::model::tile::{Lane, Mask, TILE};
use crate::model::{Rule, View};
use crate::table::{Rows, Table};

/// A scorer bound to one table.
pub struct Pass<'a> {
    scorer: &'a Scorer,
    pub(super) job: &'a Job,
    pub(super) table: &'a Table,
    /// The steps that give every field, and those left when some views read the table directly.
    all_steps: Schedule,
    few_steps: Schedule,
    direct: Vec<Option<Direct<'a>>>,
    columns: Vec<usize>,
}

impl<'a> Pass<'a> {
    pub fn new(scorer: &'a Scorer, job: &'a Job, table: &'a Table) -> Result<Self> {
        let (model, program) = (&scorer.model, &scorer.model.program);
        program.check(table)?;
        let direct = |plan: &'a Plan| match plan {
            Plan::Filter(filter) if table.n_rows() >= PANEL => {
                let columns: Option<Vec<_>> =
                    filter.dims.iter().map(|&dim| program.column_of(model.fields[dim].step)).collect();
                Direct::plan(table, &columns?, &filter.axes)
            }
            _ => None,
        };
        let direct: Vec<_> = scorer.plans.iter().map(direct).collect();
        let steps = |skip_direct: bool| {
            let views = scorer
                .view_steps
                .iter()
                .zip(&direct)
                .filter(|(_, direct)| !(skip_direct && direct.is_some()));
            program.schedule(table, views.flat_map(|(steps, _)| steps.iter().copied()))
        };
        let (all_steps, few_steps) = (steps(false), steps(true));
        let columns = all_steps.columns.iter().cloned().flatten().collect();
        Ok(Self { scorer, job, table, all_steps, few_steps, direct, columns })
    }

    pub fn worker(&self) -> Worker<'_> {
        let model = &self.scorer.model;
        Worker {
            pass: self,
            tile: Tile::default(),
            exact: Exact::new(model, self.job),
            panel: Vec::new(),
            masks: Vec::new(),
            probe: Probe::default(),
            latest: Vec::new(),
            invalid: Invalid::new(),
        }
    }
}

/// Some rows of one tile that are in one cluster.
pub(super) struct Piece {
    pub cluster: usize,
    pub first_row: usize,
    pub rows: Mask,
}

/// Where the memberships of one tile in one view go.
struct Record<'p> {
    pieces: &'p mut Vec<Piece>,
    first_cluster: usize,
    first_row: usize,
}

impl Record<'_> {
    #[inline(always)]
    fn push(&mut self, label: usize, rows: Mask) {
        self.pieces.push(Piece { cluster: self.first_cluster + label, first_row: self.first_row, rows });
    }

    /// Adds one row, to the cluster's latest piece if that is for this tile.
    #[inline(always)]
    fn add(&mut self, latest: &mut [usize], row: usize, label: usize) {
        let wanted = (self.first_cluster + label, self.first_row);
        let at = &mut latest[wanted.0];
        if self.pieces.get(*at).is_none_or(|piece| (piece.cluster, piece.first_row) != wanted) {
            *at = self.pieces.len();
            self.push(label, Mask::default());
        }
        self.pieces[*at].rows.set(row);
    }
}

/// One thread's scratch space.
pub struct Worker<'a> {
    pass: &'a Pass<'a>,
    tile: Tile,
    exact: Exact<'a>,
    panel: Vec<Strip>,
    masks: Vec<Mask>,
    probe: Probe,
    /// For each cluster, where its latest piece may be.
    latest: Vec<usize>,
    pub(super) invalid: Invalid,
}

impl Worker<'_> {
    fn load(&mut self, steps: &Schedule, rows: &Rows) -> Result<()> {
        self.pass.job.check()?;
        self.pass.scorer.model.program.run(steps, self.pass.table, rows, &mut self.tile);
        self.exact.reset();
        Ok(())
    }

    /// Loads a tile that is seen for the first time.
    fn advance(&mut self, span: &Range<usize>, direct: bool) -> Result<()> {
        let pass = self.pass;
        self.load(if direct { &pass.few_steps } else { &pass.all_steps }, &Rows::Span(span.clone()))?;
        tally(&mut self.invalid, self.tile.blamed.iter().copied());
        self.exact.ahead.aim(
            pass.table,
            &pass.columns,
            span.end..span.end + TILE,
            pass.scorer.prefetch_steps,
        );
        Ok(())
    }

    /// Writes the rows' labels in each view, row by row.
    pub fn labels(&mut self, rows: Range<usize>, out: &mut [i32]) -> Result<()> {
        self.scan(rows, out, None)
    }

    /// Labels the rows. With `pieces`, region views give all their memberships there instead.
    fn scan(
        &mut self,
        rows: Range<usize>,
        out: &mut [i32],
        mut pieces: Option<&mut Vec<Piece>>,
    ) -> Result<()> {
        let scorer = self.pass.scorer;
        let n_views = scorer.plans.len();
        let mut undecided = vec![Vec::new(); n_views];
        let mut labels = [0; TILE];
        for (span, out) in parts(rows.clone(), TILE).zip(out.chunks_mut(TILE * n_views.max(1))) {
            self.advance(&span, true)?;
            let mut first_cluster = 0;
            for (index, (view, plan)) in scorer.model.views.iter().zip(&scorer.plans).enumerate() {
                let record = pieces.as_deref_mut().map(|pieces| Record {
                    pieces,
                    first_cluster,
                    first_row: span.start,
                });
                match plan {
                    Plan::Filter(filter) => self.filter(index, filter, &span, &mut labels),
                    Plan::Indexed(indexed) => self.indexed(view, indexed, &mut labels, record),
                    _ if view.rule != Rule::Region => self.exact.winners(&self.tile, view, &mut labels),
                    _ => self.regions(index, &mut labels, record),
                }
                self.tile.invalid.for_each(|row| labels[row] = -1);
                let labels = &labels[..span.len()];
                if labels.iter().fold(false, |any, &label| any | (label == UNDECIDED)) {
                    undecided[index].extend(
                        span.clone()
                            .zip(labels)
                            .filter(|pair| *pair.1 == UNDECIDED)
                            .map(|pair| pair.0 as u32),
                    );
                }
                if n_views == 1 {
                    out.copy_from_slice(labels);
                } else {
                    out[index..]
                        .iter_mut()
                        .step_by(n_views)
                        .zip(labels)
                        .for_each(|(out, &label)| *out = label);
                }
                first_cluster += view.clusters.len();
            }
        }
        for (index, undecided) in undecided.iter().enumerate() {
            for picked in undecided.chunks(TILE) {
                self.load(&self.pass.all_steps, &Rows::Picked(picked))?;
                self.exact.winners(&self.tile, &scorer.model.views[index], &mut labels);
                picked
                    .iter()
                    .zip(labels)
                    .for_each(|(&row, label)| out[(row as usize - rows.start) * n_views + index] = label);
            }
        }
        self.pass.job.check()
    }

    fn filter(&mut self, view: usize, filter: &Filter, span: &Range<usize>, labels: &mut [i32; TILE]) {
        let model = &self.pass.scorer.model;
        self.panel.resize(filter.dims.len(), Strip([0.0; PANEL]));
        for (first, out) in (0..span.len()).step_by(PANEL).zip(labels.as_chunks_mut::<PANEL>().0) {
            let mut early = 0;
            match &self.pass.direct[view] {
                Some(direct) => {
                    // The last panel of the table overlaps the one before it.
                    let start = (span.start + first).min(self.pass.table.n_rows() - PANEL);
                    early = span.start + first - start;
                    direct.fill(start, &mut self.exact.ahead, &mut self.panel)
                }
                _ => crate::vectorized!(for ((&dim, &axis), strip) in
                    filter.dims.iter().zip(&filter.axes).zip(&mut self.panel)
                {
                    self.exact.ahead.step();
                    narrow::from_lane(model.lane(&self.tile, dim), first, axis, strip);
                }),
            }
            filter.label(&self.panel, &mut self.exact.ahead, out);
            if early > 0 {
                out.copy_within(early.., 0);
            }
        }
    }

    fn indexed(
        &mut self,
        view: &View,
        indexed: &Indexed,
        labels: &mut [i32; TILE],
        mut record: Option<Record>,
    ) {
        let (model, tile) = (&self.pass.scorer.model, &self.tile);
        if view.rule != Rule::Region {
            return indexed.winners(model, view, tile, &mut self.probe, labels);
        }
        labels.fill(-1);
        for &label in indexed.rest.iter().rev() {
            let rows = self.exact.members(tile, &view.clusters[label]) - tile.invalid;
            match &mut record {
                Some(record) if !rows.is_empty() => record.push(label, rows),
                _ => rows.for_each(|row| labels[row] = label as i32),
            }
        }
        match &mut record {
            Some(record) => indexed.all(model, view, tile, &mut self.probe, |row, label| {
                record.add(&mut self.latest, row, label)
            }),
            None => indexed.first(model, view, tile, &mut self.probe, labels),
        }
    }

    /// Gives each row its first cluster, or else records every membership.
    fn regions(&mut self, view: usize, labels: &mut [i32; TILE], mut record: Option<Record>) {
        let Scorer { model, plans, .. } = self.pass.scorer;
        let boxes = match &plans[view] {
            Plan::Boxes(boxes)
                if boxes.prepare(model, &self.tile, &mut self.exact.ahead, &mut self.masks) =>
            {
                Some(boxes)
            }
            _ => None,
        };
        let mut open = Mask::first(self.tile.len) - self.tile.invalid;
        labels.fill(-1);
        crate::vectorized!(for (label, cluster) in model.views[view].clusters.iter().enumerate() {
            let rows = open
                & match boxes {
                    Some(boxes) => boxes.members(&self.masks, label),
                    None => self.exact.members(&self.tile, cluster),
                };
            if rows.is_empty() {
                continue;
            } else if let Some(record) = &mut record {
                record.push(label, rows);
            } else {
                rows.for_each(|row| labels[row] = label as i32);
                open = open - rows;
                if open.is_empty() {
                    break;
                }
            }
        });
    }

    /// Every membership of the rows; for each cluster, in the order of the rows.
    pub(super) fn memberships(&mut self, rows: Range<usize>) -> Result<Vec<Piece>> {
        let views = &self.pass.scorer.model.views;
        let (mut pieces, mut labels) = (Vec::new(), vec![0; rows.len() * views.len()]);
        self.latest.resize(self.pass.scorer.n_clusters(), 0);
        self.scan(rows.clone(), &mut labels, Some(&mut pieces))?;
        let mut first_cluster = 0;
        for (index, view) in views.iter().enumerate() {
            for (span, labels) in parts(rows.clone(), TILE)
                .zip(labels.chunks(TILE * views.len()))
                .filter(|_| view.rule != Rule::Region)
            {
                let mut record = Record { pieces: &mut pieces, first_cluster, first_row: span.start };
                for (row, &label) in labels[index..].iter().step_by(views.len()).enumerate() {
                    if label >= 0 {
                        record.add(&mut self.latest, row, label as usize);
                    }
                }
            }
            first_cluster += view.clusters.len();
        }
        Ok(pieces)
    }

    /// Writes the rows' scores against each cluster, row by row.
    pub(super) fn distances(&mut self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let scorer = self.pass.scorer;
        let width = scorer.n_clusters();
        let mut best = Lane::default();
        for (span, out) in parts(rows.clone(), TILE).zip(out.chunks_mut(TILE * width)) {
            self.advance(&span, false)?;
            for (index, cluster) in scorer.model.views.iter().flat_map(|view| &view.clusters).enumerate() {
                self.exact.best_score(&self.tile, cluster, &mut best);
                self.tile.invalid.for_each(|row| best.0[row] = f64::NAN);
                out[index..].iter_mut().step_by(width).zip(&best.0).for_each(|(out, &score)| *out = score);
            }
        }
        self.pass.job.check()
    }
}
