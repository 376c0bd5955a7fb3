//! Chooses the partitions that together save most, each column counting for one of them.

use rustc_hash::FxHashSet;

use super::classes::{Classes, table_cost};
use super::information::{label_nats, shared_nats};
use super::kernels::{greater, sum, sum_pairs};
use super::pairs::Pairs;
use super::sample::Sample;
use super::splitting::{Offer, offers};
use crate::error::Result;
use crate::job::Job;
use crate::vectorized;

/// Classes are fitted on at most this many columns.
pub const MAX_COLUMNS: usize = 32;
const MAX_SEEDS: usize = 24;
/// Two partitions are the same view if they share this much of the poorer one's information.
const REDUNDANT: f64 = 0.3;
/// A view that saves fewer nats per row is a faint correlation, and no grouping.
const FAINT: f64 = 0.035;
/// A gap is evidence that ranks cannot show. In the choice, each counts as so many nats per row.
const GAP: f64 = 0.02;
/// Two views get this share of what they save in a column beyond the better one. If they got all,
/// a view would tie with any two factors of it.
const JOINT: f32 = 0.9;
/// Views are tried as one if each saves this many nats per row in a column of the other.
const LINKED: f64 = 0.005;

struct Candidate {
    offer: Offer,
    labels: Vec<u8>,
    /// Per column of the sample; never negative.
    savings: Vec<f32>,
    cost: f64,
    /// Its relation to each earlier candidate.
    relations: Vec<Relation>,
}

enum Relation {
    Redundant,
    /// With the columns that depend on both, and what the two labels together save there.
    /// Without this, the product of two views would beat the views themselves.
    Distinct(Vec<(usize, f32)>),
}

/// A chosen partition.
pub struct Partition {
    pub classes: Classes,
    pub gaps: bool,
    pub given: bool,
    /// Its columns, the most telling first.
    pub columns: Vec<usize>,
    pub nats: f64,
}

fn relate(sample: &Sample, a: &Candidate, b: &Candidate) -> Relation {
    let (width, count) = (b.offer.classes.count, a.offer.classes.count * b.offer.classes.count);
    let both = || a.labels.iter().zip(&b.labels).map(|(&x, &y)| x as usize * width + y as usize);
    let mut counts = vec![0.0; count];
    both().for_each(|cell| counts[cell] += 1.0);
    let shared = shared_nats(&counts, width);
    let of_a = label_nats(counts.chunks(width).map(|row| f64::from(row.iter().sum::<f32>())));
    let of_b = label_nats(counts.iter().map(|&count| f64::from(count))) + shared - of_a;
    if shared > REDUNDANT * of_a.min(of_b) {
        return Relation::Redundant;
    }
    let joint = |index: usize| {
        let column = &sample.columns[index];
        let mut counts = vec![0.0; (column.n_bins() + 1) * count];
        both().zip(&column.bins).for_each(|(cell, &bin)| counts[bin as usize * count + cell] += 1.0);
        let nats = shared_nats(&counts[..column.n_bins() * count], count) - table_cost(sample, column, count);
        (index, JOINT * nats as f32 + (1.0 - JOINT) * a.savings[index].max(b.savings[index]))
    };
    let mixed = |&j: &usize| a.offer.gaps && b.offer.gaps && a.savings[j].min(b.savings[j]) > shared as f32;
    Relation::Distinct((0..sample.columns.len()).filter(mixed).map(joint).collect())
}

struct Pool<'a> {
    sample: &'a Sample,
    pairs: &'a Pairs,
    candidates: Vec<Candidate>,
    /// The first so many candidates are known already: they are always chosen, at no cost.
    n_given: usize,
}

