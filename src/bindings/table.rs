//! Borrows NumPy buffers as a `Table`.

use std::sync::Arc;

use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::run::run_sized;
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, blocks, check_memory};
use crate::model::program::Program;
use crate::table::{Chunk, Kind, Rows, Table};

type Array<'py> = Bound<'py, PyUntypedArray>;
/// Values, validity bits with their offset, and a dictionary.
type ChunkParts<'py> =
    (Array<'py>, Option<(PyReadonlyArray1<'py, u8>, usize)>, Option<PyReadonlyArray1<'py, f64>>);

type Compressed<'py> = (Vec<usize>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f64>>);

fn kind_of(array: &Array) -> PyResult<Kind> {
    let dtype = array.dtype();
    Ok(match (dtype.kind(), dtype.itemsize(), dtype.is_native_byteorder().unwrap_or(true)) {
        (b'f', 8, true) => Kind::F64,
        (b'f', 4, true) => Kind::F32,
        (b'i', 8, true) => Kind::I64,
        (b'i', 4, true) => Kind::I32,
        (b'i', 2, true) => Kind::I16,
        (b'i', 1, _) => Kind::I8,
        (b'u', 8, true) => Kind::U64,
        (b'u', 4, true) => Kind::U32,
        (b'u', 2, true) => Kind::U16,
        (b'u' | b'b', 1, _) => Kind::U8,
        _ => return Err(PyTypeError::new_err(format!("cannot read an array of type {dtype}"))),
    })
}

fn data_of(array: &Array) -> *const u8 {
    // SAFETY: the object is a live NumPy array.
    unsafe { (*array.as_array_ptr()).fields.data.cast() }
}

/// Hands a vector to NumPy as a matrix, without a copy.
pub fn matrix<T: numpy::Element>(
    py: Python<'_>,
    values: Vec<T>,
    shape: [usize; 2],
) -> PyResult<Bound<'_, PyArray2<T>>> {
    PyArray1::from_vec(py, values).reshape(shape)
}

/// A new matrix that `work` fills, in C or Fortran order, at this cost per row.
pub fn filled<'py, T: numpy::Element + Send, R: Send>(
    py: Python<'py>,
    shape: [usize; 2],
    fortran: bool,
    cost: usize,
    [what, advice]: [&str; 2],
    work: impl FnOnce(&Job, &mut [T]) -> Result<R> + Send,
) -> PyResult<(Bound<'py, PyArray2<T>>, R)> {
    let bytes = size_of::<T>() as f64 * shape[0] as f64 * shape[1] as f64;
    check_memory(bytes, what, advice)?;
    let array = PyArray2::zeros(py, shape, fortran);
    // SAFETY: the array is new, so nothing else refers to its buffer.
    let out = unsafe { array.as_slice_mut() }?;
    let result = run_sized(py, shape[0].saturating_mul(cost), |job| work(job, out))?;
    Ok((array, result))
}

const COPY: [&str; 2] = ["a copy of the table", "fit a sample of the rows"];

#[pyclass(frozen, name = "Table", module = "multiclust._core")]
pub struct PyTable(pub Table);

#[pymethods]
impl PyTable {
    /// Some columns of a 2-D array; by default all.
    #[new]
    #[pyo3(signature = (array, columns = None))]
    pub fn new(array: Array, columns: Option<Vec<usize>>) -> PyResult<Self> {
        ensure!(array.ndim() == 2, "expected a 2-D array, not {} dimensions", array.ndim());
        let (kind, data, shape, strides) =
            (kind_of(&array)?, data_of(&array), array.shape(), array.strides());
        let columns = columns.unwrap_or_else(|| (0..shape[1]).collect());
        ensure!(columns.iter().all(|&column| column < shape[1]), "the array has only {} columns", shape[1]);
        let chunk = |&column: &usize| {
            vec![Chunk::new(data.wrapping_offset(column as isize * strides[1]), shape[0], strides[0], kind)]
        };
        let (n_rows, chunks) = (shape[0], columns.iter().map(chunk).collect());
        // SAFETY: the chunks follow the array's own shape and strides, and the table keeps the array.
        Ok(Self(unsafe { Table::borrowed(n_rows, chunks, Arc::new(array.unbind())) }?))
    }

    #[staticmethod]
    fn from_chunks(n_rows: usize, columns: Vec<Vec<ChunkParts>>) -> PyResult<Self> {
        let mut owners: Vec<Py<PyAny>> = Vec::new();
        let mut borrow = |(values, validity, dictionary): ChunkParts| -> PyResult<Chunk> {
            ensure!(values.ndim() == 1, "a column must be a 1-D array");
            let mut chunk =
                Chunk::new(data_of(&values), values.len(), values.strides()[0], kind_of(&values)?);
            if let Some((bits, offset)) = validity {
                ensure!(
                    offset.saturating_add(chunk.len) <= bits.len() * 8,
                    "a column's validity bits are too few"
                );
                chunk.validity = Some((bits.as_slice()?.as_ptr(), offset));
                owners.push(bits.as_any().clone().unbind());
            }
            chunk.dictionary = dictionary.map(|values| values.as_array().iter().copied().collect());
            owners.push(values.into_any().unbind());
            Ok(chunk)
        };
        let columns = columns
            .into_iter()
            .map(|parts| parts.into_iter().map(&mut borrow).collect())
            .collect::<PyResult<_>>()?;
        // SAFETY: each chunk follows its array's length and stride, and the table keeps the arrays.
        Ok(Self(unsafe { Table::borrowed(n_rows, columns, Arc::new(owners)) }?))
    }

