//! Nearest neighbours, of one query or of all points of a tree.

use std::collections::BinaryHeap;

use super::sweep::{Hit, Sweep, Visitor};
use super::{Point, Tree, bits, lanes};
use crate::error::Result;
use crate::job::{Job, blocks};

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

    /// Maps what `nearest` finds for each point of `queries`, in parallel.
    pub fn map_nearest<T: Send>(
        &self,
        job: &Job,
        queries: &Tree,
        count: usize,
        limit: f64,
        work: impl Fn(usize, &[(u32, f64)]) -> T + Sync + Send,
    ) -> Result<Vec<T>> {
        if let Some(sweep) = Sweep::of(job, self, queries, limit) {
            return sweep.batches(0..queries.n_points(), |batch| {
                let lists = vec![(Vec::new(), 2 * count); batch.len()];
                let lists = sweep.run(batch, Candidates { count, lists })?.lists;
                let finish = |(&point, (mut list, _)): (&usize, (Vec<Candidate>, usize))| {
                    shorten(&mut list, count);
                    work(point, &self.nearest_of(queries.point(point), &list, count, limit))
                };
                Ok(batch.iter().zip(lists).map(finish).collect())
            });
        }
        let parts = job.map_with(blocks(queries.n_points(), 128), Nearest::default, |scratch, points| {
            let find = |point| {
                job.check()?;
                Ok(work(point, self.nearest(queries.point(point), count, limit, scratch)))
            };
            points.map(find).collect::<Result<Vec<T>>>()
        })?;
        Ok(parts.into_iter().flatten().collect())
    }

    fn nearest_of(&self, query: Point, list: &[Candidate], count: usize, limit: f64) -> Vec<(u32, f64)> {
        let mut found = self.distances_to(query, list.iter().map(|candidate| candidate.0));
        found.sort_unstable_by_key(|&(point, squared)| (squared.to_bits(), point));
        let mut held = 0;
        found.retain(|&(point, squared)| {
            let needed = held < count && squared <= limit;
            held += self.rows(point as usize).len();
            needed
        });
        found
    }
}

/// A point, and the bounds on its squared distance.
type Candidate = (u32, [f64; 2]);

/// Drops the candidates that `count` others surely beat, and returns the limit that this sets.
fn shorten(list: &mut Vec<Candidate>, count: usize) -> f64 {
    if list.len() < count {
        return f64::INFINITY;
    }
    let [_, limit] = list.select_nth_unstable_by(count - 1, |a, b| a.1[1].total_cmp(&b.1[1])).1.1;
    list.retain(|candidate| candidate.1[0] <= limit);
    limit
}

struct Candidates {
    count: usize,
    /// For each query, its candidates and the length at which to shorten them.
    lists: Vec<(Vec<Candidate>, usize)>,
}

impl Visitor for Candidates {
    #[inline(always)]
    fn meet(&mut self, query: usize, mut hit: Hit) {
        let (list, most) = &mut self.lists[query];
        for lane in bits(hit.lanes) {
            list.push(((hit.start + lane) as u32, hit.bounds(lane)));
        }
        if list.len() >= *most {
            hit.lower_limit(shorten(list, self.count));
            *most = 2 * list.len().max(self.count);
        }
    }
}
