"""The information bottleneck with side information."""

import numpy as np

from multiclust.alternative._given.base import GivenEstimator, Sample
from multiclust.alternative._given.known import Known, Residual
from multiclust.alternative._given.soft import Problem, matching_novelty, one_hot
from multiclust.alternative._given.words import WordCost, as_words, holds_counts
from multiclust.estimator import Count, Features, Found, NonNegative, Positive


class SideInformationBottleneck(GivenEstimator):
    """Use for counts, such as words in documents, whose clusters should say little about ``y``.

    Chechik and Tishby (2002). It minimises I(X;C) - beta (I(C;words) - novelty I(C;y)). The last
    assignment leaves ``y`` out, so that the model needs none.

    Parameters
    ----------
    n_clusters : int
    novelty : float, optional
        The paper's gamma. By default twice the value at which repeating ``y`` gains nothing.
    beta : float
        Where annealing ends. More gives harder clusters.
    counts : bool, optional
        Whether the rows are counts; by default as the values suggest. If not, each column becomes
        two words, "high" and "low".
    n_init : int
        The number of starts: k-means within the given classes, then annealing.
    max_iter : int
        The most steps at the last beta.
    max_rows : int
        A larger table is fitted on a sample of this size.
    """

    novelty: NonNegative | None = None
    beta: Positive = 80.0
    counts: bool | None = None
    n_init: Count = 2
    max_iter: Count = 100
    max_rows: Count = 20_000

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample, k = Sample(features, known, self.max_rows, rng), self.n_clusters
        self.counts_ = holds_counts(features, self.counts)
        names, rows = as_words(sample, self.counts_)
        cost, roots = WordCost(rows), rows.sqrt()
        known = sample.known.completed(roots)
        self.novelty_ = matching_novelty(cost, known) if self.novelty is None else self.novelty
        problem = Problem(cost, self.beta, known, self.novelty_)
        starts = [one_hot(Residual(roots, known).start(k, rng), k)]
        starts += [problem.anneal(k, 1.0, rng) for _ in range(self.n_init - 1)]
        shares, self.n_iter_ = problem.best(starts, self.max_iter)
        return cost.result(features, names, shares, self.beta)
