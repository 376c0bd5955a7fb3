//! `multiclust._core.correlation`

use pyo3::prelude::*;

#[pymodule(submodule, name = "correlation")]
pub mod module {}