impl Pool<'_> {
    fn extend(&mut self, job: &Job, offers: Vec<Offer>) -> Result<()> {
        let (sample, start) = (self.sample, self.candidates.len());
        let scored = job.map(offers, |offer| {
            let saving = |j: usize| match self.pairs.is_original(j) {
                true => offer.classes.saving(sample, &sample.columns[j]).max(0.0) as f32,
                false => 0.0,
            };
            let savings = (0..sample.columns.len()).map(saving).collect();
            let (labels, cost) = (offer.classes.labels(), offer.classes.cost(sample));
            Ok(Candidate { offer, labels, savings, cost, relations: Vec::new() })
        })?;
        for candidate in scored {
            let pays = f64::from(candidate.savings.iter().sum::<f32>()) > candidate.cost;
            let is_new = self.candidates.iter().all(|other| other.labels != candidate.labels);
            if self.candidates.len() < self.n_given || (pays && is_new) {
                self.candidates.push(candidate);
            }
        }
        let all = &self.candidates;
        let relations = job.map(start..all.len(), |index| {
            Ok(all[..index].iter().map(|earlier| relate(sample, &all[index], earlier)).collect())
        })?;
        self.candidates[start..].iter_mut().zip(relations).for_each(|(one, found)| one.relations = found);
        Ok(())
    }

    fn relation(&self, a: usize, b: usize) -> &Relation {
        self.candidates[a.max(b)].relations.get(a.min(b)).unwrap_or(&Relation::Redundant)
    }

    fn clash(&self, a: usize, b: usize) -> bool {
        matches!(self.relation(a, b), Relation::Redundant)
    }

    /// What the candidates save together; minus infinity unless each pays its way in columns of its own.
    fn value(&self, chosen: &[usize]) -> f64 {
        let members = || chosen.iter().map(|&index| &self.candidates[index]);
        let mut best = vec![0.0; self.sample.columns.len()];
        vectorized!(for member in members() {
            best.iter_mut().zip(&member.savings).for_each(|(best, &nats)| *best = greater(*best, nats));
        });
        let pays = |member: &Candidate| {
            let own = vectorized!(sum_pairs(&member.savings, &best, |own, best| if own >= best {
                own
            } else {
                0.0
            }));
            f64::from(own) > member.cost
        };
        if !members().skip(self.n_given).rev().all(pays) {
            return f64::NEG_INFINITY;
        }
        let mut cost = 0.0;
        for (position, member) in members().enumerate() {
            let Offer { classes, gaps } = &member.offer;
            let handicap = FAINT - if *gaps { GAP * (classes.count - 1) as f64 } else { 0.0 };
            cost += member.cost + handicap * self.sample.n_rows as f64;
            for &other in &chosen[..position] {
                if let Relation::Distinct(joint) = self.relation(chosen[position], other) {
                    joint.iter().for_each(|&(column, nats)| best[column] = best[column].max(nats));
                }
            }
        }
        f64::from(vectorized!(sum(&best, |nats| nats))) - cost
    }

    /// Adds or drops one candidate at a time while that pays. The first `fixed` ones stay.
    fn settle(&self, mut chosen: Vec<usize>, fixed: usize) -> (f64, Vec<usize>) {
        let mut value = self.value(&chosen);
        loop {
            let fits = |&index: &usize| chosen.iter().all(|&other| !self.clash(index, other));
            let more = (0..self.candidates.len()).filter(fits).map(|index| [&chosen[..], &[index]].concat());
            let fewer = (fixed..chosen.len()).map(|at| [&chosen[..at], &chosen[at + 1..]].concat());
            match more.chain(fewer).map(|set| (self.value(&set), set)).max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some(better) if better.0 > value + 1e-6 => (value, chosen) = better,
                _ => return (value, chosen),
            }
        }
    }

    /// Local search: each candidate in turn is forced in, in place of those that it clashes with.
    fn choose(&self, job: &Job) -> Result<Vec<usize>> {
        let given: Vec<usize> = (0..self.n_given).collect();
        let (mut value, mut chosen) = self.settle(given.clone(), self.n_given);
        let free: Vec<usize> =
            (0..self.candidates.len()).filter(|&i| given.iter().all(|&g| !self.clash(i, g))).collect();
        let mut failures = 0;
        for &index in free.iter().cycle() {
            job.check()?;
            let kept = chosen[self.n_given..].iter().copied().filter(|&other| !self.clash(index, other));
            let forced = given.iter().copied().chain([index]).chain(kept).collect();
            let trial = self.settle(self.settle(forced, self.n_given + 1).1, self.n_given);
            failures += 1;
            if trial.0 > value + 1e-6 {
                ((value, chosen), failures) = (trial, 0);
            } else if failures == free.len() {
                break;
            }
        }
        Ok(chosen)
    }

    /// The chosen candidates, each with the columns in which it saves most.
    fn share_out(&self, chosen: &[usize]) -> Vec<Partition> {
        let partition = |&index: &usize| {
            let Candidate { offer, savings, cost, .. } = &self.candidates[index];
            let owns =
                |&j: &usize| chosen.iter().all(|&other| self.candidates[other].savings[j] <= savings[j]);
            let mut columns: Vec<usize> =
                (0..savings.len()).filter(|&j| savings[j] > 0.0).filter(owns).collect();
            columns.sort_by(|&a, &b| savings[b].total_cmp(&savings[a]));
            let nats = columns.iter().map(|&j| f64::from(savings[j])).sum::<f64>() - cost;
            let second = columns.get(1).map_or(0.0, |&j| savings[j]);
            columns.retain(|&j| savings[j] > 0.05 * second);
            Partition {
                classes: offer.classes.clone(),
                gaps: offer.gaps,
                given: index < self.n_given,
                columns,
                nats,
            }
        };
        chosen.iter().map(partition).collect()
    }
}

