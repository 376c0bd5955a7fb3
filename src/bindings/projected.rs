//! `multiclust._core.projected`

use pyo3::prelude::*;

#[pymodule(submodule, name = "projected")]
pub mod module {}
