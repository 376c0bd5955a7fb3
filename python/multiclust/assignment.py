"""The Assignment: which rows are in which clusters."""

import operator
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from multiclust import _core
from multiclust._frame import as_column, as_frame, check_distinct
from multiclust._messages import counted
from multiclust._types import Indices, Labels


class Group(NamedTuple):
    """What an assignment knows about a cluster besides its rows."""

    name: str
    dims: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class AssignedCluster:
    """One cluster of an Assignment."""

    view: str
    name: str
    #: Its relevant columns, by position and by name. Empty if they are not known.
    dims: tuple[int, ...]
    columns: tuple[str, ...]
    size: int
    _sets: _core.RowSets = field(repr=False)
    _index: int = field(repr=False)

    @property
    def rows(self) -> Indices:
        """Its rows, ascending."""
        return self._sets.rows(self._index)


class Assignment:
    """The rows of each cluster of each view, kept as a bitset or a list and expanded on demand.

    Get one from ``Model.assign``, from a fitted estimator's ``assignment_``, or from
    `from_labels` and `from_clusters`. Two are equal when, view by view and in order, their
    clusters have the same rows and dims.
    """

    def __init__(
        self, rows: _core.RowSets, groups: Mapping[str, Sequence[Group]], columns: Sequence[str] = ()
    ) -> None:
        if len(rows) != sum(map(len, groups.values())):
            raise ValueError("an assignment needs one set of rows for each cluster")
        self._rows, self._groups, self._columns = rows, groups, tuple(columns)

    @classmethod
    def from_labels(
        cls, labels: Any, dims: Sequence[Sequence[int]] | None = None, *, signs: bool = False
    ) -> "Assignment":
        """A view for each column of labels.

        Parameters
        ----------
        labels : array of shape (n_rows,) or (n_rows, n_views), series or table
            Of any type. A gap, a negative number or "-1" is no cluster. Clusters are in the order of
            their labels, and named by them.
        dims : sequence of sequences of int, optional
            For each view, the relevant columns of its clusters.
        signs : bool
            Read a column whose only labels are -1 and +1 as two clusters.
        """
        if not isinstance(labels, Sized) and hasattr(labels, "__array__"):
            labels = np.asarray(labels)
        one = not isinstance(labels, Mapping) and len(getattr(labels, "shape", None) or np.shape(labels)) == 1
        frame = as_frame({"view_1": as_column(labels)} if one else labels)
        names = frame.names if frame.named else [f"view_{index + 1}" for index in range(len(frame.names))]
        check_distinct(names, "view")
        if dims is not None and len(dims) != len(names):
            raise ValueError(f"dims needs one sequence of columns for each of {counted(len(names), 'view')}")
        rows, groups = _core.RowSets(frame.n_rows, []), {}
        for index, name in enumerate(names):
            values, codes = _factorize(frame.column(index), signs)
            rows += _core.RowSets.from_labels(codes, len(values))
            relevant = () if dims is None else _as_dims(dims[index])
            groups[name] = [Group(str(value), relevant) for value in values]
        return cls(rows, groups)

    @classmethod
    def from_clusters(
        cls, clusters: Iterable[tuple[Any, Iterable[int]]], n_rows: int, columns: Sequence[str] = ()
    ) -> "Assignment":
        """One view of clusters that may overlap, from ``(rows, dims)`` pairs.

        ``rows`` are row numbers or a mask, and ``dims`` are column positions. ``columns``
        optionally names the table's columns.
        """
        pairs = [(_as_rows(rows, n_rows), _as_dims(dims)) for rows, dims in clusters]
        groups = [Group(f"cluster_{label}", dims) for label, (_, dims) in enumerate(pairs)]
        if columns and any(dim >= len(columns) for group in groups for dim in group.dims):
            raise ValueError(f"dims must be positions among the {len(columns)} columns")
        if n_rows < 0:
            raise ValueError(f"n_rows must not be negative, but is {n_rows}")
        return cls(_core.RowSets(n_rows, [rows for rows, _ in pairs]), {"view_1": groups}, columns)

    @property
    def n_rows(self) -> int:
        """The number of rows, in a cluster or not."""
        return self._rows.n_rows

    @property
    def views(self) -> tuple[str, ...]:
        """The names of the views."""
        return tuple(self._groups)

    @cached_property
    def clusters(self) -> tuple[AssignedCluster, ...]:
        """The clusters of all views, in order."""
        sizes = self._rows.sizes()
        pairs = ((view, group) for view, groups in self._groups.items() for group in groups)
        return tuple(
            AssignedCluster(view, name, dims, self._names(dims), sizes[index], self._rows, index)
            for index, (view, (name, dims)) in enumerate(pairs)
        )

    def _names(self, dims: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(self._columns[dim] if self._columns else f"x{dim}" for dim in dims)

    def _view_labels(self, index: int) -> Labels:
        counts = [len(groups) for groups in self._groups.values()]
        return self._rows.select(range(sum(counts[:index]), sum(counts[: index + 1]))).labels()

    @property
    def labels(self) -> Labels:
        """As ``Model.labels``: per row and view, the first cluster that holds it, or -1."""
        labels = np.empty((self.n_rows, len(self._groups)), np.int32)
        for index in range(len(self._groups)):
            labels[:, index] = self._view_labels(index)
        return labels

    @property
    def membership(self) -> Any:
        """A boolean ``scipy.sparse.csr_array`` of rows by clusters."""
        from scipy.sparse import csr_array

        starts, clusters = self._rows.csr()
        narrow = starts.astype(np.int32) if len(clusters) < 2**31 else starts
        return csr_array(
            (np.ones(len(clusters), bool), clusters, narrow), shape=(self.n_rows, len(self._rows))
        )

    def to_frame(self) -> Any:
        """The labels, a column per view: a pandas frame, or a ``pyarrow.Table`` without pandas."""
        columns = {name: self._view_labels(index) for index, name in enumerate(self._groups)}
        try:
            from pandas import DataFrame as frame
        except ImportError:
            from pyarrow import table as frame
        return frame(columns)

    def take(self, rows: Any) -> "Assignment":
        """The assignment of some distinct rows, numbered in the order given."""
        rows = _as_rows(rows, self.n_rows)
        target = np.full(self.n_rows, -1, np.int64)
        target[rows] = np.arange(len(rows))
        if np.count_nonzero(target >= 0) < len(rows):
            raise ValueError("take needs distinct rows")
        return Assignment(self._rows.renumber(target, len(rows)), self._groups, self._columns)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Assignment):
            return NotImplemented
        mine, theirs = ([[g.dims for g in groups] for groups in a._groups.values()] for a in (self, other))
        return mine == theirs and self._rows == other._rows

    def __reduce__(self) -> tuple[Any, ...]:
        return Assignment, (self._rows, self._groups, self._columns)

    def __repr__(self) -> str:
        parts = (
            counted(self.n_rows, "row"),
            counted(len(self._rows), "cluster"),
            counted(len(self._groups), "view"),
        )
        return "<Assignment of {} to {} in {}>".format(*parts)


