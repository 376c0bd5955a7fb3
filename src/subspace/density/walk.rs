//! The bottom-up walk over subspaces that SUBCLU, RIS and DUSC share.
//!
//! A neighbourhood only shrinks when a column is added. So a subspace's cores were cores in all its
//! subsets, and their neighbours were cores or borders there: only those rows are indexed.
//! A walk that has to stop can still jump to a few wider subspaces, its leads.

use super::dbscan::Clusters;
use crate::error::{Error, Result};
use crate::job::{Job, blocks, check_memory};
use crate::lattice::{Join, Level, project};
use crate::neighbors::Tree;
use crate::rowset::RowSet;
use crate::table::{Rows, Table};

const ADVICE: &str = "lower eps or max_dims, or raise min_samples";

pub struct Scope {
    pub max_dims: usize,
    /// The most subspaces to search level by level. With 0, only the leads are searched.
    pub max_subspaces: usize,
    /// Where there are more, end after the last whole level instead of refusing.
    pub may_stop: bool,
    /// Subspaces to search even if the levels end below them, by rising dimensionality.
    pub leads: Vec<Vec<usize>>,
}

/// What a method does in each subspace.
pub trait Method: Sync {
    type Found: Send;

    /// The fewest core rows, and the fewest rows with the borders, that can give a result.
    fn least_rows(&self) -> (usize, usize);

    /// The result in one subspace, and the clusters within which those of all superspaces lie.
    fn search(&self, job: &Job, dims: &[usize], tree: &Tree) -> Result<(Vec<Self::Found>, Clusters)>;

    /// The result in a subspace from which the walk does not go on.
    fn search_last(&self, job: &Job, dims: &[usize], tree: &Tree) -> Result<Vec<Self::Found>> {
        Ok(self.search(job, dims, tree)?.0)
    }

    fn bytes(found: &Self::Found) -> usize;
}

pub struct Walked<T> {
    /// By rising dimensionality.
    pub found: Vec<T>,
    /// The last level, if the walk ended there for lack of room.
    pub stopped_at: Option<usize>,
}

/// The rows that still matter above a subspace.
struct Alive {
    cores: RowSet,
    members: RowSet,
}

fn intersection<'a>(mut sets: impl Iterator<Item = &'a RowSet>, n_rows: usize) -> RowSet {
    let mut common = sets.next().map_or(Vec::new(), |set| set.to_bits(n_rows));
    for set in sets {
        common.iter_mut().zip(set.to_bits(n_rows)).for_each(|(common, word)| *common &= word);
    }
    RowSet::from_bits(common, n_rows)
}

/// The subsets of so many columns that have at most `max_dims` of them.
fn n_subsets(n_columns: usize, max_dims: usize) -> f64 {
    let next = |count: &mut f64, size: usize| {
        *count *= (n_columns + 1 - size) as f64 / size as f64;
        Some(*count)
    };
    (1..=n_columns.min(max_dims)).scan(1.0, next).sum()
}

struct Walk<'a, M> {
    job: &'a Job,
    table: &'a Table,
    method: &'a M,
    scope: &'a Scope,
}

