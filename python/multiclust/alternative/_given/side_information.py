"""The information bottleneck with side information."""

from typing import Annotated

import numpy as np
from scipy.sparse.linalg import aslinearoperator

from multiclust._linalg import Rows
from multiclust._types import Floats
from multiclust.alternative._given.base import GivenEstimator, Sample, highest_score
from multiclust.alternative._given.known import Known, Residual
from multiclust.alternative._given.soft import Problem, matching_novelty, one_hot
from multiclust.alternative._given.words import WordCost, as_places, word_shares
from multiclust.estimator import Bounds, Count, Features, Found, NonNegative, Runs

#: The default beta is at least this, and this multiple of the one at which clusters first part.
LEAST_BETA, COOLING = 80.0, 25.0
#: The least variance of the roots that counts as a difference between rows.
FAINTEST = 1e-6


class SideInformationBottleneck(GivenEstimator):
    """Use for counts, such as words in documents, whose clusters should say little about ``y``.

    Chechik and Tishby (2002). It minimises I(X;C) - beta (I(C;words) - novelty I(C;y)). The last
    assignment leaves ``y`` out, so that the model needs none. In a table of measurements, each
    column becomes two words, "high" and "low".

    Parameters
    ----------
    n_clusters : int
    novelty : float, optional
        The paper's gamma. By default twice the value at which repeating ``y`` gains nothing.
    beta : float, optional
        Where annealing ends. More gives harder clusters. By default 25 times the value at which
        clusters first part, and at least 80.
    n_init : int
        The number of starts: k-means within the given classes, then annealing.
    max_iter : int
        The most steps at the last beta.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    novelty: NonNegative | None = None
    beta: Annotated[float, Bounds(1e-6, 1e12)] | None = None
    n_init: Runs = 2
    max_iter: Count = 100
    sample_size: Count = 20_000

    def _takes_raw_counts(self) -> bool:
        return True

    def _keeps_units(self) -> bool:
        return True

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.sample_size, rng)
        if self.counts_:
            rows = word_shares(sample)
            return highest_score(features, features.names, self._weights(rows, rows.sqrt(), sample))
        names, places = as_places(sample)
        scores, highs = Residual(places, sample.known).approximated(self.n_clusters, rng)
        # The words "high", then the words "low", as a product that is never written out.
        words = np.c_[highs, np.eye(len(highs), 1) - highs] / len(names)
        rows = aslinearoperator(scores) @ aslinearoperator(words)
        high, low = np.hsplit(self._weights(rows, scores[:, 1:] / np.sqrt(len(names)), sample), 2)
        return highest_score(features, names, high - low, low.sum(axis=1))

    def _weights(self, rows: Rows, points: Rows, sample: Sample) -> Floats:
        """The clusters' weights of the words. ``points`` lie about as the roots of the rows do."""
        cost, known, rng = WordCost(rows), sample.known.completed(points), sample.rng
        residual, k = Residual(points, known), min(self.n_clusters, len(sample.rows))
        # Clusters first part near this beta, which is the higher the fewer of the words tell them apart.
        critical = 1 / max(4 * residual.widest_variance(rng), FAINTEST)
        self.beta_ = self.beta or max(LEAST_BETA, COOLING * critical)
        self.novelty_ = matching_novelty(cost, known) if self.novelty is None else self.novelty
        problem = Problem(cost, self.beta_, known, self.novelty_)
        starts = [one_hot(residual.start(k, rng), k)]
        starts += [problem.anneal(k, critical / 2, rng) for _ in range(self.n_init - 1)]
        shares, self.n_iter_ = problem.best(starts, self.max_iter)
        return cost.weights(shares, self.beta_)
