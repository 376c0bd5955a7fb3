"""FIRES."""

from dataclasses import KW_ONLY, replace

from multiclust import _core
from multiclust._messages import counted
from multiclust.estimator import Count, Features, Found, NonNegative, Positive
from multiclust.subspace._density.peaks import MIN_BASE_SIZE, MIN_SPLIT_SIZE, base_radii, peak_rows
from multiclust.subspace._density.radius import RadiusEstimator, check_eps
from multiclust.subspace._density.regions import as_found
from multiclust.subspace._density.samples import draw, on_all_rows

#: With radii of our choice, so many rows are searched. The least cluster that makes a peak has hundreds.
_SEARCHED_ROWS = 30_000


class FIRES(RadiusEstimator):
    """Clusters in many columns, quickly, if each also shows as a peak in its single columns.

    DBSCAN finds base clusters in each column. Those that share rows are merged, and DBSCAN refines
    each merger in its columns, so no lattice of subspaces is searched (Kriegel, Kröger, Renz and
    Wurst, 2005). Clusters may overlap. Without ``eps``, ``base_eps`` and ``base_min_samples``, at
    most 30,000 rows are searched, and the others join the regions found there.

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
    min_base_size: NonNegative = MIN_BASE_SIZE
    min_split_size: Positive = MIN_SPLIT_SIZE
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
        exact = self.eps or self.base_eps or self.base_min_samples
        searched = features if exact else draw(features, _SEARCHED_ROWS, self._seed())
        if self.base_eps is None:
            self.base_eps_, share = base_radii(searched, self._seed())
        else:
            check_eps(self.base_eps)
            widest = max(high - low for _, low, high, _ in features.summary)
            self.base_eps_ = [self.base_eps] * features.n_features
            share = min(0.25, self.base_eps / max(widest, self.base_eps))
        needed = self.base_min_samples or peak_rows(share, searched.n_rows)
        self.base_min_samples_ = needed * features.n_rows // searched.n_rows
        base = self.base_eps_, needed, self.min_base_size, self.min_split_size
        regions, lost = _core.correlation.fires(
            searched.table, base, self._graph(), self.eps, self.min_samples
        )
        found = as_found(features, regions)
        if not lost or searched is not features:
            return on_all_rows(found, searched, features)
        features.notes.append(
            f"Left out of a cluster, being equal there to a row outside it: {counted(lost, 'row')}."
        )
        return replace(found, rows=features.score(found.views, found.measure, found.fields))
