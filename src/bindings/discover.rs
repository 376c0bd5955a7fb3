//! `multiclust._core.discover`

use pyo3::prelude::*;

#[pymodule(submodule, name = "discover")]
pub mod module {}
