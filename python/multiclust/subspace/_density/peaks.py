"""The dense intervals of single columns: FIRES's base clusters, and the leads of the other searches."""

import math

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Features
from multiclust.subspace._density.radius import SMALLEST_EPS, resolutions, sample
from multiclust.subspace._density.samples import usual_limits

#: As shares of the base clusters' mean size: the least that is kept, and the least part of a split.
MIN_BASE_SIZE, MIN_SPLIT_SIZE = 0.25, 2 / 3
#: The radii are chosen on at most so many rows.
_SAMPLED_ROWS = 2000
#: Rounded values widen them up to this share of the range.
_WIDEST_SHARE = 0.11


def base_radii(features: Features, seed: int) -> tuple[list[float], float]:
    """A radius for each column, and the share that it is of the column's range without far values."""
    values = sample(features, _SAMPLED_ROWS, seed)
    low, high = usual_limits(values, max(1, len(values) // 100))
    usual = (low <= values) & (values <= high)
    least = np.min(values, axis=0, where=usual, initial=np.inf)
    ranges = np.maximum(np.max(values, axis=0, where=usual, initial=-np.inf) - least, 0)
    share = _between_steps(min(0.05, max(0.02, 2.5 / features.n_rows)), resolutions(values), ranges)
    return np.maximum(SMALLEST_EPS, share * ranges).tolist(), share


def peak_rows(share: float, n_rows: int) -> int:
    """Clearly more neighbours than evenly spread rows have, within this share of the range."""
    even = 2 * share * n_rows
    return max(2, round(1.2 * even + 2 * math.sqrt(even)))


def leads(features: Features, seed: int) -> list[list[int]]:
    """The subspaces in which the dense intervals of single columns share their rows."""
    radii, share = base_radii(features, seed)
    base = radii, peak_rows(share, features.n_rows), MIN_BASE_SIZE, MIN_SPLIT_SIZE
    return _core.correlation.merged_subspaces(features.table, base)


def _between_steps(share: float, steps: Floats, ranges: Floats) -> float:
    """The radius as a share of the range, moved to midway between two steps if most columns are rounded.

    It then links adjacent values, and holds as many evenly spread rows as its width suggests.
    """
    shares = np.divide(steps, ranges, out=np.full(len(steps), np.inf), where=ranges > 0)
    step = float(np.sort(shares)[(len(shares) - 1) // 2])
    if step < share / 10 or 1.5 * step > _WIDEST_SHARE:
        return share
    return (max(1, share // step) + 0.5) * step
