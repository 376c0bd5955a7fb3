"""PROCLUS: medoids, each with its own columns."""

from typing import Annotated, Any

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.centers import moments
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Bounds, Count, Estimator, Features, Found
from multiclust.model import Cluster, Measure, View
from multiclust.subspace._projected.defaults import comparable, with_dimensionality


class PROCLUS(Estimator):
    """Use to part the rows into a known number of clusters, each tight in its own few columns.

    Aggarwal, Procopiuc, Wolf, Yu and Park (1999). A row joins the medoid with the least mean
    absolute difference in that medoid's columns. It is noise if it is farther from every medoid
    than the nearest other medoid is, and than twice the median of that medoid's rows.

    Parameters
    ----------
    n_clusters : int
        The paper's k.
    avg_dims : float, optional
        The mean number of columns per cluster, the paper's l. By default the number in which the
        clusters turn out to be tight, shown as ``avg_dims_``; columns of very unequal range are
        then standardised first, which ``scale_`` shows.
    n_init : int
        The number of searches. The one with the tightest clusters is kept.
    """

    n_clusters: Count = 8
    avg_dims: Annotated[float, Bounds(1)] | None = None
    n_init: Count = 4

    def _fit(self, features: Features) -> Found:
        features, self.scale_ = comparable(features, self.avg_dims, self.scale)
        table, search = features.table, (self.n_clusters, self.n_init, self._seed())

        def variances(fit: tuple[Any, Labels]) -> tuple[Floats, Floats, Floats]:
            sizes, _, own = moments(table, fit[1], diagonal=True)
            overall = moments(table, np.zeros_like(fit[1]), diagonal=True).scatters
            return sizes, own / sizes[:, None], overall / table.n_rows

        self.avg_dims_, (medoids, labels) = with_dimensionality(
            features,
            self.avg_dims,
            lambda size: _core.projected.proclus(table, search, size),
            variances,
            least=2,
        )
        note_shortfall(features, len(medoids), self.n_clusters)
        clusters = [
            Cluster(features.dims(dims), np.array(values), radii=np.array(radii))
            for dims, values, radii in medoids
        ]
        rows = _core.RowSets.from_labels(labels, len(clusters))
        return Found([View(clusters, bounded="any")], rows, Measure("cityBlock", "inverse"))
