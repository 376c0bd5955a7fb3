//! `multiclust._core.centers`

use pyo3::prelude::*;

#[pymodule(submodule, name = "centers")]
pub mod module {}
