//! Range queries that list their points.

use super::sweep::{Hit, Sweep, Visitor};
use super::{Point, Tree, bits, lanes};
use crate::error::Result;
use crate::job::Job;

impl Tree {
    /// Walks a subtree in order. `enter` sees each node, leaves too, and says whether to go into it.
    #[inline(always)]
    pub fn walk(&self, top: usize, mut enter: impl FnMut(usize) -> bool) {
        let (mut node, end) = (top, if self.n_nodes() == 0 { 0 } else { self.after(top) });
        while node < end {
            node = if enter(node) { node + 1 } else { self.after(node) };
        }
    }

    /// Calls `visit` with each point within the limit and its squared distance, while it returns
    /// true. Returns false if it was stopped.
    pub fn visit(&self, query: Point, limit: f64, mut visit: impl FnMut(usize, f64) -> bool) -> bool {
        let mut going = true;
        crate::vectorized!(self.walk(
            0,
            #[inline(always)]
            |node| {
                let near = going && self.gap_to(node, query) <= limit;
                if near && self.is_leaf(node) {
                    let (distances, start) = (self.distances(node, query), self.points(node).start);
                    let within = lanes(|lane| distances[lane] <= limit) & self.filled(node);
                    going = bits(within).all(|lane| visit(start + lane, distances[lane]));
                }
                near
            }
        ));
        going
    }

    /// Maps every point of `queries`, which may be this tree, with its neighbours, ascending.
    /// Nearby points share one walk, so this is faster than `visit` for each.
    pub fn map_neighborhoods<S, T: Send>(
        &self,
        job: &Job,
        queries: &Tree,
        limit: f64,
        init: impl Fn() -> S + Sync + Send,
        work: impl Fn(&mut S, usize, &[u32]) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        if let Some(sweep) = Sweep::of(job, self, queries, limit) {
            return sweep.batches(0..queries.n_points(), |batch| {
                let Runs(runs) = sweep.run(batch, Runs(vec![Vec::new(); batch.len()]))?;
                let (mut scratch, mut neighbors) = (init(), Vec::new());
                let results = batch.iter().zip(runs).map(|(&point, mut runs)| {
                    runs.sort_unstable_by_key(|run| run.0);
                    neighbors.clear();
                    for (start, set) in runs {
                        neighbors.extend(bits(set).map(|lane| start + lane as u32));
                    }
                    work(&mut scratch, point, &neighbors)
                });
                results.collect()
            });
        }
        let scratch = || (init(), Vec::new(), Vec::new());
        let parts = job.map_with(queries.leaves(), scratch, |(scratch, near, neighbors), leaf| {
            near.clear();
            crate::vectorized!(self.walk(
                0,
                #[inline(always)]
                |node| {
                    let close = self.bounds(node, queries.sides(leaf))[0] <= limit;
                    if close && self.is_leaf(node) {
                        near.push((node, queries.near_box(leaf, self.sides(node), limit)));
                    }
                    close
                }
            ));
            let results = queries.points(leaf).enumerate().map(|(lane, point)| {
                neighbors.clear();
                crate::vectorized!(for &(other, _) in near.iter().filter(|near| near.1 >> lane & 1 == 1) {
                    let start = self.points(other).start;
                    neighbors.extend(
                        bits(self.within(other, queries.point(point), limit)).map(|at| (start + at) as u32),
                    );
                });
                work(scratch, point, neighbors)
            });
            results.collect::<Result<Vec<T>>>()
        })?;
        Ok(parts.into_iter().flatten().collect())
    }
}

/// For each query, runs of points: the first, and the lanes from there on that are neighbours.
struct Runs(Vec<Vec<(u32, u32)>>);

impl Visitor for Runs {
    #[inline(always)]
    fn meet(&mut self, query: usize, hit: Hit) {
        self.0[query].push((hit.start as u32, hit.within()));
    }
}
