//! `multiclust._core.metrics`

use pyo3::prelude::*;

use super::rowsets::RowSets;
use crate::ensure;
use crate::error::Result;
use crate::rowset::RowSet;

pub fn all_of(rows: &RowSets) -> Vec<&RowSet> {
    rows.sets.iter().map(|set| &**set).collect()
}

fn some_of<'a>(rows: &'a RowSets, indices: &[usize]) -> Result<Vec<&'a RowSet>> {
    ensure!(indices.iter().all(|&i| i < rows.sets.len()), "there are only {} clusters", rows.sets.len());
    Ok(indices.iter().map(|&index| &*rows.sets[index]).collect())
}

pub fn common_rows(left: &RowSets, right: &RowSets) -> Result<usize> {
    ensure!(left.n_rows == right.n_rows, "the clusterings have {} and {} rows", left.n_rows, right.n_rows);
    Ok(left.n_rows)
}

#[pymodule(submodule, name = "metrics")]
pub mod module {
    use numpy::PyArray1;
    use pyo3::prelude::*;

    use super::{RowSets, all_of, common_rows, some_of};
    use crate::bindings::run::run_sized;
    use crate::metrics;

    type Integers<'py> = Bound<'py, PyArray1<i64>>;

    /// The rows that each pair of sets shares, as the data, indices and pointers of a CSR matrix.
    #[pyfunction]
    fn overlaps<'py>(
        py: Python<'py>,
        left: &RowSets,
        right: &RowSets,
    ) -> PyResult<(Integers<'py>, Integers<'py>, Integers<'py>)> {
        let n_rows = common_rows(left, right)?;
        let work = (n_rows / 16).saturating_mul(left.sets.len() * right.sets.len());
        let met = run_sized(py, work, |job| metrics::overlaps(job, &all_of(left), &all_of(right), n_rows))?;
        let (others, counts) = met.iter().flatten().map(|&(j, n)| (i64::from(j), i64::from(n))).unzip();
        let mut starts = vec![0];
        met.iter().for_each(|row| starts.push(starts[starts.len() - 1] + row.len() as i64));
        Ok((PyArray1::from_vec(py, counts), PyArray1::from_vec(py, others), PyArray1::from_vec(py, starts)))
    }

    /// For each column, given as the sets of either side that span it, the cells that both cover.
    #[pyfunction]
    fn shared_cells(
        py: Python<'_>,
        left: &RowSets,
        right: &RowSets,
        columns: Vec<(Vec<usize>, Vec<usize>)>,
    ) -> PyResult<Vec<usize>> {
        let n_rows = common_rows(left, right)?;
        run_sized(py, n_rows * (left.sets.len() + right.sets.len()), |job| {
            job.map(&columns, |(a, b)| {
                metrics::shared_cells(job, &some_of(left, a)?, &some_of(right, b)?, n_rows)
            })
        })
    }

    /// The union of each group of sets.
    #[pyfunction]
    fn unions(py: Python<'_>, rows: &RowSets, groups: Vec<Vec<usize>>) -> PyResult<RowSets> {
        let sets = run_sized(py, rows.n_rows / 16 * rows.sets.len(), |job| {
            job.map(&groups, |group| Ok(metrics::union(&some_of(rows, group)?, rows.n_rows)))
        })?;
        Ok(RowSets::of(rows.n_rows, sets))
    }
}