    /// From SciPy's compressed sparse columns, with sorted rows.
    #[staticmethod]
    fn from_sparse(
        n_rows: usize,
        starts: Vec<usize>,
        rows: PyReadonlyArray1<i32>,
        values: Array,
    ) -> PyResult<Self> {
        let (all, kind) = (rows.as_slice()?, kind_of(&values)?);
        let fits = values.shape() == [all.len()] && starts.is_sorted() && starts.last() <= Some(&all.len());
        ensure!(fits, "the sparse matrix is damaged");
        let (data, stride) = (data_of(&values), values.strides()[0]);
        let column = |ends: &[usize]| {
            let mut chunk = Chunk::new(data.wrapping_offset(ends[0] as isize * stride), n_rows, stride, kind);
            chunk.sparse = Some(&all[ends[0]..ends[1]]);
            vec![chunk]
        };
        let columns = starts.windows(2).map(column).collect();
        let owners = [rows.as_any().clone().unbind(), values.into_any().unbind()];
        // SAFETY: each chunk has a value for each of its listed rows, and the table keeps both arrays.
        Ok(Self(unsafe { Table::borrowed(n_rows, columns, Arc::new(owners)) }?))
    }

    #[getter]
    fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    #[getter]
    fn n_columns(&self) -> usize {
        self.0.n_columns()
    }

    fn select(&self, columns: Vec<usize>) -> PyResult<Self> {
        Ok(Self(self.0.select(&columns)?))
    }

    /// These columns, then those of the other table.
    fn beside(&self, other: &Self) -> PyResult<Self> {
        Ok(Self(self.0.beside(&other.0)?))
    }

    /// A C-ordered f64 copy of some rows; by default all.
    #[pyo3(signature = (rows = None))]
    fn gather<'py>(
        &self,
        py: Python<'py>,
        rows: Option<PyReadonlyArray1<'py, u32>>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (n_rows, width) = (self.0.n_rows(), self.0.n_columns());
        let picked = rows.map(|rows| rows.as_array().to_vec());
        ensure!(
            picked.iter().flatten().all(|&row| (row as usize) < n_rows),
            "the table has only {n_rows} rows"
        );
        let rows = picked.as_deref().map_or(Rows::Span(0..n_rows), Rows::Picked);
        let (columns, size) = (Vec::from_iter(0..width), ((1 << 18) / width.max(1)).max(128));
        let copy = |job: &Job, out: &mut [f64]| {
            let tasks = blocks(rows.len(), size).zip(out.chunks_mut(size * width.max(1)));
            job.map(tasks, |(part, out)| {
                self.0.gather_into(&columns, &rows.part(part), out);
                Ok(())
            })
        };
        Ok(filled(py, [rows.len(), width], false, 8 * width, COPY, copy)?.0)
    }

    /// An f64 copy in Fortran order.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (n_rows, all) = (self.0.n_rows(), Vec::from_iter(0..self.0.n_columns()));
        let program = Program::of_columns(all.len())?;
        let copy = |job: &Job, out: &mut [f64]| program.evaluate(job, &self.0, &all, out);
        Ok(filled(py, [n_rows, all.len()], true, program.cost(), COPY, copy)?.0)
    }

    /// The table as compressed sparse columns: where each starts, the rows, and the values.
    fn nonzeros<'py>(&self, py: Python<'py>) -> PyResult<Compressed<'py>> {
        let table = &self.0;
        let size = table.n_rows() * table.n_columns();
        let columns =
            run_sized(py, size, |job| job.map(0..table.n_columns(), |column| Ok(table.nonzeros(column))))?;
        let mut starts = vec![0];
        columns.iter().for_each(|column| starts.push(starts[starts.len() - 1] + column.len()));
        let (rows, values): (Vec<i64>, Vec<f64>) =
            columns.iter().flatten().map(|&(row, value)| (i64::from(row), value)).unzip();
        Ok((starts, PyArray1::from_vec(py, rows), PyArray1::from_vec(py, values)))
    }

    /// Per column: the count of known values, their least and greatest, and whether all are whole.
    fn summarize(&self, py: Python<'_>) -> PyResult<Vec<(usize, f64, f64, bool)>> {
        let found = run_sized(py, 8 * self.0.n_rows() * self.0.n_columns(), |job| self.0.summarize(job))?;
        Ok(found.iter().map(|column| (column.known, column.min, column.max, column.whole)).collect())
    }

    /// Per column, given its least and greatest value: the mean and the standard deviation.
    fn spreads(&self, py: Python<'_>, extremes: Vec<(f64, f64)>) -> PyResult<Vec<(f64, f64)>> {
        run_sized(py, 8 * self.0.n_rows() * self.0.n_columns(), |job| self.0.spreads(job, &extremes))
    }
}
