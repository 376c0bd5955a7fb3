"""Judges whether distances can compare the features as they are, and rescales them if not."""

from typing import NamedTuple, Self

import numpy as np

from multiclust._sampling import spread_rows
from multiclust._types import Floats
from multiclust.estimator.features import Features
from multiclust.estimator.prepare import adapt
from multiclust.estimator.scaling import Scale

#: Columns whose ranges differ by more than this factor are taken to be in different units.
UNEQUAL_RANGES = 4.0
#: Units are measured on this many rows, less this share at either end of a column.
MEASURED_ROWS, FAR_SHARE = 2000, 0.005
#: A column has far values if its range is this many times that without them.
_FAR = 100.0
#: Within this factor of 1, squares and even products of squares neither overflow nor vanish.
_WIDEST = 1e60


class Sizes(NamedTuple):
    """The features' half ranges and standard deviations, without far values."""

    ranges: Floats
    spreads: Floats

    @classmethod
    def of(cls, features: Features, rows: Floats | None = None) -> Self:
        """Measured on some rows; by default on evenly spaced ones."""
        rows = features.matrix(spread_rows(features.n_rows, MEASURED_ROWS)) if rows is None else rows
        values = np.divide(rows.T, 2, order="C")
        values.sort()
        known = np.count_nonzero(values == values, axis=1, keepdims=True)
        far = (FAR_SHARE * known + 0.9).astype(int)
        low, high = (np.take_along_axis(values, at, axis=1) for at in (far, known - 1 - far))
        whole = half_ranges(features)[:, None]
        ranges = np.where(high > low, high - low, np.where(whole > 0, whole, 0.5))
        shares = (values.clip(low, high) - low) / ranges
        shares = np.nan_to_num(shares - np.nansum(shares, axis=1, keepdims=True) / known.clip(1))
        spreads = np.sqrt((shares * shares).sum(axis=1, keepdims=True) / known.clip(1))
        # A rare value would be magnified by its own small deviation.
        return cls(ranges[:, 0], (2 * np.where(spreads > 0, spreads, 0.5) * ranges)[:, 0])

    def unlike(self) -> bool:
        """Whether the ranges differ so much that the widest would decide every distance."""
        return bool(self.ranges.max() / UNEQUAL_RANGES > self.ranges.min())


def half_ranges(features: Features) -> Floats:
    """Half of each feature's range, which cannot overflow."""
    return np.array([0.5 * high - 0.5 * low for _, low, high, _ in features.summary])


def may_have_unlike_units(features: Features) -> bool:
    """`Sizes.unlike` on the whole ranges, which are known without reading a row."""
    ranges = half_ranges(features)
    return Sizes(ranges, ranges).unlike()


def rescaled(features: Features, sizes: Sizes) -> tuple[Features, Scale]:
    """The features in like units, with a note, and the scale that made them so."""
    # A far value would inflate its column's standard deviation, and so crush the other values.
    far = bool((half_ranges(features) / _FAR > sizes.ranges).any())
    how = "scaled by their quartiles" if far else "standardised"
    features.notes.append(f"The columns are in unlike units, so they were {how}; scale='none' keeps them.")
    scale: Scale = "robust" if far else "standard"
    return adapt(features, scale=scale), scale


def check_squarable(features: Features) -> None:
    """Refuse features whose variances would overflow or vanish."""
    widest = max(high - low for _, low, high, _ in features.summary)
    if widest > 0 and not 1 / _WIDEST < widest < _WIDEST:
        raise ValueError(f"a column's range of {widest:.3g} cannot be squared; set scale='standard'")
