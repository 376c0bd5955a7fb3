"""CondEns: the consensus of clusterings found inside each given class."""

from dataclasses import replace
from typing import Any

import numpy as np

from multiclust import _core
from multiclust._sampling import draw_rows
from multiclust._types import Indices, Labels
from multiclust.alternative._given.base import AVOIDS_BLOBS, GivenEstimator
from multiclust.alternative._given.known import Known, crossed, indicator, renumbered
from multiclust.alternative._sampling import ROWS_PER_CLUSTER, draw_seed
from multiclust.centers import KMeans, kmeans, moments, nearest, surrogate
from multiclust.estimator import Count, Features, Found
from multiclust.estimator.wrapping import run_clusterer

#: The rows of a class that the default k-means sees.
CLASS_ROWS = 20_000


class CondEns(GivenEstimator):
    """Use when each given class splits in the same way, and any clusterer can find the split.

    Conditional ensembles, by Gondek and Hofmann (2005). Each given class is clustered alone, each
    of these clusterings is extended to all rows, and k-means on their labels finds the consensus.

    Parameters
    ----------
    n_clusters : int
    clusterer : estimator, optional
        Ours or scikit-learn's, run in each class. By default k-means with ``n_clusters``.
    max_classes : int
        Only this many of the largest given classes are clustered.
    """

    _failed_checks = AVOIDS_BLOBS

    clusterer: Any = None
    max_classes: Count = 50

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        classes = known.classes
        sizes = np.bincount(classes[classes >= 0])
        largest = np.argsort(-sizes, kind="stable")[: self.max_classes]
        # A class with no more rows than clusters has no structure to show.
        members = [np.flatnonzero(classes == one) for one in largest if sizes[one] > self.n_clusters]
        if len(members) < len(sizes):
            features.notes.append(f"Clustered {len(members):,} of the {len(sizes):,} given classes.")
        votes = [self._vote(features, rows, rng) for rows in members or [np.arange(features.n_rows)]]
        codes = renumbered(crossed(votes) + 1)
        counts = np.bincount(codes)
        # The codes are in the order of their first rows.
        first = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(counts)))
        width = sum(int(vote.max()) + 2 for vote in votes)
        _core.check_memory(16.0 * len(first) * width, "the ensemble's labels", "lower max_classes")
        onehot = np.hstack([indicator(vote[first] + 1).T.toarray() for vote in votes])
        consensus = kmeans(onehot, self.n_clusters, weights=counts, n_init=10, seed=draw_seed(rng))
        return surrogate(features, renumbered(consensus.labels)[codes], seed=draw_seed(rng))

    def _vote(self, features: Features, rows: Indices, rng: np.random.Generator) -> Labels:
        """Every row's label under the clustering of some rows."""
        seed = draw_seed(rng)
        if self.clusterer is None:
            rows = rows[draw_rows(len(rows), max(CLASS_ROWS, ROWS_PER_CLUSTER * self.n_clusters), rng)]
        default = KMeans(self.n_clusters, n_init=5, random_state=seed)
        part = replace(features, given=None, notes=[]).take(rows)
        local = run_clusterer(default if self.clusterer is None else self.clusterer, part, seed=seed)
        first = local.views[:1]
        if not first or not first[0].clusters:
            return np.full(features.n_rows, -1, np.int32)
        labels = features.score(first, local.measure, local.fields).labels()
        if labels.min() < 0 <= labels.max():
            # To a clusterer with noise the other classes are all noise, and its vote would repeat them.
            labels = renumbered(labels)
            means = moments(features.table, labels, diagonal=True).means
            labels = np.where(labels < 0, nearest(features.table, means), labels)
        return labels
