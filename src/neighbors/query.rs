//! Queries around one point at a time: range visits and nearest neighbours.

use std::collections::BinaryHeap;

use super::{Point, Tree, bits, lanes};
use crate::error::Result;
use crate::job::Job;

/// Scratch space for nearest queries.
#[derive(Default)]
pub struct Nearest {
    /// Nodes still to search, each with its gap to the query.
    pending: Vec<(usize, f64)>,
    /// The bits of a squared distance, which order as it does, and a point.
    best: BinaryHeap<(u64, u32)>,
    found: Vec<(u32, f64)>,
}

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

    /// Maps every point with its neighbours (ascending, itself included), in parallel.
    /// The points of a leaf share one walk, so this is faster than `visit` for each.
    pub fn map_neighborhoods<S, T: Send>(
        &self,
        job: &Job,
        limit: f64,
        init: impl Fn() -> S + Sync + Send,
        work: impl Fn(&mut S, usize, &[u32]) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let scratch = || (init(), Vec::new(), Vec::new());
        let parts = job.map_with(self.leaves(), scratch, |(scratch, near, neighbors), leaf| {
            near.clear();
            crate::vectorized!(self.walk(
                0,
                #[inline(always)]
                |node| {
                    let close = self.bounds(node, self.sides(leaf))[0] <= limit;
                    if close && self.is_leaf(node) {
                        near.push((node, self.near_box(leaf, self.sides(node), limit)));
                    }
                    close
                }
            ));
            let results = self.points(leaf).enumerate().map(|(lane, point)| {
                neighbors.clear();
                crate::vectorized!(for &(other, _) in near.iter().filter(|near| near.1 >> lane & 1 == 1) {
                    let start = self.points(other).start;
                    neighbors.extend(
                        bits(self.within(other, self.point(point), limit)).map(|at| (start + at) as u32),
                    );
                });
                work(scratch, point, neighbors)
            });
            results.collect::<Result<Vec<T>>>()
        })?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// Offers the points within a limit, near ones early. `offer` takes a point and its squared
    /// distance, and returns the limit from then on.
    pub fn search(
        &self,
        query: Point,
        mut limit: f64,
        scratch: &mut Nearest,
        mut offer: impl FnMut(usize, f64) -> f64,
    ) {
        let pending = &mut scratch.pending;
        pending.extend((self.n_nodes() > 0).then_some((0, 0.0)));
        crate::vectorized!(while let Some((mut node, mut gap)) = pending.pop() {
            while let Some([left, right]) = self.children(node).filter(|_| gap <= limit) {
                let (left, right) = ((left, self.gap_to(left, query)), (right, self.gap_to(right, query)));
                pending.push(if left.1 <= right.1 { right } else { left });
                (node, gap) = if left.1 <= right.1 { left } else { right };
            }
            if gap <= limit {
                let distances = self.distances(node, query);
                for lane in bits(lanes(|lane| distances[lane] <= limit) & self.filled(node)) {
                    if distances[lane] <= limit {
                        limit = offer(self.points(node).start + lane, distances[lane]);
                    }
                }
            }
        });
    }

    /// The fewest nearest points within the limit that hold `count` rows, nearest first, each with
    /// its squared distance. Ties go to the lower point.
    pub fn nearest<'s>(
        &self,
        query: Point,
        count: usize,
        limit: f64,
        scratch: &'s mut Nearest,
    ) -> &'s [(u32, f64)] {
        let (mut best, mut held) = (std::mem::take(&mut scratch.best), 0);
        self.search(query, limit, scratch, |point, distance| {
            best.push((distance.to_bits(), point as u32));
            held += self.rows(point).len();
            while let Some(&(distance, worst)) = best.peek().filter(|_| held >= count) {
                let without = held - self.rows(worst as usize).len();
                if without < count {
                    return f64::from_bits(distance);
                }
                held = without;
                best.pop();
            }
            limit
        });
        scratch.found.clear();
        scratch
            .found
            .extend(std::iter::from_fn(|| best.pop()).map(|(bits, point)| (point, f64::from_bits(bits))));
        scratch.found.reverse();
        scratch.best = best;
        &scratch.found
    }
}
