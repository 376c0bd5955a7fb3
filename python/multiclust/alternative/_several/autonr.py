"""AutoNR: Nr-Kmeans that chooses its views, their numbers of clusters and their outliers."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from multiclust._types import Floats
from multiclust.alternative._axes import SEARCH_AXES, add_axes
from multiclust.alternative._base import Comparing
from multiclust.alternative._several.autonr_search import Search
from multiclust.alternative._several.base import gather
from multiclust.alternative._several.coding import Coder, resolution_of
from multiclust.alternative._several.sample import Sample
from multiclust.alternative._several.subspaces import Subspace
from multiclust.centers import kmeans, moments, own_distances, scored
from multiclust.estimator import Count, Features, Found, Runs
from multiclust.model import Cluster, View

SEARCH_ROWS = 3000
#: The share of a wide table's variance that is searched first.
LEADING = 0.9
#: A fainter axis is searched if the views so far leave this share of its variance.
UNEXPLAINED = 0.5


class AutoNR(Comparing):
    """Use when you know neither how many views there are nor how many clusters each has.

    After Leiber, Mautz, Plant and Böhm (2022): views in orthogonal subspaces, as in `NrKMeans`,
    chosen by description length. The search runs on a sample, and each view is finished on all
    rows. ``n_clusters_`` holds the numbers found, and ``subspaces_`` each view's axes, as rows.

    Parameters
    ----------
    outliers : bool
        Leave out of a view the rows that are cheaper to describe alone than by their cluster.
    max_views : int
        The most views. A note says if it is reached.
    max_clusters : int
        The most clusters of a view. A note says if it is reached.
    n_init : int
        The k-means starts for each change that the search tries.
    """

    outliers: bool = True
    max_views: Count = 8
    max_clusters: Count = 20
    n_init: Runs = 4

    def _keeps_units(self) -> bool:
        return True

    def _stages(self, sample: Sample, rng: np.random.Generator) -> Iterator[tuple[Subspace, Floats, Coder]]:
        """Each view, with the axes and the coder of its search.

        In a wide table, the faint axes often hold interactions of the views, which would merge
        them. So the leading axes come first, and then the others that those views do not explain.
        """
        resolution, total = resolution_of(sample.centered), float(sample.centered.var(axis=0).sum())
        wide, left = sample.centered.shape[1] > SEARCH_AXES, np.arange(len(sample.axes))
        cells, room = np.zeros(len(sample.rows), np.int64), self.max_views
        while len(left) and room:
            count = (
                np.searchsorted(np.cumsum(sample.variances[left]), LEADING * total) + 1 if wide else len(left)
            )
            own, left = left[:count], left[count:]
            coder = Coder.of(sample.scores.take(own, axis=1), resolution, self.outliers)
            search = Search(coder, room, self.max_clusters, self.n_init, rng)
            if not search.run() and room == self.max_views:
                search = Search(replace(coder, uneven=True), room, self.max_clusters, self.n_init, rng)
                search.run()
            for view in sorted(search.views, key=lambda view: -view.explained.sum()):
                cells = np.unique(cells * len(view.sizes) + view.labels, return_inverse=True)[1]
                yield view, sample.axes[own], coder
            if not search.views:
                return
            within = moments(sample.scores, cells, diagonal=True).scatters.sum(axis=0) / len(cells)
            left = left[within[left] > UNEXPLAINED * sample.variances[left]]
            total, room = total - sample.variances[own].sum(), room - len(search.views)

    def _fit(self, features: Features) -> Found:
        rng = np.random.default_rng(self._seed())
        sample = Sample.draw(features, SEARCH_ROWS, SEARCH_AXES, rng)
        self.subspaces_, results = [], []
        for number, (view, frame, coder) in enumerate(self._stages(sample, rng), 1):
            self.subspaces_.append(axes := view.axes @ frame)
            space = features.evaluate(add_axes(features, f"view_{number} axis", axes, sample.mean))
            results.append(_finish(space, view.means @ view.axes.T, coder))
        self.n_clusters_ = tuple(len(found.rows) for found in results)
        if not results:
            features.notes.append("No clustering describes the rows better than one Gaussian does.")
        if len(results) == self.max_views:
            features.notes.append(f"The search reached max_views={self.max_views}.")
        if self.max_clusters in self.n_clusters_:
            features.notes.append(f"The search reached max_clusters={self.max_clusters}.")
        return gather(features, sample, results)


def _finish(space: Features, centers: Floats, coder: Coder) -> Found:
    """k-means on all rows in one view's subspace, and again without the outliers."""
    centers, labels, *_ = kmeans(space.table, centers)
    distances = own_distances(space.table, centers, labels)
    radius = coder.radius(distances, *centers.shape)
    if distances.min() <= radius < distances.max():
        centers = kmeans(space.table, centers, weights=distances <= radius).centers
    clusters = [Cluster(space.names, center, radii=np.array([radius])) for center in centers]
    return scored(space, [View(clusters, bounded="own" if radius < math.inf else None)])
