"""The rows that a method searches when its radius is ours to choose, and its result on all rows."""

from dataclasses import replace

import numpy as np

from multiclust import _core
from multiclust._messages import counted
from multiclust._types import Floats
from multiclust.estimator import Features, Found
from multiclust.subspace._density.radius import sample


def draw(features: Features, size: int, seed: int) -> Features:
    """The features of at most this many rows."""
    return features if features.n_rows <= size else with_values(features, sample(features, size, seed))


def with_values(features: Features, values: Floats) -> Features:
    """The same features, of other rows."""
    return replace(features, table=_core.Table(values), given=None)


def usual_limits(values: Floats, n_far: int) -> tuple[Floats, Floats]:
    """For each column, the limits beyond which a value is far: half a range from all but ``n_far`` a side."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 0)
    columns, tail = np.arange(values.shape[1]), np.minimum(n_far, last // 4)
    low, high = ordered[tail, columns], ordered[last - tail, columns]
    margin = np.where(low < high, 0.5 * high - 0.5 * low, np.inf)
    return low - margin, high + margin


def without_far_values(features: Features, n_far: int) -> Features:
    """The features with gaps for far values, beside which a whole column would look dense."""
    values = features.matrix()
    low, high = usual_limits(values, n_far)
    far = (values < low) | (values > high)
    return with_values(features, np.where(far, np.nan, values)) if far.any() else features


def on_all_rows(found: Found, searched: Features, features: Features) -> Found:
    """A result with every row that lies in its regions."""
    if searched is features:
        return found
    if searched.n_rows < features.n_rows:
        rows = counted(searched.n_rows, "row")
        features.notes.append(f"The clusters were found on a sample of {rows}; set eps to search all.")
    return replace(found, rows=features.score(found.views, found.measure, found.fields))
