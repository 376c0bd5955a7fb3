"""What PreDeCon and 4C share: DBSCAN with a distance that each row fits to its neighbours."""

import math
from dataclasses import KW_ONLY, replace
from itertools import product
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

#: The regions and, for each, its centres' deviations and the dimensionality of its cores.
Shaped: TypeAlias = tuple[Regions, list[tuple[Floats, NDArray[np.uint64]]]]

#: The radii that are tried give the median row these multiples of ``min_samples`` neighbours.
_SURPLUSES = (6.0, 4.5, 3.7, 3.1, 2.6, 2.2, 1.8)
#: They are tried on at most so many rows.
_TRIAL_ROWS = 10_000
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

    def _describe(self, features: Features, cores: Floats, extents: Floats, n_dims: int) -> dict[str, Any]:
        """What a cluster declares, given its cores, their deviations and their usual dimensionality."""
        raise NotImplementedError

    def _fit(self, features: Features) -> Found:
        features = self._comparable(features, self.eps)
        self.min_samples_ = self.min_samples or max(4, round(1.2 * math.log(features.n_rows)))
        self.max_dims_ = features.n_features if self.max_dims is None else self.max_dims
        self.eps_, strict = (self.eps, False) if self.eps else self._choose(features)
        regions, shapes = self._search(features.table, self.eps_, strict)
        found = as_found(features, regions)

        def shaped(cluster: Cluster, deviations: Floats, dims: NDArray[np.uint64]) -> Cluster:
            deviations = deviations.reshape(cluster.centers.shape)
            cores = slice(len(dims))
            declared = self._describe(
                features, cluster.centers[cores], deviations[cores], int(np.median(dims))
            )
            return replace(cluster, deviations=deviations, **declared)

        (view,) = found.views
        clusters = [shaped(cluster, *shape) for cluster, shape in zip(view.clusters, shapes, strict=True)]
        return replace(found, views=[replace(view, clusters=clusters)])

    def _choose(self, features: Features) -> tuple[float, bool]:
        """A radius and a strictness between those that join everything and those that leave crumbs."""
        seed, counts = self._seed(), [round(surplus * self.min_samples_) for surplus in _SURPLUSES]
        queries, trial = sample(features, 300, seed), _core.Table(sample(features, _TRIAL_ROWS, seed))
        radii = _median_radii(trial, queries, counts)

        def merit(choice: tuple[float, bool]) -> float:
            shares = np.array(self._search(trial, *choice)[0][0].sizes()) / trial.n_rows
            shares = shares[shares >= _SIZABLE]
            # The pairs of rows that are told apart, and a quarter of all that are in clusters.
            return float(1.25 * min(shares.sum(), 1.0) ** 2 - shares @ shares)

        eps, strict = max(product(dict.fromkeys(radii), (False, True)), key=merit)
        if trial.n_rows < features.n_rows:
            (eps,) = _median_radii(features.table, queries, [counts[radii.index(eps)]])
        return eps, strict


def _median_radii(table: _core.Table, queries: Floats, counts: list[int]) -> list[float]:
    """For each count, the median distance from a query to that nearest row."""
    tree = _core.neighbors.Tree(table)
    ranks = np.clip(counts, 1, max(1, tree.n_rows // 2))
    distances = tree.nearest(_core.Table(queries), int(ranks.max()))[0][:, ranks - 1]
    distances = distances[np.isfinite(distances[:, 0])]
    medians = np.median(distances, axis=0) if len(distances) else np.zeros(len(counts))
    # Where most rows are duplicates, each group of equal rows is a cluster.
    least = 0.5 * min(resolutions(queries).min(), 1.0)
    return [float(np.clip(median or least, SMALLEST_EPS, LARGEST_EPS)) for median in medians]
