"""Linear maps under which the given clustering is hard to see, followed by any clusterer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from multiclust import _core
from multiclust._messages import listing
from multiclust._types import Floats, Indices, Labels
from multiclust.alternative._given.base import GivenEstimator, Sample
from multiclust.alternative._given.known import Known, draw_seed
from multiclust.alternative._transform import Transforming
from multiclust.centers import KMeans, moments
from multiclust.estimator import Count, Features, Found, NonNegative, Share
from multiclust.estimator.wrapping import run_clusterer

#: Eigenvalues below this share of the largest are rounding.
NEGLIGIBLE = 1e-10
#: The values that are copied at a time.
BLOCK = 2**20


def matrix_power(matrix: Floats, exponent: float, floor: float = 0.0) -> Floats:
    """A power of a symmetric matrix, 0 in its null space. Other eigenvalues are at least ``floor``."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > NEGLIGIBLE * values[-1]
    return np.asarray((vectors[:, kept] * np.maximum(values[kept], floor) ** exponent) @ vectors[:, kept].T)


def flipped(transformation: Floats) -> Floats:
    """The map that stretches what this one compresses: its singular values, inverted."""
    left, values, right = np.linalg.svd(transformation)
    width = len(right)
    values = np.r_[values, np.zeros(width - len(values))].clip(np.sqrt(NEGLIGIBLE) * values[0])
    return np.asarray(((left if len(left) == width else right.T) / values) @ right)


def _scatter(features: Features, classes: Labels, means: Floats, rows: Indices) -> Floats:
    """The scatter of some rows about the means of their classes."""
    total = np.zeros((features.n_features,) * 2)
    for block in np.array_split(rows, 1 + len(rows) * features.n_features // BLOCK):
        rest = features.matrix(block) - means[classes[block]]
        total += rest.T @ rest
    return total


class _Mapped(Transforming, GivenEstimator):
    """Clusters ``matrix_ @ (x - mean_)``. A method implements ``_matrix``."""

    clusterer: Any = None

    def _matrix(self, features: Features, known: Known, sizes: Floats, means: Floats) -> Floats:
        """The map, from the sizes and means of the given classes."""
        raise NotImplementedError

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        width = features.n_features
        _core.check_memory(
            200.0 * width**2 + 8.0 * width * features.n_rows, "the mapped table", "choose fewer columns"
        )
        sizes, means, _ = moments(features.table, known.classes, diagonal=True)
        self.mean_ = sizes @ means / sizes.sum()
        self.matrix_ = self._matrix(features, known, sizes, means)
        if not self.matrix_.any():
            features.notes.append(
                "The given clusters leave nothing to learn a map from, so none was applied."
            )
            self.matrix_ = np.eye(width)
        names = features.add_linear("axis", self.matrix_, self.mean_)
        self._keep_space(features, names)
        seed = draw_seed(rng)
        default = KMeans(self.n_clusters, n_init=10, random_state=seed)
        mapped = replace(features.evaluate(names), given=None)
        return run_clusterer(default if self.clusterer is None else self.clusterer, mapped, seed=seed)


class InverseMetric(_Mapped):
    """Use to let any clusterer find an alternative, in a space that hides the given clustering.

    Davidson and Qi (2008). It learns a map under which the given clusters are easy to see, and
    inverts the map's singular values. ``transform`` applies the result, ``matrix_``.

    Parameters
    ----------
    n_clusters : int
        For the default clusterer.
    clusterer : estimator, optional
        Ours or scikit-learn's. By default k-means.
    learner : estimator or array of shape (n_axes, n_features), optional
        A metric learner with ``fit(X, y)`` and ``components_``, or its map. By default the map
        that whitens the given clusters.
    max_rows : int
        A learner sees a sample of at most this size.
    """

    learner: Any = None
    max_rows: Count = 2000

    def _matrix(self, features: Features, known: Known, sizes: Floats, means: Floats) -> Floats:
        if self.learner is None:
            within = _scatter(features, known.classes, means, np.flatnonzero(known.classes >= 0))
            return matrix_power(within / sizes.sum(), 0.5)
        learned = self.learner
        if hasattr(learned, "fit"):
            sample = Sample(features, known, self.max_rows, np.random.default_rng(self._seed()))
            labelled = sample.known.classes >= 0
            fitted = clone(learned).fit(sample.centred()[0][labelled], sample.known.classes[labelled])
            learned = getattr(fitted, "components_", None)
        matrix = np.asarray(learned)
        usable = matrix.dtype.kind in "iuf" and np.isfinite(matrix).all() and matrix.any()
        if not usable or matrix.shape[1:] != (features.n_features,):
            raise ValueError(
                f"learner must be a finite matrix with {features.n_features} columns and not all 0, "
                "or an estimator that leaves one in components_"
            )
        return flipped(matrix)


class AlternativeTransform(_Mapped):
    """Use to let any clusterer find an alternative, while keeping some given clusters if you wish.

    Qi and Davidson (2009). Its map stays close to the data while drawing each row toward the
    given clusters that it is not in. ``transform`` applies the map, ``matrix_``.

    Parameters
    ----------
    n_clusters : int
        For the default clusterer.
    clusterer : estimator, optional
        Ours or scikit-learn's. By default k-means.
    keep : list of str or int, optional
        The labels of given clusters that should stay together and apart from the rest.
    strength : float
        The paper's a. More favours novelty over quality, and 0 leaves distances as they are.
    noise_floor : float
        No direction is stretched more than one with this share of the greatest variance within
        the given clusters. 0 is the paper's map, which inflates noise.
    """

    keep: Sequence[str | int] | None = None
    strength: NonNegative = 2.0
    noise_floor: Share = 0.25

    def _matrix(self, features: Features, known: Known, sizes: Floats, means: Floats) -> Floats:
        classes, kept = known.classes, self._kept(features, known)
        if len(sizes) < 2 and features.given is not None:
            raise ValueError("y must hold two or more clusters, since rows are drawn toward the other ones")
        stay, leave = (
            _scatter(features, classes, means, np.flatnonzero((classes >= 0) & side[classes]))
            for side in (kept, ~kept)
        )
        # Σ over rows and the other classes of (x - mean)(x - mean)ᵀ, from the classes' moments.
        counts, centers = sizes[~kept], means[~kept] - self.mean_
        centers -= counts @ centers / max(1.0, counts.sum())
        within = stay + (len(counts) - 1) * leave
        between = (centers.T * (len(counts) * counts + counts.sum())) @ centers
        floor = self.noise_floor * np.linalg.eigvalsh(within)[-1] / sizes.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = matrix_power((within + between) / sizes.sum(), -self.strength / 4, floor)
        if not np.isfinite(matrix).all():
            raise ValueError("the map overflows; lower strength, or set scale='standard'")
        return matrix

    def _kept(self, features: Features, known: Known) -> Any:
        """A mask of the given classes that ``keep`` names."""
        kept = np.zeros(known.classes.max() + 1, bool)
        if self.keep is None or not len(self.keep):
            return kept
        if features.given is None or len(features.given.views) > 1:
            raise ValueError("keep names clusters of y, which must then be a single labeling")
        clusters = {cluster.name: cluster for cluster in features.given.clusters}
        for label in self.keep:
            # Labels with gaps arrive as floats, and a model's clusters have names of their own.
            names = [name for name in (f"{label}", f"{label}.0", f"cluster_{label}") if name in clusters]
            if not names:
                raise ValueError(f"keep names {label!r}, but the clusters of y are {listing(clusters)}")
            kept[known.classes[clusters[names[0]].rows]] = True
        return kept
