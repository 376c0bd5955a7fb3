//! `multiclust._core.projected`: PROCLUS, ORCLUS and LAC.

use numpy::PyArray1;
use pyo3::prelude::*;

use super::centers::{Matrix, Vector, stacked};
use super::run::run;
use super::table::PyTable;
use crate::subspace::projected::{self, Search};

/// The number of clusters, of runs, and the seed.
type SearchParts = (usize, usize, u64);
/// A medoid's columns, its values there, and its radius.
type Medoid = (Vec<usize>, Vec<f64>, Option<Vec<f64>>);

fn search_of((n_clusters, n_init, seed): SearchParts) -> Search {
    Search { n_clusters, n_init, seed }
}

#[pymodule(submodule, name = "projected")]
pub mod module {
    use super::*;

    #[pyfunction]
    fn proclus<'py>(
        py: Python<'py>,
        table: &PyTable,
        search: SearchParts,
        avg_dims: f64,
    ) -> PyResult<(Vec<Medoid>, Vector<'py, i32>)> {
        let found = run(py, |job| projected::proclus::proclus(job, &table.0, search_of(search), avg_dims))?;
        let medoids = found.clusters.into_iter().map(|one| (one.dims, one.centers, one.radii)).collect();
        Ok((medoids, PyArray1::from_vec(py, found.labels)))
    }

    /// The centres, and all clusters' directions, a row each.
    #[pyfunction]
    fn orclus<'py>(
        py: Python<'py>,
        table: &PyTable,
        search: SearchParts,
        n_dims: usize,
        n_seeds: usize,
    ) -> PyResult<(Matrix<'py>, Matrix<'py>)> {
        let (table, width) = (&table.0, table.0.n_columns());
        let flats = run(py, |job| projected::orclus::orclus(job, table, search_of(search), n_dims, n_seeds))?;
        let (centers, bases): (Vec<_>, Vec<_>) =
            flats.into_iter().map(|flat| (flat.center, flat.basis)).unzip();
        Ok((stacked(py, centers.concat(), width)?, stacked(py, bases.concat(), width)?))
    }

    /// The centres, their weights, the labels and the number of rounds.
    #[pyfunction]
    fn lac<'py>(
        py: Python<'py>,
        table: &PyTable,
        search: SearchParts,
        bandwidth: f64,
        max_iter: usize,
    ) -> PyResult<(Matrix<'py>, Matrix<'py>, Vector<'py, i32>, usize)> {
        let (table, width) = (&table.0, table.0.n_columns());
        let found = run(py, |job| projected::lac::lac(job, table, search_of(search), bandwidth, max_iter))?;
        let (centers, weights) = (stacked(py, found.centers, width)?, stacked(py, found.weights, width)?);
        Ok((centers, weights, PyArray1::from_vec(py, found.labels), found.n_iter))
    }
}
