//! The rows of several clusters: what every method, and the scorer, hands to Python.

use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::ensure;
use crate::job::check_memory;
use crate::rowset::{RowSet, first_labels};
use crate::table::MAX_ROWS;

#[pyclass(frozen, eq, module = "multiclust._core")]
#[derive(PartialEq)]
pub struct RowSets {
    #[pyo3(get)]
    pub n_rows: usize,
    pub sets: Vec<Arc<RowSet>>,
}

/// Where each row's clusters start, and those clusters.
type Csr<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i32>>);

impl RowSets {
    pub fn of(n_rows: usize, sets: impl IntoIterator<Item = RowSet>) -> Self {
        Self { n_rows, sets: sets.into_iter().map(Arc::new).collect() }
    }

    fn get(&self, index: usize) -> PyResult<&Arc<RowSet>> {
        ensure!(index < self.sets.len(), "there are only {} clusters", self.sets.len());
        Ok(&self.sets[index])
    }
}

fn set_of(mut rows: Vec<u32>, n_rows: usize) -> RowSet {
    rows.sort_unstable();
    rows.dedup();
    RowSet::from_sorted(rows, n_rows)
}

#[pymethods]
impl RowSets {
    /// One set per array of row numbers.
    #[new]
    fn new(n_rows: usize, lists: Vec<PyReadonlyArray1<i64>>) -> PyResult<Self> {
        ensure!(n_rows <= MAX_ROWS, "n_rows may be at most {MAX_ROWS}, not {n_rows}");
        let set = |rows: &PyReadonlyArray1<i64>| -> PyResult<RowSet> {
            let rows = rows.as_array();
            let stray = rows.iter().find(|&&row| row < 0 || row >= n_rows as i64);
            ensure!(stray.is_none(), "row {} is not among the {n_rows} rows", stray.unwrap_or(&0));
            Ok(set_of(rows.iter().map(|&row| row as u32).collect(), n_rows))
        };
        Ok(Self::of(n_rows, lists.iter().map(set).collect::<PyResult<Vec<_>>>()?))
    }

    /// One set per label in `0..count`.
    #[staticmethod]
    fn from_labels(labels: PyReadonlyArray1<i32>, count: usize) -> PyResult<Self> {
        let labels = labels.as_slice()?;
        Ok(Self::of(labels.len(), RowSet::from_labels(labels, count)))
    }

    /// From the words that `words` gives.
    #[staticmethod]
    fn from_words(n_rows: usize, stored: Vec<(bool, PyReadonlyArray1<u32>)>) -> PyResult<Self> {
        let set = |(is_bits, words): &(bool, PyReadonlyArray1<u32>)| -> PyResult<RowSet> {
            let words = words.as_slice()?;
            if !is_bits {
                ensure!(words.iter().all(|&row| (row as usize) < n_rows), "stored rows are damaged");
                return Ok(set_of(words.to_vec(), n_rows));
            }
            ensure!(words.len() == 2 * n_rows.div_ceil(64), "stored rows are damaged");
            Ok(RowSet::from_bits(bytemuck::allocation::pod_collect_to_vec(words), n_rows))
        };
        Ok(Self::of(n_rows, stored.iter().map(set).collect::<PyResult<Vec<_>>>()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let store = |set: &Arc<RowSet>| match &**set {
            RowSet::List(rows) => (false, PyArray1::from_slice(py, rows)),
            RowSet::Bits { words, .. } => (true, PyArray1::from_slice(py, bytemuck::cast_slice(words))),
        };
        let stored: Vec<_> = self.sets.iter().map(store).collect();
        Ok((py.get_type::<Self>().getattr("from_words")?, (self.n_rows, stored))
            .into_pyobject(py)?
            .into_any())
    }

    fn __len__(&self) -> usize {
        self.sets.len()
    }

    fn __add__(&self, other: &Self) -> PyResult<Self> {
        ensure!(
            self.n_rows == other.n_rows,
            "the clusterings have {} and {} rows",
            self.n_rows,
            other.n_rows
        );
        Ok(Self { n_rows: self.n_rows, sets: [self.sets.as_slice(), &other.sets].concat() })
    }

    fn sizes(&self) -> Vec<usize> {
        self.sets.iter().map(|set| set.len()).collect()
    }

    fn rows<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let set = self.get(index)?;
        let mut rows = Vec::with_capacity(set.len());
        set.for_each(|row| rows.push(row as i64));
        Ok(PyArray1::from_vec(py, rows))
    }

    /// The given sets, in that order.
    fn select(&self, indices: Vec<usize>) -> PyResult<Self> {
        let sets = indices.into_iter().map(|index| self.get(index).cloned()).collect::<PyResult<_>>()?;
        Ok(Self { n_rows: self.n_rows, sets })
    }

    /// Row i becomes `target[i]` among `n_rows` rows, or is dropped where that is out of range.
    fn renumber(&self, target: PyReadonlyArray1<i64>, n_rows: usize) -> PyResult<Self> {
        let target = target.as_slice()?;
        ensure!(target.len() == self.n_rows, "expected a target for each of {} rows", self.n_rows);
        let moved = |set: &Arc<RowSet>| {
            let mut rows = Vec::new();
            set.for_each(|row| rows.extend(((target[row] as usize) < n_rows).then_some(target[row] as u32)));
            set_of(rows, n_rows)
        };
        Ok(Self::of(n_rows, self.sets.iter().map(moved)))
    }

    /// Per row, the position of the first set that holds it, or -1.
    fn labels<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i32>> {
        PyArray1::from_vec(py, py.detach(|| first_labels(self.sets.iter().map(|set| &**set), self.n_rows)))
    }

    fn csr<'py>(&self, py: Python<'py>) -> PyResult<Csr<'py>> {
        let total: usize = self.sizes().iter().sum();
        check_memory(13.0 * total as f64, "the membership matrix", "read each cluster's rows instead")?;
        let (starts, clusters) = py.detach(|| {
            // Counts sit two places late, so that filling leaves each start in its own place.
            let mut starts = vec![0i64; self.n_rows + 2];
            self.sets.iter().for_each(|set| set.for_each(|row| starts[row + 2] += 1));
            (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
            let mut clusters = vec![0; total];
            for (cluster, set) in self.sets.iter().enumerate() {
                set.for_each(|row| {
                    clusters[starts[row + 1] as usize] = cluster as i32;
                    starts[row + 1] += 1;
                });
            }
            starts.pop();
            (starts, clusters)
        });
        Ok((PyArray1::from_vec(py, starts), PyArray1::from_vec(py, clusters)))
    }
}
