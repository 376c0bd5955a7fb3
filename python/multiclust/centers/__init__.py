"""k-means, moments and Gaussian mixtures, and the views that describe their results."""

from multiclust.centers._engines import (
    Mixture,
    MixtureFit,
    Moments,
    Partition,
    expect,
    fit_mixture,
    kmeans,
    maximize,
    moments,
    nearest,
    own_distances,
)
from multiclust.centers._kmeans import KMeans
from multiclust.centers._surrogate import extend, surrogate
from multiclust.centers._views import center_view, gaussian_view, mapped_view, scored

__all__ = [
    "KMeans",
    "Mixture",
    "MixtureFit",
    "Moments",
    "Partition",
    "center_view",
    "expect",
    "extend",
    "fit_mixture",
    "gaussian_view",
    "kmeans",
    "mapped_view",
    "maximize",
    "moments",
    "nearest",
    "own_distances",
    "scored",
    "surrogate",
]
