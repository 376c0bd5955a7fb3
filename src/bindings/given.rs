//! `multiclust._core.given`: merging and hill climbing on a matrix of pairs.

use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::centers::{Matrix, Vector, stacked};
use super::run::run_sized;
use crate::alternative::given::{Pairs, climb, merge};

/// Roughly the operations of one run, for each pair of rows.
const PER_PAIR: usize = 20;

fn pairs<'a>(matrix: &'a PyReadonlyArray2<f64>) -> PyResult<(Pairs<'a>, usize)> {
    let pairs = Pairs::new(matrix.as_slice()?, matrix.as_array().nrows())?;
    Ok((pairs, PER_PAIR * pairs.size().pow(2)))
}

#[pymodule(submodule, name = "given")]
pub mod module {
    use super::*;

    /// A merge tree and its cut for each threshold. `given` has a row per labeling.
    #[pyfunction]
    fn coala<'py>(
        py: Python<'py>,
        distances: PyReadonlyArray2<f64>,
        given: PyReadonlyArray2<i32>,
        thresholds: Vec<f64>,
        n_clusters: usize,
    ) -> PyResult<Vec<(Matrix<'py>, Vector<'py, i32>)>> {
        let (distances, work) = pairs(&distances)?;
        let given: Vec<i32> = given.as_array().iter().copied().collect();
        let trees = run_sized(py, work * thresholds.len(), |job| {
            job.map(thresholds, |threshold| merge::coala(job, distances, &given, threshold, n_clusters))
        })?;
        trees
            .into_iter()
            .map(|tree| {
                Ok((stacked(py, tree.merges.into_flattened(), 4)?, PyArray1::from_vec(py, tree.labels)))
            })
            .collect()
    }

    #[pyfunction]
    fn merge_by_gain<'py>(
        py: Python<'py>,
        gains: PyReadonlyArray2<f64>,
        n_clusters: usize,
    ) -> PyResult<Vector<'py, i32>> {
        let (gains, work) = pairs(&gains)?;
        Ok(PyArray1::from_vec(py, run_sized(py, work, |job| merge::by_gain(job, gains, n_clusters))?))
    }

    /// The objective and the labels that each row of `starts` leads to.
    #[pyfunction(name = "climb")]
    fn climb_from<'py>(
        py: Python<'py>,
        matrix: PyReadonlyArray2<f64>,
        starts: PyReadonlyArray2<i32>,
    ) -> PyResult<Vec<(f64, Vector<'py, i32>)>> {
        let (matrix, work) = pairs(&matrix)?;
        let starts: Vec<Vec<i32>> = starts.as_array().rows().into_iter().map(|row| row.to_vec()).collect();
        let runs = run_sized(py, work * starts.len(), |job| {
            job.map(starts, |mut labels| Ok((climb::climb(job, matrix, &mut labels)?, labels)))
        })?;
        Ok(runs.into_iter().map(|(objective, labels)| (objective, PyArray1::from_vec(py, labels))).collect())
    }
}
