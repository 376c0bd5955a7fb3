//! `multiclust._core.centers`: k-means, moments and mixtures.

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::run::{run, run_sized};
use super::table::{PyTable, matrix};
use crate::centers::kmeans::{Start, Stop};
use crate::centers::mixture::{Form, Gaussian, Mixture};
use crate::centers::moments::{Membership, Moments, Shape};
use crate::centers::{self, mixture, nearest};
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::table::Table;

pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Matrix<'py> = Bound<'py, PyArray2<f64>>;
/// Per group: a weight, a mean, and a flattened matrix or its diagonal.
type GroupsOut<'py> = (Vector<'py, f64>, Matrix<'py>, Matrix<'py>);
type GroupsIn<'py> = (PyReadonlyArray1<'py, f64>, PyReadonlyArray2<'py, f64>, PyReadonlyArray2<'py, f64>);

/// Labels with their number, or a column of weights per group.
#[derive(FromPyObject)]
enum Members<'py> {
    Hard(PyReadonlyArray1<'py, i32>, usize),
    Soft(Bound<'py, PyTable>),
}

impl Members<'_> {
    fn borrow(&self) -> PyResult<(Membership<'_>, usize)> {
        Ok(match self {
            Self::Hard(labels, count) => (Membership::Hard(labels.as_slice()?, *count), 1),
            Self::Soft(weights) => (Membership::Soft(&weights.get().0), weights.get().0.n_columns()),
        })
    }
}

/// Roughly the operations of `passes` passes over the table.
fn work(table: &Table, passes: usize) -> usize {
    (table.n_rows() * table.n_columns()).saturating_mul(passes)
}

fn shape_of(diagonal: bool) -> Shape {
    if diagonal { Shape::Diagonal } else { Shape::Full }
}

/// Rows of `width` values as a matrix.
pub fn stacked(py: Python<'_>, values: Vec<f64>, width: usize) -> PyResult<Matrix<'_>> {
    let shape = [values.len() / width, width];
    matrix(py, values, shape)
}

fn centers_for(table: &Table, centers: &PyReadonlyArray2<f64>) -> Result<Vec<f64>> {
    centers::check_not_empty(table)?;
    let (centers, width) = (centers.as_array(), table.n_columns());
    ensure!(
        centers.nrows() > 0 && centers.ncols() == width,
        "the centres must have shape (n_clusters, {width})"
    );
    Ok(centers.iter().copied().collect())
}

fn groups_out<'py>(py: Python<'py>, groups: &[(f64, &[f64], &[f64])]) -> PyResult<GroupsOut<'py>> {
    let (width, entries) = groups.first().map_or((1, 1), |first| (first.1.len(), first.2.len()));
    Ok((
        PyArray1::from_iter(py, groups.iter().map(|group| group.0)),
        stacked(py, groups.iter().flat_map(|group| group.1).copied().collect(), width)?,
        stacked(py, groups.iter().flat_map(|group| group.2).copied().collect(), entries)?,
    ))
}

fn mixture_out<'py>(py: Python<'py>, mixture: &Mixture) -> PyResult<GroupsOut<'py>> {
    let groups = mixture.components.iter().map(|one| (one.weight, &one.mean[..], &one.covariance[..]));
    groups_out(py, &groups.collect::<Vec<_>>())
}

fn mixture_in((weights, means, covariances): &GroupsIn) -> Result<Mixture> {
    let (weights, means, covariances) = (weights.as_array(), means.as_array(), covariances.as_array());
    let matching =
        weights.len() == means.nrows() && weights.len() == covariances.nrows() && means.ncols() > 0;
    ensure!(matching, "a mixture needs a weight, a mean and a covariance for each component");
    let component = |index: usize| Gaussian {
        weight: weights[index],
        mean: means.row(index).to_vec(),
        covariance: covariances.row(index).to_vec(),
    };
    let components = (0..weights.len()).map(component).collect();
    Ok(Mixture { shape: shape_of(covariances.ncols() == means.ncols()), components })
}

/// Finds the groups' moments, and goes on with them.
fn with_moments<T: Send>(
    py: Python<'_>,
    table: &Table,
    members: &Members,
    shape: Shape,
    then: impl FnOnce(Vec<Moments>) -> Result<T> + Send,
) -> PyResult<T> {
    let (membership, passes) = members.borrow()?;
    let operations = work(table, passes * (8 + shape.len(table.n_columns()) / table.n_columns().max(1)));
    run_sized(py, operations, |job: &Job| then(centers::moments::moments(job, table, membership, shape)?))
}

#[pymodule(submodule, name = "centers")]
pub mod module {
    use super::*;

    /// A number of clusters, or the centres to start from.
    #[derive(FromPyObject)]
    enum Starts<'py> {
        Given(PyReadonlyArray2<'py, f64>),
        /// The number of clusters, of runs, and the seed.
        Seeded(usize, usize, u64),
    }

