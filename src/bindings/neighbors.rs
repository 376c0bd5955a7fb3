//! `multiclust._core.neighbors`

use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use super::run::run;
use super::table::{PyTable, matrix};
use crate::neighbors::{Tree, batch};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

#[pyclass(frozen, name = "Tree", module = "multiclust._core.neighbors")]
pub struct PyTree(pub Tree);

#[pymethods]
impl PyTree {
    #[new]
    fn new(py: Python<'_>, table: &PyTable) -> PyResult<Self> {
        Ok(Self(run(py, |job| Tree::of(job, &table.0))?))
    }

    #[getter]
    fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    fn count<'py>(&self, py: Python<'py>, queries: &PyTable, eps: f64) -> PyResult<Vector<'py, i64>> {
        Ok(PyArray1::from_vec(py, run(py, |job| batch::count(job, &self.0, &queries.0, eps))?))
    }

    fn within<'py>(
        &self,
        py: Python<'py>,
        queries: &PyTable,
        eps: f64,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, i64>, Vector<'py, f64>)> {
        let (starts, found) = run(py, |job| batch::within(job, &self.0, &queries.0, eps))?;
        let (rows, distances) = (PyArray1::from_vec(py, found.rows), PyArray1::from_vec(py, found.distances));
        Ok((PyArray1::from_vec(py, starts), rows, distances))
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: &PyTable,
        count: usize,
    ) -> PyResult<(Matrix<'py, f64>, Matrix<'py, i64>)> {
        let found = run(py, |job| batch::nearest(job, &self.0, &queries.0, count))?;
        let shape = [queries.0.n_rows(), count];
        Ok((matrix(py, found.distances, shape)?, matrix(py, found.rows, shape)?))
    }
}

#[pymodule(submodule, name = "neighbors")]
pub mod module {
    #[pymodule_export]
    use super::PyTree;
}
