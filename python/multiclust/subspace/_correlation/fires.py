"""FIRES."""

import math
from dataclasses import KW_ONLY, replace

import numpy as np

from multiclust import _core
from multiclust._messages import counted
from multiclust._types import Floats
from multiclust.estimator import Count, Features, Found, NonNegative, Positive
from multiclust.subspace._density.radius import SMALLEST_EPS, RadiusEstimator, check_eps, resolutions, sample
from multiclust.subspace._density.regions import as_found

#: The default base radius is chosen on at most so many rows.
_SAMPLED_ROWS = 2000
#: Rounded values widen it up to this share of the range.
_WIDEST_SHARE = 0.11


class FIRES(RadiusEstimator):
    """Clusters in many columns, quickly, if each also shows as a peak in its single columns.

    DBSCAN finds base clusters in each column. Those that share rows are merged, and DBSCAN refines
    each merger in its columns, so no lattice of subspaces is searched (Kriegel, Kröger, Renz and
    Wurst, 2005). Clusters may overlap.

    Parameters
    ----------
    eps : float, optional
        The final radius. In s columns of n rows it grows to ``eps * n / n ** (1 / s)``. By default
        each merger gets the radius that suits its rows, and columns in unlike units are standardised.
    min_samples : int
        The neighbours of a core row in the final DBSCAN, itself included.
    base_eps : float, optional
        The radius in single columns. By default about 2% of each one's range without outliers; see
        ``base_eps_``.
    base_min_samples : int, optional
        By default clearly more than evenly spread rows would have; see ``base_min_samples_``.
    min_base_size, min_split_size : float
        As shares of the base clusters' mean size: the least that is kept, and the least of both
        parts for which one is split by its most similar one.
    n_similar, min_shared : int, optional
        Base clusters are partners if ``min_shared`` (μ) of their ``n_similar`` (k) most similar
        ones are the same. One is by default next to the other. With neither, a merger grows from
        each base cluster while the paper's score rises.
    min_partners : int
        The partners that a base cluster needs to be merged (minClu).
    """

    _categories = "codes"

    eps: Positive | None = None
    min_samples: Count = 10
    _: KW_ONLY
    base_eps: Positive | None = None
    base_min_samples: Count | None = None
    min_base_size: NonNegative = 0.25
    min_split_size: Positive = 2 / 3
    n_similar: Count | None = None
    min_shared: Count | None = None
    min_partners: Count = 1

    def _graph(self) -> tuple[int, int, int] | None:
        if self.n_similar is None and self.min_shared is None:
            return None
        n_similar = self.n_similar or (self.min_shared or 0) + 1
        min_shared = self.min_shared or max(1, n_similar - 1)
        if min_shared > n_similar:
            raise ValueError(f"min_shared ({min_shared}) must be at most n_similar ({n_similar})")
        return n_similar, min_shared, self.min_partners

    def _fit(self, features: Features) -> Found:
        features = self._comparable(features, self.eps or self.base_eps)
        n_rows, ranges = features.n_rows, [high - low for _, low, high, _ in features.summary]
        if self.base_eps is None:
            values = sample(features, _SAMPLED_ROWS, self._seed())
            ranges = [
                _usual_range(column, low, high)
                for column, (_, low, high, _) in zip(values.T, features.summary, strict=True)
            ]
            share = _between_steps(min(0.05, max(0.02, 2.5 / n_rows)), resolutions(values), ranges)
            self.base_eps_ = [max(SMALLEST_EPS, share * width) for width in ranges]
        else:
            check_eps(self.base_eps)
            share, self.base_eps_ = (
                self.base_eps / max(*ranges, 4 * self.base_eps),
                [self.base_eps] * len(ranges),
            )
        even = 2 * share * n_rows
        self.base_min_samples_ = self.base_min_samples or max(2, round(1.2 * even + 2 * math.sqrt(even)))
        base = self.base_eps_, self.base_min_samples_, self.min_base_size, self.min_split_size
        regions, lost = _core.correlation.fires(
            features.table, base, self._graph(), self.eps, self.min_samples
        )
        found = as_found(features, regions)
        if not lost:
            return found
        features.notes.append(
            f"Left out of a cluster, being equal there to a row outside it: {counted(lost, 'row')}."
        )
        return replace(found, rows=features.score(found.views, found.measure, found.fields))


def _usual_range(values: Floats, low: float, high: float) -> float:
    """A column's range, without values that lie far beyond the middle 98% of its sample."""
    values = values[~np.isnan(values)]
    first, last = np.quantile(values, [0.01, 0.99]) if len(values) else (low, high)
    margin = (last - first) / 2
    if not margin or (first - margin <= low and high <= last + margin):
        return high - low
    return float(np.ptp(values[(first - margin <= values) & (values <= last + margin)]))


def _between_steps(share: float, steps: Floats, ranges: list[float]) -> float:
    """The radius as a share of the range, moved to midway between two steps if most columns are rounded.

    It then links adjacent values, and holds as many evenly spread rows as its width suggests.
    """
    shares = np.divide(steps, ranges, out=np.full(len(steps), np.inf), where=np.greater(ranges, 0))
    step = float(np.sort(shares)[(len(shares) - 1) // 2])
    if step < share / 10 or 1.5 * step > _WIDEST_SHARE:
        return share
    return (max(1, share // step) + 0.5) * step
