"""Nr-Kmeans: a k-means clustering in each of several orthogonal subspaces."""

from collections import deque
from itertools import islice

import numpy as np

from multiclust.alternative._axes import by_centers
from multiclust.alternative._several.base import SeveralViews, gather
from multiclust.alternative._several.sample import Sample
from multiclust.alternative._several.subspaces import rounds, search
from multiclust.estimator import Count, Features, Found, Runs


class NrKMeans(SeveralViews):
    """Use when you know the number of clusters in each view, and the views may lie at any angle.

    Non-redundant k-means, by Mautz, Ye, Plant and Böhm (2018). It rotates the space and gives each
    view its own orthogonal subspace; the rest is noise. The starts run on a sample, and the best
    is finished on all rows. ``subspaces_`` holds each view's axes, as rows.

    Parameters
    ----------
    n_clusters : int or list of int
        The clusters of each view. An integer means that many in each of two views. A 1 is the
        paper's noise space, which is always there.
    n_init : int
        The number of starts.
    max_iter : int
        The most rounds on all rows.
    """

    n_init: Runs = 10
    max_iter: Count = 100

    def _fit(self, features: Features) -> Found:
        counts = [count for count in self._counts() if count > 1] or [1]
        rng = np.random.default_rng(self._seed())
        sample = Sample.for_counts(features, counts, rng)
        views = [view.lifted(sample) for view in search(sample.scores, counts, self.n_init, rng)]
        self.n_iter_, views = deque(enumerate(islice(rounds(features.table, views), self.max_iter), 1), 1)[0]
        views = [view for view in views if len(view.axes)] or views[:1]
        self.subspaces_ = [view.axes for view in views]
        return gather(features, sample, [by_centers(features, view.centers) for view in views], counts)
