//! `multiclust._core.density`

use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use super::rowsets::RowSets;
use super::table::matrix;
use crate::subspace::density::condense::Outcome;
use crate::subspace::density::region::Region;
use crate::subspace::density::walk::Scope;

/// A cluster's dims, centres and radii.
type Balls<'py> = (Vec<usize>, Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>);
/// The clusters' rows, and their balls.
pub type Regions<'py> = (RowSets, Vec<Balls<'py>>);

pub fn to_python(py: Python<'_>, n_rows: usize, regions: Vec<Region>) -> PyResult<Regions<'_>> {
    let (mut sets, mut balls) = (Vec::new(), Vec::new());
    for Region { dims, centers, radii, rows } in regions {
        let centers = matrix(py, centers, [radii.len(), dims.len()])?;
        balls.push((dims, centers, PyArray1::from_vec(py, radii)));
        sets.push(rows);
    }
    Ok((RowSets::of(n_rows, sets), balls))
}

/// The clusters, the level at which the search was stopped, and their gain if they were condensed.
type Searched<'py> = (Regions<'py>, Option<usize>, f64);
/// Each subspace with its quality and whether it is a peak, and the level at which the search stopped.
type Ranking = (Vec<(Vec<usize>, f64, bool)>, Option<usize>);

fn searched(py: Python<'_>, n_rows: usize, outcome: Outcome) -> PyResult<Searched<'_>> {
    Ok((to_python(py, n_rows, outcome.regions)?, outcome.stopped_at, outcome.gain))
}

/// `max_dims`, `max_subspaces`, `may_stop` and `leads`.
type Limits = (usize, usize, bool, Vec<Vec<usize>>);

fn scope((max_dims, max_subspaces, may_stop, mut leads): Limits) -> Scope {
    leads.sort_by_key(Vec::len);
    Scope { max_dims, max_subspaces, may_stop, leads }
}

#[pymodule(submodule, name = "density")]
pub mod module {
    use pyo3::prelude::*;

    use super::{Limits, Ranking, Regions, Searched, scope, searched, to_python};
    use crate::bindings::run::run;
    use crate::bindings::table::PyTable;
    use crate::neighbors::Kernel;
    use crate::subspace::density;

    #[pyfunction]
    fn dbscan<'py>(py: Python<'py>, table: &PyTable, eps: f64, min_samples: usize) -> PyResult<Regions<'py>> {
        let regions = run(py, |job| density::dbscan::dbscan(job, &table.0, eps, min_samples))?;
        to_python(py, table.0.n_rows(), regions)
    }

    #[pyfunction]
    fn subclu<'py>(
        py: Python<'py>,
        table: &PyTable,
        eps: f64,
        min_samples: usize,
        limits: Limits,
        condense: bool,
    ) -> PyResult<Searched<'py>> {
        let outcome = run(py, |job| {
            density::subclu::subclu(job, &table.0, eps, min_samples, &scope(limits), condense)
        })?;
        searched(py, table.0.n_rows(), outcome)
    }

    /// `rule` is whether the kernel is rectangular, the density factor, the least size and the redundancy.
    #[pyfunction]
    fn dusc<'py>(
        py: Python<'py>,
        table: &PyTable,
        eps: f64,
        min_samples: usize,
        rule: (bool, f64, usize, Option<f64>),
        limits: Limits,
        condense: bool,
    ) -> PyResult<Searched<'py>> {
        let (rectangular, density_factor, min_size, redundancy) = rule;
        let kernel = if rectangular { Kernel::Rectangular } else { Kernel::Epanechnikov };
        let definition =
            density::dusc::Definition { eps, kernel, density_factor, min_samples, min_size, redundancy };
        let outcome =
            run(py, |job| density::dusc::dusc(job, &table.0, definition, &scope(limits), condense))?;
        searched(py, table.0.n_rows(), outcome)
    }

    #[pyfunction]
    fn rank_subspaces(
        py: Python<'_>,
        table: &PyTable,
        eps: f64,
        min_samples: usize,
        limits: Limits,
    ) -> PyResult<Ranking> {
        let walked = run(py, |job| density::ris::rank(job, &table.0, eps, min_samples, &scope(limits)))?;
        Ok((
            walked.found.into_iter().map(|one| (one.dims, one.quality, one.is_peak)).collect(),
            walked.stopped_at,
        ))
    }
}
