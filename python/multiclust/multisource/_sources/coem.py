"""co-EM with multinomial and Gaussian sources."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from multiclust import _core
from multiclust._messages import listing
from multiclust._types import Floats
from multiclust.centers import expect, maximize, scored
from multiclust.estimator import Count, Features, Found, NonNegative, Positive, Runs
from multiclust.estimator.counts import holds_counts
from multiclust.estimator.units import Sizes
from multiclust.model import Apply, Cluster, Constant, Linear, Ref, View
from multiclust.multisource._base import MultiSourceEstimator
from multiclust.multisource._matrices import Source
from multiclust.multisource._sources.cotraining import Step, Stopping, cotrain, starting_labels
from multiclust.multisource._sources.kmeans import occupied

Distribution: TypeAlias = Literal["multinomial", "gaussian"]
Covariance: TypeAlias = Literal["diagonal", "full"]
#: Fields whose squares, with a constant, add up to -2 ln(likelihood); and that constant.
Cost: TypeAlias = tuple[list[str], float]

#: By default the pseudo-counts add at most this share to the counts of an average cluster.
PRIOR_SHARE = 0.1
TINY = float(np.finfo(np.float64).tiny)
#: A posterior is at least e to this power, since arithmetic on smaller numbers is very slow.
LEAST_LOG = -600.0


def _root(features: Features, label: int, cost: Linear) -> str:
    """Define a field whose square is this cost, which only rounding can make negative."""
    name = features.add(f"cluster_{label} cost", cost)
    return features.add(f"cluster_{label} root of cost", Apply("sqrt", [Apply("abs", [Ref(name)])]))


class Multinomial:
    """The step of EM in a source of counts."""

    def __init__(self, features: Features, count: int, smoothing: float | None) -> None:
        if negative := [j for j, (_, low, _, _) in enumerate(features.summary) if low < 0]:
            raise ValueError(
                f"the multinomial distribution takes counts, but {listing(features.columns(negative), 3)} "
                "has negative values; turn scale off, or change distribution"
            )
        self.features, self.X = features, Source.of(features, centered=False).X
        mean_count = float(self.X.sum()) / (count * features.n_features)
        self.smoothing = smoothing or min(1.0, PRIOR_SHARE * mean_count) or 1.0

    def update(self, memberships: Floats) -> None:
        """The M step."""
        counts = (self.X.T @ memberships).T + self.smoothing
        self.logs = np.log(counts) - np.log(counts.sum(axis=1, keepdims=True))

    def __call__(self, memberships: Floats) -> tuple[Floats, float]:
        self.update(memberships)
        posteriors, likelihood = _normalized(self.X @ self.logs.T + _log_priors(memberships))
        return posteriors, -likelihood

    def costs(self) -> list[Cost]:
        """Each cluster's part of the model."""
        return [
            ([_root(self.features, label, Linear(self.features.names, (-2 * logs).tolist()))], 0.0)
            for label, logs in enumerate(self.logs)
        ]


class Gaussian:
    """The step of EM in a source of measurements."""

    def __init__(self, features: Features, count: int, covariance: Covariance, ridge: float) -> None:
        if covariance == "full":
            size = 200.0 * count * features.n_features**2
            _core.check_memory(size, "a model with full covariances", "set covariance to 'diagonal'")
        self.features, self.covariance, self.ridge = features, covariance, ridge

    def update(self, memberships: Floats) -> None:
        """The M step."""
        self.mixture = maximize(
            self.features.table, memberships, covariance=self.covariance, ridge=self.ridge
        )

    def __call__(self, memberships: Floats) -> tuple[Floats, float]:
        self.update(memberships)
        posteriors, likelihood = expect(self.features.table, self.mixture)
        return posteriors, -likelihood

    def costs(self) -> list[Cost]:
        """Each cluster's part of the model."""
        features, (_, means, covariances) = self.features, self.mixture
        if self.covariance == "full":
            maps, heights = self.mixture._replace(weights=np.ones(len(means))).whitened()
            return [
                (features.add_linear(f"cluster_{label} whitened", maps[label], mean), -2 * heights[label])
                for label, mean in enumerate(means)
            ]
        # With the squares expanded, all clusters share two fields for each column.
        origin = self.mixture.weights @ means
        shifts = zip(features.names, origin.tolist(), strict=True)
        terms = [features.add(f"{x} (centred)", Apply("-", [Ref(x), Constant(c)])) for x, c in shifts]
        terms += [features.add(f"{x} squared", Apply("*", [Ref(x), Ref(x)])) for x in terms]
        costs = []
        for label, (mean, variances) in enumerate(zip(means - origin, covariances, strict=True)):
            weights = np.r_[-2 * mean / variances, 1 / variances].tolist()
            cost = Linear(terms, weights, (mean * mean / variances).sum())
            costs.append(([_root(features, label, cost)], np.log(variances).sum()))
        return costs


def _pooled(posteriors: Sequence[Floats]) -> tuple[Floats, float]:
    """The posteriors given all these sources, and by how much the mean log-likelihood exceeds their sum."""
    joint = sum(np.log(np.maximum(one, TINY)) for one in posteriors)
    return _normalized(joint - sum(map(_log_priors, posteriors[1:]), np.zeros(1)))


def _joint_loss(steps: Sequence[Step], memberships: Floats) -> float:
    """Minus the mean log-likelihood in all sources, of the components that fit these memberships."""
    posteriors, losses = zip(*(step(memberships) for step in steps), strict=True)
    return float(sum(losses) - _pooled(posteriors)[1])


