//! `multiclust._core.consensus`

use pyo3::prelude::*;

#[pymodule(submodule, name = "consensus")]
pub mod module {
    use numpy::{PyArray1, PyReadonlyArray1};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    use crate::bindings::run::run_sized;
    use crate::multisource::consensus::balanced::partition;
    use crate::multisource::consensus::objective::{Cut, Matrix};

    /// Row starts, columns, values and the width.
    type Sparse<'py> =
        (PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, f64>, usize);

    #[pyfunction]
    fn balanced_cut<'py>(
        py: Python<'py>,
        matrix: Sparse<'py>,
        cut: &str,
        n_parts: usize,
        starts: PyReadonlyArray1<'py, i32>,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let cut = match cut {
            "factors" => Cut::Factors,
            "graph" => Cut::Graph,
            "hyperedges" => Cut::Hyperedges,
            _ => return Err(PyValueError::new_err(format!("there is no cut {cut:?}"))),
        };
        let (values, starts) = (matrix.2.as_slice()?, starts.as_slice()?);
        let matrix = Matrix::new(matrix.0.as_slice()?, matrix.1.as_slice()?, values, matrix.3)?;
        let operations = values.len().max(starts.len()).saturating_mul(100 * n_parts.min(1 << 20));
        let parts = run_sized(py, operations, |job| partition(job, &matrix, cut, n_parts, starts))?;
        Ok(PyArray1::from_vec(py, parts))
    }
}
