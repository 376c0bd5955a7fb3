"""CAMI: Gaussian mixtures that fit the rows well and share little information."""

from collections.abc import Sequence

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.alternative._axes import SEARCH_AXES, add_axes
from multiclust.alternative._pairs import pointwise_information
from multiclust.alternative._several.base import SeveralViews, gather
from multiclust.alternative._several.decorrelated import decorrelate, default_strength
from multiclust.alternative._several.sample import Sample, search_rows
from multiclust.centers import Mixture, expect, gaussian_view, maximize, nearest, scored
from multiclust.centers._engines import Covariance
from multiclust.estimator import Count, Features, Found, NonNegative

#: EM sees this many times the rows of the search for its start.
MORE_ROWS = 10
#: EM has settled when the responsibilities of an average row move by less than this.
TOLERANCE = 1e-4


def fit_mixtures(
    table: _core.Table, shares: Sequence[Floats], penalty: float, covariance: Covariance, max_iter: int
) -> tuple[list[Mixture], int]:
    """EM on each mixture in turn, from responsibilities; and its rounds. With no penalty it is plain EM."""
    shares, step = list(shares), 1 / (1 + penalty / 2)
    n_iter, moved = 0, np.inf
    while n_iter < max_iter and moved >= TOLERANCE:
        n_iter, moved = n_iter + 1, 0.0
        for index, own in enumerate(shares):
            posterior, _ = expect(table, maximize(table, own, covariance=covariance))
            logits = np.log(np.maximum(posterior, np.finfo(float).tiny))
            for other in shares[:index] + shares[index + 1 :]:
                logits -= penalty * other @ pointwise_information(own.T @ other / len(own)).T
            target = np.exp(logits - logits.max(axis=1, keepdims=True))
            change = target / target.sum(axis=1, keepdims=True) - own
            shares[index], moved = own + step * change, max(moved, np.abs(change).sum() / len(own))
    return [maximize(table, own, covariance=covariance) for own in shares], n_iter


class CAMI(SeveralViews):
    """Use when the clusters of each view differ in size, spread or tilt.

    After Dang and Bailey (2010): a Gaussian mixture per view, fitted for the greatest likelihood
    less the mutual information between the views. It starts from `DecorrelatedKMeans`. A row
    joins its most probable component. A table of more than 32 features is first reduced to its
    leading principal axes. ``mixtures_`` has the mixtures.

    Parameters
    ----------
    n_clusters : int or list of int
        The clusters of each view. An integer means that many in each of two views.
    penalty : float
        The paper's η: the weight of the mutual information against the mean log-likelihood.
    covariance : {"full", "diagonal", "tied"}
        The form of the components' covariances.
    max_iter : int
        The most rounds of EM.
    """

    penalty: NonNegative = 2.0
    covariance: Covariance = "full"
    max_iter: Count = 40

    def _fit(self, features: Features) -> Found:
        counts, rng = self._counts(), np.random.default_rng(self._seed())
        small = Sample.for_counts(features, counts, rng)
        start = decorrelate(small.scores, counts, default_strength(small), 5, 50, rng).representatives
        # A full covariance needs several times as many rows as it has axes.
        n_axes = min(SEARCH_AXES, max(sum(counts), features.n_rows // (10 * max(counts))))
        sample = Sample.draw(features, MORE_ROWS * search_rows(counts), n_axes, rng)
        space, rows = features, features.matrix(sample.rows)
        labels = [np.unique(nearest(rows, small.lift(points)), return_inverse=True)[1] for points in start]
        if features.n_features > SEARCH_AXES:
            space = features.evaluate(add_axes(features, "principal axis", sample.axes, sample.mean))
            rows = sample.scores
        shares = [np.eye(own.max() + 1)[own] for own in labels]
        self.mixtures_, self.n_iter_ = fit_mixtures(
            _core.Table(rows), shares, self.penalty, self.covariance, self.max_iter
        )
        return gather(features, sample, [_most_probable(space, one) for one in self.mixtures_], counts)


def _most_probable(space: Features, mixture: Mixture) -> Found:
    """The mixture's view, without the components that win no row."""
    found = scored(space, [gaussian_view(space, mixture)])
    used = np.array(found.rows.sizes()) > 0
    return found if used.all() else _most_probable(space, Mixture(*(part[used] for part in mixture)))
