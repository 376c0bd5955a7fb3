//! `multiclust._core.density`

use pyo3::prelude::*;

#[pymodule(submodule, name = "density")]
pub mod module {}
