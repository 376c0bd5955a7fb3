//! Connected components of the core points.
//!
//! The two halves of each node are connected within themselves first, and then with each other. Two
//! nodes whose cores are known to be one component are skipped, so dense regions cost almost nothing.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::screen::BLOCK;
use super::sweep::{Hit, Sweep, Visitor};
use super::{Tree, bits, both};
use crate::error::Result;
use crate::job::Job;

/// The label of a point that is in no component.
pub const NONE: u32 = u32::MAX;

/// Disjoint sets that threads may join at once. A set's root is its lowest member.
pub struct UnionFind(Vec<AtomicU32>);

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).map(AtomicU32::new).collect())
    }

    #[inline(always)]
    pub fn find(&self, mut member: usize) -> usize {
        loop {
            let parent = self.0[member].load(Relaxed) as usize;
            let above = self.0[parent].load(Relaxed);
            if above as usize == parent {
                return parent;
            }
            // Only a root is ever linked, and any ancestor is a valid parent.
            self.0[member].store(above, Relaxed);
            member = above as usize;
        }
    }

    #[inline(always)]
    pub fn join(&self, mut a: usize, mut b: usize) {
        loop {
            (a, b) = (self.find(a), self.find(b));
            let (low, high) = (a.min(b) as u32, a.max(b) as u32);
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }
}

/// The components, numbered by their first point.
pub struct Components {
    /// For each point, its component if it is core, else `NONE`.
    pub labels: Vec<u32>,
    pub count: usize,
}

impl Components {
    /// Joins cores that are within the limit and `linked`, which must be symmetric.
    pub fn find(
        job: &Job,
        tree: &Tree,
        limit: f64,
        is_core: &[bool],
        linked: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<Self> {
        let in_leaf = |points: Range<usize>| {
            is_core[points].iter().rev().fold(0, |set, &core| set << 1 | u32::from(core))
        };
        let linker = Linker {
            job,
            tree,
            limit,
            linked,
            cores: tree.fold(in_leaf, |a, b| a | b),
            sets: UnionFind::new(tree.n_points()),
            delegates: (0..tree.n_nodes()).map(|_| AtomicU32::new(NONE)).collect(),
        };
        if let Some(sweep) = Sweep::of(job, tree, tree, limit) {
            sweep.batches((0..tree.n_points()).filter(|&point| is_core[point]), |batch| {
                sweep.run(batch, Links { linker: &linker, is_core, batch }).map(|_| Vec::<()>::new())
            })?;
        } else if tree.n_points() > 0 {
            linker.connect(0);
        }
        job.check()?;
        // A parent is never after its member, so its label is already in place.
        let mut labels: Vec<u32> = linker.sets.0.into_iter().map(AtomicU32::into_inner).collect();
        let mut count = 0;
        for point in 0..labels.len() {
            labels[point] = match labels[point] as usize {
                _ if !is_core[point] => NONE,
                parent if parent < point => labels[parent],
                _ => {
                    count += 1;
                    count - 1
                }
            };
        }
        Ok(Self { labels, count: count as usize })
    }

    /// The core points of each component, ascending.
    pub fn cores(&self) -> Vec<Vec<u32>> {
        let mut lists = vec![Vec::new(); self.count];
        for (point, &label) in self.labels.iter().enumerate().filter(|pair| *pair.1 != NONE) {
            lists[label as usize].push(point as u32);
        }
        lists
    }

    /// Drops the components whose cores are fewer than `least` rows.
    pub fn keep_large(&mut self, tree: &Tree, least: usize) {
        let mut sizes = vec![0; self.count];
        for (point, &label) in self.labels.iter().enumerate().filter(|pair| *pair.1 != NONE) {
            sizes[label as usize] += tree.rows(point).len();
        }
        let mut renamed = vec![NONE; self.count];
        self.count = 0;
        for (name, _) in renamed.iter_mut().zip(sizes).filter(|pair| pair.1 >= least) {
            *name = self.count as u32;
            self.count += 1;
        }
        self.labels.iter_mut().for_each(|label| *label = *renamed.get(*label as usize).unwrap_or(&NONE));
    }
}

struct Linker<'a, F> {
    job: &'a Job,
    tree: &'a Tree,
    limit: f64,
    linked: F,
    /// For a leaf, its core lanes. For any node, zero if it has no core.
    cores: Vec<u32>,
    sets: UnionFind,
    /// For each node, one of its cores if all are known to be in one set.
    delegates: Vec<AtomicU32>,
}

