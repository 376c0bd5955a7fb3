"""MAXIMUS: the clustering whose density profile is least like the given ones."""

from collections.abc import Iterator

import numpy as np

from multiclust._types import Floats, Labels
from multiclust.alternative._given.base import GivenEstimator, Sample, finish
from multiclust.alternative._given.known import Known, Residual, draw_seed
from multiclust.centers import center_view, kmeans
from multiclust.estimator import Count, Features, Found, NonNegative
from multiclust.metrics import adco


class MAXIMUS(GivenEstimator):
    """Use for clusters that lie in other ranges of the columns than the given ones do.

    After Bae, Bailey and Dong (2010), whose aim it shares: good clusters with a low ADCO
    similarity to every given clustering. In place of their integer program it runs k-means under
    many column weights, and keeps the run with the least sum of ADCO and the share of variance
    within the given classes that it leaves unexplained. ``similarity_`` is that run's ADCO.

    Parameters
    ----------
    n_clusters : int
    novelty : float
        The weight of ADCO in the sum.
    n_candidates : int
        The number of k-means runs.
    n_bins : int
        ADCO's bins per column.
    max_rows : int
        A larger table is fitted on a sample of this size.
    """

    novelty: NonNegative = 1.0
    n_candidates: Count = 20
    n_bins: Count = 10
    max_rows: Count = 5000

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.max_rows, rng)
        X, mean = sample.centred()
        residual, runs = Residual(X, sample.known), []
        for removed, weights in self._candidates(residual, rng):
            mapped = (X - X @ removed.T @ removed) * weights
            centers, labels, *_ = kmeans(mapped, self.n_clusters, n_init=2, seed=draw_seed(rng))
            similarity = self._similarity(X, sample.known, labels)
            cost = self.novelty * similarity - residual.explained(labels)
            runs.append(((-len(centers), cost), similarity, removed, weights, centers))
        _, self.similarity_, removed, weights, centers = min(runs, key=lambda run: run[0])
        # Only the directions in which the centres differ decide a label.
        axes = np.linalg.svd(centers - centers[0], full_matrices=False)[2][: max(1, len(centers) - 1)]
        matrix = axes * weights
        dims = features.add_linear("axis", matrix - matrix @ removed.T @ removed, mean)
        return finish(features, center_view(features, centers @ axes.T, dims), self.n_clusters)

    def _similarity(self, X: Floats, known: Known, labels: Labels) -> float:
        """The greatest ADCO with a given labeling."""
        return max(adco(one, labels, X, n_bins=self.n_bins) for one in known.labelings) if X.any() else 1.0

    def _candidates(self, residual: Residual, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        """Directions to remove, which are those that part the given classes most; and column weights."""
        X, sizes = residual.X, np.bincount(residual.classes)
        between = residual.means * np.sqrt(sizes)[:, None]
        directions = np.linalg.svd(between, full_matrices=False)[2][: min(len(sizes), X.shape[1]) - 1]
        total = (X**2).sum(axis=0)
        unexplained = 1 - (between**2).sum(axis=0) / np.where(total > 0, total, 1)
        for index in range(self.n_candidates):
            jitter = rng.random(X.shape[1]) ** (3 * (index // 2) / self.n_candidates)
            if index % 2:
                yield directions[:0], jitter * unexplained
            else:
                yield directions[: rng.integers(len(directions) + 1) if index else None], jitter
