"""Principal axes, and the fields and views that a model makes of axes."""

from typing import Any, TypeAlias

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Indices
from multiclust.centers import center_view, nearest
from multiclust.estimator import Features, Found
from multiclust.model import Linear, Measure

#: A 2-D array, a sparse matrix or a linear operator.
Rows: TypeAlias = Any

#: A variance below this share of the largest is rounding error.
NEGLIGIBLE = 1e-13
#: The principal axes that a search sees, where the number of clusters does not settle it.
SEARCH_AXES = 32
#: A search that works column by column takes no more of them.
MOST_COLUMNS = 128


def principal_axes(
    rows: Rows, count: int, rng: np.random.Generator, rounds: int = 2
) -> tuple[Floats, Floats]:
    """At most ``count`` leading axes of rows about 0, one per row of the result, and their variances.

    A few axes of a wide table come from subspace iteration (Halko, Martinsson and Tropp, 2011).
    """
    frame = None if isinstance(rows, np.ndarray) else np.eye(min(rows.shape[1], 3 * (count + 4)))
    if rows.shape[1] > 3 * (count + 4):
        frame = rng.standard_normal((rows.shape[1], count + 4))
        for _ in range(rounds):
            frame = np.linalg.qr(((rows @ frame).T @ rows).T)[0]
    if frame is not None:
        rows = rows @ frame
    variances, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
    kept = np.arange(len(variances))[::-1][:count]
    kept = kept[: max(1, np.count_nonzero(variances > NEGLIGIBLE * variances[-1]))]
    return (vectors[:, kept] if frame is None else frame @ vectors[:, kept]).T, variances[kept]


def span(vectors: Floats) -> Floats:
    """Orthonormal axes for the rows' span, widest first."""
    _, lengths, axes = np.linalg.svd(vectors, full_matrices=False)
    return np.asarray(axes[lengths**2 > NEGLIGIBLE * lengths[0] ** 2])


def leading_columns(axes: Floats, variances: Floats) -> Indices:
    """The `MOST_COLUMNS` columns that vary most along the axes, in their order."""
    return np.sort(np.argsort(-variances @ axes**2, kind="stable")[:MOST_COLUMNS])


def add_axes(features: Features, name: str, axes: Floats, origin: Floats) -> list[str]:
    """Define a field for each coordinate of ``axes @ (x - origin)``."""
    names = []
    for index, axis in enumerate(axes, 1):
        terms = np.flatnonzero(axis).tolist() or [0]
        linear = Linear(features.dims(terms), axis[terms].tolist(), -float(axis @ origin))
        names.append(features.add(f"{name} {index}", linear))
    return names


def deciding_space(
    features: Features, name: str, matrix: Floats, origin: Floats, centers: Floats
) -> tuple[Features, Floats]:
    """For centres of ``matrix @ (x - origin)``: all rows, and the centres, on the axes where they differ."""
    axes = span(centers - centers[0]) if len(centers) > 1 else np.eye(1, len(matrix))
    return features.evaluate(add_axes(features, name, axes @ matrix, origin)), centers @ axes.T


def by_centers(features: Features, centers: Floats) -> Found:
    """The view in which a row joins its nearest centre. Centres that win no row are left out."""
    labels = nearest(features.table, centers)
    used = np.bincount(labels, minlength=len(centers)) > 0
    if not used.all():
        centers, labels = centers[used], (np.cumsum(used, dtype=np.int32) - 1)[labels]
    return Found([center_view(features, centers)], _core.RowSets.from_labels(labels, len(centers)), Measure())
