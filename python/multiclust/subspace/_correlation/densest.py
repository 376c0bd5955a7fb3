"""DensEst: the rows in a region, estimated without looking at them again."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from multiclust import _core
from multiclust._frame import as_frame
from multiclust._messages import listing
from multiclust._runtime import running
from multiclust._types import Floats, TableLike
from multiclust.estimator.base import _check_shape
from multiclust.estimator.parameters import check_value
from multiclust.estimator.prepare import prepare
from multiclust.estimator.roles import assign_roles
from multiclust.model.inputs import to_text
from multiclust.subspace._grid.axes import BinCount, as_cuts, whole_axes
from multiclust.subspace._grid.source import LocalSource


class DensEst(BaseEstimator):  # type: ignore[misc]
    """Estimates how many rows lie in a box of any subspace, from histograms of pairs of columns.

    The columns of a box are joined by the tree of their strongest dependences, and taken to be
    otherwise independent (Müller, Assent, Krieger, Günnemann and Seidl, 2009). That is exact for
    whole bins of one or two columns. Beyond that it is no bound: rank with it, but do not prune.

    Parameters
    ----------
    n_bins : int
        Bins of equal width per column. Each category is a bin.
    columns : list of str or int, optional
        Use only these columns.
    n_jobs : int, optional

    Attributes
    ----------
    edges_ : dict
        The edges of the bins of each column in use.

    Examples
    --------
    >>> table = {"age": [20, 30, 40, 50], "channel": ["web", "web", "store", "web"]}
    >>> DensEst(n_bins=50).fit(table).estimate({"age": (25, None), "channel": "web"})
    2.0
    """

    def __init__(
        self, n_bins: int = 10, *, columns: Sequence[str | int] | None = None, n_jobs: int | None = None
    ) -> None:
        self.n_bins, self.columns, self.n_jobs = n_bins, columns, n_jobs

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Count the rows in the bins of every column and every pair of columns."""
        check_value("n_bins", BinCount, self.n_bins)
        frame = as_frame(X)
        _check_shape(frame)
        with running(self.n_jobs):
            features = prepare(
                frame, assign_roles(frame, self.columns, [], [], None)[0], None, "keep", "codes"
            )
            if not features.n_features:
                raise ValueError("no column is left to count in; see columns")
            source = LocalSource(features)
            self._axes = whole_axes(source, self.n_bins)
            cuts = [as_cuts(axis.edges).tolist() for axis in self._axes]
            counts = _core.correlation.pair_histograms(features.table, cuts)
        sizes = [len(axis.counts) for axis in self._axes]
        shapes = {(i, j): (sizes[i], sizes[j]) for i in range(len(sizes)) for j in range(i)}
        parts = np.split(counts, np.cumsum([math.prod(shape) for shape in shapes.values()], dtype=int))
        self._pairs = {pair: part.reshape(shapes[pair]) for pair, part in zip(shapes, parts, strict=False)}
        names = [features.columns([position])[0] for position in range(features.n_features)]
        self._positions: dict[str | int, int] = {name: j for j, name in enumerate(names)}
        self._positions.update((frame.names.index(name), j) for j, name in enumerate(names))
        self._categories, self._whole = features.categories, [extent.whole for extent in source.extents]
        self.edges_ = {name: axis.edges for name, axis in zip(names, self._axes, strict=True)}
        self.n_rows_ = frame.n_rows
        return self

    def estimate(self, region: Mapping[str | int, Any]) -> float:
        """The expected number of rows in a region.

        ``region`` maps a column's name or position to ``(low, high)``, where ``None`` is no limit,
        or to one or more categories. Rows are taken to be even within a bin; a gap is in no region.
        """
        check_is_fitted(self, "edges_")
        if unknown := [column for column in region if column not in self._positions]:
            raise ValueError(f"{listing(unknown)} is not among the columns in use ({listing(self.edges_)})")
        bins = {self._positions[column]: self._shares(column, limits) for column, limits in region.items()}
        dims = sorted(bins)
        single = np.array([bins[j] @ self._axes[j].counts for j in dims]) / self.n_rows_
        if len(dims) < 2 or not single.all():
            return float(self.n_rows_ * single.prod())
        independent, joint = np.outer(single, single), np.zeros((len(dims), len(dims)))
        for (b, j), (a, i) in combinations(enumerate(dims), 2):
            joint[a, b] = bins[i] @ self._pairs[i, j] @ bins[j] / self.n_rows_
        dependence = (joint - independent) ** 2 / independent
        # Zero is no edge to SciPy, so every cost is kept below it.
        edges = minimum_spanning_tree(np.tril(-1 - dependence, -1)).nonzero()
        lifts = (joint + joint.T)[edges] / independent[edges]
        return self.n_rows_ * math.exp(np.log(single).sum() + np.log(lifts).sum()) if lifts.all() else 0.0

    def _shares(self, column: str | int, limits: Any) -> Floats:
        """The share of each of a column's bins that is inside the limits."""
        position = self._positions[column]
        if categories := self._categories[position]:
            wanted = set(map(to_text, [limits] if np.isscalar(limits) else limits))
            if unknown := wanted.difference(map(to_text, categories)):
                raise ValueError(f"{column!r} has no category {listing(unknown)}, only {listing(categories)}")
            return np.array([to_text(category) in wanted for category in categories], float)
        try:
            low, high = (
                float(end if x is None else x) for x, end in zip(limits, ("-inf", "inf"), strict=True)
            )
        except (TypeError, ValueError):
            low = high = math.nan
        if not low <= high:
            raise ValueError(f"{column!r} needs (low, high) with low at most high, not {limits!r}")
        if self._whole[position]:
            low, high = np.ceil(low) - 0.5, np.floor(high) + 0.5
        edges = self._axes[position].edges
        return np.diff(edges.clip(low, high)) / np.diff(edges)
