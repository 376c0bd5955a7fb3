//! The points that are not core, but that a component reaches.

use super::sweep::{Hit, Sweep, Visitor};
use super::{Components, NONE, Tree, bits};
use crate::error::Result;
use crate::job::Job;

/// The label of a node with cores of several components.
const MIXED: u32 = NONE - 1;

fn merge(a: u32, b: u32) -> u32 {
    match (a, b) {
        (NONE, only) | (only, NONE) => only,
        _ if a == b => a,
        _ => MIXED,
    }
}

/// For the components met so far, the lanes of one leaf that they reach.
#[derive(Default)]
struct Reached(Vec<(u32, u32)>);

impl Reached {
    #[inline(always)]
    fn by(&self, label: u32) -> u32 {
        self.0.iter().rfind(|entry| entry.0 == label).map_or(0, |entry| entry.1)
    }

    fn add(&mut self, label: u32, lane: usize) {
        match self.0.iter_mut().rfind(|entry| entry.0 == label) {
            Some(entry) => entry.1 |= 1 << lane,
            None => self.0.push((label, 1 << lane)),
        }
    }
}

/// Lists the components that reach each query of a sweep.
struct Reachers<'a, F> {
    labels: &'a [u32],
    node_labels: &'a [u32],
    reaches: &'a F,
    found: Vec<(usize, Vec<u32>)>,
}

impl<F: Fn(usize, usize) -> bool> Visitor for Reachers<'_, F> {
    fn select(&mut self, node: usize, queries: &mut Vec<usize>) {
        match self.node_labels[node] {
            NONE => queries.clear(),
            MIXED => {}
            label => queries.retain(|&query| !self.found[query].1.contains(&label)),
        }
    }

    #[inline(always)]
    fn meet(&mut self, query: usize, hit: Hit) {
        let (point, found) = &mut self.found[query];
        for core in bits(hit.within()).map(|lane| hit.start + lane) {
            let label = self.labels[core];
            if label != NONE && !found.contains(&label) && (self.reaches)(core, *point) {
                found.push(label);
            }
        }
    }
}

impl Components {
    /// Each component's border points, ascending: those within the limit of a core for which
    /// `reaches(core, point)` holds. A point belongs to every component that reaches it.
    pub fn borders(
        &self,
        job: &Job,
        tree: &Tree,
        limit: f64,
        reaches: impl Fn(usize, usize) -> bool + Sync + Send,
    ) -> Result<Vec<Vec<u32>>> {
        let node_labels = tree.fold(|points| self.labels[points].iter().copied().fold(NONE, merge), merge);
        let mut lists = vec![Vec::new(); self.count];
        if let Some(sweep) = Sweep::of(job, tree, tree, limit) {
            let (labels, node_labels) = (&self.labels, &node_labels);
            let found = sweep.batches((0..labels.len()).filter(|&point| labels[point] == NONE), |batch| {
                let found = batch.iter().map(|&point| (point, Vec::new())).collect();
                Ok(sweep.run(batch, Reachers { labels, node_labels, reaches: &reaches, found })?.found)
            })?;
            for (point, labels) in found {
                labels.into_iter().for_each(|label| lists[label as usize].push(point as u32));
            }
            return Ok(lists);
        }
        let search = |leaf: usize| {
            let (start, mut reached) = (tree.points(leaf).start, Reached::default());
            let labels = self.labels[tree.points(leaf)].iter();
            let others = labels.rev().fold(0, |set, &label| set << 1 | u32::from(label == NONE));
            crate::vectorized!(tree.walk(
                0,
                #[inline(always)]
                |node| {
                    let label = node_labels[node];
                    let open = if label == NONE { 0 } else { others & !reached.by(label) };
                    if open == 0 || tree.bounds(node, tree.sides(leaf))[0] > limit {
                        return false;
                    }
                    let near = open & tree.near_box(leaf, tree.sides(node), limit);
                    for lane in bits(if tree.is_leaf(node) { near } else { 0 }) {
                        for at in bits(tree.within(node, tree.point(start + lane), limit)) {
                            let core = tree.points(node).start + at;
                            if self.labels[core] != NONE && reaches(core, start + lane) {
                                reached.add(self.labels[core], lane);
                                if label != MIXED {
                                    break;
                                }
                            }
                        }
                    }
                    near != 0
                }
            ));
            Ok((start, reached))
        };
        for (start, reached) in job.map(tree.leaves(), search)? {
            for (label, set) in reached.0 {
                lists[label as usize].extend(bits(set).map(|lane| (start + lane) as u32));
            }
        }
        Ok(lists)
    }
}
