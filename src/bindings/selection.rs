//! `multiclust._core.selection`

use pyo3::prelude::*;

#[pymodule(submodule, name = "selection")]
pub mod module {}
