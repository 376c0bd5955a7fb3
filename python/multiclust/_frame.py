"""One view of arrays and of pandas, polars and pyarrow tables, without copying their numbers."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiclust._messages import listing
from multiclust._types import TableLike

#: Up to this many rows, copying a data frame's column costs less than asking for it.
_FEW_ROWS = 2048


@dataclass(frozen=True)
class Frame:
    """A table whose columns are fetched only when asked for."""

    n_rows: int
    names: tuple[str, ...]
    #: False if the names are made up, so that columns are matched by position.
    named: bool
    #: Gives a column as a numeric NumPy array or a ``pyarrow.ChunkedArray``.
    column: Callable[[int], Any]
    #: The whole table, if it is one numeric array.
    array: NDArray[Any] | None = None
    #: The whole table, if it is sparse, as a ``scipy.sparse.csc_array`` in canonical form.
    sparse: Any = None
    #: The columns that the file, or the user, marks as known labels.
    classes: frozenset[str] = frozenset()
    #: Gives a data frame of numbers as one array, if that is cheaper than fetching its columns.
    block: Callable[[], NDArray[Any] | None] = lambda: None

    def locate(self, wanted: Sequence[str], columns: Sequence[str]) -> list[int]:
        """The positions of the wanted columns, for a model that was fitted on ``columns``."""
        if not self.named and len(self.names) != len(columns):
            raise ValueError(
                f"the model takes an array of {len(columns)} columns ({listing(columns)}), "
                f"but this one has {len(self.names)}"
            )
        names = self.names if self.named else columns
        position = {name: index for index, name in enumerate(names)}
        if absent := [name for name in wanted if name not in position]:
            raise ValueError(
                f"the table lacks {listing(absent)}: the model reads {listing(wanted, 30)}; "
                f"the table has {listing(names, 30)}"
            )
        if len(position) < len(names):
            check_distinct([name for name in names if name in set(wanted)])
        return [position[name] for name in wanted]


def check_distinct(names: Sequence[str], what: str = "column") -> None:
    """Refuse repeated names."""
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"{what} names must differ, but {listing(repeated)} is repeated")


def default_names(count: int) -> tuple[str, ...]:
    """The names of an array's columns."""
    return tuple(f"x{index}" for index in range(count))


def is_readable(dtype: object) -> bool:
    """Whether the core reads NumPy values of this type in place."""
    return isinstance(dtype, np.dtype) and dtype.char in "dflqiLQIhHbB?" and dtype.isnative


def as_frame(table: TableLike) -> Frame:
    """Wrap any supported table."""
    if isinstance(table, Frame):
        return table
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(table, pandas.DataFrame):
        return _from_pandas(table)
    if polars and isinstance(table, polars.DataFrame):
        return _from_polars(table)
    if polars and isinstance(table, polars.LazyFrame):
        raise TypeError("expected a table, not a LazyFrame; call its collect() first")
    if hasattr(type(table), "tocsc"):
        return _from_sparse(table)
    if isinstance(table, Mapping) and not any(map(_is_cell, table.values())):
        return _from_columns(tuple(map(str, table)), [as_column(values) for values in table.values()])
    if isinstance(table, Mapping):
        return _from_records([table])
    if isinstance(table, list | tuple) and table and all(isinstance(row, Mapping) for row in table):
        return _from_records(table)
    if hasattr(table, "__arrow_c_stream__") and getattr(table, "ndim", 2) == 2:
        import pyarrow as pa

        table = table if isinstance(table, pa.Table) else pa.table(table)
        classes = frozenset(f.name for f in table.schema if (f.metadata or {}).get(b"role") == b"class")
        names = tuple(table.column_names)
        return Frame(
            table.num_rows, names, True, lambda j: _with_plain_levels(table.column(j)), classes=classes
        )
    if isinstance(table, str | bytes) or hasattr(table, "__fspath__"):
        raise TypeError(f"expected a table, not the path {table!r}; read it with multiclust.read_table")
    return _from_array(table)


def _from_pandas(table: Any) -> Frame:
    labels, unique = table.columns.tolist(), table.columns.is_unique
    named = labels != list(range(len(labels)))

    def column(index: int) -> Any:
        return as_column(table[labels[index]] if unique else table.iloc[:, index])

    def block() -> NDArray[Any] | None:
        dtypes = set(table.dtypes.tolist())
        if not all(is_readable(dtype) and dtype.kind != "b" for dtype in dtypes):
            return None
        cheap = len(table) <= _FEW_ROWS or (
            len(dtypes) == 1 and np.may_share_memory(table.iloc[:1].to_numpy(), column(0))
        )
        return table.to_numpy() if cheap else None

    names = tuple(map(str, labels)) if named else default_names(len(labels))
    return Frame(len(table), names, named, column, block=block)


