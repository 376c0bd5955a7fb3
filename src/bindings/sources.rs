//! `multiclust._core.sources`

use pyo3::prelude::*;

#[pymodule(submodule, name = "sources")]
pub mod module {}
