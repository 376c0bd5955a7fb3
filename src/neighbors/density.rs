//! Counts and kernel densities for all points of a tree at once.
//!
//! Each node of queries inherits from its parent the nodes whose share is still open. A node wholly
//! in range counts by its weight, and bounds settle whole nodes against a threshold, so the work
//! follows the edges of neighbourhoods and not their size.

use super::sweep::{Hit, Sweep, Visitor};
use super::{LEAF, Tree, bits, both, lanes};
use crate::error::Result;
use crate::job::Job;

/// What a neighbour adds to a density.
#[derive(Clone, Copy, PartialEq)]
pub enum Kernel {
    /// One.
    Rectangular,
    /// One, less its squared distance over the limit.
    Epanechnikov,
}

impl Kernel {
    #[inline(always)]
    fn at(self, squared: f64, limit: f64) -> f64 {
        let value = if self == Self::Rectangular { 1.0 } else { 1.0 - squared / limit };
        if squared <= limit { value } else { 0.0 }
    }
}

struct Sums<'a> {
    job: &'a Job,
    queries: &'a Tree,
    tree: &'a Tree,
    kernel: Kernel,
    limit: f64,
    /// If given, a sum need only be on the right side of it.
    threshold: Option<f64>,
}

/// What is known about every query of one node.
#[derive(Default)]
struct Share {
    settled: f64,
    /// The nodes that add more, in order, and the least and the most that they add together.
    open: Vec<u32>,
    least: f64,
    most: f64,
}

impl Sums<'_> {
    fn run(&self) -> Result<Vec<f64>> {
        if self.kernel == Kernel::Rectangular
            && let Some(sweep) = Sweep::of(self.job, self.tree, self.queries, self.limit)
        {
            let (tree, enough) = (self.tree, self.threshold.unwrap_or(f64::INFINITY));
            return sweep.batches(0..self.queries.n_points(), |batch| {
                Ok(sweep.run(batch, Counts { tree, enough, sums: vec![0.0; batch.len()] })?.sums)
            });
        }
        let mut sums = vec![0.0; self.queries.n_points()];
        if !sums.is_empty() && self.tree.n_points() > 0 {
            self.descend(0, &Share { open: vec![0], ..Share::default() }, &mut sums)?;
        }
        Ok(sums)
    }

    fn refine(&self, query: usize, parent: &Share) -> Share {
        let (tree, sides) = (self.tree, self.queries.sides(query));
        let largest = if self.queries.is_leaf(query) { 0 } else { self.queries.points(query).len() };
        let open = Vec::with_capacity(2 * parent.open.len());
        let mut share = Share { settled: parent.settled, open, least: 0.0, most: 0.0 };
        for &top in &parent.open {
            tree.walk(top as usize, |node| {
                let [near, far] = tree.bounds(node, sides);
                if near > self.limit {
                    return false;
                }
                let weight = tree.weight(tree.points(node)) as f64;
                if far <= self.limit && self.kernel == Kernel::Rectangular {
                    share.settled += weight;
                } else if tree.is_leaf(node) || tree.points(node).len() <= largest {
                    share.open.push(node as u32);
                    share.least += weight * self.kernel.at(far, self.limit);
                    share.most += weight * self.kernel.at(near, self.limit);
                } else {
                    return true;
                }
                false
            });
        }
        share
    }

    fn descend(&self, query: usize, parent: &Share, out: &mut [f64]) -> Result<()> {
        self.job.check()?;
        let share = self.refine(query, parent);
        let (least, most) = (share.settled + share.least, share.settled + share.most);
        if share.open.is_empty() || self.threshold.is_some_and(|needed| least >= needed || most < needed) {
            out.fill(least);
        } else if let Some([left, right]) = self.queries.children(query) {
            let size = out.len();
            let (low, high) = out.split_at_mut(self.queries.points(left).len());
            let done = both(size, || self.descend(left, &share, low), || self.descend(right, &share, high));
            done.0.and(done.1)?;
        } else {
            crate::vectorized!(self.finish(query, &share, out));
        }
        Ok(())
    }

    #[inline(always)]
    fn finish(&self, leaf: usize, share: &Share, out: &mut [f64]) {
        let (queries, tree) = (self.queries, self.tree);
        let (mut sums, mut undecided) = ([share.settled; LEAF], queries.filled(leaf));
        let mut rest: usize = share.open.iter().map(|&node| tree.weight(tree.points(node as usize))).sum();
        // Leaves that are close along the curve tend to be close in space, and end the search early.
        let (before, after) = share.open.split_at(share.open.partition_point(|&node| (node as usize) < leaf));
        for step in 0..2 * before.len().max(after.len()) {
            let next = if step % 2 == 0 { after.get(step / 2) } else { before.iter().nth_back(step / 2) };
            let Some(other) = next.map(|&node| node as usize) else { continue };
            for lane in bits(undecided & queries.near_box(leaf, tree.sides(other), self.limit)) {
                sums[lane] += self.sum(other, queries.points(leaf).start + lane);
            }
            rest -= tree.weight(tree.points(other));
            if let Some(needed) = self.threshold {
                undecided &= lanes(|lane| (sums[lane] < needed) & (sums[lane] + rest as f64 >= needed));
                if undecided == 0 {
                    break;
                }
            }
        }
        out.copy_from_slice(&sums[..out.len()]);
    }

    /// What one leaf adds for one query.
    #[inline(always)]
    fn sum(&self, leaf: usize, query: usize) -> f64 {
        let (tree, points) = (self.tree, self.tree.points(leaf));
        let (query, weight) = (self.queries.point(query), |lane: usize| {
            tree.weight(points.start + lane..points.start + lane + 1)
        });
        if self.kernel == Kernel::Rectangular {
            return tree.weight_of(points.start, tree.within(leaf, query, self.limit)) as f64;
        }
        let distances = tree.distances(leaf, query);
        let (mut rows, mut squares) = (0.0, 0.0);
        for lane in bits(lanes(|lane| distances[lane] <= self.limit) & tree.filled(leaf)) {
            rows += weight(lane) as f64;
            squares += weight(lane) as f64 * distances[lane];
        }
        rows - squares / self.limit
    }
}

/// Counts the rows around each query of a sweep, until there are enough.
struct Counts<'a> {
    tree: &'a Tree,
    enough: f64,
    sums: Vec<f64>,
}

impl Visitor for Counts<'_> {
    fn select(&mut self, _: usize, queries: &mut Vec<usize>) {
        queries.retain(|&query| self.sums[query] < self.enough);
    }

    #[inline(always)]
    fn meet(&mut self, query: usize, hit: Hit) {
        self.sums[query] += self.tree.weight_of(hit.start, hit.within()) as u32 as f64;
    }
}

impl Tree {
    /// For each point of `queries`, which may be this tree, the number of rows within the limit.
    pub fn counts(&self, job: &Job, queries: &Tree, limit: f64) -> Result<Vec<u32>> {
        let sums = Sums { job, queries, tree: self, kernel: Kernel::Rectangular, limit, threshold: None };
        Ok(sums.run()?.into_iter().map(|sum| sum as u32).collect())
    }

    /// For each point, whether its density, with its own rows, is at least the threshold.
    pub fn dense(&self, job: &Job, kernel: Kernel, limit: f64, threshold: f64) -> Result<Vec<bool>> {
        let sums = Sums { job, queries: self, tree: self, kernel, limit, threshold: Some(threshold) };
        Ok(sums.run()?.into_iter().map(|sum| sum >= threshold).collect())
    }
}
