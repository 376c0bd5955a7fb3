//! `multiclust._core.neighbors`

use pyo3::prelude::*;

#[pymodule(submodule, name = "neighbors")]
pub mod module {}
