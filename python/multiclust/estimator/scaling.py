"""The figures of each feature that scaling and filling gaps need, and the fields that apply them."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np

from multiclust._types import Floats
from multiclust.estimator.features import Features
from multiclust.model import Apply, Constant, Expression, NormContinuous, Ref

Scale: TypeAlias = Literal["standard", "minmax", "robust", "rank", "none"]

#: A rank scale is exact at this many quantiles, and linear between them.
RANK_KNOTS = 101
#: The values that are copied out of the table at a time.
_BATCH_CELLS = 1 << 22


def known_values(features: Features) -> Iterator[Floats]:
    """Each feature's values without its gaps, as a copy that may be changed."""
    step = max(4, _BATCH_CELLS // features.n_rows)
    for start in range(0, features.n_features, step):
        positions = range(start, min(start + step, features.n_features))
        for position, values in zip(positions, features.table.select(positions).columns().T, strict=True):
            yield values if features.summary[position][0] == len(values) else values[~np.isnan(values)]


def scalings(features: Features, names: Sequence[str], scale: Scale) -> list[Expression]:
    """Each named field on the scale that its feature's values give. No feature may be constant."""
    extremes = [(low, high) for _, low, high, _ in features.summary]
    if scale == "rank":
        return list(map(_ranked, names, known_values(features)))
    if scale == "minmax":
        figures = [(low, low, high) for low, high in extremes]
    else:
        figures = [(0.0, mean, deviation) for mean, deviation in features.table.spreads(extremes)]
    if scale == "robust":
        pairs = zip(map(_quartiles, known_values(features)), figures, strict=True)
        figures = [q if q[0] < q[2] else (0.0, q[1], deviation) for q, (_, _, deviation) in pairs]
    return [_shifted(name, *three, *ends) for name, three, ends in zip(names, figures, extremes, strict=True)]


def _quartiles(values: Floats) -> tuple[float, float, float]:
    def quartile(number: int) -> float:
        at, rest = divmod(number * (len(values) - 1), 4)
        low, high = float(values[at]), float(values[at + bool(rest)])
        return low if low == high else (1 - rest / 4) * low + rest / 4 * high

    values.sort()
    return quartile(1), quartile(2), quartile(3)


def _shifted(name: str, start: float, shift: float, end: float, low: float, high: float) -> Expression:
    """``(x - shift) / (end - start)``, for values from ``low`` to ``high``."""
    value: Expression = Ref(name)
    if math.isinf(high - low):  # halving changes no digit, and makes the differences fit
        value, start, shift, end = Apply("*", [value, Constant(0.5)]), start / 2, shift / 2, end / 2
    return Apply("/", [Apply("-", [value, Constant(shift)]), Constant(end - start or high - low)])


def _ranked(name: str, values: Floats) -> Expression:
    values.sort()
    knots = np.unique(values[np.linspace(0, len(values) - 1, RANK_KNOTS).round().astype(np.int64)])
    ranks = (values.searchsorted(knots, "left") + values.searchsorted(knots, "right")) / (2 * len(values))
    return NormContinuous(name, knots.tolist(), ranks.tolist(), "asExtremeValues")
