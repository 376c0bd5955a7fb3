//! The searches over a lattice of cells, counted by a local index or by a Python function.

use std::sync::OnceLock;

use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::counts::PyIndex;
use crate::bindings::rowsets::RowSets;
use crate::bindings::run::{run, run_sized};
use crate::bindings::table::matrix;
use crate::ensure;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::lattice::{Cells, Counter, Level, Limits};
use crate::subspace::grid::chance::Chance;
use crate::subspace::grid::concise::concise;
use crate::subspace::grid::dense::{Cluster, Density, Search};
use crate::subspace::grid::p3c::{Poisson, cores};

/// The fields of a Python object that describes a `Density`.
#[derive(FromPyObject)]
enum Threshold {
    Fixed { least: u64, prune: bool },
    PerCell { per_cell: Vec<u64> },
    PerLevel { per_level: Vec<u64> },
}

/// Asks a Python function, and keeps its exception for the caller.
struct Callback<'a> {
    function: &'a Py<PyAny>,
    failure: OnceLock<PyErr>,
}

impl Counter for Callback<'_> {
    fn count(&self, _: &Job, units: &Level) -> Result<Vec<u64>> {
        let ask = |py: Python<'_>| -> PyResult<Vec<u64>> {
            let candidates = matrix(py, units.items().to_vec(), [units.len(), units.width()])?;
            let answer = self.function.bind(py).call1((candidates,))?;
            let supports = answer.extract::<PyReadonlyArray1<u64>>()?.as_array().to_vec();
            ensure!(supports.len() == units.len(), "expected a count for each of {} units", units.len());
            Ok(supports)
        };
        Python::attach(ask).map_err(|error| {
            self.failure.get_or_init(|| error);
            Error::Cancelled
        })
    }
}

#[pyclass(frozen, module = "multiclust._core.grid")]
pub struct Lattice {
    cells: Cells,
    counter: Py<PyAny>,
    limits: Limits,
    advice: String,
}

impl Lattice {
    fn search<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Job, Search) -> Result<T> + Send,
    ) -> PyResult<T> {
        let work = |job: &Job, counter: &dyn Counter| {
            work(job, Search { cells: &self.cells, counter, limits: self.limits, advice: &self.advice })
        };
        if let Ok(index) = self.counter.bind(py).cast::<PyIndex>() {
            let index = &index.get().0;
            return run(py, |job| work(job, index));
        }
        // On the caller's thread, where the function can be interrupted and finds its own context.
        let callback = Callback { function: &self.counter, failure: OnceLock::new() };
        let result = run_sized(py, 0, |job| work(job, &callback));
        callback.failure.into_inner().map_or(result, Err)
    }

    fn density(&self, threshold: Threshold) -> Result<Density> {
        Ok(match threshold {
            Threshold::Fixed { least, prune } => Density::Fixed { least, prune },
            Threshold::PerCell { per_cell } => {
                self.check_one_per_cell(per_cell.len())?;
                Density::PerCell(per_cell)
            }
            Threshold::PerLevel { per_level } => {
                ensure!(!per_level.is_empty(), "expected a count for the first level");
                Density::PerLevel(per_level)
            }
        })
    }

    fn check_one_per_cell(&self, count: usize) -> Result<()> {
        ensure!(count == self.cells.columns.len(), "expected a value for each cell, not {count}");
        Ok(())
    }
}

#[pymethods]
impl Lattice {
    /// `counter` is an `Index`, or a function from an array of units to their supports.
    #[new]
    fn new(
        columns: Vec<u32>,
        borders_next: Vec<bool>,
        supports: Vec<u64>,
        counter: Py<PyAny>,
        max_dims: Option<usize>,
        advice: String,
    ) -> PyResult<Self> {
        let sizes = [borders_next.len(), supports.len()];
        let limits = Limits { max_dims: max_dims.unwrap_or(usize::MAX), max_units: Limits::MAX_UNITS };
        let lattice = Self { cells: Cells { columns, borders_next, supports }, counter, limits, advice };
        sizes.into_iter().try_for_each(|size| lattice.check_one_per_cell(size))?;
        Ok(lattice)
    }

    /// The clusters that the method's paper defines.
    fn clusters(&self, py: Python<'_>, threshold: Threshold) -> PyResult<Clusters> {
        let density = self.density(threshold)?;
        Ok(Clusters(self.search(py, |job, search| search.clusters(job, &density))?))
    }

    /// The position of the best of some ever lower thresholds, and the clusters worth reporting.
    fn concise(
        &self,
        py: Python<'_>,
        ladder: Vec<Threshold>,
        n_rows: f64,
        shares: Vec<f64>,
    ) -> PyResult<(usize, Clusters)> {
        self.check_one_per_cell(shares.len())?;
        let ladder = ladder.into_iter().map(|rung| self.density(rung)).collect::<Result<Vec<_>>>()?;
        let chance = Chance { n_rows, shares };
        let (rung, clusters) = self.search(py, |job, search| concise(job, search, &chance, &ladder))?;
        Ok((rung, Clusters(clusters)))
    }

    /// P3C's cores as cells, their rows, and the level from which they were grown greedily, if any.
    fn cores(
        &self,
        py: Python<'_>,
        widths: Vec<f64>,
        threshold: f64,
        min_effect: f64,
    ) -> PyResult<(Vec<Vec<u32>>, RowSets, Option<usize>)> {
        self.check_one_per_cell(widths.len())?;
        let index = &self.counter.bind(py).cast::<PyIndex>()?.get().0;
        let test = Poisson { widths, n_rows: index.n_rows() as f64, threshold, min_effect };
        let found = run(py, |job| cores(job, &self.cells, index, &test, self.limits.max_dims))?;
        Ok((found.signatures, RowSets::of(index.n_rows(), found.rows), found.greedy_from))
    }
}

#[pyclass(frozen, module = "multiclust._core.grid")]
pub struct Clusters(pub Vec<Cluster>);

#[pymethods]
impl Clusters {
    /// For each cluster: its numbers of boxes, of dimensions and of rows.
    fn shapes(&self) -> Vec<(usize, usize, u64)> {
        self.0
            .iter()
            .map(|one| (one.cover.len(), one.component.units.level.width(), one.component.size))
            .collect()
    }

    /// The first and the last cell of each side of each box of each cluster.
    fn sides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u32>>> {
        let cells: Vec<u32> =
            self.0.iter().flat_map(|one| one.cover.iter().flatten().flatten()).copied().collect();
        let count = cells.len() / 2;
        matrix(py, cells, [count, 2])
    }
}
