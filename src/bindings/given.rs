//! `multiclust._core.given`

use pyo3::prelude::*;

#[pymodule(submodule, name = "given")]
pub mod module {}
