"""What PROCLUS and ORCLUS choose from the data when ``avg_dims`` is not given."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from multiclust._messages import counted, listing
from multiclust._types import Floats
from multiclust.estimator import Features
from multiclust.estimator.prepare import Scale, adapt, have_unlike_units

T = TypeVar("T")

#: A cluster is thin in a direction where it has at most this share of the variance of all rows.
THIN = 0.25
#: The most fits that the choice may take.
TRIALS = 3
#: A feature with one value in more than this share of the rows is left out.
MOSTLY = 0.95


def comparable(features: Features, given: float | None, scale: Scale | None) -> tuple[Features, Scale | None]:
    """The features and their scale. A column in small units, or of mostly one value, is tight everywhere."""
    if given is not None:
        return features, scale
    sample = np.sort(features.matrix(np.arange(0, features.n_rows, 1 + features.n_rows // 4096)), axis=0)
    flat = (sample == sample[len(sample) // 2]).mean(axis=0) > MOSTLY
    if flat.any() and not flat.all():
        names = listing(features.dims(np.flatnonzero(flat)))
        features.notes.append(f"Left out (one value in over {MOSTLY:.0%} of the rows): {names}.")
        features = features.select(np.flatnonzero(~flat).tolist())
    if scale is not None or not have_unlike_units(features):
        return features, scale
    features.notes.append("The columns differ widely in range, so they were standardised.")
    return adapt(features, scale="standard"), "standard"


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
            raise ValueError(
                f"avg_dims is {given:g}, but the table has only {counted(width, 'usable column')}"
            )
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
