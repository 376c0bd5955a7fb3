"""A Bernoulli mixture whose clusters must be independent of the given ones."""

from dataclasses import replace

import numpy as np
from scipy.sparse import issparse
from scipy.sparse.linalg import aslinearoperator

from multiclust._linalg import Rows
from multiclust._types import Floats
from multiclust.alternative._axes import MOST_COLUMNS
from multiclust.alternative._given.base import GivenEstimator, Sample, highest_score
from multiclust.alternative._given.bits import as_bits
from multiclust.alternative._given.known import Known, Residual
from multiclust.alternative._given.soft import TINY, Problem, matching_novelty, one_hot
from multiclust.estimator import Count, Features, Found, NonNegative, Runs

#: How many times a bit cut from a measurement counts. Two lone bits would not identify a mixture.
SHARPNESS = 4.0


class BitCost:
    """The negative log-likelihood of each row's bits in each cluster, with Laplace's smoothing."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def probabilities(self, shares: Floats) -> Floats:
        """A row per cluster."""
        sizes = shares.sum(axis=1, keepdims=True)
        # Bits that are only approximated may sum to less than none, or more than all.
        return np.asarray(((shares @ self.rows).clip(0, sizes) + 1) / (sizes + 2))

    def linear(self, shares: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood's weights and intercepts."""
        chances = self.probabilities(shares)
        absent = np.log1p(-chances)
        return np.log(chances) - absent, absent.sum(axis=1)

    def __call__(self, shares: Floats) -> Floats:
        weights, intercepts = self.linear(shares)
        return np.ascontiguousarray(-(self.rows @ weights.T + intercepts).T)


class ConstrainedBernoulliMixture(GivenEstimator):
    """Use for 0/1 columns, with one or several known clusterings to avoid.

    After Gondek, Vaithyanathan and Garg (2005). It maximises the mean log-likelihood less
    ``novelty`` times the mutual information with each given labeling, by a penalised E step in
    place of their generalised EM. Rows then join their most probable component.
    ``probabilities_`` has a row per component, and ``weights_`` their shares. Counts that are
    mostly 0 become "above 0". Any other column that is not 0/1 is cut between its groups of values.

    Parameters
    ----------
    n_clusters : int
    novelty : float, optional
        By default twice the value at which repeating ``y`` gains nothing. 0 is plain EM.
    n_init : int
        The number of starts: k-means within the given classes, then random memberships.
    max_iter : int
        The most steps of a run.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    novelty: NonNegative | None = None
    n_init: Runs = 4
    max_iter: Count = 100
    sample_size: Count = 20_000

    def _takes_raw_counts(self) -> bool:
        return True

    def _keeps_units(self) -> bool:
        return True

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.sample_size, rng)
        names, rows = as_bits(sample, self.counts_)
        cost = searched = BitCost(rows)
        residual, k = Residual(rows, sample.known), min(self.n_clusters, len(sample.rows))
        if not issparse(rows) and len(names) > MOST_COLUMNS:
            scores, axes = residual.approximated(k, rng)
            searched = BitCost(aslinearoperator(scores) @ aslinearoperator(axes))
            residual = Residual(scores, sample.known)
        self.novelty_ = matching_novelty(searched, sample.known) if self.novelty is None else self.novelty
        beta = 1.0 if self.counts_ or names == list(features.names) else SHARPNESS
        problem = Problem(searched, beta, sample.known, self.novelty_)
        starts = [one_hot(residual.start(k, rng), k)]
        starts += [rng.dirichlet(np.ones(k), len(sample.rows)).T for _ in range(self.n_init - 1)]
        shares, self.n_iter_ = problem.best(starts, self.max_iter)
        if searched is not cost:
            shares, _ = replace(problem, cost=cost).descend(shares, self.max_iter)
        self.probabilities_, self.weights_ = cost.probabilities(shares), shares.mean(axis=1)
        weights, intercepts = cost.linear(shares)
        return highest_score(features, names, weights, intercepts + np.log(self.weights_ + TINY))
