"""RIS."""

from dataclasses import replace
from typing import Any

from multiclust import _core
from multiclust.estimator import Count, Features, Found
from multiclust.estimator.wrapping import join, run_clusterer
from multiclust.subspace._density.regions import as_found
from multiclust.subspace._density.samples import on_all_rows
from multiclust.subspace._density.search import SubspaceSearch, for_share

#: Without ``n_subspaces``: the views if ``eps`` is given, and else the subspaces that may become one.
_USUAL_VIEWS, _MOST_TRIED = 3, 60


class RIS(SubspaceSearch):
    """The sets of columns in which rows are densest, with a clustering of each.

    A subspace's quality is the number of neighbours of its core rows, over that expected of uniform
    rows (Kailing, Kriegel, Kröger and Wanka, 2003). One is chosen if it beats its subsets by a
    tenth, and no subspace with one more column does so in turn. ``ranking_`` lists every searched
    subspace with a core row as (columns, quality), the best first.

    Parameters
    ----------
    eps, min_samples, max_dims, max_subspaces : optional
        As in `SUBCLU`.
    n_subspaces : int, optional
        The most views. Each is one subspace. By default 3 if ``eps`` is given; otherwise the
        subspaces whose clusters remain when they are condensed as in `SUBCLU`.
    clusterer : estimator, optional
        One of ours or of scikit-learn's. By default DBSCAN with the same ``eps`` and ``min_samples``.
    """

    n_subspaces: Count | None = None
    clusterer: Any = None

    def _fit(self, features: Features) -> Found:
        features, searched, limits = self._prepare(features)
        share = searched.n_rows / features.n_rows
        needed = for_share(self.min_samples_, share)
        ranking, stopped_at = _core.density.rank_subspaces(searched.table, self.eps_, needed, limits)
        self._record_stop(features, stopped_at)
        self.ranking_ = [(tuple(features.columns(dims)), quality) for dims, quality, _ in ranking]
        chosen = [dims for dims, _, is_peak in ranking if is_peak]
        if self.n_subspaces is None and self.eps is None:
            tried = limits.leads + [dims for dims in chosen[:_MOST_TRIED] if dims not in limits.leads]
            only = limits._replace(max_subspaces=0, leads=tried)
            (_, clusters), *_ = self._search(searched.table, self.eps_, share, only, True)
            chosen = [dims for dims, *_ in clusters]
        else:
            chosen = chosen[: self.n_subspaces or _USUAL_VIEWS]
        best = [(dims, quality) for dims, quality, _ in ranking if dims in chosen]

        def view(dims: list[int], quality: float) -> Found:
            if self.clusterer is None:
                own = searched.select(dims)
                found = as_found(own, _core.density.dbscan(own.table, self.eps_, needed))
            else:
                own = features.select(dims)
                found = run_clusterer(self.clusterer, own, seed=self._seed(), n_views=len(best))
            views = [replace(one, info={**one.info, "quality": quality}) for one in found.views]
            return replace(found, views=views)

        found = join([view(*one) for one in best], features.n_rows)
        return on_all_rows(found, searched, features) if best and self.clusterer is None else found
