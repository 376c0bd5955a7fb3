"""The rows that a search runs on: a sample, in its leading principal axes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from multiclust._types import Floats, Indices
from multiclust.estimator import Features

#: A search sees at least this many rows, and this many for each cluster.
SEARCH_ROWS, ROWS_PER_CLUSTER = 2000, 200
#: The principal axes that a search sees, where the number of clusters does not settle it.
SEARCH_AXES = 32
#: A variance below this share of the largest is rounding error.
NEGLIGIBLE = 1e-13
#: Objectives hold fourth powers of lengths, which must neither overflow nor vanish.
LONGEST = 1e70


def principal_axes(rows: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """At most ``count`` leading axes of rows about 0, one per row of the result, and their variances.

    A few axes of a wide table come from subspace iteration (Halko, Martinsson and Tropp, 2011).
    """
    frame = None
    if rows.shape[1] > 3 * (count + 4):
        frame = rng.standard_normal((rows.shape[1], count + 4))
        for _ in range(2):
            frame = np.linalg.qr(((rows @ frame).T @ rows).T)[0]
        rows = rows @ frame
    variances, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
    kept = np.arange(len(variances))[::-1][:count]
    kept = kept[: max(1, np.count_nonzero(variances > NEGLIGIBLE * variances[-1]))]
    return (vectors[:, kept] if frame is None else frame @ vectors[:, kept]).T, variances[kept]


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
        rows = np.arange(features.n_rows)
        if features.n_rows > size:
            rows = np.sort(rng.choice(features.n_rows, size, replace=False))
        centered = features.matrix(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            mean = centered.mean(axis=0)
            centered -= mean
        reach = max(centered.max(), -centered.min())
        if reach and not 1 / LONGEST < reach < LONGEST:
            raise ValueError("the values are too large or too small to be squared; set scale='standard'")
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


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for one call of the core."""
    return int(rng.integers(2**63))
