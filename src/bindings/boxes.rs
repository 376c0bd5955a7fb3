//! `multiclust._core.boxes`

use pyo3::prelude::*;

#[pymodule(submodule, name = "boxes")]
pub mod module {}
