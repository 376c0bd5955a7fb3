"""Measures that look at the table as well as at the labels. They take numbers without gaps."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from multiclust._types import Floats, Labels, TableLike
from multiclust.metrics._pairs import jaccard_dissimilarity
from multiclust.metrics._tables import Clustering, as_assignment

_BLOCK = 512


def _numbers(X: TableLike) -> Floats:
    values = np.asarray(X, float)
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise ValueError(
            "X must be a table of finite numbers; drop or fill the gaps, and code the categories"
        )
    return values


def _labels(clustering: Clustering, X: Floats) -> Labels:
    assignment = as_assignment(clustering)
    if (assignment.n_rows, len(assignment.views)) != (len(X), 1):
        raise ValueError(f"expected one labeling of {len(X):,} rows, not {assignment!r}")
    return assignment.labels[:, 0]


def adco(
    true: Clustering, found: Clustering, X: TableLike, X_found: TableLike = None, *, n_bins: int = 10
) -> float:
    """How alike two clusterings lie in the columns, from 0 to 1 (the same).

    A cluster's profile counts its rows in equal bins of every column; the best one-to-one matching
    of profiles is scored. ``found`` may label other rows, ``X_found``. Bae, Bailey and Dong, 2010.
    """
    tables = [_numbers(X)] * 2 if X_found is None else [_numbers(X), _numbers(X_found)]
    if not 1 <= n_bins <= 10_000 or tables[0].shape[1] != tables[1].shape[1]:
        raise ValueError("n_bins must be from 1 to 10,000, and both tables must have the same columns")
    low, high = np.minimum(*(t.min(axis=0) for t in tables)), np.maximum(*(t.max(axis=0) for t in tables))

    def profiles(table: Floats, labels: Labels) -> Floats:
        rows, count = labels >= 0, labels.max() + 1
        parts = [np.zeros((count, 0))]
        for j in np.flatnonzero(low < high):
            bins = np.minimum((table[rows, j] - low[j]) / (high[j] - low[j]) * n_bins, n_bins - 1).astype(int)
            parts.append(
                np.bincount(labels[rows] * n_bins + bins, minlength=count * n_bins).reshape(-1, n_bins)
            )
        return np.hstack(parts)

    one, other = (profiles(t, _labels(c, t)) for t, c in zip(tables, (true, found), strict=True))
    products, most = one @ other.T, max((one**2).sum(), (other**2).sum())
    if not most:
        raise ValueError("ADCO needs a cluster, and a column that is not constant")
    return float(products[linear_sum_assignment(products, maximize=True)].sum() / most)


def dunn(X: TableLike, found: Clustering) -> float:
    """The least distance between two clusters over the greatest within one. Higher is better.

    It is exact, and skips the pairs that cannot matter; in many columns that may be few of them.
    """
    X = _numbers(X)
    labels = _labels(found, X)
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    clusters = np.split(X[order], np.flatnonzero(np.diff(labels[order])) + 1)
    diameter = 0.0
    for points in clusters if len(clusters) > 1 else ():
        diameter = _widest(points, diameter)
    if not diameter:
        raise ValueError("Dunn's index needs two clusters, and two different rows in one of them")
    return _closest(clusters, np.inf) / diameter


def _widest(points: Floats, best: float) -> float:
    """The diameter, if above ``best``. Two rows are no further apart than their radii add up to."""
    points = np.unique(points, axis=0)
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    order = np.argsort(-radii)
    points, radii = points[order], radii[order]
    start = 0
    while start < len(points) and 2 * radii[start] > best:
        end = int(np.searchsorted(-radii, radii[start] - best, "right"))
        step = max(1, min(start, _BLOCK**2 // max(1, end - start)))
        best = max(best, float(cdist(points[start : start + step], points[start:end]).max(initial=0)))
        start += step
    return best


def _closest(clusters: list[Floats], best: float) -> float:
    """The least distance between clusters, if below ``best``: between two halves, then within each."""
    if len(clusters) < 2:
        return best
    halves = clusters[: len(clusters) // 2], clusters[len(clusters) // 2 :]
    tree, queries = KDTree(np.unique(np.vstack(halves[0]), axis=0)), np.vstack(halves[1])
    for block in np.array_split(queries, len(queries) // _BLOCK + 1):
        best = min(best, float(tree.query(block, distance_upper_bound=best)[0].min()))
    return _closest(halves[1], _closest(halves[0], best))


def dq(given: Clustering, found: Clustering, X: TableLike) -> float:
    """The harmonic mean of `jaccard_dissimilarity` to a given clustering and `dunn`.

    Dunn's index has no upper bound, so compare it only on one table. Bae and Bailey, 2006.
    """
    novelty, quality = jaccard_dissimilarity(given, found), dunn(X, found)
    return 2 * novelty * quality / (novelty + quality) if novelty else 0.0
