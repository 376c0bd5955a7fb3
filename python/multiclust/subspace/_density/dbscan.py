"""DBSCAN."""

import math

import numpy as np

from multiclust import _core
from multiclust._messages import listing
from multiclust.estimator import Count, Features, Found, Positive
from multiclust.subspace._density.radius import (
    SMALLEST_EPS,
    RadiusEstimator,
    bend,
    core_distances,
    default_min_samples,
    sample,
)
from multiclust.subspace._density.regions import as_found
from multiclust.subspace._density.samples import draw, on_all_rows

#: Beyond a few columns, time nears the square of the rows. So without settings a long table is sampled.
_FEW_COLUMNS, _LONG, _SEARCHED_ROWS = 5, 200_000, 30_000
#: The shares of core rows that are tried below the bend.
_CORE_SHARES = (0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2)
#: A cluster is distinct if some row of it has this many standard errors more neighbours than a core needs.
_ERRORS = 4.0
#: In nats for each row: with this much the bend stands, and with less than that no other radius counts.
_AMPLE, _SLIGHT = 0.5, 0.1


class DBSCAN(RadiusEstimator):
    """Clusters of any shape, and noise, in all the columns together.

    A row is core if ``min_samples`` rows lie within ``eps`` of it. A cluster is a connected set of
    core rows, with every row within ``eps`` of one (Ester, Kriegel, Sander and Xu, 1996). A border
    row belongs to each cluster that reaches it, and its label is that of the largest.

    Parameters
    ----------
    eps : float, optional
        The Euclidean radius. By default the bend in the sorted distances from rows to their
        ``min_samples``-th nearest row, or less if that joins clusters which are clearly distinct;
        shown as ``eps_``. Columns in unlike units are then rescaled first, which ``scale_`` shows.
    min_samples : int, optional
        The row itself counts (minPts). By default half the square root of the number of rows, and
        at least 5; shown as ``min_samples_``.
    """

    eps: Positive | None = None
    min_samples: Count | None = None

    def _fit(self, features: Features) -> Found:
        features = self._comparable(features, self.eps)
        if gaps := [j for j, (known, *_) in enumerate(features.summary) if known < features.n_rows]:
            features.notes.append(f"Rows with a gap in {listing(features.columns(gaps))} are noise.")
        whole, seed = features, self._seed()
        if not (self.eps or self.min_samples) and whole.n_features > _FEW_COLUMNS and whole.n_rows > _LONG:
            features = draw(whole, _SEARCHED_ROWS, seed)
        self.min_samples_ = self.min_samples or default_min_samples(features.n_rows)
        self.eps_ = self.eps or _default_radius(features, self.min_samples_, seed)
        found = as_found(features, _core.density.dbscan(features.table, self.eps_, self.min_samples_))
        return on_all_rows(found, features, whole)


def _default_radius(features: Features, min_samples: int, seed: int) -> float:
    """The bend parts dense rows from sparse ones, but much noise can hide the clusters there."""
    distances = core_distances(features, min_samples, seed)
    eps = bend(distances, features, seed)
    if not len(distances):
        return eps
    at_bend = float(np.mean(distances <= eps))
    share = _telling_share(features, min_samples, [at_bend, *(s for s in _CORE_SHARES if s < at_bend)], seed)
    lower = float(np.quantile(distances, share, method="lower"))
    return lower if share < at_bend and SMALLEST_EPS <= lower < eps else eps


def _telling_share(features: Features, min_samples: int, shares: list[float], seed: int) -> float:
    """The first share of core rows at which a sample's distinct clusters tell nearly as much as at any."""
    values = sample(features, int(np.clip(math.sqrt(8e7 / features.n_features), 200, 2000)), seed)
    table = _core.Table(values[np.isfinite(values).all(axis=1)])
    count = max(min(min_samples, 5), round(min_samples * math.sqrt(table.n_rows / features.n_rows)))
    ample = math.ceil(count + _ERRORS * math.sqrt(count))
    if table.n_rows < 2 * ample:
        return shares[0]
    cores, peaks = _core.neighbors.Tree(table).nearest(table, ample)[0][:, [count - 1, -1]].T

    def information(share: float) -> float:
        eps = max(float(np.quantile(cores, share, method="lower")), SMALLEST_EPS)
        found = _core.density.dbscan(table, eps, count)[0]
        distinct = np.unique(found.labels()[peaks <= eps])
        sizes = np.array(found.sizes())[distinct[distinct >= 0]]
        return float(sizes @ np.log(sizes.sum() / sizes)) / table.n_rows

    if (first := information(shares[0])) >= _AMPLE:
        return shares[0]
    told = np.array([first, *map(information, shares[1:])])
    return shares[np.argmax(told >= 0.85 * told.max()) if told.max() >= _SLIGHT else 0]
