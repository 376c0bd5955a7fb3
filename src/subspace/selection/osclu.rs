//! OSCLU (Günnemann, Müller, Färber and Seidl, 2009) and ASCLU (2010): clusters that each add
//! rows to those of similar subspaces.
//!
//! The optimum is NP-hard. One greedy pass gives an orthogonal set to which nothing can be added.

use std::borrow::Cow;

use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::rowset::RowSet;
use crate::vectorized;

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub rows: &'a RowSet,
    /// Ascending.
    pub dims: &'a [usize],
}

pub struct Orthogonality {
    /// α: the least share of a cluster's rows that no cluster of a covering subspace may hold.
    pub min_new_rows: f64,
    /// β: a subspace covers another if it has this share of the other's columns.
    pub min_shared_dims: f64,
    pub n_rows: usize,
}

struct Member<'a> {
    cluster: Candidate<'a>,
    bits: Vec<u64>,
    /// Its rows that no other member of a covering subspace holds.
    own: Cow<'a, RowSet>,
}

impl Orthogonality {
    /// The candidates that are accepted, in order. Each must also be new beside the known clusters.
    pub fn select(&self, job: &Job, candidates: &[Candidate], known: &[Candidate]) -> Result<Vec<usize>> {
        let mut given = Vec::new();
        for &cluster in known {
            self.admit(&mut given, cluster, Cow::Borrowed(cluster.rows))?;
        }
        let valid = job.map(candidates, |&c| Ok(!c.rows.is_empty() && self.own_rows(c, &given).is_some()))?;
        let (mut members, mut picks) = (Vec::new(), Vec::new());
        job.expect(candidates.len());
        for (index, &cluster) in candidates.iter().enumerate() {
            job.check()?;
            job.advance(1);
            if valid[index]
                && let Some(own) = self.own_rows(cluster, &members)
                && self.make_room(cluster, &mut members)
            {
                self.admit(&mut members, cluster, own)?;
                picks.push(index);
            }
        }
        Ok(picks)
    }

    fn admit<'a>(
        &self,
        all: &mut Vec<Member<'a>>,
        cluster: Candidate<'a>,
        own: Cow<'a, RowSet>,
    ) -> Result<()> {
        if all.len().is_power_of_two() {
            let bytes = (all.len() * self.n_rows / 4) as f64;
            check_memory(bytes, "the chosen clusters", "raise min_new_rows, or offer fewer candidates")?;
        }
        all.push(Member { cluster, bits: cluster.rows.to_bits(self.n_rows), own });
        Ok(())
    }

    fn covers(&self, one: Candidate, other: Candidate) -> bool {
        let shared = other.dims.iter().filter(|dim| one.dims.binary_search(dim).is_ok()).count();
        shared as f64 / other.dims.len() as f64 >= self.min_shared_dims
    }

    fn is_enough(&self, own: usize, cluster: Candidate) -> bool {
        own as f64 / cluster.rows.len() as f64 >= self.min_new_rows
    }

    /// The cluster's rows outside every covering member, unless they are too few.
    fn own_rows<'a>(&self, cluster: Candidate<'a>, members: &[Member]) -> Option<Cow<'a, RowSet>> {
        let mut own = Cow::Borrowed(cluster.rows);
        for member in members.iter().filter(|member| self.covers(member.cluster, cluster)) {
            let lost = vectorized!(own.count_in(&member.bits));
            if !self.is_enough(own.len() - lost, cluster) {
                return None;
            }
            if lost > 0 {
                own = Cow::Owned(self.without(&own, &member.bits));
            }
        }
        Some(own)
    }

    /// Takes the cluster's rows from the members that it covers, if all of them keep enough.
    fn make_room(&self, cluster: Candidate, members: &mut [Member]) -> bool {
        let bits = cluster.rows.to_bits(self.n_rows);
        let mut touched = Vec::new();
        for member in members.iter_mut().filter(|member| self.covers(cluster, member.cluster)) {
            let lost = vectorized!(member.own.count_in(&bits));
            if !self.is_enough(member.own.len() - lost, member.cluster) {
                return false;
            }
            touched.extend((lost > 0).then_some(member));
        }
        touched.into_iter().for_each(|member| member.own = Cow::Owned(self.without(&member.own, &bits)));
        true
    }

    fn without(&self, set: &RowSet, bits: &[u64]) -> RowSet {
        match set {
            RowSet::List(rows) => {
                let kept = rows.iter().copied().filter(|&row| bits[row as usize / 64] >> (row % 64) & 1 == 0);
                RowSet::from_sorted(kept.collect(), self.n_rows)
            }
            RowSet::Bits { words, .. } => {
                RowSet::from_bits(words.iter().zip(bits).map(|(a, b)| a & !b).collect(), self.n_rows)
            }
        }
    }
}
