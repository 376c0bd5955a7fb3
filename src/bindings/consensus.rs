//! `multiclust._core.consensus`

use pyo3::prelude::*;

#[pymodule(submodule, name = "consensus")]
pub mod module {}
