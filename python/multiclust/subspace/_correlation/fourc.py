"""4C."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Features, Share
from multiclust.subspace._correlation.local import LocallyWeighted, Shaped


class FourC(LocallyWeighted):
    """Connected clusters that lie along lines, planes or flats of any direction, and noise.

    A row finds the principal axes of its neighbours, and weighs differences along the weak ones
    heavily. DBSCAN then joins rows that are close by the weights of both (Böhm, Kailing, Kröger and
    Zimek, 2004). A cluster's ``info["axes"]`` are the directions along which it extends.

    Parameters
    ----------
    eps : float, optional
        The radius. By default the one of several that best sorts the rows into sizable clusters;
        see ``eps_``. Columns in unlike units are then rescaled first, as ``scale_`` shows.
    min_samples : int, optional
        The weighted neighbours of a core row, itself included (μ). See ``min_samples_``.
    max_dims : int, optional
        The most strong axes that a row in a cluster may have (λ): 1 for lines, 2 for planes. By
        default no limit, unless the usual number does better when ``eps`` is chosen; see ``max_dims_``.
    any_border : bool
        Admit border rows that exceed ``max_dims``, as ELKI does. The paper does not.
    penalty : float
        The weight of a weak axis (κ).
    min_strength : float
        An axis is strong if it has this share of the greatest variance (δ).
    """

    _: KW_ONLY
    min_strength: Share = 0.1

    def _search(self, table: _core.Table, eps: float, strict: bool) -> Shaped:
        return _core.correlation.fourc(
            table, self._given(table, eps, strict), self.min_strength, self.penalty
        )

    def _try(self, table: _core.Table, eps: float) -> list[list[int]]:
        return _core.correlation.try_fourc(
            table, self._given(table, eps, True), self.min_strength, self.penalty
        )

    def _describe(self, features: Features, cores: Floats, extents: Floats, n_dims: int) -> dict[str, Any]:
        offsets, count = (cores - cores.mean(axis=0)) / self.eps_, min(n_dims, len(cores) - 1)
        if len(cores) < features.n_features:
            axes = np.linalg.qr(offsets.T @ np.linalg.eigh(offsets @ offsets.T)[1][:, ::-1][:, :count])[0].T
        else:
            axes = np.linalg.eigh(offsets.T @ offsets)[1].T[::-1][:count]
        return {"info": {"axes": [(axis * np.sign(axis[np.abs(axis).argmax()])).round(6) for axis in axes]}}
