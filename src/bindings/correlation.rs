//! `multiclust._core.correlation`

use numpy::PyArray1;
use pyo3::prelude::*;

use super::density::{Regions, to_python};
use super::run::run;
use crate::subspace::correlation::fires::BaseSettings;
use crate::subspace::correlation::local::{self, Settings, Weighting};
use crate::table::Table;

/// The regions; for each, its centres' deviations in one run and the dimensionality of its cores;
/// and the `max_dims` that held.
type Shaped<'py> = (Regions<'py>, Vec<(Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<usize>>)>, usize);
/// `eps`, `min_samples`, `max_dims`, `tighten` and `any_border`.
type Given = (f64, usize, usize, bool, bool);

fn settings((eps, min_samples, max_dims, tighten, any_border): Given) -> Settings {
    Settings { eps, min_samples, max_dims, tighten, any_border }
}

fn weighted<'py>(
    py: Python<'py>,
    table: &Table,
    weighting: impl Weighting,
    given: Given,
) -> PyResult<Shaped<'py>> {
    let (clusters, max_dims) = run(py, |job| local::cluster(job, table, &weighting, &settings(given)))?;
    let parts = |c: local::Cluster| {
        (c.region, (PyArray1::from_vec(py, c.deviations), PyArray1::from_vec(py, c.core_dims)))
    };
    let (regions, shapes) = clusters.into_iter().map(parts).unzip();
    Ok((to_python(py, table.n_rows(), regions)?, shapes, max_dims))
}

fn trial(
    py: Python<'_>,
    table: &Table,
    weighting: impl Weighting,
    given: Given,
) -> PyResult<Vec<Vec<usize>>> {
    run(py, |job| local::trial(job, table, &weighting, &settings(given)))
}

/// The fields of `BaseSettings`.
type Base = (Vec<f64>, usize, f64, f64);

fn base_settings((eps, min_samples, min_size, min_split): Base) -> BaseSettings {
    BaseSettings { eps, min_samples, min_size, min_split }
}

#[pymodule(submodule, name = "correlation")]
pub mod module {
    use numpy::PyArray1;
    use pyo3::prelude::*;

    use super::{Base, Given, Regions, Shaped, base_settings, run, to_python, trial, weighted};
    use crate::bindings::table::PyTable;
    use crate::lattice::Cuts;
    use crate::subspace::correlation::fires::Graph;
    use crate::subspace::correlation::fourc::Correlations;
    use crate::subspace::correlation::predecon::Preferences;
    use crate::subspace::correlation::{densest, fires as method};

    #[pyfunction]
    fn predecon<'py>(
        py: Python<'py>,
        table: &PyTable,
        given: Given,
        max_variance: f64,
        penalty: f64,
    ) -> PyResult<Shaped<'py>> {
        weighted(py, &table.0, Preferences { max_variance, penalty }, given)
    }

    #[pyfunction]
    fn try_predecon(
        py: Python<'_>,
        table: &PyTable,
        given: Given,
        max_variance: f64,
        penalty: f64,
    ) -> PyResult<Vec<Vec<usize>>> {
        trial(py, &table.0, Preferences { max_variance, penalty }, given)
    }

    #[pyfunction]
    fn fourc<'py>(
        py: Python<'py>,
        table: &PyTable,
        given: Given,
        min_strength: f64,
        penalty: f64,
    ) -> PyResult<Shaped<'py>> {
        weighted(py, &table.0, Correlations { min_strength, penalty }, given)
    }

    #[pyfunction]
    fn try_fourc(
        py: Python<'_>,
        table: &PyTable,
        given: Given,
        min_strength: f64,
        penalty: f64,
    ) -> PyResult<Vec<Vec<usize>>> {
        trial(py, &table.0, Correlations { min_strength, penalty }, given)
    }

    #[pyfunction]
    fn fires<'py>(
        py: Python<'py>,
        table: &PyTable,
        base: Base,
        graph: Option<(usize, usize, usize)>,
        eps: Option<f64>,
        min_samples: usize,
    ) -> PyResult<(Regions<'py>, usize)> {
        let graph =
            graph.map(|(n_similar, min_shared, min_partners)| Graph { n_similar, min_shared, min_partners });
        let settings = method::Settings { base: base_settings(base), graph, eps, min_samples };
        let (regions, lost) = run(py, |job| method::fires(job, &table.0, &settings))?;
        Ok((to_python(py, table.0.n_rows(), regions)?, lost))
    }

    #[pyfunction]
    fn merged_subspaces(py: Python<'_>, table: &PyTable, base: Base) -> PyResult<Vec<Vec<usize>>> {
        run(py, |job| method::merged_subspaces(job, &table.0, &base_settings(base)))
    }

    #[pyfunction]
    fn pair_histograms<'py>(
        py: Python<'py>,
        table: &PyTable,
        cuts: Vec<Vec<f64>>,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let cuts = cuts.into_iter().map(Cuts::new).collect::<Result<Vec<_>, _>>()?;
        Ok(PyArray1::from_vec(py, run(py, |job| densest::pair_histograms(job, &table.0, &cuts))?))
    }
}
