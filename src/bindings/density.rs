//! `multiclust._core.density`

use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use super::rowsets::RowSets;
use super::table::matrix;
use crate::subspace::density::region::Region;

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

#[pymodule(submodule, name = "density")]
pub mod module {
    use pyo3::prelude::*;

    use super::{Regions, to_python};
    use crate::bindings::run::run;
    use crate::bindings::table::PyTable;
    use crate::subspace::density;

    #[pyfunction]
    fn dbscan<'py>(py: Python<'py>, table: &PyTable, eps: f64, min_samples: usize) -> PyResult<Regions<'py>> {
        let regions = run(py, |job| density::dbscan::dbscan(job, &table.0, eps, min_samples))?;
        to_python(py, table.0.n_rows(), regions)
    }
}
