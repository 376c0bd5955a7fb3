"""The rows that a search runs on: a sample, in its leading principal axes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from multiclust._linalg import principal_axes
from multiclust._sampling import draw_rows
from multiclust._types import Floats, Indices
from multiclust.alternative._sampling import ROWS_PER_CLUSTER
from multiclust.estimator import Features
from multiclust.estimator.units import check_squarable

#: A search sees at least this many rows.
SEARCH_ROWS = 2000


@dataclass(frozen=True)
class Sample:
    """Some rows of the features. A point with scores s lies at ``mean + s @ axes``."""

    rows: Indices
    mean: Floats
    centered: Floats
    axes: Floats
    variances: Floats
    scores: Floats

    @classmethod
    def draw(cls, features: Features, size: int, n_axes: int, rng: np.random.Generator) -> Self:
        """All rows, or ``size`` random ones in their order."""
        check_squarable(features)
        rows = draw_rows(features.n_rows, size, rng)
        centered = features.matrix(rows)
        mean = centered.mean(axis=0)
        centered -= mean
        axes, variances = principal_axes(centered, n_axes, rng)
        return cls(rows, mean, centered, axes, variances, centered @ axes.T)

    @classmethod
    def for_counts(cls, features: Features, counts: list[int], rng: np.random.Generator) -> Self:
        """Enough rows, and twice the axes that the means of so many clusters can span."""
        return cls.draw(features, search_rows(counts), 2 * sum(counts), rng)

    def lift(self, scores: Floats) -> Floats:
        """Points in the features' own coordinates."""
        return self.mean + scores @ self.axes


def search_rows(counts: list[int]) -> int:
    """The size of a sample in which views of these many clusters show."""
    return max(SEARCH_ROWS, ROWS_PER_CLUSTER * sum(counts))
