"""The fields and views that a model makes of axes."""

import numpy as np

from multiclust import _core
from multiclust._linalg import span
from multiclust._types import Floats, Indices
from multiclust.centers import center_view, nearest
from multiclust.estimator import Features, Found
from multiclust.model import Linear, Measure

#: The principal axes that a search sees, where the number of clusters does not settle it.
SEARCH_AXES = 32
#: A search that works column by column takes no more of them.
MOST_COLUMNS = 128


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
