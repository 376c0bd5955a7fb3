"""ORCLUS: clusters that are thin in directions of their own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.centers import mapped_view, moments, scored
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Count, Estimator, Features, Found
from multiclust.subspace._projected.defaults import comparable, with_dimensionality


class _Fit(NamedTuple):
    found: Found
    #: Per cluster, its directions as rows.
    bases: Floats
    sizes: Floats
    covariances: Floats


class ORCLUS(Estimator):
    """Use for clusters that lie along lines or planes, whose columns are correlated.

    Aggarwal and Yu (2000). A row joins the centroid that is nearest within that cluster's
    thinnest directions. No row is noise. ``sparsity_`` is the clusters' variance in their
    directions as a share of that of all rows: near 0 is good.

    Parameters
    ----------
    n_clusters : int
        The paper's k.
    avg_dims : int, optional
        The number of directions in which each cluster is thin, the paper's l. By default the
        number in which the clusters turn out to be thin, shown as ``avg_dims_``. Columns of very
        unequal range are then standardised first, which ``scale_`` shows.
    n_seeds : int, optional
        The clusters to start from, the paper's k0. By default eight for each final one, or fewer
        if they would have less than two rows per column; shown as ``n_seeds_``.
    n_init : int
        The number of searches. The one with the thinnest clusters is kept.
    """

    n_clusters: Count = 8
    avg_dims: Count | None = None
    n_seeds: Count | None = None
    n_init: Count = 3

    def _fit(self, features: Features) -> Found:
        if self.n_seeds is not None and self.n_seeds < self.n_clusters:
            raise ValueError(f"n_seeds must be at least n_clusters ({self.n_clusters}), not {self.n_seeds}")
        features, self.scale_ = comparable(features, self.avg_dims, self.scale)
        affordable = features.n_rows // (2 * features.n_features)
        self.n_seeds_ = self.n_seeds or max(self.n_clusters, min(8 * self.n_clusters, affordable))
        seed = self._seed()
        everything = moments(features.table, np.zeros(features.n_rows, np.int32))
        overall = everything.scatters[0] / features.n_rows

        def variances(fit: _Fit) -> tuple[Floats, Floats, Floats]:
            own, axes = np.linalg.eigh(fit.covariances)
            return fit.sizes, own, (axes * (overall @ axes)).sum(axis=1)

        size, fit = with_dimensionality(
            features,
            self.avg_dims,
            lambda size: self._fit_size(features, int(size), seed),
            variances,
            least=1,
        )
        self.avg_dims_ = int(size)
        own, whole = (
            ((fit.bases @ matrix) * fit.bases).sum(axis=(1, 2)) for matrix in (fit.covariances, overall)
        )
        self.sparsity_ = float(np.divide(own, whole, out=np.ones_like(own), where=whole > 0).mean())
        note_shortfall(features, len(fit.sizes), self.n_clusters)
        return fit.found

    def _fit_size(self, features: Features, size: int, seed: int) -> _Fit:
        search = (self.n_clusters, self.n_init, seed)
        centers, axes = _core.projected.orclus(features.table, search, size, self.n_seeds_)
        bases = axes.reshape(len(centers), size, -1)
        # A column is relevant if it has at least half of an even share in the directions.
        shares = (bases**2).mean(axis=1) * features.n_features
        columns = [features.columns(np.flatnonzero(share >= 0.5)) for share in shares]
        view = mapped_view(features, centers, bases, columns=columns)
        found = scored(features, [view])
        kept = np.flatnonzero(found.rows.sizes()).tolist()
        view = replace(view, clusters=[view.clusters[label] for label in kept])
        found = replace(found, views=[view], rows=found.rows.select(kept))
        sizes, _, scatters = moments(features.table, found.rows.labels())
        return _Fit(found, bases[kept], sizes, scatters / sizes[:, None, None])
