"""The description length of views and their noise space, after Leiber et al. (2022)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from multiclust._linalg import NEGLIGIBLE
from multiclust._types import Floats
from multiclust.alternative._axes import MOST_COLUMNS
from multiclust.alternative._several.subspaces import Subspace, without

BELL = 2 * math.pi * math.e
#: With no more than this share of distinct rows, the gaps lie between clusters, and are no rounding.
REPEATED = 0.1


def integer_bits(number: int) -> float:
    """Rissanen's universal code."""
    bits, term = math.log2(2.865064), float(number)
    while term > 1:
        term = math.log2(term)
        bits += term
    return bits


@dataclass(frozen=True)
class Coder:
    """Counts bits for centred rows. Those that every model spends on the resolution are left out."""

    rows: Floats
    covariance: Floats
    diameter: float
    resolution: float
    outliers: bool
    #: Whether a label costs by its frequency, which makes clusters of uneven size cheaper.
    uneven: bool = False

    @classmethod
    def of(cls, rows: Floats, resolution: float, outliers: bool) -> "Coder":
        diameter = math.sqrt(squared_diameter(rows)) or 1.0
        resolution = min(max(resolution, diameter * math.sqrt(NEGLIGIBLE)), diameter)
        return cls(rows, rows.T @ rows / len(rows), diameter, resolution, outliers)

    def _normal_bits(self, variance: float) -> float:
        """For one coordinate of one row."""
        return 0.5 * math.log2(BELL * max(variance, self.resolution**2 / 12))

    def _parameter_bits(self, count: int, width: int) -> float:
        centers = count * width * math.log2(self.diameter / self.resolution)
        return integer_bits(width) + integer_bits(count) + centers

    def radius(self, distances: Floats, count: int, width: int) -> float:
        """The squared distance beyond which a row is cheaper to describe on its own."""
        n_rows, scatter = len(distances), float(distances.sum())
        if not self.outliers or n_rows < 2:
            return math.inf
        scatter = max(scatter, n_rows * width * self.resolution**2 / 12)
        alone = math.log2(self.diameter) + math.log2(n_rows / count) / width
        excess = 2 * math.log(2) * max(alone - self._normal_bits(scatter / (n_rows * width)), 0.0)
        return scatter * (1 - (n_rows - 1) / n_rows * math.exp(-excess / (n_rows - 1)))

    def _clustered_bits(self, distances: Floats, sizes: Floats, width: int) -> float:
        count = len(sizes)
        label_bits = entr(sizes / sizes.sum()).sum() / math.log(2) if self.uneven else math.log2(count)
        n_rows, inside = len(distances), distances[distances <= self.radius(distances, count, width)]
        n_outliers = n_rows - len(inside)
        variance = float(inside.sum()) / max(1, len(inside) * width)
        return (
            self._parameter_bits(count, width)
            + 0.5 * math.log2(n_rows)
            + len(inside) * (float(label_bits) + width * self._normal_bits(variance))
            + self.outliers * integer_bits(n_outliers)
            + n_outliers * (math.log2(n_rows) + width * math.log2(self.diameter))
        )

    def _squares(self, view: Subspace) -> Floats:
        """Each row's squared distance to its centre along each axis, with an axis per row."""
        return (view.axes @ self.rows.T - (view.axes @ view.means.T).take(view.labels, axis=1)) ** 2

    def view_bits(self, view: Subspace) -> float:
        return self._clustered_bits(self._squares(view).sum(axis=0), view.sizes, len(view.axes))

    def noise_bits(self, views: Sequence[Subspace]) -> float:
        """One Gaussian, with a variance for each principal axis, in what the views leave."""
        n_rows, width = len(self.rows), len(self.covariance) - sum(len(view.axes) for view in views)
        if width <= 0:
            return 0.0
        variances = np.linalg.eigvalsh(without(without(self.covariance, views).T, views))[-width:]
        return (
            self._parameter_bits(1, width)
            + 0.5 * width * math.log2(n_rows)
            + n_rows * sum(map(self._normal_bits, variances.tolist()))
        )

    def total(self, views: Sequence[Subspace]) -> float:
        return integer_bits(len(views) + 1) + sum(map(self.view_bits, views)) + self.noise_bits(views)

    def narrowed(self, view: Subspace, others: Sequence[Subspace]) -> Subspace:
        """The view without those of its least telling axes that are cheaper as noise."""
        if len(view.axes) < 2:
            return view
        squares = self._squares(view)
        order = np.argsort(squares.mean(axis=1) / view.explained, kind="stable")
        distances = np.cumsum(squares[order], axis=0)
        options = [replace(view, axes=view.axes[order[:width]]) for width in range(1, len(order) + 1)]
        bits = [
            self._clustered_bits(own, view.sizes, len(one.axes)) + self.noise_bits([*others, one])
            for own, one in zip(distances, options, strict=True)
        ]
        return options[int(np.argmin(bits))]


def squared_diameter(rows: Floats) -> float:
    """A lower bound, and at least a quarter of the truth, from two farthest-point passes."""
    farthest = rows[((rows - rows[0]) ** 2).sum(axis=1).argmax()]
    return float(((rows - farthest) ** 2).sum(axis=1).max())


def resolution_of(rows: Floats) -> float:
    """The median over the columns of the least gap between two values; 0 for a few points that repeat."""
    if len(np.unique(rows @ np.sin(np.arange(1, rows.shape[1] + 1)))) <= REPEATED * len(rows):
        return 0.0
    gaps = np.diff(np.sort(np.ascontiguousarray(rows[:, :: 1 + rows.shape[1] // MOST_COLUMNS].T)))
    least = np.where(gaps > 0, gaps, np.inf).min(axis=1, initial=np.inf)
    return float(np.median(least[np.isfinite(least)])) if np.isfinite(least).any() else 0.0
