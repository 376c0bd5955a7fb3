"""Linear maps under which the given clustering is hard to see, followed by any clusterer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from multiclust import _core
from multiclust._linalg import span
from multiclust._messages import listing
from multiclust._types import Floats, Labels
from multiclust.alternative._axes import MOST_COLUMNS, add_axes, by_centers, deciding_space
from multiclust.alternative._given.base import GivenEstimator, Sample
from multiclust.alternative._given.known import Known, Residual
from multiclust.alternative._sampling import ROWS_PER_CLUSTER, draw_seed
from multiclust.alternative._transform import Transforming
from multiclust.centers import kmeans, moments
from multiclust.estimator import Count, Features, Found, NonNegative, Share
from multiclust.estimator.wrapping import run_clusterer
from multiclust.metrics import labelings_score

#: Eigenvalues below this share of the largest are rounding.
NEGLIGIBLE = 1e-10
#: The values that are copied at a time.
BLOCK = 2**17
#: The sample for the starts of k-means has at least so many rows, and so many values.
START_ROWS, START_VALUES = 4000, 2**19
#: From this NMI on, a result repeats the given clustering.
REPEAT = 0.25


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


class _Classes:
    """The moments of the given classes along the axes of a frame, about the mean of their rows."""

    def __init__(self, features: Features, labels: Labels, frame: Floats) -> None:
        self.features, self.labels, self.frame = features, labels, frame
        self.sizes, self._means, _ = moments(features.table, labels, diagonal=True)
        self.origin = self.sizes @ self._means / self.sizes.sum()
        self.means = (self._means - self.origin) @ frame.T

    def scatter(self, chosen: NDArray[np.bool_]) -> Floats:
        """The scatter of some classes' rows about their means, over the number of rows in all classes."""
        rows, total = np.flatnonzero(np.r_[chosen, False][self.labels]), np.zeros((len(self.frame),) * 2)
        for block in np.array_split(rows, 1 + len(rows) * self.features.n_features // BLOCK):
            rest = self.features.matrix(block)
            rest -= self._means.take(self.labels[block], axis=0)
            if self.features.n_features > MOST_COLUMNS:
                rest = rest @ self.frame.T
            total += rest.T @ rest
        return np.asarray(total / self.sizes.sum())


class _Mapped(Transforming, GivenEstimator):
    """Clusters ``matrix_ @ (x - mean_)``. A method implements ``_matrix``."""

    clusterer: Any = None

    def _matrix(self, classes: _Classes, known: Known) -> Floats:
        """The map of the features."""
        raise NotImplementedError

    def _wants_no_repeat(self) -> bool:
        """Whether the settings ask for a result with nothing of the given clustering."""
        raise NotImplementedError

    def _reads_n_clusters(self) -> bool:
        return self.clusterer is None

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        size = max(START_ROWS, START_VALUES // features.n_features, ROWS_PER_CLUSTER * self.n_clusters)
        sample = Sample(features, known, size, rng, noted=False)
        frame = Residual(sample.centred, sample.known).frame(self.n_clusters, rng)
        classes = _Classes(features, known.classes, frame)
        self.mean_, self.matrix_ = classes.origin, self._matrix(classes, known)
        if not self.matrix_.any():
            features.notes.append(
                "The given clusters leave nothing to learn a map from, so none was applied."
            )
            self.matrix_ = frame
        found, names = self._cluster(sample, self.matrix_, "axis")
        if self._wants_no_repeat() and (likeness := _likeness(sample, found)) >= REPEAT:
            # A map can only shrink the given clusters, and a clusterer may weigh or pick its own axes.
            given = span(classes.means @ frame @ self.matrix_.T)[: min(len(classes.sizes), len(names)) - 1]
            matrix = self.matrix_ - given.T @ (given @ self.matrix_)
            second = self._cluster(sample, matrix, "remaining axis")
            if len(second[0].rows) > 1 and _likeness(sample, second[0]) < likeness:
                features.notes.append("The given clusters came back, so their directions were removed.")
                self.matrix_, (found, names) = matrix, second
        self._keep_space(features, names)
        return found

    def _cluster(self, sample: Sample, matrix: Floats, name: str) -> tuple[Found, list[str]]:
        """The clusters of all rows under a map, and its fields."""
        features, seed = sample.features, draw_seed(sample.rng)
        names = add_axes(features, name, matrix, self.mean_)
        if self.clusterer is not None:
            _core.check_memory(8.0 * len(names) * features.n_rows, "the mapped table", "choose fewer columns")
            return run_clusterer(
                self.clusterer, replace(features.evaluate(names), given=None), seed=seed
            ), names
        centers = kmeans(sample.centred @ matrix.T, self.n_clusters, n_init=10, seed=seed).centers
        space, centers = deciding_space(features, "score", matrix, sample.mean, centers)
        return by_centers(space, kmeans(space.table, centers).centers), names


def _likeness(sample: Sample, found: Found) -> float:
    """The greatest NMI of the result with a given labeling."""
    labels = found.rows.labels()[sample.rows] + 1
    pairs = [(given[given >= 0], labels[given >= 0]) for given in sample.known.labelings if given.max() > 0]
    return max((labelings_score(*pair) for pair in pairs), default=0.0)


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
    sample_size : int
        A learner sees a sample of at most this size.
    """

    learner: Any = None
    sample_size: Count = 2000

    def _wants_no_repeat(self) -> bool:
        return self.learner is None

    def _keeps_units(self) -> bool:
        return self.learner is not None and not hasattr(self.learner, "fit")

    def _matrix(self, classes: _Classes, known: Known) -> Floats:
        if self.learner is None:
            return matrix_power(classes.scatter(classes.sizes > 0), 0.5) @ classes.frame
        features = classes.features
        _core.check_memory(200.0 * features.n_features**2, "the learner's map", "choose fewer columns")
        learned = self.learner
        if hasattr(learned, "fit"):
            sample = Sample(features, known, self.sample_size, np.random.default_rng(self._seed()))
            labelled = sample.known.classes >= 0
            fitted = clone(learned).fit(sample.centred[labelled], sample.known.classes[labelled])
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

    def _wants_no_repeat(self) -> bool:
        return bool(self.strength) and (self.keep is None or not len(self.keep))

    def _matrix(self, classes: _Classes, known: Known) -> Floats:
        kept = self._kept(classes.features, known)
        if len(kept) < 2 and classes.features.given is not None:
            raise ValueError("y must hold two or more clusters, since rows are drawn toward the other ones")
        # The mean over rows of Σ (x - mean)(x - mean)ᵀ over the other classes, from the classes' moments.
        shares, centers = classes.sizes[~kept] / classes.sizes.sum(), classes.means[~kept]
        centers -= shares @ centers / (shares.sum() or 1.0)
        within = classes.scatter(kept) + (len(shares) - 1) * classes.scatter(~kept)
        between = (centers.T * (len(shares) * shares + shares.sum())) @ centers
        floor = self.noise_floor * np.linalg.eigvalsh(within)[-1]
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = matrix_power(within + between, -self.strength / 4, floor) @ classes.frame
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
