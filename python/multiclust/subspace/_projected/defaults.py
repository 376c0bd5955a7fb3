"""What the projected methods choose from the data: the columns, their scale and ``avg_dims``."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtri

from multiclust._messages import counted, listing
from multiclust._sampling import draw_rows
from multiclust._types import Floats
from multiclust.estimator import Features
from multiclust.estimator.scaling import Scale
from multiclust.estimator.units import (
    Sizes,
    check_squarable,
    may_have_unlike_units,
    rescaled,
)

#: A cluster is thin in a direction where it has at most this share of the variance of all rows.
THIN = 0.25
#: The most trial fits that choose ``avg_dims``, and the greatest first guess.
TRIALS, GUESS = 2, 24
#: A feature with one value in more than this share of the rows is left out.
MOSTLY = 0.95
#: A feature with no more values than this is tight within each of them.
FEW_VALUES = 10
#: Choices are made on about this many cells, within these limits on the rows.
PROBE_CELLS, PROBE_ROWS = 1 << 19, (512, 4096)


def probe_rows(features: Features, least: int = 0) -> Any:
    """A fixed random sample of the rows, ascending."""
    size = max(least, int(np.clip(PROBE_CELLS // features.n_features, *PROBE_ROWS)))
    return draw_rows(features.n_rows, size, np.random.default_rng(0))


def informative(features: Features) -> Features:
    """The features less those that would be tight in clusters of any rows."""
    sample = features.matrix(probe_rows(features))
    ordered = np.sort(sample, axis=0)
    flat = (ordered == ordered[len(ordered) // 2]).mean(axis=0) > MOSTLY
    if flat.all():
        return features
    few = ~flat & ((ordered[1:] != ordered[:-1]).sum(axis=0) < min(FEW_VALUES, len(sample) // 20))
    unrelated = _unrelated(features, sample, ordered, few) if few.any() else few
    reasons = {
        f"one value in over {MOSTLY:.0%} of the rows": flat,
        "few values, unrelated to the other columns": unrelated,
    }
    for reason, chosen in reasons.items():
        if chosen.any():
            features.notes.append(f"Left out ({reason}): {listing(features.dims(np.flatnonzero(chosen)))}.")
    kept = np.flatnonzero(~flat & ~unrelated).tolist()
    return features.select(kept) if 0 < len(kept) < features.n_features else features


def _unrelated(features: Features, sample: Floats, ordered: Floats, few: Any) -> Any:
    """Which of the ``few`` come from a column whose ranks, and their squares, correlate with no other's."""
    source = np.unique([features.columns([j])[0] for j in range(len(few))], return_inverse=True)[1]
    if 2 * len(np.unique(source[few])) > source.max() + 1:
        return np.zeros_like(few)  # such columns are what the table is about

    def unit(values: Floats) -> Floats:
        values = values - values.mean(axis=1, keepdims=True)
        return np.asarray(values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12))

    pairs = zip(ordered.T, sample.T, strict=True)
    ranks = unit(np.array([up.searchsorted(x) + up.searchsorted(x, "right") for up, x in pairs], float))
    terms = np.stack([ranks, unit(ranks**2)])
    strongest = np.max([np.abs(a[few] @ b.T) for a in terms for b in terms], axis=0)
    chance = -ndtri(0.001 / (4 * len(few))) / np.sqrt(len(sample))
    related = ((strongest > chance) & (source[few, None] != source)).any(axis=1)
    return few & ~np.isin(source, source[few][related])


def comparable(features: Features, given: float | None, scale: Scale | None) -> tuple[Features, Scale | None]:
    """The informative features, and their scale: a column in small units is tight everywhere."""
    if given is not None and given > features.n_features:
        usable = counted(features.n_features, "usable column")
        raise ValueError(f"avg_dims is {given:g}, but the table has only {usable}")
    features = informative(features)
    if scale is None and may_have_unlike_units(features) and (sizes := Sizes.of(features)).unlike():
        features, scale = rescaled(features, sizes)
    check_squarable(features)
    return features, scale


def dimensionality(
    features: Features,
    n_rows: int,
    variances: Callable[[Features, int], tuple[Floats, Floats, Floats]],
    least: int,
) -> int:
    """The mean number of directions in which clusters are thin, by trial fits on ``n_rows`` rows or more.

    ``variances`` fits a sample with a number of dims. It gives the clusters' sizes, their variances
    in each direction, and the variances of all rows in the same directions.
    """
    rows, width = probe_rows(features, n_rows), features.n_features
    sample = features if len(rows) == features.n_rows else features.take(rows)
    size = min(width, max(2, round(width / 3)), GUESS)
    for _ in range(TRIALS):
        weights, own, overall = variances(sample, size)
        thin = np.average((own <= THIN * overall).sum(axis=1), weights=weights)
        tried, size = size, min(width, max(least, round(thin)))
        if size == tried:
            break
    return size
