"""One source as a matrix, dense or sparse, with the arithmetic that the methods share."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from multiclust import _core
from multiclust._linalg import row_squares, unit_rows
from multiclust._types import Floats, Indices, Labels
from multiclust.centers import moments, nearest, own_distances
from multiclust.estimator import Features
from multiclust.estimator.units import check_squarable

#: A source is kept sparse if at most this share of its cells is not zero, and it has this many columns.
SPARSE_SHARE, SPARSE_WIDTH = 0.25, 20
#: The numbers that one block of rows holds at a time.
BLOCK_CELLS = 2**19


@dataclass(frozen=True)
class Source:
    """A source's rows, less ``origin``."""

    #: An array, or a ``csr_array``.
    X: Any
    origin: Floats

    @classmethod
    def of(cls, features: Features, *, unit: bool = False, centered: bool = True) -> "Source":
        """The features, with rows of length 1 if ``unit``. How the table was stored changes nothing.

        A dense source is centred by default, which keeps the digits of columns with a large offset.
        """
        check_squarable(features)
        sparse = is_sparse(features)
        X = features.sparse() if sparse else features.matrix()
        X = unit_rows(X) if unit else X
        if sparse or unit or not centered:
            return cls(X, np.zeros(X.shape[1]))
        origin = X.mean(axis=0)
        X -= origin
        return cls(X, origin)

    @property
    def sparse(self) -> bool:
        return bool(issparse(self.X))

    @cached_property
    def squares(self) -> Floats:
        """Each row's squared length."""
        return row_squares(self.X)

    @cached_property
    def table(self) -> _core.Table:
        """A dense source, for the core."""
        return _core.Table(np.asfortranarray(self.X))

    def take(self, rows: Indices) -> "Source":
        """Some distinct rows, in rising order."""
        return self if len(rows) == self.X.shape[0] else Source(self.X[rows], self.origin)

    def means(self, labels: Labels, count: int) -> tuple[Floats, Floats]:
        """Each cluster's size and mean; zeros for an empty one. A negative label is in none."""
        if not self.sparse:
            return moments(self.table, labels, count, diagonal=True)[:2]
        rows = np.flatnonzero(labels >= 0)
        members = csr_array((np.ones(len(rows)), (labels[rows], rows)), shape=(count, len(labels)))
        sizes = members.sum(axis=1)
        return sizes, (members @ self.X).toarray() / np.maximum(sizes, 1)[:, None]

    def distances(self, centers: Floats) -> Floats:
        """The squared distance of every row to every centre."""
        squared: Floats = np.asfortranarray(((-2 * centers) @ self.X.T).T)  # NumPy reduces short rows slowly
        squared += self.squares[:, None]
        squared += row_squares(centers)
        return np.maximum(squared, 0, out=squared)

    def assign(self, centers: Floats) -> tuple[Labels, float]:
        """Each row's nearest centre, and the sum of the squared distances."""
        if self.sparse:
            squared = self.distances(centers)
            return squared.argmin(axis=1).astype(np.int32), float(squared.min(axis=1).sum())
        labels = nearest(self.table, centers)
        return labels, float(own_distances(self.table, centers, labels).sum())


def is_sparse(features: Features) -> bool:
    """Whether there are many columns, and mostly zeros in some evenly spaced rows."""
    if features.n_features < SPARSE_WIDTH:
        return False
    cells = features.matrix(np.arange(0, features.n_rows, 1 + features.n_rows // 32))
    return bool(np.count_nonzero(cells) <= SPARSE_SHARE * cells.size)


def by_blocks(n_rows: int, cells: int, work: Callable[[slice], Any]) -> Any:
    """The stacked results for blocks of rows, each of which takes this many cells."""
    size = max(BLOCK_CELLS // cells, 8)
    with ThreadPoolExecutor(_core.threads()) as pool:
        return np.concatenate(
            list(pool.map(work, (slice(at, at + size) for at in range(0, n_rows or 1, size))))
        )
