"""COALA: average linkage that avoids joining rows of one given cluster."""

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.alternative._given.base import AVOIDS_BLOBS, GivenEstimator, Sample
from multiclust.alternative._given.known import Known, Residual, filled, renumbered
from multiclust.estimator import Count, Features, Found, Share

#: The thresholds that are tried. The paper's comes first, and so wins a tie.
THRESHOLDS = (0.6, 0.9, 0.75, 0.52, 0.45, 0.39, 0.33, 0.28, 0.23, 0.18, 0.12, 0.07)
#: A branch with under this share of an average cluster's rows may be only strays.
STRAY = 0.2


def without_strays(linkage: Floats, n_clusters: int) -> Labels | None:
    """The last cut with this many large branches, if there is one; -1 for the rows of the others."""
    n_rows, children = len(linkage) + 1, linkage[:, :2].astype(np.intp)
    large = np.r_[np.ones(n_rows), linkage[:, 3]] > max(1, STRAY * n_rows / n_clusters)
    levels = np.flatnonzero(np.cumsum(large[n_rows:] - large[children].sum(axis=1)) == n_clusters)
    if not len(levels):
        return None
    roots, made = np.arange(len(large)), levels[-1] + 1
    roots[children[:made]] = n_rows + np.arange(made)[:, None]
    for _ in range(n_rows.bit_length()):
        roots = roots[roots]
    return renumbered(np.where(large[roots], roots, -1)[:n_rows])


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
        variance within the given ones; each tree is then also cut where it has ``n_clusters`` large
        branches, and the other rows join the nearest.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    _failed_checks = AVOIDS_BLOBS

    quality_threshold: Share | None = None
    sample_size: Count = 2000

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.sample_size, rng)
        thresholds = list(THRESHOLDS) if self.quality_threshold is None else [self.quality_threshold]
        trees = _core.given.coala(sample.distances(2), sample.known.labelings, thresholds, self.n_clusters)
        if self.quality_threshold is None:
            # The last merges of average linkage often only take in far rows.
            for threshold, (linkage, _) in zip(THRESHOLDS, list(trees), strict=True):
                if (labels := without_strays(linkage, self.n_clusters)) is not None and labels.min() < 0:
                    thresholds.append(threshold)
                    trees.append((linkage, filled(sample.centred, labels)))
        residual = Residual(sample.centred, sample.known)
        best = int(np.argmax([residual.explained(labels) for _, labels in trees]))
        self.quality_threshold_, self.sample_rows_ = thresholds[best], sample.rows
        self.linkage_, labels = trees[best]
        return sample.extend(labels)
