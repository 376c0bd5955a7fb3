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
/// The boxes, their rows, the widths, the trade-off, and whether no search was cut short.
type Seeded = (Boxes, RowSets, Vec<f64>, f64, bool);

fn plain(clusters: &[Vec<Region>]) -> Boxes {
    let sides = |region: &Region| region.iter().map(|s: &Side| (s.column, s.center, s.deviation)).collect();
    clusters.iter().map(|regions| regions.iter().map(sides).collect()).collect()
}

fn with_rows(job: &Job, table: &PyTable, clusters: Vec<Vec<Region>>) -> Result<(Boxes, RowSets)> {
    Ok((plain(&clusters), RowSets::of(table.0.n_rows(), rows_of(job, &table.0, &clusters)?)))
}

/// The attributes of a `seeded::Settings`, from a Python object.
struct SeededSettings(seeded::Settings);

impl<'a, 'py> FromPyObject<'a, 'py> for SeededSettings {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(seeded::Settings {
            n_clusters: object.getattr("n_clusters")?.extract()?,
            widths: object.getattr("widths")?.extract()?,
            categorical: object.getattr("categorical")?.extract()?,
            min_rows: object.getattr("min_rows")?.extract()?,
            trade_off: object.getattr("trade_off")?.extract()?,
            max_samples: object.getattr("max_samples")?.extract()?,
            refine: object.getattr("refine")?.extract()?,
            seed: object.getattr("seed")?.extract()?,
        }))
    }
}

fn run_seeded(py: Python<'_>, table: &PyTable, settings: SeededSettings, search: Search) -> PyResult<Seeded> {
    let found = run(py, |job| seeded::cluster(job, &table.0, settings.0, search))?;
    let rows = RowSets::of(table.0.n_rows(), found.rows);
    Ok((plain(&found.clusters), rows, found.widths, found.trade_off, found.complete))
}

#[pymodule(submodule, name = "boxes")]
pub mod module {
    use super::*;

    /// DOC; with `enough_dims`, FastDOC.
    #[pyfunction]
    fn doc(
        py: Python<'_>,
        table: &PyTable,
        settings: SeededSettings,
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
        settings: SeededSettings,
        max_branches: usize,
    ) -> PyResult<Seeded> {
        run_seeded(py, table, settings, Search::MineClus { max_branches })
    }

    #[pyfunction(name = "mrcc")]
    fn run_mrcc(
        py: Python<'_>,
        table: &PyTable,
        n_levels: u32,
        significance: f64,
    ) -> PyResult<(Boxes, RowSets)> {
        run(py, |job| with_rows(job, table, mrcc::cluster(job, &table.0, n_levels, significance)?))
    }

    /// `levels` are for a box's support and for a column's relevance.
    #[pyfunction(name = "statpc")]
    fn run_statpc(
        py: Python<'_>,
        table: &PyTable,
        levels: (f64, f64),
        n_anchors: usize,
        max_samples: usize,
        categorical: Vec<bool>,
        seed: u64,
    ) -> PyResult<(Boxes, RowSets)> {
        let (significance, column_significance) = levels;
        let settings =
            statpc::Settings { significance, column_significance, n_anchors, max_samples, categorical, seed };
        run(py, |job| {
            let regions = statpc::cluster(job, &table.0, &settings)?;
            with_rows(job, table, regions.into_iter().map(|region| vec![region]).collect())
        })
    }
}