def _from_polars(table: Any) -> Frame:
    import polars as pl

    plain = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt32, pl.UInt16, pl.UInt8}

    def column(index: int) -> Any:
        series = table.to_series(index)
        is_array = type(series.dtype) in plain and series.n_chunks() == 1 and not series.null_count()
        return series.to_numpy() if is_array else as_column(series)

    def block() -> NDArray[Any] | None:
        return (
            table.to_numpy() if table.height <= _FEW_ROWS and set(map(type, table.dtypes)) <= plain else None
        )

    return Frame(table.height, tuple(table.columns), True, column, block=block)


def _from_columns(names: tuple[str, ...], columns: list[Any]) -> Frame:
    lengths = {len(column) for column in columns}
    if len(lengths) > 1:
        raise ValueError(f"the columns differ in length: {listing(sorted(lengths))}")
    return Frame(max(lengths, default=0), names, True, columns.__getitem__)


def _is_cell(value: object) -> bool:
    return isinstance(value, str) or not np.iterable(value)


def _from_records(rows: Sequence[Mapping[Any, Any]]) -> Frame:
    """Rows as dicts. A key that only some rows have is a gap in the others."""
    keys = list(dict.fromkeys(key for row in rows for key in row))

    def column(index: int) -> Any:
        return as_column([row.get(keys[index]) for row in rows])

    return Frame(len(rows), tuple(map(str, keys)), True, column)


def _from_sparse(table: Any) -> Frame:
    from scipy.sparse import csc_array

    if table.ndim != 2 or table.shape[0] >= 2**31:
        raise ValueError(f"a sparse table must be 2-D with fewer than 2^31 rows, not of shape {table.shape}")
    matrix = csc_array(table)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    matrix.data = _numbers(matrix.data)

    def column(index: int) -> NDArray[Any]:
        stored, values = slice(*matrix.indptr[index : index + 2]), np.zeros(table.shape[0], matrix.dtype)
        values[matrix.indices[stored]] = matrix.data[stored]
        return values

    return Frame(table.shape[0], default_names(table.shape[1]), False, column, sparse=matrix)


def _from_array(table: TableLike) -> Frame:
    array = np.asanyarray(table)
    if array.dtype.names and array.ndim == 1:
        return _from_columns(array.dtype.names, [as_column(array[name]) for name in array.dtype.names])
    if array.ndim == 1 and hasattr(table, "iloc"):
        raise ValueError(
            "expected a table, not a Series. "
            "Reshape your data: df.iloc[[i]] is one row, and df[[name]] one column"
        )
    if array.ndim != 2:
        raise ValueError(
            f"expected a table or a 2-D array, not a {array.ndim}-D {type(table).__name__}. "
            "Reshape your data: X.reshape(1, -1) is one row, and X.reshape(-1, 1) one column"
        )
    if array.dtype.kind in "US" and not isinstance(table, np.ndarray):
        array = np.array(table, dtype=object)  # NumPy made text of the numbers beside the text
    names = default_names(array.shape[1])
    if array.dtype.kind in "fiubc":
        numbers = _numbers(array)
        return Frame(len(array), names, False, lambda j: numbers[:, j], numbers)
    return Frame(len(array), names, False, lambda j: as_column(array[:, j]))


def _numbers(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if isinstance(array, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(array), np.nan, array.data).astype(np.float64)
    return np.asarray(array) if is_readable(array.dtype) else np.asarray(array, dtype=np.float64)


def as_column(values: Any) -> Any:
    """A sequence or series as a numeric NumPy array or a ``pyarrow.ChunkedArray``."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubc":
        return _numbers(np.asanyarray(values))

    import pyarrow as pa

    if isinstance(values, pa.ChunkedArray):
        return _with_plain_levels(values)
    if hasattr(values, "__arrow_c_stream__") and not hasattr(values, "iloc"):
        if str(dtype) in ("Int128", "UInt128"):  # polars has these, and Arrow has not
            values = values.cast(float)
        return _with_plain_levels(pa.chunked_array(values))
    if hasattr(getattr(dtype, "categories", None), "left"):  # the intervals of pandas.cut
        values = values.map(str, na_action="ignore")
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        column = pa.array([_cell_text(value) for value in values], pa.string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _with_plain_levels(column: Any) -> Any:
    """Few of Arrow's functions take categories whose levels are string views, as polars's are."""
    if not hasattr(kind := column.type, "index_type") or kind.value_type != "string_view":
        return column
    import pyarrow as pa

    return column.cast(pa.dictionary(kind.index_type, pa.large_string()))


def _cell_text(value: object) -> str | None:
    """A cell of a column that mixes types."""
    if isinstance(value, Mapping | list | set | tuple):
        raise TypeError(f"a cell's argument must be a string or a number, not {type(value).__name__!r}")
    is_gap = value is None or type(value).__name__ in ("NAType", "NaTType") or value != value
    return None if is_gap else str(value)