impl<F: Fn(usize, usize) -> bool + Sync> Linker<'_, F> {
    fn connect(&self, node: usize) {
        if self.cores[node] == 0 || self.job.is_cancelled() {
            return;
        }
        match self.tree.children(node) {
            Some([left, right]) => {
                both(self.tree.points(node).len(), || self.connect(left), || self.connect(right));
                self.bridge(left, right);
            }
            None => crate::vectorized!(self.flood(node)),
        }
        self.root(node);
    }

    /// The set that holds all cores of a node, if there is known to be one.
    #[inline(always)]
    fn root(&self, node: usize) -> Option<usize> {
        let known = |node: usize| match self.delegates[node].load(Relaxed) {
            NONE => None,
            core => Some(self.sets.find(core as usize)),
        };
        if let Some(root) = known(node) {
            return Some(root);
        }
        let root = match self.tree.children(node) {
            Some([left, right]) if self.cores[left] == 0 => known(right)?,
            Some([left, right]) if self.cores[right] == 0 => known(left)?,
            Some([left, right]) => known(left).filter(|&root| known(right) == Some(root))?,
            None => {
                let start = self.tree.points(node).start;
                let mut roots = bits(self.cores[node]).map(|lane| self.sets.find(start + lane));
                roots.next().filter(|&first| roots.all(|root| root == first))?
            }
        };
        self.delegates[node].store(root as u32, Relaxed);
        Some(root)
    }

    /// Connects the cores of one leaf.
    #[inline(always)]
    fn flood(&self, leaf: usize) {
        let start = self.tree.points(leaf).start;
        let (mut unseen, mut front, mut first) = (self.cores[leaf], 0u32, 0);
        while unseen != 0 {
            if front == 0 {
                first = start + unseen.trailing_zeros() as usize;
                front = 1 << unseen.trailing_zeros();
                unseen ^= front;
            }
            let point = start + front.trailing_zeros() as usize;
            front &= front - 1;
            for lane in bits(unseen & self.tree.within(leaf, self.tree.point(point), self.limit)) {
                if (self.linked)(point, start + lane) {
                    // No other thread touches this leaf yet.
                    self.sets.0[start + lane].store(first as u32, Relaxed);
                    unseen ^= 1 << lane;
                    front |= 1 << lane;
                }
            }
        }
    }

    /// Connects the cores of one node with those of another.
    fn bridge(&self, a: usize, b: usize) {
        let tree = self.tree;
        if self.cores[a] == 0 || self.cores[b] == 0 || tree.bounds(a, tree.sides(b))[0] > self.limit {
            return;
        }
        let roots = (self.root(a), self.root(b));
        if (roots.0.is_some() && roots.0 == roots.1) || self.job.is_cancelled() {
            return;
        }
        let (large, small) = if tree.points(a).len() >= tree.points(b).len() { (a, b) } else { (b, a) };
        match tree.children(large) {
            Some([left, right]) => {
                both(tree.points(small).len(), || self.bridge(left, small), || self.bridge(right, small));
            }
            None => crate::vectorized!(self.bridge_leaves(a, b, roots.0.is_some(), roots.1)),
        }
    }

    #[inline(always)]
    fn bridge_leaves(&self, a: usize, b: usize, a_is_one: bool, b_root: Option<usize>) {
        let (tree, sets) = (self.tree, &self.sets);
        for lane in bits(self.cores[a] & tree.near_box(a, tree.sides(b), self.limit)) {
            let point = tree.points(a).start + lane;
            if b_root.is_some_and(|root| sets.find(root) == sets.find(point)) {
                continue;
            }
            for other in bits(self.cores[b] & tree.within(b, tree.point(point), self.limit)) {
                let other = tree.points(b).start + other;
                if sets.find(point) != sets.find(other) && (self.linked)(point, other) {
                    sets.join(point, other);
                    match (a_is_one, b_root) {
                        (true, Some(_)) => return,
                        (false, Some(_)) => break,
                        _ => {}
                    }
                }
            }
        }
    }
}

/// Joins each core of a sweep with the cores before it.
struct Links<'a, F> {
    linker: &'a Linker<'a, F>,
    is_core: &'a [bool],
    batch: &'a [usize],
}

impl<F: Fn(usize, usize) -> bool + Sync> Visitor for Links<'_, F> {
    fn select(&mut self, node: usize, queries: &mut Vec<usize>) {
        let (linker, points) = (self.linker, self.linker.tree.points(node));
        if linker.cores[node] == 0 {
            return queries.clear();
        }
        queries.retain(|&query| self.batch[query] > points.start);
        if points.len() <= BLOCK && !queries.is_empty() && linker.root(node).is_none() {
            (node + 1..linker.tree.after(node)).rev().for_each(|below| _ = linker.root(below));
        }
        if let Some(root) = linker.root(node) {
            queries.retain(|&query| linker.sets.find(self.batch[query]) != root);
        }
    }

    #[inline(always)]
    fn meet(&mut self, query: usize, hit: Hit) {
        let (point, sets) = (self.batch[query], &self.linker.sets);
        let mut root = sets.find(point);
        for other in bits(hit.within()).map(|lane| hit.start + lane) {
            if self.is_core[other] && sets.find(other) != root && (self.linker.linked)(point, other) {
                sets.join(point, other);
                root = sets.find(point);
            }
        }
    }
}
