"""What every method with a radius shares: comparable columns, and a radius taken from the data."""

import math

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Estimator, Features
from multiclust.estimator.units import (
    MEASURED_ROWS,
    Sizes,
    half_ranges,
    may_have_unlike_units,
    rescaled,
)

#: Between these, the square of a distance neither vanishes nor overflows.
SMALLEST_EPS, LARGEST_EPS = 1e-150, 1e150


class RadiusEstimator(Estimator):
    """A method on ε-neighbourhoods. A row with a gap in a subspace is noise there."""

    _gaps = "keep"

    def _comparable(self, features: Features, eps: float | None) -> Features:
        """The features, rescaled if the radius is ours to choose and no one radius suits them all."""
        self.scale_ = self.scale
        if eps is not None:
            check_eps(eps)
        if eps is not None or self.scale is not None:
            return features
        ranges = half_ranges(features)
        ordinary = min(ranges) > 1e20 * SMALLEST_EPS and max(ranges) < 1e-20 * LARGEST_EPS
        must = not ordinary or any(features.categories)
        if must or may_have_unlike_units(features):
            sizes = Sizes.of(features, sample(features, MEASURED_ROWS, 0))
            if must or sizes.unlike():
                features, self.scale_ = rescaled(features, sizes)
        return features


def default_min_samples(n_rows: int) -> int:
    """The neighbours that make a core row, where the user gave no number."""
    return max(5, math.isqrt(n_rows) // 2)


def check_eps(eps: float) -> None:
    """Refuse a radius whose square is no ordinary float."""
    if not SMALLEST_EPS <= eps <= LARGEST_EPS:
        raise ValueError(
            f"eps must be between {SMALLEST_EPS:g} and {LARGEST_EPS:g}, not {eps:g}; "
            "set scale to bring the columns to an ordinary size"
        )


def sample(features: Features, size: int, seed: int) -> Floats:
    """A copy of at most this many rows, whatever their order: evenly spaced along a random direction."""
    n_rows, step = features.n_rows, 1 + 2**17 // features.n_features
    if n_rows <= size:
        return features.matrix()
    rng = np.random.default_rng(seed)
    direction = rng.uniform(-1, 1, features.n_features) / features.n_features

    def places(start: int) -> Floats:
        part = features.matrix(np.arange(start, min(start + step, n_rows)))
        along: Floats = np.einsum("ij,j->i", part, direction)
        gaps = ~np.isfinite(along)
        along[gaps] = np.einsum("ij,j->i", np.nan_to_num(part[gaps]), direction)
        return along

    order = np.argsort(np.concatenate([places(start) for start in range(0, n_rows, step)]))
    return features.matrix(order[(2 * rng.permutation(size) + 1) * n_rows // (2 * size)])


def resolutions(values: Floats) -> Floats:
    """Each column's least step between two values; infinity if it has only one."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    least: Floats = np.min(steps, axis=0, where=steps > 0, initial=np.inf)
    return least


def core_distances(features: Features, min_samples: int, seed: int) -> Floats:
    """For some rows without gaps, the distance to the ``min_samples``-th nearest row, ascending."""
    tree = _core.neighbors.Tree(features.table)
    count = max(1, min(min_samples, tree.n_rows))
    size = min(2000, 2_000_000 // count, max(300, 200_000 // features.n_features))
    distances = np.sort(tree.nearest(_core.Table(sample(features, max(size, 20), seed)), count)[0][:, -1])
    return distances[np.isfinite(distances)]


def knee_radius(features: Features, min_samples: int, seed: int) -> float:
    """The bend in the sorted distances from rows to their ``min_samples``-th nearest row."""
    return bend(core_distances(features, min_samples, seed), features, seed)


def bend(distances: Floats, features: Features, seed: int) -> float:
    """The radius at which the upper half of some ascending distances bends most."""
    # The farthest rows would flatten the rest of the curve.
    distances = distances[: len(distances) - len(distances) // 50]
    eps = 0.0
    if len(distances):
        below_chord = np.linspace(distances[0], distances[-1], len(distances)) - distances
        half = len(distances) // 2
        eps = float(distances[half + below_chord[half:].argmax()])
    # Where most rows are duplicates, each group of equal rows is a cluster.
    eps = eps or 0.5 * min(resolutions(sample(features, 2000, seed)).min(), 1.0)
    return float(np.clip(eps, SMALLEST_EPS, LARGEST_EPS))
