"""The given clustering, and what is left of the rows once it is explained away."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.sparse.linalg import aslinearoperator

from multiclust._linalg import Rows, principal_axes, span
from multiclust._types import Floats, Indices, Labels
from multiclust.alternative._axes import MOST_COLUMNS, SEARCH_AXES
from multiclust.alternative._sampling import draw_seed
from multiclust.centers import kmeans


def renumbered(labels: Labels | Indices) -> Labels:
    """Labels 0, 1, ... in the order of their first rows, so that names never matter; -1 stays."""
    codes = labels + np.int64(1)
    if codes.max() > len(codes):
        codes = np.unique(np.r_[0, codes], return_inverse=True)[1][1:]
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    first[0] = -1
    return np.asarray(np.argsort(np.argsort(first)) - 1, np.int32).take(codes)


def crossed(labelings: Iterable[Labels]) -> Labels:
    """A label for each combination that occurs; -1 where every labeling has -1."""
    joint, *others = labelings
    for labels in others:
        joint = renumbered((joint + np.int64(1)) * (int(labels.max()) + 2) + labels)
    return joint


def indicator(labels: Labels) -> Any:
    """A sparse 0/1 matrix of classes by rows."""
    rows = np.flatnonzero(labels >= 0)
    return csr_array((np.ones(len(rows)), (labels[rows], rows)), shape=(labels.max() + 1, len(labels)))


def class_means(X: Rows, labels: Labels) -> Floats:
    """The mean of each class."""
    members = indicator(labels)
    sums = members @ X
    return np.asarray((sums.toarray() if issparse(sums) else sums) / members.sum(axis=1).clip(1)[:, None])


def filled(X: Rows, labels: Labels) -> Labels:
    """The labels, with each row of unknown class in the class with the nearest mean."""
    labels, unknown = labels.copy(), np.flatnonzero(labels < 0)
    if len(unknown):
        means = class_means(X, labels)
        labels[unknown] = (X[unknown] @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)
    return labels


def _completed(X: Rows, labels: Labels) -> Labels:
    """The `filled` labels, unless the unknown rows lie so far out that they seem a class of their own."""
    known, count = labels >= 0, int(labels.max()) + 1
    if known.all() or count < 2:
        return labels
    full, means, n_known = filled(X, labels), class_means(X, labels), int(known.sum())
    if n_known == count:
        return full
    squares = (X * X).sum(axis=1) + ((means**2).sum(axis=1) - 2 * (X @ means.T))[np.arange(len(full)), full]
    # A mean lies nearer to the rows that made it than to other rows of its class.
    expected = squares[known].mean() * (n_known + count) / (n_known - count)
    return full if squares[~known].mean() <= 2 * expected else labels


class Known:
    """One or more labelings of the same rows, with -1 for unknown."""

    def __init__(self, labelings: Iterable[Labels]) -> None:
        #: A row per labeling.
        self.labelings: Labels = np.array([renumbered(labels) for labels in labelings])

    @cached_property
    def classes(self) -> Labels:
        """The labelings as one."""
        return crossed(self.labelings)

    def take(self, rows: Indices) -> "Known":
        return Known(self.labelings[:, rows])

    def completed(self, X: Rows) -> "Known":
        """With the unknown rows in the given classes, where they resemble the known rows."""
        return Known(_completed(X, labels) for labels in self.labelings)


class Residual:
    """The rows less the means of their given classes. A sparse table stays sparse.

    A row of unknown class counts as one of the class with the nearest mean.
    """

    #: Directions kept beyond two per cluster, and the rounds of subspace iteration that find them.
    SPARE, ROUNDS = 6, 4

    def __init__(self, X: Rows, known: Known) -> None:
        self.X, self.classes = X, known.classes.copy()
        if self.classes.max() + 1 == len(self.classes):
            # Classes of one row would leave nothing to cluster.
            self.classes[:] = 0
        self.classes = filled(X, self.classes)
        self.means = class_means(X, self.classes)

    @cached_property
    def rest(self) -> Rows:
        if issparse(self.X):
            members = aslinearoperator(indicator(self.classes).T)
            return aslinearoperator(self.X) - members @ aslinearoperator(self.means)
        return self.X - self.means[self.classes]

    @cached_property
    def between(self) -> Floats:
        """A matrix M such that MᵀM is the scatter between the classes."""
        sizes = np.bincount(self.classes)
        return np.asarray((self.means - sizes @ self.means / sizes.sum()) * np.sqrt(sizes)[:, None])

    @cached_property
    def within(self) -> Floats:
        """For a dense table, each column's scatter within the classes."""
        return np.asarray(np.einsum("ij,ij->j", self.rest, self.rest))

    def explained(self, labels: Labels) -> float:
        """The share of a dense table's variance within the given classes that these clusters explain."""
        between = np.bincount(labels) @ (class_means(self.rest, labels) ** 2).sum(axis=1)
        return float(between / (self.within.sum() or 1.0))

    def leading(self, n_clusters: int, rng: np.random.Generator) -> Floats:
        """The rows' coordinates along the leading axes."""
        axes, _ = principal_axes(self.rest, 2 * n_clusters + self.SPARE, rng, self.ROUNDS)
        return np.asarray(self.rest @ axes.T)

    def widest_variance(self, rng: np.random.Generator) -> float:
        """The variance along the leading axis."""
        return float(principal_axes(self.rest, 1, rng, self.ROUNDS)[1][0])

    def frame(self, n_clusters: int, rng: np.random.Generator) -> Floats:
        """Orthonormal axes: the columns or, of many, the leading axes within and between the classes."""
        if self.X.shape[1] <= MOST_COLUMNS:
            return np.eye(self.X.shape[1])
        count = max(SEARCH_AXES, 2 * n_clusters)
        parts = [principal_axes(rows, count, rng, self.ROUNDS)[0] for rows in (self.rest, self.between)]
        return span(np.concatenate(parts))

    def approximated(self, n_clusters: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Two factors of a dense table: 1 and the scores in its `frame`, and its mean and that frame."""
        frame, mean = self.frame(n_clusters, rng), self.X.mean(axis=0)
        return np.c_[np.ones(len(self.X)), self.X @ frame.T - frame @ mean], np.r_[mean[None], frame]

    def start(self, n_clusters: int, rng: np.random.Generator) -> Labels:
        """k-means on what the given classes leave unexplained: a start that knows nothing of them."""
        return kmeans(self.leading(n_clusters, rng), n_clusters, n_init=5, seed=draw_seed(rng)).labels
