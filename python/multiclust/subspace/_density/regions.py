"""Density clusters as a region view: centres with radii, by Euclidean distance."""

from collections.abc import Iterable
from typing import TypeAlias

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Features, Found
from multiclust.model import Cluster, Measure, View

#: A cluster's features, centres and radii.
Balls: TypeAlias = tuple[list[int], Floats, Floats]
#: What the core finds: each cluster's rows, and its balls.
Regions: TypeAlias = tuple[_core.RowSets, list[Balls]]

EUCLIDEAN = Measure("euclidean")


def region_view(features: Features, balls: Iterable[Balls]) -> View:
    """One view of these clusters, in their order."""
    clusters = [Cluster(features.dims(dims), centers, radii=radii) for dims, centers, radii in balls]
    return View(clusters, "region")


def as_found(features: Features, regions: Regions) -> Found:
    """The result of a method that gives one view."""
    rows, balls = regions
    return Found([region_view(features, balls)], rows, EUCLIDEAN)
