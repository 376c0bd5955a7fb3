//! `multiclust._core.boxes`

use pyo3::prelude::*;

use super::rowsets::RowSets;
use super::run::run;
use super::table::PyTable;
use crate::error::Result;
use crate::job::Job;
use crate::subspace::boxes::extract::Search;
use crate::subspace::boxes::region::{Region, Side, rows_of};
use crate::subspace::boxes::{mrcc, seeded, statpc};

/// For each cluster its boxes, and for each box its sides: a column, a centre and a deviation.
type Boxes = Vec<Vec<Vec<(usize, f64, f64)>>>;
/// The boxes, their rows, the widths, the trade-off, whether no search was cut short, and whether
/// boxes were left to keep the answer short.
type Seeded = (Boxes, RowSets, Vec<f64>, f64, bool, bool);

fn plain(clusters: &[Vec<Region>]) -> Boxes {
    let sides = |region: &Region| region.iter().map(|s: &Side| (s.column, s.center, s.deviation)).collect();
    clusters.iter().map(|regions| regions.iter().map(sides).collect()).collect()
}

fn with_rows(job: &Job, table: &PyTable, clusters: Vec<Vec<Region>>) -> Result<(Boxes, RowSets)> {
    Ok((plain(&clusters), RowSets::of(table.0.n_rows(), rows_of(job, &table.0, &clusters)?)))
}

/// Reads a struct from the attributes of the same names of a Python object.
macro_rules! from_attributes {
    ($settings:ty: $($field:ident),+) => {
        impl<'a, 'py> FromPyObject<'a, 'py> for $settings {
            type Error = PyErr;

            fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
                Ok(Self { $($field: object.getattr(stringify!($field))?.extract()?),+ })
            }
        }
    };
}

from_attributes!(seeded::Settings: n_clusters, widths, categorical, min_rows, trade_off, sample_size, refine, seed);
from_attributes!(statpc::Settings: significance, column_significance, n_anchors, sample_size, concise, categorical, seed);

fn run_seeded(
    py: Python<'_>,
    table: &PyTable,
    settings: seeded::Settings,
    search: Search,
) -> PyResult<Seeded> {
    let found = run(py, |job| seeded::cluster(job, &table.0, settings, search))?;
    let rows = RowSets::of(table.0.n_rows(), found.rows);
    Ok((plain(&found.clusters), rows, found.widths, found.trade_off, found.complete, found.shortened))
}

#[pymodule(submodule, name = "boxes")]
pub mod module {
    use super::*;

    /// DOC; with `enough_dims`, FastDOC.
    #[pyfunction]
    fn doc(
        py: Python<'_>,
        table: &PyTable,
        settings: seeded::Settings,
        max_trials: usize,
        enough_dims: Option<usize>,
    ) -> PyResult<Seeded> {
        let fast = |enough_dims| Search::FastDoc { max_trials, enough_dims };
        run_seeded(py, table, settings, enough_dims.map_or(Search::Doc { max_trials }, fast))
    }

    #[pyfunction]
    fn mineclus(
        py: Python<'_>,
        table: &PyTable,
        settings: seeded::Settings,
        max_branches: usize,
    ) -> PyResult<Seeded> {
        run_seeded(py, table, settings, Search::MineClus { max_branches })
    }

    #[pyfunction(name = "mrcc")]
    fn run_mrcc(
        py: Python<'_>,
        table: &PyTable,
        axes: Vec<mrcc::Axis>,
        n_levels: u32,
        significance: f64,
    ) -> PyResult<(Boxes, RowSets)> {
        run(py, |job| with_rows(job, table, mrcc::cluster(job, &table.0, &axes, n_levels, significance)?))
    }

    /// The boxes, their rows, and whether some were left to keep the answer short.
    #[pyfunction(name = "statpc")]
    fn run_statpc(
        py: Python<'_>,
        table: &PyTable,
        settings: statpc::Settings,
    ) -> PyResult<(Boxes, RowSets, bool)> {
        run(py, |job| {
            let (regions, shortened) = statpc::cluster(job, &table.0, &settings)?;
            let (boxes, rows) =
                with_rows(job, table, regions.into_iter().map(|region| vec![region]).collect())?;
            Ok((boxes, rows, shortened))
        })
    }
}
