"""Decision rules as best views under the squared Euclidean distance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from multiclust._types import Floats
from multiclust.centers._engines import Mixture
from multiclust.estimator import Features, Found
from multiclust.model import Cluster, Constant, Measure, View


def _with_offsets(features: Features, clusters: Sequence[Cluster], offsets: Floats | None) -> list[Cluster]:
    """Add to each cluster's distances and radii, through a field that is always 0."""
    if offsets is None or not np.ptp(offsets):
        return list(clusters)
    zero = features.add("offset", Constant(0.0))
    return [
        replace(
            cluster,
            dims=[*cluster.dims, zero],
            centers=np.c_[cluster.centers, [root]],
            radii=None if cluster.radii is None else cluster.radii + root * root,
        )
        for cluster, root in zip(clusters, np.sqrt(offsets - np.min(offsets)), strict=True)
    ]


def center_view(
    features: Features,
    centers: Floats,
    dims: Sequence[str] | None = None,
    *,
    offsets: Floats | None = None,
    columns: Sequence[str] | None = None,
) -> View:
    """A row joins the cluster with the least ‖x - centre‖² + offset.

    ``dims`` are the fields that the centres are in, by default the features. ``columns``
    declares the relevant columns.
    """
    clusters = [Cluster(features.names if dims is None else dims, one, columns=columns) for one in centers]
    return View(_with_offsets(features, clusters, offsets))


def mapped_view(
    features: Features,
    centers: Floats,
    maps: Sequence[Floats] | Floats,
    *,
    name: str = "axis",
    offsets: Floats | None = None,
    radius: float | None = None,
    columns: Sequence[Sequence[str]] | None = None,
) -> View:
    """A row joins the cluster with the least ‖map (x - centre)‖² + offset; each has its own map.

    With a ``radius``, the row is noise if the winner's first term exceeds it. ``columns``
    declares each cluster's relevant columns, and ``name`` names the derived fields.
    """
    clusters = []
    for label, (center, matrix) in enumerate(zip(centers, maps, strict=True)):
        dims = features.add_linear(f"cluster_{label} {name}", matrix, center)
        radii = None if radius is None else np.array([radius])
        relevant = None if columns is None else columns[label]
        clusters.append(Cluster(dims, np.zeros(len(dims)), radii=radii, columns=relevant))
    return View(_with_offsets(features, clusters, offsets), bounded=None if radius is None else "own")


def gaussian_view(
    features: Features,
    mixture: Mixture,
    *,
    outlier_level: float | None = None,
    columns: Sequence[Sequence[str]] | None = None,
) -> View:
    """A row joins its most probable component of a mixture over the features.

    With an ``outlier_level`` such as 0.001, it is noise if it lies where that share of the
    component's own rows would: beyond the chi-square quantile of the Mahalanobis distance.
    """
    weights = np.maximum(mixture.weights, np.finfo(np.float64).tiny)
    maps, heights = mixture._replace(weights=weights).whitened()
    radius = None if outlier_level is None else float(chdtri(features.n_features, outlier_level))
    return mapped_view(
        features, mixture.means, maps, name="whitened", offsets=-2 * heights, radius=radius, columns=columns
    )


def scored(features: Features, views: Sequence[View]) -> Found:
    """The result whose last assignment step is the scorer's, so that the model is exact."""
    return Found(views, features.score(views, Measure()), Measure())


def in_scoring_order(features: Features) -> Features:
    """The features in the order in which a model adds their terms, which decides near ties."""
    place = {name: index for index, name in enumerate(features.schema.sources)}
    return features.select(sorted(range(features.n_features), key=lambda j: place[features.names[j]]))
