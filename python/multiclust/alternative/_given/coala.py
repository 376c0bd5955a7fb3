"""COALA: average linkage that avoids joining rows of one given cluster."""

import numpy as np

from multiclust import _core
from multiclust.alternative._given.base import AVOIDS_BLOBS, GivenEstimator, Sample
from multiclust.alternative._given.known import Known, Residual
from multiclust.estimator import Count, Features, Found, Share

#: The thresholds that are tried. The paper's comes first, and so wins a tie.
THRESHOLDS = (0.6, 0.9, 0.75, 0.52, 0.45, 0.39, 0.33, 0.28, 0.23, 0.18, 0.12, 0.07)


class COALA(GivenEstimator):
    """Use for a hierarchy of clusters that cuts across the given ones.

    Bae and Bailey (2006). Rows of one given cluster are cannot-linked. Each step merges the
    closest two clusters with no such link, unless another pair is much closer. ``linkage_`` is
    the merge tree of the rows ``sample_rows_`` in SciPy's format. Its heights can fall, so cut it
    by the order of the merges.

    Parameters
    ----------
    n_clusters : int
    quality_threshold : float, optional
        The paper's omega: a cannot-link is broken for a pair under this share of the distance.
        1 is plain average linkage. By default, the one of twelve whose clusters explain the most
        variance within the given ones.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    _failed_checks = AVOIDS_BLOBS

    quality_threshold: Share | None = None
    sample_size: Count = 2000

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.sample_size, rng)
        thresholds = THRESHOLDS if self.quality_threshold is None else (self.quality_threshold,)
        trees = _core.given.coala(sample.distances(2), sample.known.labelings, thresholds, self.n_clusters)
        residual = Residual(sample.centred, sample.known)
        best = int(np.argmax([residual.explained(labels) for _, labels in trees]))
        self.quality_threshold_, self.sample_rows_ = thresholds[best], sample.rows
        self.linkage_, labels = trees[best]
        return sample.extend(labels)