impl<M: Method> Walk<'_, M> {
    /// Searches one subspace, given some of its subsets.
    fn visit(&self, set: &[u32], subsets: &[&Alive]) -> Result<Option<(Vec<M::Found>, Alive)>> {
        let (n_rows, (least_cores, least_members)) = (self.table.n_rows(), self.method.least_rows());
        let dims: Vec<usize> = set.iter().map(|&dim| dim as usize).collect();
        let tree = if subsets.is_empty() {
            Tree::build(self.job, self.table, &dims, &Rows::Span(0..n_rows))?
        } else {
            if intersection(subsets.iter().map(|subset| &subset.cores), n_rows).len() < least_cores {
                return Ok(None);
            }
            let members = intersection(subsets.iter().map(|subset| &subset.members), n_rows);
            if members.len() < least_members {
                return Ok(None);
            }
            Tree::build(self.job, self.table, &dims, &Rows::Picked(&members.to_vec()))?
        };
        let (found, Clusters { cores, borders }) = self.method.search(self.job, &dims, &tree)?;
        if cores.is_empty() {
            return Ok(None);
        }
        let cores = tree.row_set(cores.into_iter().flatten(), n_rows);
        let mut members = cores.to_bits(n_rows);
        for &row in borders.iter().flatten().flat_map(|&point| tree.rows(point as usize)) {
            members[row as usize / 64] |= 1 << (row % 64);
        }
        Ok(Some((found, Alive { cores, members: RowSet::from_bits(members, n_rows) })))
    }

    /// Whether adding columns to a subspace one by one reaches one with too many subsets, all of
    /// which the walk would have to search. Columns that lose few cores come first.
    fn explodes(&self, set: &[u32], alive: &Alive, columns: &[u32]) -> Result<bool> {
        let too_many = |size: usize| n_subsets(size, self.scope.max_dims) > self.scope.max_subspaces as f64;
        let (mut set, mut reached) = (set.to_vec(), None);
        for share in [0.7, 0.0] {
            for &column in columns.iter().filter(|_| too_many(columns.len())) {
                let Err(place) = set.binary_search(&column) else { continue };
                let parent = reached.as_ref().unwrap_or(alive);
                set.insert(place, column);
                match self.visit(&set, &[parent])? {
                    Some((_, next)) if next.cores.len() as f64 >= share * parent.cores.len() as f64 => {
                        reached = Some(next)
                    }
                    _ => drop(set.remove(place)),
                }
                if too_many(set.len()) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Searches the candidates above a level, and returns those that stay alive.
    fn climb(
        &self,
        candidates: &Level,
        below: &(Level, Vec<Alive>),
        found: &mut Vec<M::Found>,
    ) -> Result<(Level, Vec<Alive>)> {
        let (positions, mut kept, mut alive, mut bytes) = (below.0.positions(), Vec::new(), Vec::new(), 0);
        self.job.expect(candidates.len());
        for (round, block) in blocks(candidates.len(), 128).enumerate() {
            let results = self.job.map_with(block.clone(), Vec::new, |subset, index| {
                let set = candidates.get(index);
                let parent = |position| {
                    project(set, position, subset);
                    positions.get(subset.as_slice()).map(|&at| &below.1[at])
                };
                let result = self.visit(set, &Vec::from_iter((0..set.len()).filter_map(parent)));
                self.job.advance(1);
                result
            })?;
            for (index, result) in block.clone().zip(results) {
                let Some((more, rows)) = result else { continue };
                bytes += more.iter().map(M::bytes).sum::<usize>() + rows.cores.bytes() + rows.members.bytes();
                found.extend(more);
                kept.push(index);
                alive.push(rows);
            }
            if (round + 1).is_power_of_two() {
                let to_come = bytes as f64 * (candidates.len() - block.end) as f64 / block.end as f64;
                check_memory(to_come, &format!("the clusters in {} columns", candidates.width()), ADVICE)?;
            }
        }
        Ok((candidates.select(kept), alive))
    }

    /// Ends after the levels up to `width`, with the leads beyond them.
    fn jump(&self, width: usize, mut found: Vec<M::Found>) -> Result<Walked<M::Found>> {
        let leads =
            self.scope.leads.iter().filter(|dims| (width + 1..=self.scope.max_dims).contains(&dims.len()));
        let results = self.job.map(leads, |dims| {
            let tree = Tree::build(self.job, self.table, dims, &Rows::Span(0..self.table.n_rows()))?;
            self.method.search_last(self.job, dims, &tree)
        })?;
        found.extend(results.into_iter().flatten());
        Ok(Walked { found, stopped_at: Some(width) })
    }
}

/// Searches every subspace that can hold a result.
pub fn walk<M: Method>(job: &Job, table: &Table, scope: &Scope, method: &M) -> Result<Walked<M::Found>> {
    let (walk, mut found) = (Walk { job, table, method, scope }, Vec::new());
    if scope.max_subspaces == 0 {
        return walk.jump(0, found);
    }
    let singles = Level::singles(0..table.n_columns() as u32);
    let mut level = walk.climb(&singles, &(Level::singles([]), Vec::new()), &mut found)?;
    let mut room = scope.max_subspaces.saturating_sub(singles.len());
    while !level.1.is_empty() && level.0.width() < scope.max_dims {
        let mut candidates = level.0.join(job, Join::AllSubsets, room, |_, _| true)?;
        if !scope.may_stop && candidates.as_ref().is_some_and(|sets| sets.len() > 4 * singles.len()) {
            let densest = (0..level.1.len()).max_by_key(|&index| level.1[index].cores.len()).unwrap_or(0);
            let mut columns = level.0.items().to_vec();
            columns.sort_unstable();
            columns.dedup();
            if walk.explodes(level.0.get(densest), &level.1[densest], &columns)? {
                candidates = None;
            }
        }
        let Some(candidates) = candidates else {
            if scope.may_stop {
                return walk.jump(level.0.width(), found);
            }
            let most = scope.max_subspaces;
            return Err(Error::Invalid(format!(
                "more than {most} subspaces would have to be searched; {ADVICE} or max_subspaces"
            )));
        };
        room -= candidates.len();
        level = walk.climb(&candidates, &level, &mut found)?;
    }
    Ok(Walked { found, stopped_at: None })
}
