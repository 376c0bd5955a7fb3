"""What every method with a radius shares: comparable columns, and a radius taken from the data."""

import math

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Estimator, Features
from multiclust.estimator.prepare import adapt, have_unlike_units

#: Between these, the square of a distance neither vanishes nor overflows.
SMALLEST_EPS, LARGEST_EPS = 1e-150, 1e150


class RadiusEstimator(Estimator):
    """A method on ε-neighbourhoods. A row with a gap in a subspace is noise there."""

    _gaps = "keep"

    def _comparable(self, features: Features, eps: float | None) -> Features:
        """The features, standardised if the radius is ours to choose and no one radius suits them all."""
        self.scale_ = self.scale
        if eps is not None:
            check_eps(eps)
        if eps is not None or self.scale is not None:
            return features
        ranges = [0.5 * high - 0.5 * low for _, low, high, _ in features.summary]
        least, most = min(ranges), max(ranges)
        ordinary = least > 1e20 * SMALLEST_EPS and most < 1e-20 * LARGEST_EPS
        if ordinary and not have_unlike_units(features) and not any(features.categories):
            return features
        self.scale_ = "standard"
        features.notes.append("No one radius suits the columns as they are, so they were standardised.")
        return adapt(features, scale="standard")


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
    n_rows, step = features.n_rows, 1 + 2**20 // features.n_features
    if n_rows <= size:
        return features.matrix()
    rng = np.random.default_rng(seed)
    direction = rng.uniform(-1, 1, features.n_features) / features.n_features
    parts = (features.matrix(np.arange(start, min(start + step, n_rows))) for start in range(0, n_rows, step))
    order = np.argsort(np.concatenate([np.nan_to_num(part) @ direction for part in parts]))
    return features.matrix(order[(2 * rng.permutation(size) + 1) * n_rows // (2 * size)])


def resolutions(values: Floats) -> Floats:
    """Each column's least step between two values; infinity if it has only one."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    least: Floats = np.min(steps, axis=0, where=steps > 0, initial=np.inf)
    return least


def knee_radius(features: Features, min_samples: int, seed: int) -> float:
    """The bend in the sorted distances from rows to their ``min_samples``-th nearest row."""
    tree = _core.neighbors.Tree(features.table)
    count = min(min_samples, tree.n_rows)
    values = sample(features, int(np.clip(2_000_000 // max(count, 1), 20, 2000)), seed)
    distances = np.sort(tree.nearest(_core.Table(values), max(count, 1))[0][:, -1])
    distances = distances[np.isfinite(distances)]
    # The farthest rows would flatten the rest of the curve.
    distances = distances[: len(distances) - len(distances) // 50]
    eps = 0.0
    if len(distances):
        below_chord = np.linspace(distances[0], distances[-1], len(distances)) - distances
        half = len(distances) // 2
        eps = float(distances[half + below_chord[half:].argmax()])
    # Where most rows are duplicates, each group of equal rows is a cluster.
    return float(np.clip(eps or 0.5 * min(resolutions(values).min(), 1.0), SMALLEST_EPS, LARGEST_EPS))
