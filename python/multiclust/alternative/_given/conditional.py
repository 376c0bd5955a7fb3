"""The conditional information bottleneck, with coordination (CCIB)."""

import numpy as np
from scipy.sparse import csr_array

from multiclust import _core
from multiclust._linalg import Rows
from multiclust._types import Floats, Labels
from multiclust.alternative._given.base import AVOIDS_BLOBS, GivenEstimator, Sample, highest_score
from multiclust.alternative._given.known import Known, Residual, indicator
from multiclust.alternative._given.soft import TINY, Cost, Problem, one_hot
from multiclust.alternative._given.words import WordCost, word_shares
from multiclust.estimator import Count, Features, Found, NonNegative, Runs

#: The default coordination, where the given classes explain little.
COORDINATION = 0.3
#: The last beta, as a multiple of the first.
COOLING = 80.0


class _Cells:
    """Rows with a block of columns for each class, so that one product serves every class."""

    def __init__(self, X: Rows, classes: Labels) -> None:
        rows = csr_array(X)
        self.shape = int(classes.max()) + 1, rows.shape[1]
        places = rows.indices + np.repeat(classes.astype(np.int64) * rows.shape[1], np.diff(rows.indptr))
        self.rows = csr_array((rows.data, places, rows.indptr), (len(classes), self.shape[0] * self.shape[1]))
        self.columns = self.rows.T

    def sums(self, shares: Floats) -> Floats:
        """By class, column and cluster."""
        return np.asarray(self.columns @ shares.T).reshape(*self.shape, len(shares))

    def products(self, vectors: Floats) -> Floats:
        """Each row times its class's vector for each cluster."""
        return np.ascontiguousarray((self.rows @ vectors.reshape(-1, vectors.shape[2])).T)


def word_cost(words: WordCost, classes: Labels, coordination: float) -> Cost:
    """The cross-entropy under the cluster's words in the row's class, and in all classes."""
    cells = _Cells(words.rows, classes)

    def cost(shares: Floats) -> Floats:
        overall = words.distributions(shares)
        sums = cells.sums(shares) + words.smoothing * overall
        return cells.products(
            -np.log(sums / sums.sum(axis=1, keepdims=True)) - coordination * np.log(overall)
        )

    return cost


def squared_cost(X: Floats, classes: Labels, coordination: float) -> Cost:
    """The squared distance to the cluster's mean in the row's class, and in all; less a constant."""
    cells, members = _Cells(X, classes), indicator(classes)

    def cost(shares: Floats) -> Floats:
        sums, weights = cells.sums(shares), (members @ shares.T)[:, None]
        overall = sums.sum(axis=0) / (weights.sum(axis=0) + TINY)
        means = (sums + TINY * overall) / (weights + TINY)
        squares = (means**2 + coordination * overall**2).sum(axis=1)
        products = cells.products(means + coordination * overall)
        return np.asarray(squares.T.take(classes, axis=1) - 2 * products)

    return cost


class ConditionalBottleneck(GivenEstimator):
    """Use for counts or measurements, to find what the rows tell beyond ``y``.

    Gondek and Hofmann (2003, 2004). It maximises I(C;data|y) + coordination I(C;data). For
    counts, the last assignment leaves ``y`` out. For other tables, clusters are Gaussian, and the
    model approximates labels that depend on ``y``.

    Parameters
    ----------
    n_clusters : int
    coordination : float, optional
        The paper's rho, which makes a cluster mean the same in every given class; too much of it
        repeats ``y``. By default 0.3, and less where ``y`` explains over half of the variance.
    n_init : int
        The number of starts: k-means within the given classes, then annealing.
    max_iter : int
        The most steps at the last temperature.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    _failed_checks = AVOIDS_BLOBS

    coordination: NonNegative | None = None
    n_init: Runs = 2
    max_iter: Count = 100
    sample_size: Count = 10_000

    def _takes_raw_counts(self) -> bool:
        return True

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.sample_size, rng)
        cells = (int(sample.known.classes.max()) + 1) * self.n_clusters * features.n_features
        _core.check_memory(
            32.0 * cells, "a mean per cluster and given class", "lower n_clusters or sample_size"
        )
        if self.counts_:
            rows = word_shares(sample)
            words, residual = WordCost(rows), Residual(rows.sqrt(), sample.known)
            cost = word_cost(words, residual.classes, self._coordinate(residual))
            weights = words.weights(self._solve(cost, 1.0, residual, sample), COOLING)
            return highest_score(features, features.names, weights)
        frame = Residual(sample.centred, sample.known).frame(self.n_clusters, rng)
        residual = Residual(sample.centred @ frame.T, sample.known)
        cost = squared_cost(residual.X, residual.classes, self._coordinate(residual))
        # Clusters first part at twice the greatest variance within the classes.
        variance = max(residual.widest_variance(rng), TINY * residual.X.var()) or 1.0
        shares = self._solve(cost, 1 / (2 * (1 + self.coordination_) * variance), residual, sample)
        return sample.extend(shares.argmax(axis=0).astype(np.int32))

    def _coordinate(self, residual: Residual) -> float:
        sizes, means = np.bincount(residual.classes), residual.means
        between = float(sizes @ ((means - residual.X.mean(axis=0)) ** 2).sum(axis=1))
        within = max(0.0, float((residual.X**2).sum() - sizes @ (means**2).sum(axis=1)))
        chosen = COORDINATION * (within / between if between > within else 1)
        self.coordination_ = chosen if self.coordination is None else self.coordination
        return self.coordination_

    def _solve(self, cost: Cost, first_beta: float, residual: Residual, sample: Sample) -> Floats:
        problem, k = Problem(cost, COOLING * first_beta, sample.known), min(self.n_clusters, len(sample.rows))
        starts = [one_hot(residual.start(k, sample.rng), k)]
        starts += [problem.anneal(k, first_beta, sample.rng) for _ in range(self.n_init - 1)]

        def unexplained(shares: Floats) -> float:
            return -residual.explained(shares.argmax(axis=0).astype(np.int32))

        # Where the given classes lie far apart, coordination rewards naming the same group
        # differently in each of them, so the objective is no fair judge between runs.
        shares, self.n_iter_ = problem.best(starts, self.max_iter, None if self.counts_ else unexplained)
        return shares
