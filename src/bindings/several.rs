//! `multiclust._core.several`

use pyo3::prelude::*;

#[pymodule(submodule, name = "several")]
pub mod module {}
