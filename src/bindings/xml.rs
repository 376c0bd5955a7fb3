//! `multiclust._core.xml`

use pyo3::prelude::*;

#[pymodule(submodule, name = "xml")]
pub mod module {}
