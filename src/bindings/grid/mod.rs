//! `multiclust._core.grid`

mod counts;
mod entropy;
mod search;

use pyo3::prelude::*;

#[pymodule(submodule, name = "grid")]
pub mod module {
    #[pymodule_export]
    use super::{
        counts::{PyIndex, histograms},
        entropy::low_entropy_subspaces,
        search::{Clusters, Lattice},
    };

    #[pymodule_export]
    const MIN_LIFT: f64 = crate::subspace::grid::chance::MIN_LIFT;
}
