"""The normalised cut of a similarity Z Zᵀ, computed from its factors Z alone."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import diags_array, issparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.centers import kmeans, nearest

#: Up to this many factors, their Gram matrix is decomposed exactly.
MOST_EXACT = 1500
#: A direction with less than this share of the greatest singular value is rounding.
LEAST_STRENGTH = 1e-6
N_INIT = 5


def leading_axes(matrix: Any, weights: Floats, count: int) -> Floats:
    """The map from a row to its coordinates in the leading left singular vectors of the weighted rows."""
    scaled, width = diags_array(np.sqrt(weights)) @ matrix, matrix.shape[1]
    if width <= MOST_EXACT:
        gram = scaled.T @ scaled
        squares, axes = eigh(gram.toarray() if issparse(gram) else gram, driver="evd")
        strengths, axes = np.sqrt(np.maximum(squares[::-1][:count], 0)), axes[:, ::-1][:, :count]
    else:
        _core.check_memory(32.0 * sum(matrix.shape) * count, "the consensus", "lower n_clusters")
        _, strengths, transposed = randomized_svd(scaled, min(count, *matrix.shape), random_state=0)
        axes = transposed.T
    kept = strengths > LEAST_STRENGTH * strengths[0]
    return np.asarray(axes[:, kept] / strengths[kept])


def similarity_axes(factors: Any, weights: Floats, count: int) -> Floats:
    """`leading_axes` after each row's similarities are divided by their sum."""
    degrees = factors @ (weights @ factors)
    return leading_axes(factors, weights / np.where(degrees > 0, degrees, np.inf), count)


class SpectralCut(NamedTuple):
    """Labels any rows of factors: Ng, Jordan and Weiss's k-means on unit rows of the embedding."""

    axes: Floats
    centers: Floats

    @classmethod
    def fit(cls, factors: Any, weights: Floats, n_clusters: int, seed: int) -> "SpectralCut":
        axes = similarity_axes(factors, weights, n_clusters)
        points = normalize(factors @ axes)
        return cls(axes, kmeans(points, n_clusters, weights=weights, n_init=N_INIT, seed=seed).centers)

    def __call__(self, factors: Any) -> Labels:
        return nearest(normalize(factors @ self.axes), self.centers)
