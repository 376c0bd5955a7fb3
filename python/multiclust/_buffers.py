"""Lends a frame's columns to the core: numbers as they lie, anything else through a dictionary."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from multiclust import _core
from multiclust._frame import Frame


class Reading(NamedTuple):
    """How one column becomes numbers."""

    position: int
    #: Whether numbers stand for themselves. If not, they are converted like text.
    numeric: bool
    #: Gives the number for one distinct cell value.
    convert: Callable[[Any], float]


def lend(frame: Frame, readings: Sequence[Reading]) -> _core.Table:
    """The columns as a table of the core."""
    if frame.array is not None and all(reading.numeric for reading in readings):
        return _core.Table(frame.array, [reading.position for reading in readings])
    if (matrix := frame.sparse) is not None and all(reading.numeric for reading in readings):
        rows = np.ascontiguousarray(matrix.indices, np.int32)
        table = _core.Table.from_sparse(frame.n_rows, matrix.indptr.tolist(), rows, matrix.data)
        return table.select([reading.position for reading in readings])
    columns = [frame.column(reading.position) for reading in readings]
    coded = [i for i, reading in enumerate(readings) if not (reading.numeric and is_numeric(columns[i]))]
    for index, column in zip(coded, _encode_all([columns[i] for i in coded], frame.n_rows), strict=True):
        columns[index] = column
    chunks = [_chunks(column, reading) for column, reading in zip(columns, readings, strict=True)]
    return _core.Table.from_chunks(frame.n_rows, chunks)


def is_numeric(column: Any) -> bool:
    """Whether a frame's column holds numbers or truth values."""
    if isinstance(column, np.ndarray):
        return True
    from pyarrow import types

    tests = (types.is_floating, types.is_integer, types.is_boolean, types.is_decimal, types.is_null)
    return any(test(column.type) for test in tests)


def _encode_all(columns: list[Any], n_rows: int) -> list[Any]:
    """The columns as dictionaries; long ones in pieces, on all cores."""
    if n_rows < 100_000 or not columns:
        return list(map(_encode, columns))
    import pyarrow as pa

    step = -(-n_rows // (threads := _core.allowed_threads()))
    with ThreadPoolExecutor(threads) as pool:
        jobs = [
            pool.map(_encode, [column[start : start + step] for start in range(0, n_rows, step)])
            for column in columns
        ]
        return [pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks]) for pieces in jobs]


def _encode(column: Any) -> Any:
    import pyarrow as pa

    if isinstance(column, np.ndarray):
        column = pa.chunked_array([pa.array(column, from_pandas=True)])
    if pa.types.is_nested(column.type):
        raise TypeError(f"a column must hold numbers or text, not {column.type}")
    return column if pa.types.is_null(column.type) else column.dictionary_encode()


def _chunks(column: Any, reading: Reading) -> list[Any]:
    if isinstance(column, np.ndarray):
        return [(column, None, None)]
    import pyarrow as pa

    chunks = []
    words, dictionary = None, None
    for chunk in filter(len, column.chunks):
        if pa.types.is_dictionary(chunk.type):
            if words is None or not chunk.dictionary.equals(words):
                words = chunk.dictionary
                dictionary = np.array([reading.convert(word) for word in words.to_pylist()], np.float64)
            chunk = chunk.indices
        elif pa.types.is_decimal(chunk.type):
            chunk = chunk.cast(pa.string()).cast(pa.float64())  # the direct cast does not round correctly
        elif not pa.types.is_integer(chunk.type) and chunk.type not in (pa.float32(), pa.float64()):
            chunk = chunk.cast(pa.uint8() if pa.types.is_boolean(chunk.type) else pa.float32())
        bits, data = chunk.buffers()
        dtype = np.dtype(chunk.type.to_pandas_dtype())
        values = np.frombuffer(data, dtype, len(chunk), chunk.offset * dtype.itemsize)
        validity = (np.frombuffer(bits, np.uint8), chunk.offset) if chunk.null_count else None
        chunks.append((values, validity, dictionary))
    return chunks
