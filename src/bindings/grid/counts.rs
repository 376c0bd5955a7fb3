//! What a table, or one partition of it, answers: histograms and the supports of units.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::search::Clusters;
use crate::bindings::rowsets::RowSets;
use crate::bindings::run::run_sized;
use crate::bindings::table::PyTable;
use crate::ensure;
use crate::error::Result;
use crate::job::check_memory;
use crate::lattice::{self, Counter, Cuts, Index, Interval, Level};

type Counts<'py> = Bound<'py, PyArray1<u64>>;

pub fn as_cuts(cuts: &[PyReadonlyArray1<f64>]) -> Result<Vec<Cuts>> {
    cuts.iter().map(|values| Cuts::new(values.as_array().to_vec())).collect()
}

/// For each column, the number of rows from each of its cuts up to the next.
#[pyfunction]
pub fn histograms<'py>(
    py: Python<'py>,
    table: &PyTable,
    cuts: Vec<PyReadonlyArray1<f64>>,
) -> PyResult<Vec<Counts<'py>>> {
    let (table, cuts) = (&table.0, as_cuts(&cuts)?);
    let counts =
        run_sized(py, 8 * table.n_rows() * cuts.len(), |job| lattice::histograms(job, table, &cuts))?;
    Ok(counts.into_iter().map(|counts| PyArray1::from_vec(py, counts)).collect())
}

#[pyclass(frozen, name = "Index", module = "multiclust._core.grid")]
pub struct PyIndex(pub Index);

#[pymethods]
impl PyIndex {
    /// The rows of each cell, which is a column, the first value inside and the first beyond.
    #[new]
    fn new(py: Python<'_>, table: &PyTable, cells: Vec<(usize, f64, f64)>) -> PyResult<Self> {
        let cells: Vec<_> =
            cells.into_iter().map(|(column, low, beyond)| Interval { column, low, beyond }).collect();
        Ok(Self(run_sized(py, table.0.n_rows() * cells.len(), |job| Index::new(job, &table.0, &cells))?))
    }

    /// The support of each unit, which is a row of cell numbers.
    fn count<'py>(&self, py: Python<'py>, units: PyReadonlyArray2<u32>) -> PyResult<Counts<'py>> {
        let units = units.as_array();
        ensure!(units.ncols() > 0, "a unit needs a cell");
        let units = Level::new(units.ncols(), units.iter().copied().collect());
        Ok(PyArray1::from_vec(
            py,
            run_sized(py, units.len() * self.0.cost(), |job| self.0.count(job, &units))?,
        ))
    }

    /// The rows of each cluster. `advice` ends the error if they do not fit in memory.
    fn rows(&self, py: Python<'_>, clusters: &Clusters, advice: &str) -> PyResult<RowSets> {
        let (n_rows, components) = (self.0.n_rows(), || clusters.0.iter().map(|cluster| &cluster.component));
        let bytes: f64 = components().map(|one| f64::min(4.0 * one.size as f64, n_rows as f64 / 8.0)).sum();
        check_memory(bytes, &format!("the rows of {} clusters", clusters.0.len()), advice)?;
        let cells: usize = components().map(|one| one.units.level.items().len() + 16).sum();
        let sets = run_sized(py, cells * self.0.cost(), |job| {
            job.map(components(), |one| self.0.rows(&one.units.level))
        })?;
        Ok(RowSets::of(n_rows, sets))
    }
}
