"""RESCU: the clusters that each add enough new rows."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from multiclust import _core
from multiclust.assignment import Assignment
from multiclust.estimator import Bounds, NonNegative
from multiclust.subspace._selection.base import Selector, preference, widths

#: With no ``min_gain``, gains below this share of the highest are not looked at.
_NEGLIGIBLE = 0.02


class RESCU(Selector):
    """Use it to cut a redundant result down to a few clusters that cover the rows once.

    A cluster's gain is the number of rows that no chosen cluster holds, times a power of its
    number of columns. The best is chosen while its gain is above a threshold. A second view of
    the same rows adds none, and is dropped: see OSCLU. Müller, Assent, Günnemann, Krieger and
    Seidl, 2009.

    Parameters
    ----------
    candidates : estimator, optional
        The method, ours or scikit-learn's, whose clusters are chosen from. By default FIRES.
    min_gain : float, optional
        The paper's Δ. By default it lies in the steepest fall of the gains; see ``min_gain_``.
    dims_exponent : float
        The paper's β: how much a cluster with more columns is preferred.
    """

    min_gain: NonNegative | None = None
    dims_exponent: Annotated[float, Bounds(0, 20, "[]")] = 2.0

    def _choose(self, candidates: Assignment, known: Assignment | None) -> Sequence[int]:
        order = preference(candidates)
        weights = (widths(candidates) ** self.dims_exponent)[order].tolist()
        picks = _core.selection.relevant(candidates._rows.select(order), weights, self.min_gain or 0.0)
        self.min_gain_ = _steepest_fall([g for _, g in picks]) if self.min_gain is None else self.min_gain
        return [order[index] for index, gain in picks if gain > self.min_gain_]


def _steepest_fall(gains: Sequence[float]) -> float:
    """A threshold in the largest ratio between successive gains."""
    if not gains:
        return 0.0
    levels = np.maximum([*gains, 0.0], _NEGLIGIBLE * gains[0])
    last = int(np.argmax(levels[:-1] / levels[1:]))
    return float(np.sqrt(levels[last] * levels[last + 1]))
