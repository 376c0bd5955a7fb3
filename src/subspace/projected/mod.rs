//! Methods with a centre and a subspace per cluster.
//!
//! Each searches several times on a sample of the rows, and refines the best result on all of them.

pub mod lac;
pub mod orclus;
pub mod proclus;

use crate::centers::check_not_empty;
use crate::centers::lanes::by_column;
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::random::{Rng, sample_rows, stream};
use crate::table::{Rows, Table};

/// What the searches of all three methods take.
#[derive(Clone, Copy)]
pub struct Search {
    pub n_clusters: usize,
    pub n_init: usize,
    pub seed: u64,
}

impl Search {
    /// A copy of at most `size` random rows. A very wide table gives fewer, but `least` in any case.
    fn sample(&self, table: &Table, size: usize, least: usize) -> Result<Table> {
        const CELLS: usize = 1 << 20;
        check_not_empty(table)?;
        ensure!(self.n_clusters > 0 && self.n_init > 0, "n_clusters and n_init must be positive");
        let size = size.min(CELLS / table.n_columns()).max(least);
        let rows = sample_rows(&mut stream(self.seed, u64::MAX), table.n_rows(), size);
        let bytes = 16.0 * rows.len() as f64 * table.n_columns() as f64;
        check_memory(bytes, "a sample of the rows", "lower n_clusters, or choose fewer columns")?;
        by_column(table, &Rows::Picked(&rows))
    }

    /// The result of least cost, the first of equals, among `n_init` runs.
    fn best<T: Send>(
        &self,
        job: &Job,
        run: impl Fn(&mut Rng) -> Result<(f64, T)> + Sync + Send,
    ) -> Result<T> {
        job.expect(self.n_init);
        let restart = |index: usize| run(&mut stream(self.seed, index as u64)).inspect(|_| job.advance(1));
        let mut runs = job.map(0..self.n_init, restart)?;
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(runs.swap_remove(0).1)
    }
}
