"""minCEntropy and NACI: a Gaussian kernel's sum within clusters, less that of the given classes."""

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.alternative._given.base import AVOIDS_BLOBS, GivenEstimator, Sample
from multiclust.alternative._given.known import Known, Residual, class_means, indicator
from multiclust.alternative._pairs import double_center
from multiclust.alternative._sampling import draw_seed
from multiclust.centers import kmeans
from multiclust.estimator import Count, Features, Found, NonNegative, Positive, Runs


def gaussian_kernel(distances: Floats, bandwidth: float | None, share: float) -> tuple[Floats, float]:
    """exp(-distance² / 4σ²), in place, and σ: by default this share of the mean distance."""
    bandwidth = bandwidth or share * float(distances.mean()) or 1.0
    with np.errstate(over="ignore"):
        distances /= 2 * bandwidth
        distances *= -distances
    return np.exp(distances, out=distances), bandwidth


def penalize(matrix: Floats, labels: Labels, weight: float) -> None:
    """Subtract the weight for each pair of rows in one given class."""
    np.subtract(matrix, weight, out=matrix, where=(labels[:, None] == labels) & (labels >= 0))


def _within_per_row(matrix: Floats, labels: Labels) -> float:
    """Σ over clusters of the sum within it, divided by its size."""
    return float(class_means(matrix, labels)[labels, np.arange(len(labels))].sum())


class _KernelMethod(GivenEstimator):
    """Climbs from several starts on a matrix of pairs."""

    _failed_checks = AVOIDS_BLOBS

    def _climb(self, sample: Sample, matrix: Floats, starts: list[Labels]) -> Found:
        runs = _core.given.climb(matrix, np.array(starts))
        self.objective_, labels = max(runs, key=lambda run: (run[1].max(), run[0]))
        return sample.extend(labels)


class MinCEntropy(_KernelMethod):
    """Use for a compact alternative under a kernel, with one dial between quality and novelty.

    Vinh and Epps (2010). It moves single rows to lower the quadratic entropy of the data given
    the clusters, and to raise that of the given labels.

    Parameters
    ----------
    n_clusters : int
    quality_ratio : float
        The paper's m: how many times more quality counts than novelty, in a k-means solution.
    bandwidth : float, optional
        The kernel's sigma. By default half the mean distance between rows.
    n_init : int
        The number of starts: k-means within the given classes, then random rows as centres.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    quality_ratio: Positive = 1.0
    bandwidth: Positive | None = None
    n_init: Runs = 6
    sample_size: Count = 2000

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample, k = Sample(features, known, self.sample_size, rng), self.n_clusters
        matrix, self.bandwidth_ = gaussian_kernel(sample.distances(2), self.bandwidth, 1 / 2)
        X = sample.centred
        known = sample.known.completed(X)
        plain = kmeans(X, k, n_init=3, seed=draw_seed(rng)).labels
        clusters = indicator(plain)
        tables = [(indicator(labels) @ clusters.T) for labels in known.labelings]
        redundancy = sum(((table**2).sum(axis=0) / np.bincount(plain)).sum() for table in tables)
        weight = _within_per_row(matrix, plain) / (self.quality_ratio * redundancy)
        for labels in known.labelings:
            penalize(matrix, labels, weight)
        starts = [Residual(X, known).start(k, rng)]
        for _ in range(self.n_init - 1):
            centers = X[rng.choice(len(X), min(k, len(X)), replace=False)]
            starts.append(kmeans(X, centers, max_iter=0).labels)
        return self._climb(sample, matrix, starts)


class NACI(_KernelMethod):
    """Use for an alternative that shares no information with the given one.

    After Dang and Bailey (2010). It maximises the clusters' quadratic mutual information with the
    data, less that with the given labels. Unlike in the paper, the weight between the two is
    fixed, the kernel is wide, and moves of single rows refine both the agglomeration and a
    second start, from k-means within the given classes. In those moves a cluster's information
    is divided by its size, since the paper's sum cuts uneven clusters to equal size.

    Parameters
    ----------
    n_clusters : int
    novelty : float
        The weight of the given labels. From 1 on, no grouping of the given classes gains anything.
    bandwidth : float, optional
        The kernel's sigma. By default a quarter of the mean distance between rows.
    sample_size : int
        A larger table is fitted on a sample of this size.
    """

    novelty: NonNegative = 4.0
    bandwidth: Positive | None = None
    sample_size: Count = 2000

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        sample = Sample(features, known, self.sample_size, rng)
        matrix, self.bandwidth_ = gaussian_kernel(sample.distances(2), self.bandwidth, 1 / 4)
        X = sample.centred
        known = sample.known.completed(X)
        classes = known.classes
        penalize(matrix, classes, self.novelty * _contrast(matrix, classes))
        double_center(matrix)
        merged = _core.given.merge_by_gain(matrix, self.n_clusters)
        unexplained = Residual(X, known).start(self.n_clusters, rng)
        return self._climb(sample, matrix, [merged, unexplained])


def _contrast(kernel: Floats, labels: Labels) -> float:
    """The least penalty under which no grouping of the given classes has a positive objective."""
    between = class_means(class_means(kernel, labels).T, labels)
    return float(np.linalg.eigvalsh(double_center(between))[-1])
