//! The points that are not core, but that a component reaches.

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
        let mut lists = vec![Vec::new(); self.count];
        for (start, reached) in job.map(tree.leaves(), search)? {
            for (label, set) in reached.0 {
                lists[label as usize].extend(bits(set).map(|lane| (start + lane) as u32));
            }
        }
        Ok(lists)
    }
}
