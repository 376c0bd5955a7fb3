//! Finds candidate pockets from many starts, and keeps those that explain cells anew.

use super::bells::{Bell, LEAST_ROWS, grow, narrow};
use super::information::{jaccard, shared_rows, subset_nats};
use super::pairs::{Cell, Pairs};
use super::pocket::Pocket;
use super::sample::{SLICES, Sample};
use crate::error::Result;
use crate::job::{Job, blocks};
use crate::vectorized;

/// How many rows are tried as the middle of a pocket.
const ANCHORS: usize = 160;
/// Starts are grown in batches, so that later ones can skip what earlier ones found.
const BATCH: usize = 16;
/// How many pockets are sought inside one.
const INNER: usize = 3;

/// A start for pockets of many columns: the rows that are close to this one in most columns.
fn neighbours(sample: &Sample, columns: &[usize], anchor: usize) -> Vec<u32> {
    let mut closeness = vec![0_u32; sample.n_rows];
    for slices in columns.iter().map(|&column| &sample.columns[column].slices) {
        let own = slices[anchor];
        if usize::from(own) < SLICES {
            vectorized!(for (sum, slice) in closeness.iter_mut().zip(slices) {
                *sum += u32::from(8_u8.saturating_sub(slice.abs_diff(own)));
            });
        }
    }
    let mut rows: Vec<u32> = (0..sample.n_rows as u32).collect();
    let count = (sample.n_rows / 80).max(20).min(sample.n_rows - 1);
    rows.select_nth_unstable_by_key(count, |&row| (std::cmp::Reverse(closeness[row as usize]), row));
    rows.truncate(count);
    rows.sort_unstable();
    rows
}

/// A start for pockets of few columns.
fn rows_of(sample: &Sample, cell: &Cell) -> Vec<u32> {
    let [a, b] = cell.columns.map(|column| &sample.columns[column].bins);
    let inside = |(x, y): &(&u8, &u8)| cell.bins[0].contains(x) & cell.bins[1].contains(y);
    a.iter().zip(b).zip(0..).filter(|(bins, _)| inside(bins)).map(|(_, row)| row).collect()
}

/// Rows that growth settled on, whether or not they made a pocket.
struct Grown {
    rows: Vec<u32>,
    bells: Vec<Bell>,
}

impl Grown {
    fn firm_columns(&self) -> impl Iterator<Item = usize> {
        self.bells.iter().filter(|bell| bell.is_firm()).map(|bell| bell.column)
    }

    /// Whether growing this start would most likely end here again.
    fn covers(&self, start: &[u32], cell: Option<&Cell>) -> bool {
        let has = |column: &usize| self.firm_columns().any(|own| own == *column);
        cell.is_none_or(|cell| cell.columns.iter().all(has))
            && 10 * shared_rows(&self.rows, start) > 7 * start.len()
    }

    fn repeats(&self, other: &Self) -> bool {
        self.firm_columns().eq(other.firm_columns()) && jaccard(&self.rows, &other.rows) > 0.9
    }

    /// Its pocket, and those inside it where a part of the rows agrees on further columns.
    fn pockets(&self, sample: &Sample, columns: &[usize]) -> Vec<Pocket> {
        let firm: Vec<usize> = self.firm_columns().collect();
        let mut loose: Vec<&Bell> = self.bells.iter().filter(|bell| !bell.is_firm()).collect();
        loose.sort_by(|a, b| a.nats.total_cmp(&b.nats));
        let mut found = Vec::from_iter(Pocket::cut(sample, &self.bells, &self.rows));
        for _ in 0..INNER {
            let Some(bell) = loose.pop() else { break };
            let (rows, bells) = narrow(sample, columns, &self.rows, &firm, bell);
            loose.retain(|bell| !bells.iter().any(|own| own.column == bell.column && own.is_firm()));
            found.extend(Pocket::cut(sample, &bells, &rows));
        }
        found
    }
}

/// Every distinct pocket that some start leads to.
pub fn candidates(job: &Job, sample: &Sample, pairs: &Pairs) -> Result<Vec<Pocket>> {
    if sample.n_rows < 2 * LEAST_ROWS {
        return Ok(Vec::new());
    }
    let (columns, mut grown) = (pairs.originals(), Vec::<Grown>::new());
    for batch in blocks(pairs.cells.len() + ANCHORS.min(sample.n_rows), BATCH) {
        let found = job.map(batch, |index| {
            let cell = pairs.cells.get(index);
            let start = match cell {
                Some(cell) => rows_of(sample, cell),
                None => neighbours(sample, &columns, index - pairs.cells.len()),
            };
            let is_new = !grown.iter().any(|old| old.covers(&start, cell));
            Ok(is_new.then(|| grow(sample, &columns, start)).flatten())
        })?;
        for new in found.into_iter().flatten().map(|(rows, bells)| Grown { rows, bells }) {
            if !grown.iter().any(|old| old.repeats(&new)) {
                grown.push(new);
            }
        }
    }
    Ok(job.map(&grown, |one| Ok(one.pockets(sample, &columns)))?.into_iter().flatten().collect())
}

/// Scores sets of pockets: each cell counts once, for the pocket that saves most on it.
struct Cover<'a> {
    sample: &'a Sample,
    pool: &'a [Pocket],
    /// Columns that a partition explains already.
    taken: &'a [bool],
    /// The rows that each two pockets share.
    shared: Vec<Vec<usize>>,
}

