//! `multiclust._core.grid`

use pyo3::prelude::*;

#[pymodule(submodule, name = "grid")]
pub mod module {}
