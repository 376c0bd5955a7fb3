//! The centres of all clusters of a view that share a subspace, in one tree.

use super::metric::Metric;
use super::shortcuts::Shortcuts;
use crate::job::Job;
use crate::model::{Model, Rule, View};
use crate::neighbors::{LEAF, NONE, Nearest, Point, Tree, bits, lanes};
use crate::table::Table;

/// What the centres below a node have in common.
#[derive(Clone, Copy, Default)]
struct Summary {
    reach: f64,
    first_label: u32,
    last_label: u32,
}

impl Summary {
    const EMPTY: Self = Self { reach: -1.0, first_label: NONE, last_label: 0 };

    fn merge(self, other: Self) -> Self {
        Self {
            reach: self.reach.max(other.reach),
            first_label: self.first_label.min(other.first_label),
            last_label: self.last_label.max(other.last_label),
        }
    }
}

pub struct Group {
    pub dims: Vec<usize>,
    metric: Metric,
    tree: Tree,
    /// For each of the tree's rows, ascending: a cluster's label, and one of its centres.
    centers: Vec<(u32, u32)>,
    /// For a region view: each point's greatest reach, padded like the tree's columns.
    reaches: Vec<f64>,
    summaries: Vec<Summary>,
    shortcuts: Shortcuts,
    /// A row within a point's reach is in a region there.
    reach_is_exact: bool,
}

/// Which clusters a search still looks for, and what it does with one that holds the row.
trait Search {
    fn wants(&self, first_label: u32, last_label: u32) -> bool;
    fn add(&mut self, label: u32);
}

/// The first cluster so far.
impl Search for u32 {
    #[inline(always)]
    fn wants(&self, first_label: u32, _: u32) -> bool {
        first_label < *self
    }

    #[inline(always)]
    fn add(&mut self, label: u32) {
        *self = label;
    }
}

/// All clusters so far, ascending.
impl Search for Vec<u32> {
    #[inline(always)]
    fn wants(&self, first_label: u32, last_label: u32) -> bool {
        first_label != last_label || self.binary_search(&first_label).is_err()
    }

    #[inline(always)]
    fn add(&mut self, label: u32) {
        self.insert(self.partition_point(|&known| known < label), label);
    }
}

impl Group {
    /// Indexes the clusters with these ascending labels.
    pub fn new(model: &Model, view: &View, labels: &[usize]) -> Option<Self> {
        let clusters = || labels.iter().map(|&label| &view.clusters[label]);
        let first = clusters().next()?;
        let values = clusters().flat_map(|cluster| cluster.centers.iter().copied()).collect();
        let tree = Tree::of(&Job::default(), &Table::from_rows(values, first.dims.len()).ok()?).ok()?;
        let numbered =
            |&label: &usize| (0..view.clusters[label].n_centers()).map(move |at| (label as u32, at as u32));
        let metric = Metric::new(model, first)?;
        let mut group = Self {
            dims: first.dims.clone(),
            reach_is_exact: clusters().all(|cluster| metric.reach_is_exact(cluster)),
            metric,
            tree,
            centers: labels.iter().flat_map(numbered).collect(),
            reaches: Vec::new(),
            summaries: Vec::new(),
            shortcuts: Shortcuts::default(),
        };
        if view.rule == Rule::Region {
            group.summarize(view);
        }
        Some(group)
    }

    #[inline(always)]
    fn centers_at(&self, point: usize) -> impl Iterator<Item = (u32, usize)> {
        self.tree
            .rows(point)
            .iter()
            .map(|&row| self.centers[row as usize])
            .map(|(label, at)| (label, at as usize))
    }

    fn summarize(&mut self, view: &View) {
        let of_center = |(label, at): (u32, usize)| {
            let reach = self.metric.reach_of(&view.clusters[label as usize], at);
            Summary { reach, first_label: label, last_label: label }
        };
        let of_point = |point| self.centers_at(point).map(of_center).fold(Summary::EMPTY, Summary::merge);
        let points: Vec<Summary> = (0..self.tree.n_points()).map(of_point).collect();
        self.reaches = points.iter().map(|point| point.reach).chain([-1.0; LEAF]).collect();
        self.summaries = self
            .tree
            .fold(|span| points[span].iter().copied().fold(Summary::EMPTY, Summary::merge), Summary::merge);
        self.shortcuts = Shortcuts::new(
            &self.tree,
            |node| self.summaries[node].reach,
            |node| self.summaries[node].first_label,
        );
    }

    /// Replaces a score and its label by those of any better centre. Ties go to the lower label.
    pub fn improve(&self, view: &View, row: &[f64], scratch: &mut Nearest, best: &mut (f64, i32)) {
        self.tree.search(Point::of(row), self.metric.reach(best.0), scratch, |point, _| {
            // Centres that coincide score alike, so the first stands for all.
            let (label, at) = self.centers[self.tree.rows(point)[0] as usize];
            let found =
                (self.metric.score(row, view.clusters[label as usize].center(at as usize)), label as i32);
            if found < *best {
                *best = found;
            }
            self.metric.reach(best.0)
        });
    }

    /// The first cluster that holds the row, if it is before `label`; else `label`.
    #[inline(always)]
    pub fn first(&self, view: &View, row: &[f64], mut label: u32) -> u32 {
        self.search(view, row, &mut label);
        label
    }

    /// Lists the clusters that hold the row.
    #[inline(always)]
    pub fn all(&self, view: &View, row: &[f64], labels: &mut Vec<u32>) {
        labels.clear();
        self.search(view, row, labels);
    }

    #[inline(always)]
    fn search(&self, view: &View, row: &[f64], search: &mut impl Search) {
        for top in self.shortcuts.near(row) {
            if !search.wants(top.rank, NONE) {
                break;
            }
            self.tree.walk(
                top.node as usize,
                #[inline(always)]
                |node| {
                    let Summary { reach, first_label, last_label } = self.summaries[node];
                    let near = search.wants(first_label, last_label)
                        && self.tree.gap_to(node, Point::of(row)) <= reach;
                    if near && self.tree.is_leaf(node) {
                        self.search_leaf(view, row, node, search);
                    }
                    near
                },
            );
        }
    }

    #[inline(always)]
    fn search_leaf(&self, view: &View, row: &[f64], leaf: usize, search: &mut impl Search) {
        let (start, Summary { first_label, last_label, .. }) =
            (self.tree.points(leaf).start, self.summaries[leaf]);
        let (distances, reaches) =
            (self.tree.distances(leaf, Point::of(row)), &self.reaches[start..][..LEAF]);
        let reached = lanes(|lane| distances[lane] <= reaches[lane]) & self.tree.filled(leaf);
        if reached != 0 && self.reach_is_exact && first_label == last_label {
            return search.add(first_label);
        }
        for lane in bits(reached) {
            for (label, at) in self.centers_at(start + lane) {
                if search.wants(label, label) && self.metric.holds(&view.clusters[label as usize], at, row) {
                    search.add(label);
                    if !search.wants(first_label, last_label) {
                        return;
                    }
                }
            }
        }
    }
}
