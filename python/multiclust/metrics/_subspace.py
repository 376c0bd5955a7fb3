"""The measures of subspace clustering, in which clusters overlap and have their own columns.

Müller, Günnemann, Assent and Seidl, 2009; Günnemann, Färber, Müller, Assent and Seidl, 2011;
Patrikainen and Meilă, 2006. A cluster's *cells* are its rows times its columns.
"""

from collections import Counter, defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from multiclust import _core
from multiclust._types import Indices
from multiclust.assignment import Assignment
from multiclust.metrics._tables import Clustering, as_pair, best_matching, overlaps


class _Side(NamedTuple):
    """The clusters of one side that hold a row."""

    rows: _core.RowSets
    sizes: Indices
    dims: list[tuple[int, ...]]

    @classmethod
    def of(cls, assignment: Assignment) -> "_Side":
        clusters = assignment.clusters
        rows = assignment._rows.select([index for index, cluster in enumerate(clusters) if cluster.size])
        return cls(rows, np.array(rows.sizes(), np.int64), [c.dims for c in clusters if c.size])

    @property
    def cells(self) -> Indices:
        return self.sizes * np.array([len(dims) for dims in self.dims], np.int64)

    def by_column(self) -> dict[int, list[int]]:
        spanning = defaultdict(list)
        for index, dims in enumerate(self.dims):
            for dim in dims:
                spanning[dim].append(index)
        return spanning


class Comparison:
    """Two clusterings of the same rows. Each count is made once, for all measures that need it."""

    def __init__(self, true: Clustering, found: Clustering) -> None:
        sides = [_Side.of(side) for side in as_pair(true, found)]
        if not sides[0].dims:
            raise ValueError("the truth holds no cluster")
        if not all(dims for side in sides for dims in side.dims):
            sides = [side._replace(dims=[(0,)] * len(side.dims)) for side in sides]
        self.true, self.found = sides

    @cached_property
    def common_rows(self) -> Any:
        return overlaps(self.true.rows, self.found.rows).tocoo()

    @cached_property
    def columns(self) -> Counter[tuple[tuple[int, ...], tuple[int, ...]]]:
        """The true and the found clusters that span a column, and how many columns are alike."""
        true, found = self.true.by_column(), self.found.by_column()
        return Counter((tuple(true[dim]), tuple(found[dim])) for dim in true.keys() & found.keys())

    @cached_property
    def common_cells(self) -> Any:
        pairs = self.common_rows
        widths = np.zeros(pairs.nnz, np.int64)
        for (true, found), count in self.columns.items():
            widths += count * (np.isin(pairs.row, true) & np.isin(pairs.col, found))
        return coo_array((pairs.data * widths, pairs.coords), shape=pairs.shape)

    @cached_property
    def intersection(self) -> int:
        shared = _core.metrics.shared_cells(self.true.rows, self.found.rows, list(self.columns))
        return sum(cells * count for cells, count in zip(shared, self.columns.values(), strict=True))

    @property
    def union(self) -> int:
        return int(self.true.cells.sum() + self.found.cells.sum()) - self.intersection

    def e4sc(self) -> float:
        recall, precision = _best_f1(self.common_cells, self.true.cells, self.found.cells)
        return 2 * recall * precision / (recall + precision) if recall else 0.0

    def ce(self) -> float:
        return 1 - best_matching(self.common_cells) / self.union

    def rnia(self) -> float:
        return 1 - self.intersection / self.union

    def f1_recall(self) -> float:
        return _best_f1(self.common_rows, self.true.sizes, self.found.sizes)[0]

    def f1_precision(self) -> float:
        return _best_f1(self.common_rows, self.true.sizes, self.found.sizes)[1]

    def f1(self) -> float:
        pairs, true = self.common_rows, self.true
        order = np.lexsort((pairs.row, -pairs.data / true.sizes[pairs.row], pairs.col))
        best = order[np.unique(pairs.col[order], return_index=True)[1]]
        groups: list[list[int]] = [[] for _ in true.dims]
        for target, cluster in zip(pairs.row[best].tolist(), pairs.col[best].tolist(), strict=True):
            groups[target].append(cluster)
        merged = _core.metrics.unions(self.found.rows, groups)
        return float(np.mean(2 * overlaps(true.rows, merged).diagonal() / (true.sizes + merged.sizes())))


def _best_f1(common: Any, true: Indices, found: Indices) -> tuple[float, float]:
    """The mean, over the true and over the found clusters, of the best F1 with the other side."""
    if not common.nnz:
        return 0.0, 0.0
    scores = 2 * common.data / (true[common.row] + found[common.col])
    table = coo_array((scores, common.coords), shape=common.shape)
    return float(table.max(axis=1).sum() / len(true)), float(table.max(axis=0).sum() / len(found))


def e4sc(true: Clustering, found: Clustering) -> float:
    """How well clusters match in rows and in columns, from 0 to 1 (best).

    Each cluster gets its best F1 on cells with the other side. The result is the harmonic mean of
    the two sides' averages, so that missing and redundant clusters both cost.
    """
    return Comparison(true, found).e4sc()


def ce(true: Clustering, found: Clustering) -> float:
    """Clustering error: the share of cells outside the best one-to-one matching of clusters."""
    return Comparison(true, found).ce()


def rnia(true: Clustering, found: Clustering) -> float:
    """Relative non-intersecting area: the share of cells that one side covers more often."""
    return Comparison(true, found).rnia()


def f1(true: Clustering, found: Clustering) -> float:
    """The mean F1 on rows of each true cluster with the union of the found ones that map to it.

    A found cluster maps to the true one of which it holds the largest share, the first on a tie.
    """
    return Comparison(true, found).f1()


def f1_recall(true: Clustering, found: Clustering) -> float:
    """The mean, over the true clusters, of the best F1 on rows with a found one."""
    return Comparison(true, found).f1_recall()


def f1_precision(true: Clustering, found: Clustering) -> float:
    """The mean, over the found clusters, of the best F1 on rows with a true one."""
    return Comparison(true, found).f1_precision()


def coverage(true: Clustering, found: Clustering) -> float:
    """The share of all rows that are in some found cluster."""
    rows = as_pair(true, found)[1]._rows
    return _core.metrics.unions(rows, [range(len(rows))]).sizes()[0] / rows.n_rows