    #[pyfunction]
    fn kmeans<'py>(
        py: Python<'py>,
        table: &PyTable,
        starts: Starts,
        weights: Option<PyReadonlyArray1<f64>>,
        max_iter: usize,
        tolerance: f64,
    ) -> PyResult<(Matrix<'py>, Vector<'py, i32>, f64, usize)> {
        let (table, given) = (&table.0, &mut Vec::new());
        let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        let (start, size) = match starts {
            Starts::Seeded(n_clusters, n_init, seed) => {
                (Start::Seeded { n_clusters, n_init, seed }, n_clusters.saturating_mul(n_init))
            }
            Starts::Given(centers) => {
                *given = centers_for(table, &centers)?;
                (Start::Given(given), centers.as_array().nrows())
            }
        };
        let found = run_sized(py, work(table, size.saturating_mul(max_iter.clamp(1, 10))), |job| {
            centers::kmeans::kmeans(job, table, weights, start, Stop { max_iter, tolerance })
        })?;
        let centers = stacked(py, found.centers, table.n_columns())?;
        Ok((centers, PyArray1::from_vec(py, found.labels), found.inertia, found.n_iter))
    }

    #[pyfunction(name = "nearest")]
    fn nearest_center<'py>(
        py: Python<'py>,
        table: &PyTable,
        centers: PyReadonlyArray2<f64>,
    ) -> PyResult<Vector<'py, i32>> {
        let (table, centers) = (&table.0, centers_for(&table.0, &centers)?);
        let labels = run_sized(py, table.n_rows() * centers.len(), |job| {
            nearest::labels(job, table, &nearest::euclidean(&centers, table.n_columns())?)
        })?;
        Ok(PyArray1::from_vec(py, labels))
    }

    #[pyfunction]
    fn own_distances<'py>(
        py: Python<'py>,
        table: &PyTable,
        centers: PyReadonlyArray2<f64>,
        labels: PyReadonlyArray1<i32>,
    ) -> PyResult<Vector<'py, f64>> {
        let (table, centers, labels) = (&table.0, centers_for(&table.0, &centers)?, labels.as_slice()?);
        ensure!(
            labels.len() == table.n_rows(),
            "{} labels do not suit {} rows",
            labels.len(),
            table.n_rows()
        );
        let found =
            run_sized(py, work(table, 8), |job| nearest::own_distances(job, table, &centers, labels))?;
        Ok(PyArray1::from_vec(py, found))
    }

    #[pyfunction]
    fn moments<'py>(
        py: Python<'py>,
        table: &PyTable,
        members: Members,
        diagonal: bool,
    ) -> PyResult<GroupsOut<'py>> {
        let found = with_moments(py, &table.0, &members, shape_of(diagonal), Ok)?;
        let groups = found.iter().map(|one| (one.weight, &one.mean[..], &one.scatter[..]));
        groups_out(py, &groups.collect::<Vec<_>>())
    }

    #[pyfunction]
    fn maximize<'py>(
        py: Python<'py>,
        table: &PyTable,
        members: Members,
        form: (bool, bool, f64),
    ) -> PyResult<GroupsOut<'py>> {
        let form = Form { shape: shape_of(form.0), tied: form.1, ridge: form.2 };
        let found =
            with_moments(py, &table.0, &members, form.shape, |groups| mixture::maximize(&groups, form))?;
        mixture_out(py, &found)
    }

    #[pyfunction]
    fn expect<'py>(py: Python<'py>, table: &PyTable, components: GroupsIn) -> PyResult<(Matrix<'py>, f64)> {
        let (table, given) = (&table.0, mixture_in(&components)?);
        let shape = [table.n_rows(), given.components.len()];
        check_memory(8.0 * shape[0] as f64 * shape[1] as f64, "the responsibilities", "lower n_clusters")?;
        let mut shares = vec![0.0; shape[0] * shape[1]];
        let operations = shares.len() * (50 + given.shape.len(table.n_columns()));
        let likelihood = run_sized(py, operations, |job| mixture::expect(job, table, &given, &mut shares))?;
        Ok((matrix(py, shares, shape)?, likelihood))
    }

    #[pyfunction]
    fn whiten<'py>(py: Python<'py>, components: GroupsIn) -> PyResult<(Matrix<'py>, Vector<'py, f64>)> {
        let (given, width) = (mixture_in(&components)?, components.1.as_array().ncols());
        let whitened = given.whitened(width)?;
        let factors = whitened.iter().flat_map(|one| &one.factor).copied().collect();
        let heights = PyArray1::from_iter(py, whitened.iter().map(|one| one.height));
        Ok((stacked(py, factors, given.shape.len(width))?, heights))
    }

    #[pyfunction]
    fn fit_mixture<'py>(
        py: Python<'py>,
        table: &PyTable,
        members: Members,
        form: (bool, bool, f64),
        max_iter: usize,
        tolerance: f64,
    ) -> PyResult<(GroupsOut<'py>, Vector<'py, i32>, f64, usize)> {
        let (table, form) = (&table.0, Form { shape: shape_of(form.0), tied: form.1, ridge: form.2 });
        let start = with_moments(py, table, &members, form.shape, Ok)?;
        let fit = run(py, |job| mixture::fit(job, table, &start, form, max_iter, tolerance))?;
        Ok((
            mixture_out(py, &fit.mixture)?,
            PyArray1::from_vec(py, fit.labels),
            fit.log_likelihood,
            fit.n_iter,
        ))
    }
}
