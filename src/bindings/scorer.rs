//! Builds programs and scorers from plain Python values, and runs them.

use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::rowsets::RowSets;
use super::run::run_sized;
use super::table::{PyTable, filled};
use crate::error::Result;
use crate::model::ops::Op;
use crate::model::program::{Program, Step};
use crate::model::{Cluster, Combine, Compare, Field, Measure, Model, Normalization, Rule, View};
use crate::score::{Invalid, Scorer, SparseRows};

type Matrix<'py, T> = Bound<'py, PyArray2<T>>;
/// Step, compare function, its numbers, weight, gap weight, and whether it is constant.
type FieldParts = (usize, String, Vec<f64>, f64, f64, bool);
/// Combination, its numbers, whether it is a similarity, and the normalisation.
type MeasureParts = (String, Vec<f64>, bool, String);
/// Dims, centres, deviations and radii.
type ClusterParts<'py> = (
    Vec<usize>,
    PyReadonlyArray2<'py, f64>,
    Option<PyReadonlyArray2<'py, f64>>,
    Option<PyReadonlyArray1<'py, f64>>,
);

fn unknown(what: &str, name: &str) -> PyErr {
    PyValueError::new_err(format!("unknown {what} {name:?}"))
}

const RESULT: [&str; 2] = ["the result", "work on the rows in batches"];

#[pyclass(frozen, name = "Program", module = "multiclust._core")]
pub struct PyProgram(Program);

#[pymethods]
impl PyProgram {
    #[new]
    fn new(steps: Vec<(String, Vec<usize>, Vec<f64>)>, keep: Vec<usize>) -> PyResult<Self> {
        let step = |(name, args, numbers): (String, Vec<usize>, Vec<f64>)| {
            Ok(Step { op: Op::parse(&name, args.len(), &numbers)?, args })
        };
        Ok(Self(Program::new(steps.into_iter().map(step).collect::<Result<_>>()?, &keep)?))
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        steps: Vec<usize>,
    ) -> PyResult<Matrix<'py, f64>> {
        let shape = [table.0.n_rows(), steps.len()];
        Ok(filled(py, shape, true, self.0.cost(), RESULT, |job, out| {
            self.0.evaluate(job, &table.0, &steps, out)
        })?
        .0)
    }
}

fn field((step, name, numbers, weight, gap_weight, constant): FieldParts) -> PyResult<Field> {
    let compare = match (name.as_str(), numbers.as_slice()) {
        ("absDiff", _) => Compare::AbsDiff,
        ("gaussSim", &[scale]) => Compare::GaussSim { scale },
        ("delta", _) => Compare::Delta,
        ("equal", _) => Compare::Equal,
        ("table", _) => Compare::Table { size: numbers.len().isqrt(), cells: numbers },
        _ => return Err(unknown("compare function", &name)),
    };
    Ok(Field { step, compare, weight, gap_weight, constant })
}

fn measure((name, numbers, similarity, normalization): MeasureParts) -> PyResult<Measure> {
    let combine = match (name.as_str(), numbers.as_slice()) {
        ("squaredEuclidean", _) => Combine::SquaredEuclidean,
        ("euclidean", _) => Combine::Euclidean,
        ("cityBlock", _) => Combine::CityBlock,
        ("chebychev", _) => Combine::Chebychev,
        ("minkowski", &[p]) => Combine::Minkowski(p),
        (_, &[a, b, c, d, e, f, g, h]) => Combine::Binary { above: [a, b, c, d], below: [e, f, g, h] },
        _ => return Err(unknown("measure", &name)),
    };
    let normalization = match normalization.as_str() {
        "none" => Normalization::None,
        "product" => Normalization::Product,
        "inverse" => Normalization::Inverse,
        other => return Err(unknown("normalisation", other)),
    };
    Ok(Measure { combine, similarity, normalization })
}

fn view((rule, clusters): (String, Vec<ClusterParts>)) -> PyResult<View> {
    let rule = match rule.as_str() {
        "best" => Rule::Best,
        "any" => Rule::BestWithinAny,
        "own" => Rule::BestWithinOwn,
        "region" => Rule::Region,
        other => return Err(unknown("assignment", other)),
    };
    let flat = |array: PyReadonlyArray2<f64>| array.as_array().iter().copied().collect();
    let cluster = |(dims, centers, deviations, radii): ClusterParts| Cluster {
        dims,
        centers: flat(centers),
        deviations: deviations.map(flat),
        radii: radii.map(|radii| radii.as_array().to_vec()),
    };
    Ok(View { rule, clusters: clusters.into_iter().map(cluster).collect() })
}

#[pyclass(frozen, name = "Scorer", module = "multiclust._core")]
pub struct PyScorer(Scorer);

#[pymethods]
impl PyScorer {
    #[new]
    fn new(
        py: Python<'_>,
        program: &PyProgram,
        fields: Vec<FieldParts>,
        measure: MeasureParts,
        views: Vec<(String, Vec<ClusterParts>)>,
    ) -> PyResult<Self> {
        let model = Model {
            program: program.0.clone(),
            fields: fields.into_iter().map(field).collect::<PyResult<_>>()?,
            measure: self::measure(measure)?,
            views: views.into_iter().map(view).collect::<PyResult<_>>()?,
        };
        Ok(Self(py.detach(|| Scorer::new(model))?))
    }

    fn labels<'py>(&self, py: Python<'py>, table: &PyTable) -> PyResult<(Matrix<'py, i32>, Invalid)> {
        let shape = [table.0.n_rows(), self.0.model().views.len()];
        filled(py, shape, false, self.0.cost(), RESULT, |job, out| self.0.labels(job, &table.0, out))
    }

    /// From SciPy's CSR arrays and each column's place in the program; see `Scorer::sparse_labels`.
    fn sparse_labels<'py>(
        &self,
        py: Python<'py>,
        starts: PyReadonlyArray1<i32>,
        columns: PyReadonlyArray1<i32>,
        values: PyReadonlyArray1<f64>,
        places: PyReadonlyArray1<i32>,
    ) -> PyResult<(Matrix<'py, i32>, bool)> {
        let rows = SparseRows {
            starts: starts.as_slice()?,
            columns: columns.as_slice()?,
            values: values.as_slice()?,
        };
        let (shape, places) =
            ([rows.starts.len().saturating_sub(1), self.0.model().views.len()], places.as_slice()?);
        let cost = (1 + rows.values.len() / rows.starts.len().max(1)) * (8 + self.0.n_clusters());
        filled(py, shape, true, cost, RESULT, |job, out| self.0.sparse_labels(job, &rows, places, out))
    }

    fn distances<'py>(&self, py: Python<'py>, table: &PyTable) -> PyResult<(Matrix<'py, f64>, Invalid)> {
        let shape = [table.0.n_rows(), self.0.n_clusters()];
        filled(py, shape, false, self.0.cost(), RESULT, |job, out| self.0.distances(job, &table.0, out))
    }

    fn assign(&self, py: Python<'_>, table: &PyTable) -> PyResult<(RowSets, Invalid)> {
        let n_rows = table.0.n_rows();
        let (sets, invalid) =
            run_sized(py, n_rows.saturating_mul(self.0.cost()), |job| self.0.assign(job, &table.0))?;
        Ok((RowSets::of(n_rows, sets), invalid))
    }
}
