//! `multiclust._core.selection`

use pyo3::prelude::*;

#[pymodule(submodule, name = "selection")]
pub mod module {
    use pyo3::prelude::*;

    use crate::bindings::metrics::{all_of, common_rows};
    use crate::bindings::rowsets::RowSets;
    use crate::bindings::run::run_sized;
    use crate::ensure;
    use crate::subspace::selection::osclu::{Candidate, Orthogonality};
    use crate::subspace::selection::rescu;

    fn with_dims<'a>(rows: &'a RowSets, dims: &'a [Vec<usize>]) -> PyResult<Vec<Candidate<'a>>> {
        ensure!(dims.len() == rows.sets.len(), "each cluster needs its dims");
        Ok(rows.sets.iter().zip(dims).map(|(rows, dims)| Candidate { rows, dims }).collect())
    }

    #[pyfunction]
    fn relevant(
        py: Python<'_>,
        rows: &RowSets,
        weights: Vec<f64>,
        min_gain: f64,
    ) -> PyResult<Vec<(usize, f64)>> {
        ensure!(weights.len() == rows.sets.len(), "each cluster needs a weight");
        run_sized(py, rows.n_rows * rows.sets.len(), |job| {
            rescu::select(job, &all_of(rows), &weights, rows.n_rows, min_gain)
        })
    }

    #[pyfunction]
    fn orthogonal(
        py: Python<'_>,
        rows: &RowSets,
        dims: Vec<Vec<usize>>,
        known: &RowSets,
        known_dims: Vec<Vec<usize>>,
        min_new_rows: f64,
        min_shared_dims: f64,
    ) -> PyResult<Vec<usize>> {
        let rule = Orthogonality { min_new_rows, min_shared_dims, n_rows: common_rows(rows, known)? };
        let (candidates, known) = (with_dims(rows, &dims)?, with_dims(known, &known_dims)?);
        run_sized(py, rule.n_rows * candidates.len(), |job| rule.select(job, &candidates, &known))
    }
}
