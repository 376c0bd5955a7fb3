"""Exact Euclidean neighbourhoods in any columns of a table."""

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

from multiclust import _core
from multiclust._frame import as_frame
from multiclust._messages import listing
from multiclust._runtime import running
from multiclust._types import Floats, Indices, TableLike
from multiclust.model import Input
from multiclust.model.pipeline import Pipeline

__all__ = ["Index", "Nearest"]


class Nearest(NamedTuple):
    """Each query's nearest rows, nearest first. Where there are too few: infinity and -1."""

    distances: Floats
    rows: Indices


class Index:
    """The rows of a table, ready for range and nearest queries in some of its columns.

    Distances are the very numbers that a model computes, and a row at exactly ``eps`` is within it.
    A row with a gap in these columns is nobody's neighbour, and as a query it has none. Queries are
    tables like the indexed one: a frame needs only the chosen columns, and an array needs all.
    Without queries, the rows themselves are asked for, and each is its own neighbour.

    Parameters
    ----------
    X : array, or pandas, polars or pyarrow table
    columns : sequence of str or int, optional
        Numeric columns, by name or position. By default all.
    n_jobs : int, optional
        Threads. By default all allowed cores.
    """

    def __init__(
        self, X: TableLike, columns: Sequence[str | int] | None = None, *, n_jobs: int | None = None
    ) -> None:
        frame = as_frame(X)
        wanted = frame.names if columns is None else [_name(column, frame.names) for column in columns]
        self.columns = tuple(name for name in frame.names if name in wanted)
        self.n_jobs = n_jobs
        self._pipeline = Pipeline([Input(name) for name in frame.names], [], self.columns)
        self._table = self._pipeline.table(frame)
        with running(n_jobs):
            self._tree = _core.neighbors.Tree(self._table)

    def _queries(self, queries: TableLike | None) -> _core.Table:
        return self._table if queries is None else self._pipeline.table(queries)

    def count(self, eps: float, queries: TableLike | None = None) -> Indices:
        """For each query, the number of rows within ``eps``. No list of them is made."""
        with running(self.n_jobs):
            return self._tree.count(self._queries(queries), _radius(eps))

    def within(self, eps: float, queries: TableLike | None = None) -> Any:
        """A ``scipy.sparse.csr_array`` of queries by rows, with the distances up to ``eps``.

        A distance of zero is stored, so ``indices`` and ``indptr`` list every neighbour.
        """
        from scipy.sparse import csr_array

        with running(self.n_jobs):
            starts, rows, distances = self._tree.within(self._queries(queries), _radius(eps))
        return csr_array((distances, rows, starts), shape=(len(starts) - 1, self._table.n_rows))

    def nearest(self, n_neighbors: int, queries: TableLike | None = None) -> Nearest:
        """Each query's ``n_neighbors`` nearest rows, as two arrays of shape (n_queries, n_neighbors)."""
        if not isinstance(n_neighbors, numbers.Integral) or not 0 < n_neighbors < 2**31:
            raise ValueError(f"n_neighbors must be a positive integer, not {n_neighbors!r}")
        with running(self.n_jobs):
            return Nearest(*self._tree.nearest(self._queries(queries), n_neighbors))


def _name(column: str | int, names: Sequence[str]) -> str:
    if isinstance(column, str) and column in names:
        return column
    if isinstance(column, str) or not -len(names) <= column < len(names):
        raise ValueError(f"the table has no column {column!r}; it has {listing(names)}")
    return names[column]


def _radius(eps: float) -> float:
    if not isinstance(eps, numbers.Real) or not eps >= 0:
        raise ValueError(f"eps must be a number that is not negative, not {eps!r}")
    return float(eps)
