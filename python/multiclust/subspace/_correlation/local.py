"""What PreDeCon and 4C share: DBSCAN with a distance that each row fits to its neighbours."""

import math
from dataclasses import KW_ONLY, replace
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Bounds, Count, Features, Found, Positive
from multiclust.model import Cluster
from multiclust.subspace._density.radius import (
    LARGEST_EPS,
    SMALLEST_EPS,
    RadiusEstimator,
    resolutions,
    sample,
)
from multiclust.subspace._density.regions import Regions, as_found
from multiclust.subspace._density.samples import draw, on_all_rows

#: The regions; for each, its centres' deviations and the dimensionality of its cores; and ``max_dims``.
Shaped: TypeAlias = tuple[Regions, list[tuple[Floats, NDArray[np.uint64]]], int]

#: The radii that are tried give the median row these multiples of ``min_samples`` neighbours.
_SURPLUSES = (6.0, 4.5, 3.7, 3.1, 2.6, 2.2, 1.8)
#: They are tried on about so many values, within these numbers of rows.
_TRIAL_VALUES, _TRIAL_ROWS = 120_000, (400, 10_000)
#: Where the user sets neither, the radius and ``min_samples`` are for a sample of this size.
_SEARCHED_ROWS = 10_000
#: In a trial, clusters with less than this share of the rows count as noise.
_SIZABLE = 0.03


class LocallyWeighted(RadiusEstimator):
    """A method in which every row has an ellipsoid inside its ε-ball."""

    eps: Positive | None = None
    min_samples: Count | None = None
    _: KW_ONLY
    max_dims: Annotated[int, Bounds(0, 2**31)] | None = None
    penalty: Annotated[float, Bounds(1, 1e12)] = 20.0
    any_border: bool = False

    def _search(self, table: _core.Table, eps: float, strict: bool) -> Shaped:
        """Run the method. ``strict`` sets what the user left open so that clusters part sooner."""
        raise NotImplementedError

    def _try(self, table: _core.Table, eps: float) -> list[list[int]]:
        """The sizes of the clusters that ``_search`` would find: not strict and, if that differs, strict."""
        raise NotImplementedError

    def _given(
        self, table: _core.Table, eps: float, tighten: bool = False
    ) -> tuple[float, int, int, bool, bool]:
        max_dims = table.n_columns if self.max_dims is None else self.max_dims
        return eps, self.min_samples_, max_dims, tighten and self.max_dims is None, self.any_border

    def _describe(self, features: Features, cores: Floats, extents: Floats, n_dims: int) -> dict[str, Any]:
        """What a cluster declares, given its cores, their deviations and their usual dimensionality."""
        raise NotImplementedError

    def _fit(self, features: Features) -> Found:
        whole = self._comparable(features, self.eps)
        features = whole if self.eps or self.min_samples else draw(whole, _SEARCHED_ROWS, self._seed())
        self.min_samples_ = self.min_samples or max(4, round(1.2 * math.log(features.n_rows)))
        self.eps_, strict = (self.eps, False) if self.eps else self._choose(features)
        regions, shapes, self.max_dims_ = self._search(features.table, self.eps_, strict)
        found = as_found(features, regions)
        if not shapes and not self.eps:
            features.notes.append(
                "No row has enough neighbours in its ellipsoid; lower penalty or min_samples."
            )

        def shaped(cluster: Cluster, deviations: Floats, dims: NDArray[np.uint64]) -> Cluster:
            deviations = deviations.reshape(cluster.centers.shape)
            cores = slice(len(dims))
            declared = self._describe(
                features, cluster.centers[cores], deviations[cores], int(np.median(dims))
            )
            return replace(cluster, deviations=deviations, **declared)

        (view,) = found.views
        clusters = [shaped(cluster, *shape) for cluster, shape in zip(view.clusters, shapes, strict=True)]
        return on_all_rows(replace(found, views=[replace(view, clusters=clusters)]), features, whole)

    def _choose(self, features: Features) -> tuple[float, bool]:
        """A radius and a strictness between those that join everything and those that leave crumbs."""
        seed, counts = self._seed(), [round(surplus * self.min_samples_) for surplus in _SURPLUSES]
        queries = sample(features, 300, seed)
        size = int(np.clip(_TRIAL_VALUES // features.n_features, *_TRIAL_ROWS))
        trial = _core.Table(sample(features, size, seed))
        radii = _median_radii(trial, queries, counts)
        merits = {
            (eps, bool(stricter)): _merit(np.array(sizes) / trial.n_rows)
            for eps in dict.fromkeys(radii)
            for stricter, sizes in enumerate(self._try(trial, eps))
        }
        eps, strict = max(merits, key=merits.__getitem__)
        if trial.n_rows < features.n_rows:
            (eps,) = _median_radii(features.table, queries, [counts[radii.index(eps)]])
        return eps, strict


def _merit(shares: Floats) -> float:
    """The pairs of rows that sizable clusters tell apart, and a quarter of all that are in them."""
    shares = shares[shares >= _SIZABLE]
    return float(1.25 * min(shares.sum(), 1.0) ** 2 - shares @ shares)


def _median_radii(table: _core.Table, queries: Floats, counts: list[int]) -> list[float]:
    """For each count, the median distance from a query to that nearest row."""
    tree = _core.neighbors.Tree(table)
    ranks = np.clip(counts, 1, max(1, tree.n_rows // 2))
    distances = tree.nearest(_core.Table(queries), int(ranks.max()))[0][:, ranks - 1]
    distances = distances[np.isfinite(distances[:, 0])]
    medians = np.median(distances, axis=0) if len(distances) else np.zeros(len(counts))
    # Where most rows are duplicates, each group of equal rows is a cluster.
    least = 0.0 if medians.all() else 0.5 * min(resolutions(queries).min(), 1.0)
    return [float(np.clip(median or least, SMALLEST_EPS, LARGEST_EPS)) for median in medians]
