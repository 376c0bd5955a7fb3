"""ORCLUS: clusters that are thin in directions of their own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from multiclust import _core
from multiclust._types import Floats
from multiclust.centers import mapped_view, moments, scored
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Count, Estimator, Features, Found, Runs
from multiclust.model import View
from multiclust.subspace._projected.defaults import comparable, dimensionality, probe_rows

#: By default a table of more columns than the first is searched on at most so many principal axes.
MOST_COLUMNS, AXES = 128, 32
#: The default number of seeds times the columns is at most this, for each cluster.
SEED_COLUMNS = 160


class _Fit(NamedTuple):
    found: Found
    #: Per cluster, its directions as rows.
    bases: Floats
    sizes: Floats
    covariances: Floats
    #: The covariance of all rows.
    overall: Floats


class ORCLUS(Estimator):
    """Use for clusters that lie along lines or planes, whose columns are correlated.

    Aggarwal and Yu (2000). A row joins the centroid that is nearest within that cluster's
    thinnest directions. No row is noise. ``sparsity_`` is the clusters' variance in their
    directions as a share of that of all rows: near 0 is good. Columns of very unequal range are
    standardised first, which ``scale_`` shows.

    Parameters
    ----------
    n_clusters : int
        The paper's k.
    avg_dims : int, optional
        The number of directions in which each cluster is thin, the paper's l. By default the
        number in which the clusters turn out to be thin, shown as ``avg_dims_``. A wide table is
        then searched on its leading principal axes.
    n_seeds : int, optional
        The clusters to start from, the paper's k0. By default eight for each final one, or fewer
        beyond 20 columns, or with less than two rows per seed and column; shown as ``n_seeds_``.
    n_init : int
        The number of searches. The one with the thinnest clusters is kept.
    """

    n_clusters: Count = 8
    avg_dims: Count | None = None
    n_seeds: Count | None = None
    n_init: Runs = 3

    def _fit(self, features: Features) -> Found:
        if self.n_seeds is not None and self.n_seeds < self.n_clusters:
            raise ValueError(f"n_seeds must be at least n_clusters ({self.n_clusters}), not {self.n_seeds}")
        features, self.scale_ = comparable(features, self.avg_dims, self.scale)
        rows, axes = (features, None) if self.avg_dims else self._narrowed(features)
        width, seed = rows.n_features, self._seed()
        wanted = self.n_clusters * int(np.clip(SEED_COLUMNS // width, 2, 8))
        self.n_seeds_ = self.n_seeds or max(self.n_clusters, min(wanted, rows.n_rows // (2 * width)))

        def fit(part: Features, size: int, n_init: int) -> _Fit:
            centers, flat = _core.projected.orclus(
                part.table, (self.n_clusters, n_init, seed), size, self.n_seeds_
            )
            bases = flat.reshape(len(centers), size, -1)
            # A column is relevant if it has at least half of an even share in the directions.
            shares = ((bases if axes is None else bases @ axes) ** 2).mean(axis=1) * features.n_features
            columns = [features.columns(np.flatnonzero(share >= 0.5)) for share in shares]
            return _assigned(part, mapped_view(part, centers, bases, columns=columns), bases)

        def variances(sample: Features, size: int) -> tuple[Floats, Floats, Floats]:
            trial = fit(sample, size, 1)
            own, directions = np.linalg.eigh(trial.covariances)
            return trial.sizes, own, (directions * (trial.overall @ directions)).sum(axis=1)

        size = self.avg_dims or dimensionality(rows, 2 * width * self.n_seeds_, variances, least=1)
        self.avg_dims_ = min(size, width)
        best = fit(rows, self.avg_dims_, self.n_init)
        own, whole = (
            ((best.bases @ matrix) * best.bases).sum(axis=(1, 2))
            for matrix in (best.covariances, best.overall)
        )
        self.sparsity_ = float(np.divide(own, whole, out=np.ones_like(own), where=whole > 0).mean())
        note_shortfall(features, len(best.sizes), self.n_clusters)
        return best.found

    def _narrowed(self, features: Features) -> tuple[Features, Floats | None]:
        """A wide table on its principal axes, and those. Fewer rows than columns are thin by chance."""
        most = int(np.clip(features.n_rows // (2 * self.n_clusters), AXES // 2, MOST_COLUMNS))
        if features.n_features <= most:
            return features, None
        sample = features.matrix(probe_rows(features, 2048))
        center = sample.mean(axis=0)
        _, lengths, axes = randomized_svd(sample - center, min(most, AXES), n_iter=2, random_state=0)
        # Axes of mere noise would be the thinnest of every cluster.
        floor = max(1.5 * lengths[-1], 0.1 * lengths[0])
        axes = axes[: max(self.n_clusters, 2, np.count_nonzero(lengths > floor))]
        features.notes.append(
            f"Searched on {len(axes)} principal axes; set avg_dims to search on all columns."
        )
        return features.evaluate(features.add_linear("principal axis", axes, center)), axes


def _assigned(features: Features, view: View, bases: Floats) -> _Fit:
    """The clusters that win a row."""
    found = scored(features, [view])
    kept = np.flatnonzero(found.rows.sizes()).tolist()
    view = replace(view, clusters=[view.clusters[label] for label in kept])
    found = replace(found, views=[view], rows=found.rows.select(kept))
    sizes, means, scatters = moments(features.table, found.rows.labels())
    offsets = means - np.average(means, axis=0, weights=sizes)
    overall = (scatters.sum(axis=0) + (offsets.T * sizes) @ offsets) / features.n_rows
    return _Fit(found, bases[kept], sizes, scatters / sizes[:, None, None], overall)