/// Groups of columns to start from: the close and the wider circle of each well-linked column.
fn seed_groups(pairs: &Pairs, mut taken: Vec<bool>) -> Vec<Vec<usize>> {
    let strength = |column: usize| pairs.links[column].iter().take(3).map(|link| link.1).sum::<f64>();
    let mut order: Vec<usize> = (0..taken.len()).filter(|&column| strength(column) > 0.0).collect();
    order.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
    let mut groups = Vec::new();
    for seed in order {
        if taken[seed] || groups.len() >= 2 * MAX_SEEDS {
            continue;
        }
        let links = &pairs.links[seed];
        let circle = |share: f64| -> Vec<usize> {
            let near = links.iter().take_while(|link| link.1 >= share * links[0].1);
            [seed].into_iter().chain(near.map(|link| link.0)).collect()
        };
        circle(0.5).into_iter().for_each(|column| taken[column] = true);
        groups.extend([circle(0.5), circle(0.15)]);
    }
    groups
}

/// The partitions that are worth their bits, after the given ones.
pub fn find(
    job: &Job,
    sample: &Sample,
    pairs: &Pairs,
    given: &[Classes],
    max_classes: usize,
) -> Result<Vec<Partition>> {
    let mut pool = Pool { sample, pairs, candidates: Vec::new(), n_given: given.len() };
    pool.extend(job, given.iter().map(|classes| Offer { classes: classes.clone(), gaps: true }).collect())?;
    let (mut tried, mut found) = (FxHashSet::default(), Vec::<Partition>::new());
    // Later rounds refit each view on the columns that it won, and seed among those left over.
    for _ in 0..3 {
        let mut taken = vec![false; sample.columns.len()];
        found.iter().flat_map(|one| &one.columns).for_each(|&column| taken[column] = true);
        let mut groups = seed_groups(pairs, taken);
        groups.extend(found.iter().filter(|one| !one.given).map(|one| one.columns.clone()));
        // Views that tell about each other may be the classes of one, each with columns of its own.
        let parts = || found.iter().filter(|one| one.gaps && !one.given);
        for one in parts() {
            let tells =
                |&j: &usize| one.classes.saving(sample, &sample.columns[j]) > LINKED * sample.n_rows as f64;
            let linked = parts().filter(|other| other.columns.first().is_some_and(tells));
            groups.push(linked.flat_map(|other| other.columns.clone()).collect());
        }
        groups.retain_mut(|group| {
            // The strongest columns of a large group often all tell the same, so it is thinned evenly.
            *group = group.iter().copied().step_by(group.len().div_ceil(MAX_COLUMNS).max(1)).collect();
            group.sort_unstable();
            group.dedup();
            group.len() > 1 && tried.insert(group.clone())
        });
        if groups.is_empty() {
            break;
        }
        let offered = job.map(groups, |group| offers(job, sample, &group, max_classes))?;
        pool.extend(job, offered.into_iter().flatten().collect())?;
        found = pool.share_out(&pool.choose(job)?);
    }
    // Gaps earn a view its place in the choice, but do not make up for saving next to nothing.
    found.retain(|one| one.given || one.nats > 0.5 * FAINT * sample.n_rows as f64);
    Ok(found)
}