def _as_rows(rows: Any, n_rows: int) -> Indices:
    array = np.asarray(sorted(rows) if isinstance(rows, set | frozenset) else rows)
    if array.dtype == bool and array.shape == (n_rows,):
        return np.flatnonzero(array)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(
            f"rows must be row numbers or a mask of {n_rows} rows, not {array.dtype} of shape {array.shape}"
        )
    return array.astype(np.int64)


def _as_dims(dims: Iterable[int]) -> tuple[int, ...]:
    positions = tuple(sorted({operator.index(dim) for dim in dims}))
    if positions and positions[0] < 0:
        raise ValueError(f"dims must be column positions from 0, not {positions[0]}")
    return positions


def _factorize(column: Any, signs: bool = False) -> tuple[list[Any], Labels]:
    """The distinct labels in order, and each row's position among them or -1."""
    import pyarrow as pa

    column = pa.array(column, from_pandas=True) if isinstance(column, np.ndarray) else column.combine_chunks()
    encoded = column.dictionary_encode()
    values = encoded.dictionary.to_pylist()
    codes = encoded.indices.cast(pa.int32()).fill_null(len(values)).to_numpy()
    present = np.flatnonzero(np.bincount(codes, minlength=len(values) + 1)[:-1])
    known = [i for i in present if values[i] not in (None, "")]
    if not (signs and {values[i] for i in known} in ({-1, 1}, {"-1", "1"}, {"-1", "+1"})):
        known = [
            i for i in known if (values[i] >= 0 if isinstance(values[i], int | float) else values[i] != "-1")
        ]
    known.sort(key=values.__getitem__)
    positions = np.full(len(values) + 1, -1, np.int32)
    positions[known] = np.arange(len(known))
    return [values[index] for index in known], positions[codes]
