//! `multiclust._core.sources`

use pyo3::prelude::*;

#[pymodule(submodule, name = "sources")]
pub mod module {
    use pyo3::prelude::*;

    use crate::bindings::density::{Regions, to_python};
    use crate::bindings::run::run;
    use crate::bindings::table::PyTable;
    use crate::multisource::sources::dbscan::{Source, intersection, regions, union};

    #[pyfunction]
    fn specific_cores<'py>(
        py: Python<'py>,
        table: &PyTable,
        eps: f64,
        min_samples: usize,
    ) -> PyResult<Regions<'py>> {
        let found = run(py, |job| {
            crate::multisource::sources::dbdc::specific_cores(job, &table.0, eps, min_samples)
        })?;
        to_python(py, table.0.n_rows(), found)
    }

    /// `sources` holds each one's first column, the one past its last, and its radius. The clusters
    /// are described in `space`, a table of the same rows, by balls of at most the given radius.
    #[pyfunction]
    fn dbscan<'py>(
        py: Python<'py>,
        table: &PyTable,
        sources: Vec<(usize, usize, f64)>,
        min_samples: usize,
        unite: bool,
        space: &PyTable,
        radius: f64,
    ) -> PyResult<(Regions<'py>, usize)> {
        let (table, space) = (&table.0, &space.0);
        let sources =
            Vec::from_iter(sources.into_iter().map(|(start, end, eps)| Source { dims: start..end, eps }));
        let (found, lost) = run(py, |job| {
            let fits = sources.iter().all(|source| source.dims.end <= table.n_columns());
            crate::ensure!(fits && space.n_rows() == table.n_rows(), "the sources do not match the table");
            let find = if unite { union } else { intersection };
            regions(job, space, find(job, table, &sources, min_samples)?, radius)
        })?;
        Ok((to_python(py, table.n_rows(), found)?, lost))
    }
}
