//! `multiclust._core.discover`

use pyo3::prelude::*;

#[pymodule(submodule, name = "discover")]
pub mod module {
    use numpy::PyReadonlyArray1;
    use pyo3::prelude::*;

    use crate::bindings::run::run;
    use crate::bindings::table::PyTable;
    use crate::subspace::discover::{self, Kind, Scoring, Settings};

    /// A class has a prior, tables and typical values; a pocket has sides.
    #[pyclass(frozen, get_all, module = "multiclust._core.discover")]
    #[derive(Default)]
    pub struct Group {
        columns: Vec<usize>,
        stability: Option<f64>,
        prior: f64,
        tables: Vec<(usize, Vec<f64>, Vec<f64>)>,
        typical: Vec<(usize, f64)>,
        sides: Vec<(usize, [f64; 2])>,
    }

    impl From<discover::Cluster> for Group {
        fn from(cluster: discover::Cluster) -> Self {
            let group = Self { columns: cluster.columns, stability: cluster.stability, ..Self::default() };
            match cluster.scoring {
                Scoring::Class { prior, tables, typical } => Self { prior, tables, typical, ..group },
                Scoring::Box { sides } => Self { sides, ..group },
            }
        }
    }

    /// The views, best first: each one's kind, the bits that it saves on the sample, and its clusters.
    #[pyfunction]
    fn search(
        table: &Bound<'_, PyTable>,
        sample_size: usize,
        given: Vec<PyReadonlyArray1<'_, i32>>,
        categorical: Vec<bool>,
        max_clusters: usize,
        n_resamples: usize,
        seed: u64,
    ) -> PyResult<Vec<(&'static str, f64, Vec<Group>)>> {
        let given = given.iter().map(|labels| labels.as_slice()).collect::<Result<Vec<_>, _>>()?;
        let (values, settings) = (&table.get().0, Settings { categorical, max_clusters, n_resamples, seed });
        let views = run(table.py(), |job| discover::discover(job, values, sample_size, &given, &settings))?;
        let describe = |view: discover::View| {
            let kind = match view.kind {
                Kind::Gaps => "gaps",
                Kind::Gradient => "gradient",
                Kind::Pockets => "pockets",
            };
            (kind, view.nats / std::f64::consts::LN_2, view.clusters.into_iter().map(Group::from).collect())
        };
        Ok(views.into_iter().map(describe).collect())
    }
}
