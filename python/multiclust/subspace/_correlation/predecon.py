"""PreDeCon."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Features, NonNegative
from multiclust.subspace._correlation.local import LocallyWeighted, Shaped


class PreDeCon(LocallyWeighted):
    """Connected clusters of any shape that are each thin in their own columns, and noise.

    A row prefers the columns in which its neighbours vary little, and weighs differences there
    heavily. DBSCAN then joins rows that are close by the weights of both (Böhm, Kailing, Kriegel
    and Kröger, 2004). A cluster declares the columns that most of its core rows prefer.

    Parameters
    ----------
    eps : float, optional
        The radius. By default the one of several that best sorts the rows into sizable clusters;
        see ``eps_``. Columns in unlike units are then rescaled first, as ``scale_`` shows.
    min_samples : int, optional
        The weighted neighbours of a core row, itself included (μ). See ``min_samples_``.
    max_dims : int, optional
        The most preferred columns that a row in a cluster may have (λ).
    any_border : bool
        Admit border rows that exceed ``max_dims``, as ELKI does. The paper does not.
    penalty : float
        The weight of a preferred column (κ).
    max_variance : float, optional
        A column is preferred if the neighbours' mean squared difference is at most this (δ). By
        default 25% of what rows spread evenly in the ball would have, or 70% if that does better
        when ``eps`` is chosen; see ``max_variance_``.
    """

    _: KW_ONLY
    max_variance: NonNegative | None = None

    def _variance(self, table: _core.Table, eps: float, strict: bool) -> float:
        even = eps**2 / (table.n_columns + 2)
        return (0.7 if strict else 0.25) * even if self.max_variance is None else self.max_variance

    def _search(self, table: _core.Table, eps: float, strict: bool) -> Shaped:
        self.max_variance_ = self._variance(table, eps, strict)
        return _core.correlation.predecon(table, self._given(table, eps), self.max_variance_, self.penalty)

    def _try(self, table: _core.Table, eps: float) -> list[list[int]]:
        variances = dict.fromkeys(self._variance(table, eps, strict) for strict in (False, True))
        given = self._given(table, eps)
        return [_core.correlation.try_predecon(table, given, one, self.penalty)[0] for one in variances]

    def _describe(self, features: Features, cores: Floats, extents: Floats, n_dims: int) -> dict[str, Any]:
        preferred = np.flatnonzero((extents < self.eps_).mean(axis=0) > 0.5).tolist()
        return {"columns": features.columns(preferred) or None}
