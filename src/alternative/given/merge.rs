//! Agglomeration for COALA (Bae and Bailey, 2006) and NACI (Dang and Bailey, 2010).
//!
//! Neither has monotone heights, so the nearest-neighbour chain does not apply. Each cluster
//! remembers its best partner instead, and looks again only when that stale entry is the best of
//! all (Müllner, 2011). That takes about n² steps, even where many clusters share a partner.

use super::Pairs;
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};

/// A merge tree, and its cut.
pub struct Tree {
    /// As in SciPy: two nodes, the linkage and the size. Merge `i` makes node `n + i`.
    pub merges: Vec<[f64; 4]>,
    /// Numbered in the order of their first rows.
    pub labels: Vec<i32>,
}

/// The clusters so far. Each lives in the slot of its first row.
struct Forest {
    links: Vec<f64>,
    alive: Vec<usize>,
    sizes: Vec<f64>,
    nodes: Vec<usize>,
    parents: Vec<usize>,
    n_clusters: usize,
    tree: Tree,
}

impl Forest {
    fn new(pairs: Pairs, n_clusters: usize) -> Result<Self> {
        check_memory(8.0 * pairs.values.len() as f64, "the table of linkages", "lower sample_size")?;
        let slots: Vec<usize> = (0..pairs.size).collect();
        Ok(Self {
            links: pairs.values.to_vec(),
            sizes: vec![1.0; pairs.size],
            nodes: slots.clone(),
            parents: slots.clone(),
            alive: slots,
            n_clusters,
            tree: Tree { merges: Vec::new(), labels: (0..pairs.size as i32).collect() },
        })
    }

    /// Merges a pair. `combine` gives the new link to a third cluster from the two old ones.
    fn merge(&mut self, pair: Pair, height: f64, combine: impl Fn(f64, f64) -> f64) {
        let (n, Pair { first, second, .. }) = (self.sizes.len(), pair);
        self.alive.retain(|&slot| slot != second);
        for &other in &self.alive {
            let link = combine(self.links[first * n + other], self.links[second * n + other]);
            self.links[first * n + other] = link;
            self.links[other * n + first] = link;
        }
        self.sizes[first] += self.sizes[second];
        let (one, other) = (self.nodes[first] as f64, self.nodes[second] as f64);
        (self.nodes[first], self.parents[second]) = (n + self.tree.merges.len(), first);
        self.tree.merges.push([one.min(other), one.max(other), height, self.sizes[first]]);
        if self.alive.len() == self.n_clusters {
            for (row, &parent) in self.parents.iter().enumerate() {
                let root = self.alive.binary_search(&row);
                self.tree.labels[row] = root.map_or(self.tree.labels[parent], |label| label as i32);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Pair {
    cost: f64,
    first: usize,
    second: usize,
}

/// Finds the pair of least cost. Every pair costs at least the bound of one of its two clusters.
struct Partners<F> {
    cost_of: F,
    bounds: Vec<f64>,
    /// `None` where the bound is stale.
    partners: Vec<Option<usize>>,
}

impl<F: Fn(f64) -> f64> Partners<F> {
    fn new(size: usize, cost_of: F) -> Self {
        Self { cost_of, bounds: vec![f64::NEG_INFINITY; size], partners: vec![None; size] }
    }

    fn look(&mut self, forest: &Forest, slot: usize) {
        let links = &forest.links[slot * self.bounds.len()..];
        let mut best = (f64::INFINITY, slot);
        for &other in &forest.alive {
            let cost = (self.cost_of)(links[other]);
            if cost < best.0 && other != slot {
                best = (cost, other);
            }
        }
        (self.bounds[slot], self.partners[slot]) = (best.0, Some(best.1));
    }

    /// The best pair, unless all cost infinity.
    fn best(&mut self, forest: &Forest) -> Option<Pair> {
        loop {
            let mut best = (f64::INFINITY, None);
            for &slot in &forest.alive {
                if self.bounds[slot] < best.0 {
                    best = (self.bounds[slot], Some(slot));
                }
            }
            let (cost, slot) = (best.0, best.1?);
            match self.partners[slot] {
                Some(other) => return Some(Pair { cost, first: slot.min(other), second: slot.max(other) }),
                None => self.look(forest, slot),
            }
        }
    }

    fn merged(&mut self, forest: &Forest, pair: Pair) {
        for &slot in &forest.alive {
            self.partners[slot].take_if(|other| *other == pair.first || *other == pair.second);
        }
        self.look(forest, pair.first);
    }
}

/// Average linkage that prefers pairs with no given cluster in common.
///
/// The closest pair of all is merged only if it is under `threshold` times as far apart as the
/// closest of those. `given` holds one labeling after another, with negative labels for unknown.
pub fn coala(job: &Job, distances: Pairs, given: &[i32], threshold: f64, n_clusters: usize) -> Result<Tree> {
    let n = distances.size;
    ensure!(given.len().is_multiple_of(n), "each given labeling needs {n} labels");
    let mut forest = Forest::new(distances, n_clusters)?;
    // A link's sign bit marks a cannot-link.
    for labels in given.chunks(n) {
        for (links, &own) in forest.links.chunks_mut(n).zip(labels).filter(|(_, own)| **own >= 0) {
            for (link, &label) in links.iter_mut().zip(labels) {
                *link = if label == own { -link.abs() } else { *link };
            }
        }
    }
    let mut any = Partners::new(n, f64::abs);
    let mut allowed =
        Partners::new(n, |link: f64| if link.is_sign_negative() { f64::INFINITY } else { link });
    job.expect(n - 1);
    while let Some(closest) = any.best(&forest) {
        job.check()?;
        let pair = allowed.best(&forest).filter(|novel| closest.cost >= threshold * novel.cost);
        let pair = pair.unwrap_or(closest);
        let (one, other) = (forest.sizes[pair.first], forest.sizes[pair.second]);
        forest.merge(pair, pair.cost, |a, b| {
            let mean = (one * a.abs() + other * b.abs()) / (one + other);
            if a.is_sign_negative() || b.is_sign_negative() { -mean } else { mean }
        });
        any.merged(&forest, pair);
        allowed.merged(&forest, pair);
        job.advance(1);
    }
    Ok(forest.tree)
}

/// Merges the two clusters with the greatest sum of `gains` between them, until `n_clusters` remain.
pub fn by_gain(job: &Job, gains: Pairs, n_clusters: usize) -> Result<Vec<i32>> {
    let mut forest = Forest::new(gains, n_clusters)?;
    let mut partners = Partners::new(gains.size, |gain: f64| -gain);
    while forest.alive.len() > n_clusters
        && let Some(pair) = partners.best(&forest)
    {
        job.check()?;
        forest.merge(pair, -pair.cost, |a, b| a + b);
        partners.merged(&forest, pair);
    }
    Ok(forest.tree.labels)
}
