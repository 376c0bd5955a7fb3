"""Multi-view k-means."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from multiclust._types import Floats
from multiclust.centers import center_view, scored
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Count, Features, Found, NonNegative, Runs
from multiclust.estimator.counts import holds_counts
from multiclust.model import Apply, Cluster, Constant, Ref, View
from multiclust.multisource._base import MultiSourceEstimator
from multiclust.multisource._matrices import Source
from multiclust.multisource._sources.cotraining import Stopping, consensus_means, starting_labels
from multiclust.multisource._spaces import beside, comparable, length


class MultiViewKMeans(MultiSourceEstimator):
    """Use for round clusters that several sources show, each with its own noise.

    Each source in turn takes its centres from the labels of the others. In the end a row
    joins the nearest means of the rows on which most sources agree (Bickel and Scheffer, 2004).

    Parameters
    ----------
    n_clusters : int
        Too few distinct rows give fewer.
    geometry : {"euclidean", "spherical"}, optional
        "spherical" compares a row's direction in each source, by the sum of the cosines. It is the
        default if every source is like word counts; shown as ``geometry_``.
    n_init : int
        The number of starts that are compared.
    max_iter : int
        The most rounds through the sources.
    patience : int
        Stop after this many rounds in which no source improved.
    tol : float
        A source improves if its squared error falls below its best by this share.
    sample_size : int, optional
        The most rows that are fitted on; the model labels all. By default 20,000, or 1,000 for each
        cluster if that is more, and all rows if a source is sparse.
    sources : list of lists of str or int, or int, optional
        For one table: the columns of each source, or a number of equal runs of columns.
    """

    n_clusters: Count = 8
    geometry: Literal["euclidean", "spherical"] | None = None
    n_init: Runs = 5
    max_iter: Count = 300
    patience: Count = 5
    tol: NonNegative = 1e-4
    sample_size: Count | None = None

    def _fit_sources(self, features: Features, parts: list[Features]) -> Found:
        parts = self._sample(parts, self.sample_size, self.n_clusters)
        self.geometry_ = self.geometry or ("spherical" if all(map(holds_counts, parts)) else "euclidean")
        spherical = self.geometry_ == "spherical"
        if self.scale is None and not spherical:
            parts = comparable(parts, self.n_clusters, np.random.default_rng(self._seed()))
        sources = [Source.of(part, unit=spherical) for part in parts]
        labels = starting_labels(sources, self.n_clusters, spherical, self.n_init, self._seed())
        stop = Stopping(self.max_iter, self.patience, self.tol)
        means, self.n_iter_ = consensus_means(sources, labels, spherical, stop)
        if spherical:
            view = _angle_view(parts, means)
        else:
            view = center_view(beside(parts), np.hstack(means) + np.hstack([one.origin for one in sources]))
        return occupied(features, scored(features, [view]), self.n_clusters)


def _angle_view(parts: Sequence[Features], means: Sequence[Floats]) -> View:
    """A cluster has a field for each source: the chord from the row's direction to its own."""
    chords = []
    for number, (part, directions) in enumerate(zip(parts, means, strict=True), 1):
        norm = length(part, f"source {number} length", part.names)
        own = []
        for label, product in enumerate(part.add_linear(f"source {number} product", 2 * directions)):
            squared = Apply("-", [Constant(2.0), Apply("/", [Ref(product), Ref(norm)])])
            own.append(part.add(f"cluster_{label} chord {number}", Apply("sqrt", [Apply("abs", [squared])])))
        chords.append(own)
    return View([Cluster(dims, np.zeros(len(dims))) for dims in zip(*chords, strict=True)])


def occupied(features: Features, found: Found, wanted: int) -> Found:
    """A result with one best view, without the clusters that win no row."""
    kept, clusters = np.flatnonzero(found.rows.sizes()).tolist(), found.views[0].clusters
    note_shortfall(features, len(kept), wanted)
    return Found([View([clusters[index] for index in kept])], found.rows.select(kept), found.measure)
