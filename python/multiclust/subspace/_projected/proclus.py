"""PROCLUS: medoids, each with its own columns."""

from typing import Annotated

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.centers import moments
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Bounds, Count, Estimator, Features, Found, Runs
from multiclust.model import Cluster, Measure, View
from multiclust.subspace._projected.defaults import comparable, dimensionality


class PROCLUS(Estimator):
    """Use to part the rows into a known number of clusters, each tight in its own few columns.

    Aggarwal, Procopiuc, Wolf, Yu and Park (1999). A row joins the medoid with the least mean
    absolute difference in that medoid's columns. It is noise if it is farther from every medoid
    than the nearest other medoid is, and than twice the median of that medoid's rows; or if it
    lies beyond a wide gap around each. Columns of very unequal range are standardised first,
    which ``scale_`` shows.

    Parameters
    ----------
    n_clusters : int
        The paper's k.
    avg_dims : float, optional
        The mean number of columns per cluster, the paper's l. By default the number in which the
        clusters turn out to be tight, shown as ``avg_dims_``.
    n_init : int
        The number of searches. The one with the tightest clusters is kept.
    """

    n_clusters: Count = 8
    avg_dims: Annotated[float, Bounds(1)] | None = None
    n_init: Runs = 4

    def _fit(self, features: Features) -> Found:
        features, self.scale_ = comparable(features, self.avg_dims, self.scale)
        seed = self._seed()

        def variances(sample: Features, size: int) -> tuple[Floats, Floats, Floats]:
            labels = _core.projected.proclus(sample.table, (self.n_clusters, 2, seed), size)[1]
            sizes, _, own = moments(sample.table, labels, diagonal=True)
            overall = moments(sample.table, np.zeros_like(labels), diagonal=True).scatters
            return sizes, own / sizes[:, None], overall / sample.n_rows

        size = self.avg_dims or dimensionality(features, 64 * self.n_clusters, variances, least=2)
        self.avg_dims_ = min(size, features.n_features)
        search = (self.n_clusters, self.n_init, seed)
        medoids, labels = _core.projected.proclus(features.table, search, self.avg_dims_)
        note_shortfall(features, len(medoids), self.n_clusters)
        clusters = [
            Cluster(features.dims(dims), np.array(values), radii=np.array(radii))
            for dims, values, radii in medoids
        ]
        rows = _core.RowSets.from_labels(labels, len(clusters))
        return Found([View(clusters, bounded="any")], rows, Measure("cityBlock", "inverse"))
