"""The core's k-means, moments and EM. Each takes a 2-D array or a core table, with no gaps."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from multiclust import _core
from multiclust._messages import check_choice
from multiclust._types import Floats, Labels

Data: TypeAlias = _core.Table | ArrayLike
Covariance: TypeAlias = Literal["full", "diagonal", "tied"]


class Partition(NamedTuple):
    """The result of k-means. Every row has its nearest centre, and every centre has a row."""

    centers: Floats
    labels: Labels
    #: The weighted sum of squared distances.
    inertia: float
    n_iter: int


class Moments(NamedTuple):
    """Per group: its weight, its mean, and Σ w (x - mean)(x - mean)ᵀ. Zeros for an empty group."""

    weights: Floats
    means: Floats
    scatters: Floats


class Mixture(NamedTuple):
    """Gaussians. ``covariances`` has shape (k, d, d), or (k, d) if they are diagonal."""

    weights: Floats
    means: Floats
    covariances: Floats

    def whitened(self) -> tuple[Floats, Floats]:
        """Matrices W and heights h such that ln(weight · density) = h - ‖W (x - mean)‖² / 2."""
        factors, heights = _core.centers.whiten(self._flat())
        count, width = self.means.shape
        if self.covariances.ndim == 2:
            return factors[:, :, None] * np.eye(width), heights
        return factors.reshape(count, width, width), heights

    def _flat(self) -> tuple[Floats, Floats, Floats]:
        return (
            _floats(self.weights),
            _floats(self.means),
            _floats(self.covariances).reshape(len(self.means), -1),
        )


class MixtureFit(NamedTuple):
    """The result of EM, with each row's most probable component and the mean log-likelihood."""

    mixture: Mixture
    labels: Labels
    log_likelihood: float
    n_iter: int


def _floats(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(values, np.float64)


def _table(X: Data) -> _core.Table:
    return X if isinstance(X, _core.Table) else _core.Table(np.asarray(X))


def _members(groups: ArrayLike, count: int | None) -> tuple[Labels, int] | _core.Table:
    array = np.asarray(groups)
    if array.ndim == 2:
        return _core.Table(array)
    if array.ndim != 1 or array.dtype.kind not in "iub":
        raise ValueError("groups must be integer labels, or weights of shape (n_rows, n_clusters)")
    return np.ascontiguousarray(array, np.int32), int(array.max(initial=0)) + 1 if count is None else count


def _shaped(groups: tuple[Floats, Floats, Floats], diagonal: bool) -> tuple[Floats, Floats, Floats]:
    weights, means, spreads = groups
    return weights, means, spreads if diagonal else spreads.reshape(*means.shape, means.shape[1])


def _form(covariance: Covariance, ridge: float) -> tuple[bool, bool, float]:
    check_choice("covariance", covariance, get_args(Covariance))
    return covariance == "diagonal", covariance == "tied", ridge


def kmeans(
    X: Data,
    start: int | Floats,
    *,
    weights: ArrayLike | None = None,
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    seed: int = 0,
) -> Partition:
    """Lloyd's k-means. An empty cluster is reseeded; too few distinct rows give fewer clusters.

    Parameters
    ----------
    start : int or array of shape (n_clusters, n_columns)
        The number of clusters, for the best of ``n_init`` runs from greedy k-means++; or centres.
    weights : array of shape (n_rows,), optional
    max_iter : int
        How often the centres may move. With 0, the result is the start.
    tol : float
        Stop when the centres' squared moves sum to this share of the columns' mean variance.
    """
    starts = (int(start), n_init, seed) if np.ndim(start) == 0 else _floats(start)
    row_weights = None if weights is None else _floats(weights)
    return Partition(*_core.centers.kmeans(_table(X), starts, row_weights, max_iter, tol))


def nearest(X: Data, centers: ArrayLike) -> Labels:
    """Each row's nearest Euclidean centre, the first of equals, exactly as a model decides it."""
    return _core.centers.nearest(_table(X), _floats(centers))


def own_distances(X: Data, centers: ArrayLike, labels: ArrayLike) -> Floats:
    """Each row's squared distance to the centre of its label; NaN for a negative label."""
    return _core.centers.own_distances(_table(X), _floats(centers), np.ascontiguousarray(labels, np.int32))


def moments(X: Data, groups: ArrayLike, n_clusters: int | None = None, *, diagonal: bool = False) -> Moments:
    """The moments of groups: labels (negative for none), or weights of shape (n_rows, n_clusters).

    With ``diagonal``, the scatters have shape (n_clusters, n_columns).
    """
    return Moments(
        *_shaped(_core.centers.moments(_table(X), _members(groups, n_clusters), diagonal), diagonal)
    )


def maximize(
    X: Data,
    groups: ArrayLike,
    n_clusters: int | None = None,
    *,
    covariance: Covariance = "full",
    ridge: float = 1e-6,
) -> Mixture:
    """The M step, from groups as in `moments`. An empty group stays, with weight 0.

    ``ridge`` is the share of each column's variance that is added to the covariances' diagonals.
    """
    form = _form(covariance, ridge)
    return Mixture(*_shaped(_core.centers.maximize(_table(X), _members(groups, n_clusters), form), form[0]))


def expect(X: Data, mixture: Mixture) -> tuple[Floats, float]:
    """The E step: responsibilities of shape (n_rows, n_clusters), and the mean log-likelihood."""
    return _core.centers.expect(_table(X), mixture._flat())


def fit_mixture(
    X: Data,
    groups: ArrayLike,
    n_clusters: int | None = None,
    *,
    covariance: Covariance = "full",
    ridge: float = 1e-6,
    max_iter: int = 100,
    tol: float = 1e-3,
) -> MixtureFit:
    """EM from a first `maximize`, until the mean log-likelihood changes by ``tol`` or less."""
    form, members = _form(covariance, ridge), _members(groups, n_clusters)
    mixture, labels, likelihood, n_iter = _core.centers.fit_mixture(_table(X), members, form, max_iter, tol)
    return MixtureFit(Mixture(*_shaped(mixture, form[0])), labels, likelihood, n_iter)
