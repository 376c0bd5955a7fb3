//! Takes a batch of queries through a tree in many columns, where boxes prune little.
//!
//! Each query leaves the batch where a box or its visitor rules a node out. Those that reach a block
//! are screened against it together, so the cost of a pair is close to that of a matrix product.

use pulp::{Simd, WithSimd};

use super::screen::{BLOCK, GROUP, Panel, Screen, Thresholds};
use super::{LEAF, Tree, lanes};
use crate::error::Result;
use crate::job::Job;

/// What a sweep does. A query is known by its place in the batch.
pub trait Visitor {
    /// Drops the queries that have no use for a node.
    fn select(&mut self, _node: usize, _queries: &mut Vec<usize>) {}

    /// Some points of a panel may be within a query's limit.
    fn meet(&mut self, query: usize, hit: Hit);
}

struct Query {
    point: usize,
    length: f64,
    limit: f64,
    thresholds: Thresholds,
}

/// A query, and the lanes of a panel that the screen lets through.
pub struct Hit<'a> {
    pub start: usize,
    pub lanes: u32,
    sweep: &'a Sweep<'a>,
    query: &'a mut Query,
    panel: &'a Panel,
    scores: &'a [f32; LEAF],
}

impl Hit<'_> {
    /// The lanes that are within the limit.
    #[inline(always)]
    pub fn within(&self) -> u32 {
        let Thresholds { within, slack, .. } = self.query.thresholds;
        if self.lanes & !lanes(|lane| self.scores[lane] - slack * self.panel.halves[lane] > within) == 0 {
            return self.lanes;
        }
        let distances =
            self.sweep.tree.distances_from(self.start, self.sweep.queries.point(self.query.point));
        self.lanes & lanes(|lane| distances[lane] <= self.query.limit)
    }

    /// The least and the greatest squared distance that a lane can have.
    #[inline(always)]
    pub fn bounds(&self, lane: usize) -> [f64; 2] {
        self.sweep.screen.bounds(self.query.length, self.panel.halves[lane], self.scores[lane])
    }

    pub fn lower_limit(&mut self, limit: f64) {
        self.query.limit = self.query.limit.min(limit);
        self.query.thresholds = self.sweep.screen.thresholds(self.query.length, self.query.limit);
    }
}

pub struct Sweep<'a> {
    job: &'a Job,
    tree: &'a Tree,
    screen: &'a Screen,
    queries: &'a Tree,
    limit: f64,
}

impl<'a> Sweep<'a> {
    /// A sweep for points of `queries`, if the tree is wide and large enough to gain by it.
    pub fn of(job: &'a Job, tree: &'a Tree, queries: &'a Tree, limit: f64) -> Option<Self> {
        const LEAST_DIMS: usize = 8;
        let pays = tree.n_dims() >= LEAST_DIMS && tree.n_points() > 2 * LEAF;
        pays.then(|| Self { job, tree, screen: tree.screen(), queries, limit })
    }

    /// Maps batches of these points in parallel, and joins the results.
    pub fn batches<T: Send>(
        &self,
        points: impl Iterator<Item = usize>,
        work: impl Fn(&[usize]) -> Result<Vec<T>> + Sync + Send,
    ) -> Result<Vec<T>> {
        let points = Vec::from_iter(points);
        // The rows of a batch should stay in the cache, and every thread should get several batches.
        let groups = ((1 << 16) / self.screen.width()).min(points.len() / 16) / GROUP;
        let parts = self.job.map(points.chunks(GROUP * groups.clamp(8, 48)), work)?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// Shows a visitor all that may be within the limit of each point of a batch, near nodes early.
    pub fn run<V: Visitor>(&self, batch: &[usize], visitor: V) -> Result<V> {
        let mut rows = vec![0.0; batch.len() * self.screen.width()];
        let queries = batch.iter().zip(rows.chunks_exact_mut(self.screen.width())).map(|(&point, row)| {
            let length = self.screen.pack(self.queries.point(point), row);
            Query { point, length, limit: self.limit, thresholds: self.screen.thresholds(length, self.limit) }
        });
        let queries = queries.collect();
        pulp::Arch::new().dispatch(Pass { sweep: self, rows, queries, visitor })
    }
}

struct Pass<'a, V> {
    sweep: &'a Sweep<'a>,
    rows: Vec<f32>,
    queries: Vec<Query>,
    visitor: V,
}

impl<V: Visitor> WithSimd for Pass<'_, V> {
    type Output = Result<V>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Result<V> {
        let Sweep { job, tree, screen, .. } = *self.sweep;
        let width = screen.width();
        // A node, its queries, and the size of the last node above it whose box they were held against.
        let mut pending = vec![(0, Vec::from_iter(0..self.queries.len()), usize::MAX)];
        while let Some((node, mut active, mut tested)) = pending.pop() {
            job.check()?;
            self.visitor.select(node, &mut active);
            let (size, row) = (tree.points(node).len(), |query: usize| &self.rows[query * width..][..width]);
            if size <= BLOCK.max(tested / 3) {
                let mut kept = 0;
                for at in 0..active.len() {
                    let query = active[at];
                    let beyond = screen.gap(node, row(query)) > self.queries[query].thresholds.gap;
                    active[kept] = query;
                    kept += usize::from(!beyond);
                }
                active.truncate(kept);
                tested = size;
            }
            let Some(&guide) = active.get(active.len() / 2) else { continue };
            if let Some([mut near, mut far]) = tree.children(node).filter(|_| size > BLOCK) {
                if screen.gap(far, row(guide)) < screen.gap(near, row(guide)) {
                    (near, far) = (far, near);
                }
                pending.extend([(far, active.clone(), tested), (near, active, tested)]);
            } else {
                self.screen_block(simd, node, &active);
            }
        }
        Ok(self.visitor)
    }
}

impl<V: Visitor> Pass<'_, V> {
    #[inline(always)]
    fn screen_block<S: Simd>(&mut self, simd: S, block: usize, active: &[usize]) {
        let (sweep, screen) = (self.sweep, self.sweep.screen);
        let (width, mut scores) = (screen.width(), [[0.0; LEAF]; GROUP]);
        for index in screen.panels_of(sweep.tree, block) {
            let panel = &screen.panels[index];
            for group in active.chunks(GROUP) {
                let mut rows = [&self.rows[..0]; GROUP];
                for member in 0..GROUP {
                    rows[member] = &self.rows[group[member.min(group.len() - 1)] * width..][..width];
                }
                screen.scores(simd, index, rows, &mut scores);
                for (&place, scores) in group.iter().zip(&scores) {
                    let query = &mut self.queries[place];
                    let lanes = panel.filled & !lanes(|lane| scores[lane] < query.thresholds.beyond);
                    if lanes != 0 {
                        self.visitor
                            .meet(place, Hit { start: panel.start, lanes, sweep, query, panel, scores });
                    }
                }
            }
        }
    }
}
