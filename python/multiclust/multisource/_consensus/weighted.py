"""WSPA and WBPA: the consensus of LAC runs with different bandwidths."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array

from multiclust import _core
from multiclust._frame import Frame
from multiclust._sampling import draw_rows
from multiclust._types import Floats, Labels
from multiclust.centers import moments
from multiclust.estimator import Count, Estimator, Features, Found, Positive
from multiclust.estimator.counts import holds_counts
from multiclust.estimator.prepare import adapt
from multiclust.estimator.scaling import Scale
from multiclust.multisource._consensus.cuts import balanced_cut
from multiclust.multisource._consensus.spectral import SpectralCut
from multiclust.multisource._spaces import ROWS_PER_CLUSTER, as_found, draw, ensemble_rows, topics

PAPER_BANDWIDTHS = tuple(1 / inverse for inverse in range(1, 12))
#: Runs that have not settled are as good a basis. In many columns they see only this many cells.
LAC_ROUNDS, LAC_CELLS = 12, 500_000


class Run(NamedTuple):
    """LAC's centres and column weights, each with a row per cluster."""

    centers: Floats
    weights: Floats

    def memberships(self, X: Floats) -> Floats:
        """P(cluster | row), which falls linearly with the weighted distance."""
        # Near the origin, the expanded square keeps its digits.
        origin = self.centers.mean(axis=0)
        X, centers = X - origin, self.centers - origin
        pulls = self.weights * centers
        squares = self.weights @ (X * X).T - 2 * pulls @ X.T + (pulls * centers).sum(axis=1, keepdims=True)
        distances = np.sqrt(np.maximum(squares, 0))
        closeness = distances.max(axis=0) - distances + 1
        return np.asarray((closeness / closeness.sum(axis=0)).T)


def joined_memberships(runs: Sequence[Run], X: Floats, *, unit: bool) -> Floats:
    """The memberships of all runs side by side; with ``unit``, each run's have length 1."""
    parts = [run.memberships(X) for run in runs]
    return np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True) if unit else part for part in parts])


def _cut_bipartite(edges: Floats, n_clusters: int, start: Labels, seed: int) -> Labels:
    """The rows' parts in a balanced cut of the rows and the base clusters."""
    block = csr_array(edges)
    graph = block_array([[None, block], [block.T, None]])
    sides = moments(edges, start, diagonal=True).means.argmax(axis=0)
    return balanced_cut(graph, "graph", n_clusters, np.r_[start, sides], seed)[: len(edges)]


class WeightedEnsemble(Estimator):
    """Use in place of LAC when its bandwidth is not known.

    Domeniconi and Al-Razgan (2009). LAC runs once for each bandwidth, distances become soft
    memberships, and a graph cut combines them. As in the paper, columns are standardised by
    default; counts are then compared by their leading topics instead. The model is a surrogate,
    and a long table is fitted on a sample.

    Parameters
    ----------
    n_clusters : int
    method : {"wspa", "wbpa"}
        WSPA cuts the graph of the rows, joined by the cosine of their memberships. WBPA cuts the
        graph that joins rows to base clusters.
    bandwidths : list of float, optional
        By default 1, 1/2, ..., 1/11.
    balanced : bool
        Force clusters of nearly equal size, as the paper does. Otherwise the cut is the normalised one.
    """

    n_clusters: Count = 8
    method: Literal["wspa", "wbpa"] = "wspa"
    bandwidths: Sequence[Positive] | None = None
    balanced: bool = False
    _: KW_ONLY
    scale: Scale | None = "standard"

    def _features(self, frame: Frame) -> Features:
        """Only the sample is standardised, which spares a copy of the table."""
        return Estimator._features(replace(self, scale=None) if self.scale == "standard" else self, frame)

    def _runs(self, sample: Features, rng: np.random.Generator) -> list[Run]:
        bandwidths = PAPER_BANDWIDTHS if self.bandwidths is None else self.bandwidths
        if not len(bandwidths):
            raise ValueError("bandwidths must hold one or more numbers")
        size = max(LAC_CELLS // sample.n_features, ROWS_PER_CLUSTER * self.n_clusters)
        table = sample.take(draw_rows(sample.n_rows, size, rng)).table
        searches = [(self.n_clusters, 1, int(rng.integers(2**63))) for _ in bandwidths]
        return [
            Run(*_core.projected.lac(table, search, bandwidth, LAC_ROUNDS)[:2])
            for search, bandwidth in zip(searches, bandwidths, strict=True)
        ]

    def _fit(self, features: Features) -> Found:
        seed = self._seed()
        rng = np.random.default_rng(seed)
        [sample] = draw([features], ensemble_rows(self.n_clusters), rng)
        if self.scale == "standard":
            counts = holds_counts(sample)
            sample = topics(sample, self.n_clusters, rng) if counts else adapt(sample, scale="standard")
        runs = self._runs(sample, rng)
        count = max(len(run.centers) for run in runs)
        _core.check_memory(64.0 * sample.n_rows * count * len(runs), "the ensemble", "lower n_clusters")
        factors = joined_memberships(runs, sample.matrix(), unit=self.method == "wspa")
        # The normalised cut of a bipartite graph also divides by the base clusters' degrees.
        scaling = 1.0 if self.method == "wspa" else factors.sum(axis=0) ** -0.5
        scaled = factors * scaling
        labels = SpectralCut.fit(scaled, np.ones(len(factors)), count, seed)(scaled)
        if self.balanced and self.method == "wspa":
            labels = balanced_cut(factors, "factors", count, labels, seed)
        elif self.balanced:
            labels = _cut_bipartite(factors, count, labels, seed)
        return as_found(features, sample, labels, self.n_clusters, seed)
