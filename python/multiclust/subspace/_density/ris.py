"""RIS."""

from dataclasses import replace
from typing import Any

from multiclust import _core
from multiclust.estimator import Count, Features, Found
from multiclust.estimator.wrapping import join, run_clusterer
from multiclust.subspace._density.regions import as_found
from multiclust.subspace._density.search import SubspaceSearch


class RIS(SubspaceSearch):
    """The sets of columns in which rows are densest, with a clustering of each.

    A subspace's quality is the number of neighbours of its core rows, over that expected of uniform
    rows (Kailing, Kriegel, Kröger and Wanka, 2003). One is chosen if it beats its subsets by a
    tenth, and no subspace with one more column does so in turn. ``ranking_`` lists every subspace
    with a core row as (columns, quality), the best first.

    Parameters
    ----------
    eps, min_samples, max_dims, max_subspaces : optional
        As in `SUBCLU`.
    n_subspaces : int
        The most views. Each is one subspace.
    clusterer : estimator, optional
        One of ours or of scikit-learn's. By default DBSCAN with the same ``eps`` and ``min_samples``.
    """

    n_subspaces: Count = 3
    clusterer: Any = None

    def _fit(self, features: Features) -> Found:
        features, limits = self._prepare(features)
        ranking, stopped_at = _core.density.rank_subspaces(
            features.table, self.eps_, self.min_samples_, limits
        )
        self._record_stop(features, stopped_at)
        self.ranking_ = [(tuple(features.columns(dims)), quality) for dims, quality, _ in ranking]
        chosen = [(dims, quality) for dims, quality, is_peak in ranking if is_peak][: self.n_subspaces]
        results = [self._view(features.select(dims), quality, len(chosen)) for dims, quality in chosen]
        return join(results, features.n_rows)

    def _view(self, features: Features, quality: float, n_views: int) -> Found:
        if self.clusterer is None:
            found = as_found(features, _core.density.dbscan(features.table, self.eps_, self.min_samples_))
        else:
            found = run_clusterer(self.clusterer, features, seed=self._seed(), n_views=n_views)
        return replace(found, views=[replace(v, info={**v.info, "quality": quality}) for v in found.views])
