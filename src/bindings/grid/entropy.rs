//! ENCLUS's search for subspaces.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::counts::as_cuts;
use crate::bindings::run::run;
use crate::bindings::table::PyTable;
use crate::ensure;
use crate::lattice::bin_codes;
use crate::subspace::grid::enclus::{Coded, Report, search};

/// Columns, entropy, interest and gain.
type Subspace = (Vec<u32>, f64, f64, f64);

/// With `minimal`, `min_interest` is a least interest; otherwise a least gain.
#[pyfunction]
pub fn low_entropy_subspaces(
    py: Python<'_>,
    table: &PyTable,
    cuts: Vec<PyReadonlyArray1<f64>>,
    max_entropy: f64,
    min_interest: Option<f64>,
    minimal: bool,
    max_dims: Option<usize>,
) -> PyResult<Vec<Subspace>> {
    let (table, cuts) = (&table.0, as_cuts(&cuts)?);
    ensure!(table.n_rows() > 0 && table.n_columns() > 0, "the table is empty");
    let report = min_interest.map_or(Report::Best, if minimal { Report::Minimal } else { Report::Gain });
    let found = run(py, |job| {
        let coded = bin_codes(job, table, &cuts)?.into_iter().zip(&cuts);
        let columns: Vec<_> = coded.map(|(codes, cuts)| Coded { codes, radix: cuts.n_bins() + 2 }).collect();
        search(job, &columns, max_entropy, &report, max_dims.unwrap_or(usize::MAX))
    })?;
    Ok(found
        .into_iter()
        .map(|(columns, score)| (columns, score.entropy, score.interest, score.gain))
        .collect())
}
