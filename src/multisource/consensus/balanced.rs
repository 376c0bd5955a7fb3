//! A small cut into parts of nearly equal size, by moves and swaps from given starts.

use super::objective::{Cut, Matrix, Totals};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};

/// The share by which a part may be larger or smaller than the mean.
const IMBALANCE: f64 = 0.05;
const MOST_PASSES: usize = 30;
/// A smaller gain is taken for rounding.
const LEAST_GAIN: f64 = 1e-9;

/// A move that a vertex would make.
#[derive(Clone, Copy)]
struct Wish {
    vertex: usize,
    from: usize,
    to: usize,
    gain: f64,
}

struct Search<'a> {
    job: &'a Job,
    totals: Totals<'a>,
    parts: Vec<usize>,
    sizes: Vec<usize>,
    least: usize,
    most: usize,
    affinities: Vec<f64>,
    /// The weight that is not cut.
    kept: f64,
}

impl<'a> Search<'a> {
    fn new(job: &'a Job, matrix: &'a Matrix<'a>, cut: Cut, n_parts: usize, start: &[i32]) -> Result<Self> {
        let mean = start.len() as f64 / n_parts as f64;
        let mut search = Self {
            job,
            totals: Totals::new(matrix, cut, n_parts),
            parts: start.iter().map(|&part| part as usize).collect(),
            sizes: vec![0; n_parts],
            least: mean.floor().min((mean * (1.0 - IMBALANCE)).ceil()) as usize,
            most: mean.ceil().max((mean * (1.0 + IMBALANCE)).floor()) as usize,
            affinities: vec![0.0; n_parts],
            kept: 0.0,
        };
        for (vertex, &part) in search.parts.iter().enumerate() {
            job.check()?;
            search.totals.affinities(vertex, &mut search.affinities);
            search.kept += search.affinities[part];
            search.totals.add(vertex, part, 1.0);
            search.sizes[part] += 1;
        }
        Ok(search)
    }

    /// The best move of a vertex to another part that `open` allows.
    fn wish(&mut self, vertex: usize, open: impl Fn(&Self, usize) -> bool) -> Option<Wish> {
        let from = self.parts[vertex];
        self.totals.add(vertex, from, -1.0);
        self.totals.affinities(vertex, &mut self.affinities);
        self.totals.add(vertex, from, 1.0);
        (0..self.sizes.len())
            .filter(|&to| to != from && open(self, to))
            .map(|to| Wish { vertex, from, to, gain: self.affinities[to] - self.affinities[from] })
            .min_by(|a, b| b.gain.total_cmp(&a.gain))
    }

    /// Moves a vertex, and returns the gain.
    fn shift(&mut self, vertex: usize, to: usize) -> f64 {
        let from = std::mem::replace(&mut self.parts[vertex], to);
        self.totals.add(vertex, from, -1.0);
        self.totals.affinities(vertex, &mut self.affinities);
        self.totals.add(vertex, to, 1.0);
        self.sizes[from] -= 1;
        self.sizes[to] += 1;
        let gain = self.affinities[to] - self.affinities[from];
        self.kept += gain;
        gain
    }

    /// Makes the cheapest moves from parts above this size to parts below it, until one kind is gone.
    fn level(&mut self, size: usize) -> Result<()> {
        while self.sizes.iter().any(|&s| s > size) && self.sizes.iter().any(|&s| s < size) {
            let mut wishes = Vec::new();
            for vertex in 0..self.parts.len() {
                self.job.check()?;
                if self.sizes[self.parts[vertex]] > size {
                    wishes.extend(self.wish(vertex, |search, to| search.sizes[to] < size));
                }
            }
            wishes.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            for Wish { vertex, from, to, .. } in wishes {
                if self.sizes[from] > size && self.sizes[to] < size {
                    self.shift(vertex, to);
                }
            }
        }
        Ok(())
    }

    /// Makes each move that gains and keeps the balance, and returns the other vertices' wishes.
    fn sweep(&mut self) -> Result<Vec<Wish>> {
        let mut waiting = Vec::new();
        for vertex in 0..self.parts.len() {
            self.job.check()?;
            let Some(wish) = self.wish(vertex, |_, _| true) else { continue };
            if wish.gain > LEAST_GAIN && self.sizes[wish.from] > self.least && self.sizes[wish.to] < self.most
            {
                self.shift(vertex, wish.to);
            } else {
                waiting.push(wish);
            }
        }
        Ok(waiting)
    }

    /// Pairs opposite wishes, the keenest first, and keeps the swaps that gain.
    fn swap(&mut self, mut wishes: Vec<Wish>) -> Result<()> {
        let border = |wish: &Wish| (wish.from.min(wish.to), wish.from.max(wish.to));
        wishes.sort_by(|a, b| (border(a), a.from).cmp(&(border(b), b.from)).then(b.gain.total_cmp(&a.gain)));
        for both in wishes.chunk_by(|a, b| border(a) == border(b)) {
            let (there, back) = both.split_at(both.partition_point(|wish| wish.from < wish.to));
            for (a, b) in there.iter().zip(back).take_while(|(a, b)| a.gain + b.gain > LEAST_GAIN) {
                self.job.check()?;
                if self.shift(a.vertex, a.to) + self.shift(b.vertex, b.to) <= LEAST_GAIN {
                    self.shift(b.vertex, b.from);
                    self.shift(a.vertex, a.from);
                }
            }
        }
        Ok(())
    }

    fn run(mut self) -> Result<(f64, Vec<usize>)> {
        self.level(self.most)?;
        self.level(self.least)?;
        for _ in 0..MOST_PASSES {
            let before = self.parts.clone();
            let waiting = self.sweep()?;
            self.swap(waiting)?;
            // Large inputs end when fewer than one vertex in 10,000 moves.
            let moved = before.iter().zip(&self.parts).filter(|(old, new)| old != new).count();
            if moved <= before.len() / 10_000 {
                break;
            }
        }
        Ok((self.kept, self.parts))
    }
}

/// The part of each vertex in the least cut that is reached. `starts` holds labelings end to end.
pub fn partition(job: &Job, matrix: &Matrix, cut: Cut, n_parts: usize, starts: &[i32]) -> Result<Vec<i32>> {
    let count = matrix.n_rows();
    ensure!((1..=count).contains(&n_parts), "{count} vertices cannot be cut into {n_parts} parts");
    ensure!(cut != Cut::Graph || matrix.width() == count, "a graph's matrix must be square");
    let labelled = starts.iter().all(|&part| (part as usize) < n_parts);
    ensure!(
        labelled && !starts.is_empty() && starts.len().is_multiple_of(count),
        "each start must place every vertex"
    );
    check_memory(8.0 * matrix.width() as f64 * n_parts as f64, "the cut", "lower n_clusters")?;
    let results =
        job.map(starts.chunks(count), |start| Search::new(job, matrix, cut, n_parts, start)?.run())?;
    let best = results.into_iter().min_by(|a, b| b.0.total_cmp(&a.0)).unwrap_or_default();
    Ok(best.1.into_iter().map(|part| part as i32).collect())
}