def _normalized(joint: Floats) -> tuple[Floats, float]:
    """Posteriors from ln(prior · likelihood), and the mean log-likelihood."""
    shares = np.asfortranarray(joint)  # NumPy reduces short rows slowly
    top = shares.max(axis=1, keepdims=True)
    shares -= top
    total = np.exp(np.maximum(shares, LEAST_LOG, out=shares), out=shares).sum(axis=1, keepdims=True)
    shares /= total
    return shares, float((top + np.log(total)).mean())


def _log_priors(memberships: Floats) -> Floats:
    sizes = np.ones(len(memberships)) @ memberships
    priors: Floats = np.log(np.maximum(sizes / sizes.sum(), TINY))
    return priors


class CoEM(MultiSourceEstimator):
    """Use for a mixture model of several sources, such as the word counts of linked texts.

    Each source in turn fits its components to the posteriors of the others (Bickel and
    Scheffer, 2004). The round with the greatest joint likelihood is kept, and a row joins its most
    probable cluster given all sources, which are taken to be independent within a cluster.

    Parameters
    ----------
    n_clusters : int
        Too few distinct rows give fewer.
    distribution : {"multinomial", "gaussian"} or a list with one for each source, optional
        By default multinomial for a source that is like word counts, else Gaussian; shown
        as ``distribution_``.
    covariance : {"diagonal", "full"}
        Of a Gaussian source.
    ridge : float
        The share of a column's variance that is added to its variance in every Gaussian.
    smoothing : float, optional
        The pseudo-count of every column in every multinomial. By default 1, or less where that would
        add more than a tenth to a cluster's counts.
    n_init : int
        The number of k-means starts that are compared.
    max_iter : int
        The most rounds through the sources.
    patience : int
        Stop after this many rounds in which no source improved.
    tol : float
        A source improves if its log-likelihood rises above its best by this share.
    sample_size : int, optional
        The most rows that are fitted on; the model labels all. By default 20,000, or 1,000 for each
        cluster if that is more, and all rows if a source is sparse.
    sources : list of lists of str or int, or int, optional
        For one table: the columns of each source, or a number of equal runs of columns.
    """

    n_clusters: Count = 8
    distribution: Distribution | Sequence[Distribution] | None = None
    covariance: Covariance = "diagonal"
    ridge: Positive = 0.01
    smoothing: Positive | None = None
    n_init: Runs = 5
    max_iter: Count = 300
    patience: Count = 5
    tol: NonNegative = 1e-4
    sample_size: Count | None = None

    def _fit_sources(self, features: Features, parts: list[Features]) -> Found:
        parts = self._sample(parts, self.sample_size, self.n_clusters)
        self.distribution_ = [
            given or ("multinomial" if holds_counts(part) else "gaussian")
            for given, part in zip(self._per_source("distribution", self.distribution), parts, strict=True)
        ]
        counts = [name == "multinomial" for name in self.distribution_]
        start = self._start(parts, counts)
        steps = [
            Multinomial(part, start.shape[1], self.smoothing)
            if counted
            else Gaussian(part, start.shape[1], self.covariance, self.ridge)
            for part, counted in zip(parts, counts, strict=True)
        ]
        stop = Stopping(self.max_iter, self.patience, self.tol)
        # Weak sources blur each other's components round by round, so the last need not be the best.
        best, memberships = np.inf, start
        for number, posteriors, loss in cotrain(steps, start, lambda some: _pooled(some)[0], stop):
            self.n_iter_, (pooled, gain) = number, _pooled(posteriors)
            if loss - gain < best:
                best, memberships = loss - gain, pooled
        # Sources that each show only some of the clusters cannot teach each other the rest.
        memberships = min(memberships, start, key=lambda candidate: _joint_loss(steps, candidate))
        memberships = memberships[:, memberships.sum(axis=0) > 1e-9]
        for step in steps:
            step.update(memberships)
        view = _most_probable(features, [step.costs() for step in steps], _log_priors(memberships))
        return occupied(features, scored(features, [view]), self.n_clusters)

    def _start(self, parts: Sequence[Features], counts: Sequence[bool]) -> Floats:
        """Hard memberships from k-means. Each source has the same say, whatever its units."""
        sources = [Source.of(part, unit=counted) for part, counted in zip(parts, counts, strict=True)]
        for part, source, counted in zip(parts, sources, counts, strict=True):
            if not (counted or source.sparse) and (sizes := Sizes.of(part)).unlike():
                np.divide(source.X, sizes.spreads, out=source.X)
        spreads = [np.sqrt(source.squares.mean()) or 1.0 for source in sources]
        sources = [Source(one.X / spread, one.origin) for one, spread in zip(sources, spreads, strict=True)]
        labels = starting_labels(sources, self.n_clusters, all(counts), self.n_init, self._seed())
        size = 8.0 * len(labels) * (labels.max() + 1) * (2 * len(parts) + 3)
        _core.check_memory(size, "the posteriors", "lower n_clusters, or use MultiViewKMeans")
        return np.asarray(labels[:, None] == np.arange(labels.max() + 1), np.float64)


def _most_probable(features: Features, sources: Sequence[list[Cost]], log_priors: Floats) -> View:
    """A view whose squared distances are -2 ln(prior · likelihoods), less a constant."""
    offsets = np.sum([[offset for _, offset in costs] for costs in sources], axis=0) - 2 * log_priors
    zero = features.add("offset", Constant(0.0))
    clusters = []
    for label, root in enumerate(np.sqrt(offsets - offsets.min())):
        dims = [name for costs in sources for name in costs[label][0]]
        clusters.append(Cluster([*dims, zero], np.r_[np.zeros(len(dims)), root]))
    return View(clusters)
