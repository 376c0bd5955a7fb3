//! The Python face of the core. Nothing outside this folder imports pyo3 or numpy.

mod boxes;
mod centers;
mod consensus;
mod correlation;
mod density;
mod discover;
mod given;
mod grid;
mod metrics;
mod neighbors;
mod projected;
mod rowsets;
mod run;
mod scorer;
mod selection;
mod sources;
mod table;
mod xml;

use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use crate::error::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Cancelled => PyKeyboardInterrupt::new_err(()),
        }
    }
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        rowsets::RowSets,
        run::{allowed_threads, check_memory, configure, threads},
        scorer::{PyProgram, PyScorer},
        table::PyTable,
    };

    #[pymodule_export]
    use super::{
        boxes::module as boxes, centers::module as centers, consensus::module as consensus,
        correlation::module as correlation, density::module as density, discover::module as discover,
        given::module as given, grid::module as grid, metrics::module as metrics,
        neighbors::module as neighbors, projected::module as projected, selection::module as selection,
        sources::module as sources, xml::module as xml,
    };

    #[pymodule_export]
    const INVALID: f64 = crate::model::ops::INVALID;
    #[pymodule_export]
    const OPTIMIZED: bool = !cfg!(debug_assertions);
}
