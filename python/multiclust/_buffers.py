"""Lends a frame's columns to the core: numbers as they lie, anything else through a dictionary."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np

from multiclust import _core
from multiclust._frame import Frame
from multiclust._types import Floats


def lend(
    frame: Frame, positions: Sequence[int], numeric: Sequence[bool], convert: Callable[[int, Any], float]
) -> _core.Table:
    """Some columns as a table of the core.

    ``numeric`` says of each whether its numbers stand for themselves. Other cells go through
    ``convert``, which takes the column's place in ``positions`` and one distinct value.
    """
    if all(numeric) and (table := _lend_whole(frame, positions)) is not None:
        return table
    columns = list(map(frame.column, positions))
    coded = [slot for slot, column in enumerate(columns) if not (numeric[slot] and is_numeric(column))]
    for slot, column in zip(coded, _encode_all([columns[slot] for slot in coded], frame.n_rows), strict=True):
        columns[slot] = column
    chunks = [_chunks(column, partial(convert, slot)) for slot, column in enumerate(columns)]
    return _core.Table.from_chunks(frame.n_rows, chunks)


def _lend_whole(frame: Frame, positions: Sequence[int]) -> _core.Table | None:
    """Numeric columns from the frame as one matrix, if it is one or can cheaply be made one."""
    most = 2 * len(positions) > len(frame.names) > 3
    array = frame.block() if frame.array is None and most else frame.array
    if array is not None:
        return _core.Table(array, positions)
    if (matrix := frame.sparse) is None:
        return None
    rows = np.ascontiguousarray(matrix.indices, np.int32)
    return _core.Table.from_sparse(frame.n_rows, matrix.indptr.tolist(), rows, matrix.data).select(positions)


def is_numeric(column: Any) -> bool:
    """Whether a frame's column holds numbers or truth values."""
    if isinstance(column, np.ndarray) or column.type.id in _dtypes():
        return True
    from pyarrow import types

    return any(
        test(column.type) for test in (types.is_floating, types.is_boolean, types.is_decimal, types.is_null)
    )


@cache
def _dtypes() -> dict[int, np.dtype[Any]]:
    """The Arrow types, by id, whose buffers the core reads in place."""
    import pyarrow as pa

    return {pa.from_numpy_dtype(dtype).id: dtype for dtype in map(np.dtype, "dfqihbQIHB")}


def _encode_all(columns: list[Any], n_rows: int) -> list[Any]:
    """The columns as dictionaries; long ones in pieces, in parallel."""
    if n_rows < 100_000 or not columns:
        return list(map(_encode, columns))
    import pyarrow as pa

    step = -(-n_rows // (threads := _core.threads()))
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


def _chunks(column: Any, convert: Callable[[Any], float]) -> list[Any]:
    if isinstance(column, np.ndarray):
        return [(column, None, None)]
    if column.type.id in _dtypes():
        return [_chunk(chunk) for chunk in filter(len, column.chunks)]
    import pyarrow as pa

    if pa.types.is_decimal(column.type):  # the direct cast does not round correctly
        return _chunks(column.cast(pa.string()).cast(pa.float64()), convert)
    if not pa.types.is_dictionary(column.type):
        return _chunks(column.cast(pa.uint8() if pa.types.is_boolean(column.type) else pa.float32()), convert)
    chunks, words, dictionary = [], None, None
    for chunk in filter(len, column.chunks):
        if words is None or not chunk.dictionary.equals(words):
            words = chunk.dictionary
            dictionary = np.array(list(map(convert, words.to_pylist())), np.float64)
        chunks.append(_chunk(chunk.indices, dictionary))
    return chunks


def _chunk(chunk: Any, dictionary: Floats | None = None) -> tuple[Any, ...]:
    (bits, data), dtype = chunk.buffers(), _dtypes()[chunk.type.id]
    values = np.frombuffer(data, dtype, len(chunk), chunk.offset * dtype.itemsize)
    return values, (np.frombuffer(bits, np.uint8), chunk.offset) if chunk.null_count else None, dictionary
