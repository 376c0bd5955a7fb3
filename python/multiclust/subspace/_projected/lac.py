"""LAC: k-means in which each cluster weighs the columns in its own way."""

from dataclasses import KW_ONLY

import numpy as np

from multiclust import _core
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Count, Estimator, Features, Found, Positive, Runs
from multiclust.estimator.scaling import Scale
from multiclust.model import Cluster, Field, Measure, Ref, View
from multiclust.subspace._projected.defaults import informative


class LAC(Estimator):
    """Use when columns matter to each cluster by degrees, and every row belongs somewhere.

    Locally adaptive clustering, by Domeniconi et al. (2007). A cluster weighs each column by
    exp(-variance / bandwidth), and those with at least an even share are its relevant ones.
    ``weights_`` has a row per cluster. As in the paper, columns are standardised by default.

    Parameters
    ----------
    n_clusters : int
    bandwidth : float
        The paper's h, a variance of the scaled columns. A small one puts all weight on the
        tightest column, and a large one gives k-means.
    n_init : int
        The number of runs. The one with the least objective is kept.
    max_iter : int
        The most rounds of a run.
    """

    n_clusters: Count = 8
    bandwidth: Positive = 0.25
    n_init: Runs = 4
    max_iter: Count = 100
    _: KW_ONLY
    scale: Scale | None = "standard"

    def _fit(self, features: Features) -> Found:
        features = informative(features)
        search = (self.n_clusters, self.n_init, self._seed())
        centers, self.weights_, labels, self.n_iter_ = _core.projected.lac(
            features.table, search, self.bandwidth, self.max_iter
        )
        note_shortfall(features, len(centers), self.n_clusters)
        clusters, fields = [], []
        for label, (center, weights) in enumerate(zip(centers, self.weights_, strict=True)):
            # A weight belongs to a field, so each cluster has its own copy of each feature.
            dims = [features.add(f"{name} in cluster_{label}", Ref(name)) for name in features.names]
            fields += [Field(dim, weight=weight) for dim, weight in zip(dims, weights, strict=True)]
            relevant = np.flatnonzero(weights >= min(1 / len(weights), weights.max()))
            clusters.append(Cluster(dims, center, columns=features.columns(relevant)))
        return Found([View(clusters)], _core.RowSets.from_labels(labels, len(clusters)), Measure(), fields)
