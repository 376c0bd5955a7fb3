//! `multiclust._core.metrics`

use pyo3::prelude::*;

#[pymodule(submodule, name = "metrics")]
pub mod module {}