impl Cover<'_> {
    /// The nats that name the members; fewer for a pocket inside another with fewer columns.
    fn membership(&self, index: usize, others: &[usize]) -> f64 {
        let own = &self.pool[index];
        let via = |&other: &usize| {
            let (outer, inside) = (&self.pool[other], self.shared[index][other]);
            let rest = subset_nats(own.rows.len() - inside, self.sample.n_rows - outer.rows.len());
            let nested = outer.rows.len() > own.rows.len() && 10 * inside > 9 * own.rows.len();
            nested.then(|| subset_nats(inside, outer.rows.len()) + rest)
        };
        others.iter().filter_map(via).fold(subset_nats(own.rows.len(), self.sample.n_rows), f64::min)
    }

    /// What the pocket adds to the others.
    fn gain(&self, index: usize, others: &[usize]) -> f64 {
        let own = &self.pool[index];
        let touching: Vec<usize> = others.iter().copied().filter(|&o| self.shared[index][o] > 0).collect();
        // Mostly the same rows: one is a pocket within the other only if it has columns of its own.
        let repeats = |&other: &usize| {
            let theirs = &self.pool[other];
            let (small, large) =
                if own.rows.len() < theirs.rows.len() { (own, theirs) } else { (theirs, own) };
            let shared = self.shared[index][other];
            2 * shared > small.rows.len() && small.shared_columns(large) == small.sides.len()
        };
        let inner = |&&other: &&usize| {
            let theirs = &self.pool[other];
            own.shared_columns(theirs) == own.sides.len() && theirs.sides.len() > own.sides.len()
        };
        let mut told: Vec<u32> =
            touching.iter().filter(inner).flat_map(|&o| self.pool[o].rows.clone()).collect();
        told.sort_unstable();
        let is_union = 10 * shared_rows(&own.rows, &told) > 9 * own.rows.len();
        let is_taken = 2 * own.columns().filter(|&column| self.taken[column]).count() >= own.sides.len();
        if is_union || is_taken || touching.iter().any(repeats) {
            return f64::NEG_INFINITY;
        }
        let (mut saved, mut held) = (0.0, vec![0.0_f64; self.sample.n_rows]);
        for side in own.sides.iter().filter(|side| !self.taken[side.column]) {
            own.rows.iter().for_each(|&row| held[row as usize] = 0.0);
            for other in touching.iter().map(|&other| &self.pool[other]) {
                if let Some(theirs) = other.sides.iter().find(|theirs| theirs.column == side.column) {
                    other
                        .rows
                        .iter()
                        .for_each(|&row| held[row as usize] = held[row as usize].max(theirs.nats));
                }
            }
            saved += own.rows.iter().map(|&row| (side.nats - held[row as usize]).max(0.0)).sum::<f64>();
        }
        let with = [others, &[index]].concat();
        let eased: f64 =
            touching.iter().map(|&o| self.membership(o, others) - self.membership(o, &with)).sum();
        saved + eased - self.membership(index, others) - own.description(self.sample)
    }

    fn gain_within(&self, chosen: &[usize], at: usize) -> f64 {
        self.gain(chosen[at], &[&chosen[..at], &chosen[at + 1..]].concat())
    }

    /// The candidate that adds most, if any adds something.
    fn best_addition(&self, chosen: &[usize]) -> Option<(f64, usize)> {
        let gains = (0..self.pool.len()).map(|index| (self.gain(index, chosen), index));
        gains.filter(|gain| gain.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// The pockets worth their bits, each with the nats that it adds to those before it.
pub fn choose(job: &Job, sample: &Sample, pool: &[Pocket], taken: &[bool]) -> Result<Vec<(usize, f64)>> {
    let shared = job.map(pool, |a| Ok(pool.iter().map(|b| shared_rows(&a.rows, &b.rows)).collect()))?;
    let (cover, mut chosen) = (Cover { sample, pool, taken, shared }, Vec::new());
    for _ in 0..3 {
        let before = chosen.clone();
        while let Some((_, index)) = cover.best_addition(&chosen) {
            job.check()?;
            chosen.push(index);
        }
        // Each gives way to whichever candidate adds most to the rest, or to none.
        for index in chosen.clone() {
            job.check()?;
            chosen.retain(|&other| other != index);
            chosen.extend(cover.best_addition(&chosen).map(|best| best.1));
        }
        if chosen == before {
            break;
        }
    }
    Ok((0..chosen.len()).map(|at| (chosen[at], cover.gain_within(&chosen[..=at], at))).collect())
}

/// Puts pockets into views: those that exclude each other, or share their columns, go together.
pub fn into_views(pool: &[Pocket], mut chosen: Vec<(usize, f64)>) -> Vec<Vec<(usize, f64)>> {
    chosen.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut views: Vec<Vec<(usize, f64)>> = Vec::new();
    for entry in chosen {
        let own = &pool[entry.0];
        let belongs = |view: &&mut Vec<(usize, f64)>| {
            let others = || view.iter().map(|other| &pool[other.0]);
            let crossing: usize = others().map(|other| shared_rows(&own.rows, &other.rows)).sum();
            let akin =
                |other: &Pocket| 2 * own.shared_columns(other) >= own.sides.len().min(other.sides.len());
            5 * crossing < own.rows.len() || others().any(akin)
        };
        match views.iter_mut().find(belongs) {
            Some(view) => view.push(entry),
            None => views.push(vec![entry]),
        }
    }
    views
}
