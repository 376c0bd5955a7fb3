"""MAXIMUS: the clustering whose density profile is least like the given ones."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from multiclust._linalg import span
from multiclust._types import Floats, Labels
from multiclust.alternative._axes import by_centers, deciding_space, leading_columns
from multiclust.alternative._given.base import GivenEstimator, Sample
from multiclust.alternative._given.known import Known, Residual, renumbered
from multiclust.alternative._sampling import draw_seed
from multiclust.centers import kmeans
from multiclust.estimator import Bounds, Count, Features, Found, NonNegative, Runs
from multiclust.metrics import adco


class MAXIMUS(GivenEstimator):
    """Use for clusters that lie in other ranges of the columns than the given ones do.

    After Bae, Bailey and Dong (2010), whose aim it shares: good clusters with a low ADCO
    similarity to every given clustering. In place of their integer program it runs k-means under
    many column weights, and keeps the run with the least sum of ADCO and the share of variance
    within the given classes that it leaves unexplained. ``similarity_`` is that run's ADCO, over
    at most 128 columns.

    Parameters
    ----------
    n_clusters : int
    novelty : float
        The weight of ADCO in the sum.
    n_candidates : int
        The number of k-means runs.
    n_bins : int
        ADCO's bins per column.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    novelty: NonNegative = 1.0
    n_candidates: Runs = 20
    n_bins: Annotated[int, Bounds(1, 1000, "[]")] = 10
    sample_size: Count = 5000

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.sample_size, rng)
        residual = Residual(sample.centred, sample.known)
        frame = residual.frame(self.n_clusters, rng)
        scores, runs = Residual(sample.centred @ frame.T, sample.known), []
        binned = sample.centred[:, leading_columns(frame, scores.X.var(axis=0))]
        similarities: dict[bytes, float] = {}
        for removed, weights in self._candidates(residual, scores, rng):
            # The triangle gives the same distances as the weighted columns, in as few axes as the frame has.
            kept = np.eye(len(frame)) - removed.T @ removed
            matrix = np.linalg.qr((frame * weights).T, "r") @ kept
            centers, labels, *_ = kmeans(scores.X @ matrix.T, self.n_clusters, n_init=2, seed=draw_seed(rng))
            if (key := renumbered(labels).tobytes()) not in similarities:
                similarities[key] = self._similarity(binned, sample.known, labels)
            cost = self.novelty * similarities[key] - scores.explained(labels)
            runs.append(((-len(centers), cost), similarities[key], matrix, centers))
        _, self.similarity_, matrix, centers = min(runs, key=lambda run: run[0])
        return by_centers(*deciding_space(features, "axis", matrix @ frame, sample.mean, centers))

    def _similarity(self, X: Floats, known: Known, labels: Labels) -> float:
        """The greatest ADCO with a given labeling."""
        return max(adco(one, labels, X, n_bins=self.n_bins) for one in known.labelings) if X.any() else 1.0

    def _candidates(
        self, columns: Residual, scores: Residual, rng: np.random.Generator
    ) -> Iterator[tuple[Floats, Floats]]:
        """Directions to remove, which are those that part the given classes most; and column weights."""
        directions = span(scores.between)[: min(scores.between.shape) - 1]
        total = columns.within + (columns.between**2).sum(axis=0)
        unexplained = columns.within / np.where(total > 0, total, 1)
        for index in range(self.n_candidates):
            jitter = rng.random(len(total)) ** (3 * (index // 2) / self.n_candidates)
            if index % 2:
                yield directions[:0], jitter * unexplained
            else:
                yield directions[: rng.integers(len(directions) + 1) if index else None], jitter
