"""Turns the core's boxes into a region view."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from multiclust import _core
from multiclust.estimator import Features, Found
from multiclust.model import Cluster, Measure, View

#: One cluster: its boxes, each a list of sides (feature, centre, deviation).
Boxes: TypeAlias = list[list[tuple[int, float, float]]]


def categorical(features: Features) -> list[bool]:
    """For each feature, whether it holds category codes."""
    return [categories is not None for categories in features.categories]


def in_given_order(features: Features, clusters: Sequence[Boxes], rows: _core.RowSets) -> Found:
    """One region view, with a centre for each box."""
    view = View([_cluster(features, boxes) for boxes in clusters], "region")
    # Only the deviations decide. This measure cannot overflow on the way.
    return Found([view], rows, Measure("chebychev"))


def most_specific_first(features: Features, clusters: Sequence[Boxes], rows: _core.RowSets) -> Found:
    """The same, by falling dimensionality, then falling size, then dims, then sides."""
    sizes, dims = rows.sizes(), [_dims(boxes) for boxes in clusters]
    order = sorted(range(len(clusters)), key=lambda i: (-len(dims[i]), -sizes[i], dims[i], clusters[i]))
    return in_given_order(features, [clusters[i] for i in order], rows.select(order))


def _dims(boxes: Boxes) -> list[int]:
    return sorted({feature for sides in boxes for feature, _, _ in sides})


def _cluster(features: Features, boxes: Boxes) -> Cluster:
    """A box has no limit in a feature that only its siblings use, and borrows a centre from them."""
    dims = _dims(boxes)
    borrowed = {feature: center for sides in boxes for feature, center, _ in sides}
    centers = np.tile([borrowed[feature] for feature in dims], (len(boxes), 1))
    deviations = np.full_like(centers, np.inf)
    for index, sides in enumerate(boxes):
        own, middles, reaches = zip(*sides, strict=True)
        slots = np.searchsorted(dims, own)
        centers[index, slots], deviations[index, slots] = middles, reaches
    return Cluster(features.dims(dims), centers, deviations)
