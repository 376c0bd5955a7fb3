"""DBDC on the rows of one table."""

import math
from typing import Any, Self

import numpy as np

from multiclust import _core
from multiclust._frame import Frame, as_frame
from multiclust._messages import listing
from multiclust._types import Indices, TableLike
from multiclust.estimator import Count, Features, Found, Positive
from multiclust.multisource._sources.radii import searched, without_counts
from multiclust.multisource._sources.sites import (
    LocalModel,
    global_radius,
    global_step,
    local_step,
    merge,
    site_radius,
)
from multiclust.subspace._density.radius import RadiusEstimator, check_eps, default_min_samples

#: The most rows of a site, if neither the sites nor their number is given.
SITE_ROWS = 100_000


class DBDC(RadiusEstimator):
    """Use for density clusters of rows that lie at several sites, or for a small model of them.

    Each site runs DBSCAN and sends a few balls that cover its clusters. Clusters with close balls
    are merged, and every row in a ball joins the nearest centre's cluster (Januzaj, Kriegel and
    Pfeifle, 2004). Unlike in the paper, the merging never splits a site's cluster. With no setting
    given, a long table of more than 5 columns is searched on 20,000 rows.

    Parameters
    ----------
    eps : float, optional
        The radius at a site. By default the bend in the largest site's neighbour distances, lowered if
        that parts clusters; shown as ``eps_``.
    min_samples : int, optional
        Counted within a site. By default half the square root of a site's mean number of rows, and
        at least 5; shown as ``min_samples_``.
    site_column : str, optional
        The column that says at which site a row lies. It is not clustered on.
    n_sites : int, optional
        Without ``site_column``, the rows are dealt in turn to this many sites. By default one for
        every 100,000 rows; shown as ``n_sites_``.
    local_model : {"cores", "kmeans"}
        The balls' centres: core rows more than ``eps`` apart, or k-means centroids started there.
    global_eps : float, optional
        Clusters merge if two centres are this close. By default the largest ball's radius, which
        is at most about twice ``eps``, or ``eps`` if that would merge one site's large clusters;
        shown as ``global_eps_``.
    """

    eps: Positive | None = None
    min_samples: Count | None = None
    site_column: str | None = None
    n_sites: Count | None = None
    local_model: LocalModel = "cores"
    global_eps: Positive | None = None

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Find the clusters of an array, or of a pandas, polars or pyarrow table."""
        self._check_parameters()
        frame = as_frame(X)
        if self.site_column is None:
            return super().fit(frame, y)
        if self.n_sites is not None:
            raise ValueError("site_column decides the number of sites; leave n_sites out")
        if self.site_column not in frame.names:
            raise ValueError(
                f"site_column is {self.site_column!r}, but the table has {listing(frame.names, 30)}"
            )
        self._site_of = _codes(frame.column(frame.names.index(self.site_column)))
        try:
            return super().fit(frame, y)
        finally:
            del self._site_of

    def _ignored(self, frame: Frame) -> list[str | int]:
        return [*super()._ignored(frame), *([] if self.site_column is None else [self.site_column])]

    def _comparable(self, features: Features, eps: float | None) -> Features:
        chosen = eps is None and self.scale is None
        return super()._comparable(without_counts(features, self._seed()) if chosen else features, eps)

    def _sites(self, n_rows: int) -> list[Indices]:
        if self.site_column is None:
            count = min(self.n_sites or math.ceil(n_rows / SITE_ROWS), n_rows)
            return [np.arange(first, n_rows, count) for first in range(count)]
        if not hasattr(self, "_site_of"):
            raise ValueError("as another method's clusterer, DBDC takes n_sites and no site_column")
        return np.split(np.argsort(self._site_of, kind="stable"), np.bincount(self._site_of).cumsum()[:-1])

    def _fit(self, features: Features) -> Found:
        if self.global_eps is not None:
            check_eps(self.global_eps)
        if gaps := [j for j, (known, *_) in enumerate(features.summary) if known < features.n_rows]:
            features.notes.append(f"Rows with a gap in {listing(features.columns(gaps))} are noise.")
        space, count, seed = features, self.min_samples, self._seed()
        given = self.eps or self.global_eps
        if not (given or count or self.n_sites or self.site_column):
            [space], count = searched([space], seed)
        space = self._comparable(space, given)
        sites = self._sites(space.n_rows)
        self.n_sites_ = len(sites)
        self.min_samples_ = count or default_min_samples(space.n_rows // len(sites))
        self.eps_ = self.eps or site_radius(space.take(max(sites, key=len)), self.min_samples_, seed)
        tables = (_core.Table(space.matrix(rows)) for rows in sites)
        sent = [local_step(table, self.eps_, self.min_samples_, self.local_model) for table in tables]
        self.global_eps_ = self.global_eps or global_radius(sent, self.eps_)
        return global_step(features, space, merge(sent, self.global_eps_))


def _codes(column: Any) -> Indices:
    """A number from 0 for each distinct value. Gaps count as one more value."""
    if not isinstance(column, np.ndarray):
        column = column.dictionary_encode().combine_chunks().indices.to_numpy(zero_copy_only=False)
    return np.unique(column, return_inverse=True)[1]
