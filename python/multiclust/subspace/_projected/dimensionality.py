"""Chooses the size of the clusters' subspaces where the user has not."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from multiclust._messages import counted
from multiclust._types import Floats
from multiclust.estimator import Features

T = TypeVar("T")

#: A cluster is thin in a direction where it has at most this share of the variance of all rows.
THIN = 0.25
#: The most fits that the choice may take.
TRIALS = 3


def with_dimensionality(
    features: Features,
    given: float | None,
    fit: Callable[[float], T],
    variances: Callable[[T], tuple[Floats, Floats, Floats]],
    least: int,
) -> tuple[float, T]:
    """The number of dims, and the fit with it.

    Without a given number, it fits with a guess, and again with the mean number of directions in
    which the clusters are thin. ``variances`` gives a fit's cluster sizes, the clusters' variances
    in each direction, and the variances of all rows in the same directions.
    """
    width = features.n_features
    if given is not None:
        if given > width:
            raise ValueError(f"avg_dims is {given:g}, but the table has only {counted(width, 'usable column')}")
        return given, fit(given)
    fits: dict[int, T] = {}
    size = min(width, max(2, round(width / 3)))
    while size not in fits:
        fits[size] = fit(size)
        if len(fits) < TRIALS:
            weights, own, overall = variances(fits[size])
            thin = np.average((own <= THIN * overall).sum(axis=1), weights=weights)
            size = min(width, max(least, round(thin)))
    return size, fits[size]
