"""Consensus by mapping: one pattern of the rows from which each source's clusters follow linearly."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.base import clone
from sklearn.preprocessing import normalize

from multiclust import _core
from multiclust._types import Floats, Indices, Labels
from multiclust.centers import kmeans, nearest
from multiclust.estimator import Count, Features, Found, NonNegative, Positive, Runs
from multiclust.estimator.wrapping import run_clusterer
from multiclust.multisource._base import MultiSourceEstimator
from multiclust.multisource._consensus.mixture import mixture
from multiclust.multisource._consensus.spectral import N_INIT, leading_axes, similarity_axes
from multiclust.multisource._consensus.votes import Votes
from multiclust.multisource._spaces import as_found, beside, comparable, draw, ensemble_rows

#: The share of a start's membership that is spread over all clusters, since a zero never recovers.
SPREAD = 0.2
#: The updates that place a row when the mappings are fixed.
PLACING_ROUNDS = 20
FLOOR = 1e-100


class Factorisation:
    """Memberships A ≈ B P under the I-divergence, with a penalty that draws B's row sums to 1.

    ``pattern`` is B, of rows by clusters. ``mappings`` is Pᵀ, of base clusters by clusters.
    """

    def __init__(
        self, memberships: Any, weights: Floats, pattern: Floats, mappings: Floats, penalty: float
    ) -> None:
        self.memberships, self.weights, self.penalty = memberships, weights, penalty
        self.pattern, self.mappings, self.n_iter = pattern, mappings, 0
        self._rows = np.repeat(np.arange(len(weights)), np.diff(memberships.indptr))

    def _ratios(self) -> Any:
        """A / BP, where A is not 0."""
        given = self.memberships
        fitted = np.einsum("ij,ij->i", self.pattern.take(self._rows, 0), self.mappings.take(given.indices, 0))
        return csr_array((given.data / np.maximum(fitted, FLOOR), given.indices, given.indptr), given.shape)

    def update_pattern(self) -> None:
        pull = self._ratios() @ self.mappings + self.penalty / self.pattern.sum(axis=1, keepdims=True)
        self.pattern = np.maximum(self.pattern * pull / (self.mappings.sum(axis=0) + self.penalty), FLOOR)

    def update_mappings(self) -> None:
        weighted = self.pattern * self.weights[:, None]
        self.mappings = np.maximum(
            self.mappings * (self._ratios().T @ weighted) / weighted.sum(axis=0), FLOOR
        )

    def objective(self) -> float:
        """The mean over the rows of the divergence and the penalty."""
        given, sums = self.memberships.data, self.pattern.sum(axis=1)
        entries = self.weights[self._rows] @ (given * np.log(self._ratios().data) - given)
        rows = self.pattern @ self.mappings.sum(axis=0) + self.penalty * (sums - 1 - np.log(sums))
        return float((entries + self.weights @ rows) / self.weights.sum())

    def converge(self, max_iter: int, tol: float) -> None:
        """Alternate the updates until the objective stops falling."""
        before = np.inf
        while self.n_iter < max_iter:
            self.update_mappings()
            self.update_pattern()
            self.n_iter += 1
            if before - (now := self.objective()) <= tol * abs(now):
                break
            before = now


def _by_embeddings(votes: Votes, sources: Indices, trust: Floats, count: int, seed: int) -> Labels:
    """The spectral variant. ``sources`` and ``trust`` give each clustering's source and its weight."""
    sample, of_source = votes.sample(count, seed), sources[votes.owners]
    embeddings = []
    for source in np.unique(of_source):
        own = sample.incidence @ diags_array((of_source == source) * 1.0)
        axes = similarity_axes(own, sample.weights, count) * (of_source == source)[:, None]
        # Each coordinate gets length 1, so that only the given weights rank the sources.
        lengths = np.sqrt(sample.weights @ (own @ axes) ** 2)
        embeddings.append(axes / lengths * np.sqrt(trust[sources == source][0]))
    joined = np.hstack(embeddings)
    axes = joined @ leading_axes(sample.incidence @ joined, sample.weights, count)
    points = normalize(sample.incidence @ axes)
    centers = kmeans(points, count, weights=sample.weights, n_init=N_INIT, seed=seed).centers
    return np.concatenate(
        [nearest(normalize(block.incidence @ axes), centers) for block in votes.blocks(count)]
    )


class MappingConsensus(MultiSourceEstimator):
    """Use when the sources are so unlike that each is best clustered on its own.

    Long, Yu and Zhang (2008). Each source is clustered several times. The method then finds one
    pattern of the rows, and a linear mapping from it to each source's clusters. The model is a
    surrogate. With the default clusterer, a long table is fitted on a sample.

    Parameters
    ----------
    n_clusters : int
    variant : {"clustering", "spectral"}
        "clustering" fits the sources' memberships with non-negative factors. "spectral" fits their
        spectral embeddings by least squares, which has a closed form, and then runs k-means.
    clusterer : estimator, optional
        Clusters each source, with another seed in each run. By default k-means with ``n_clusters``.
    n_runs : int
        The clusterings of each source.
    source_weights : float or list of float
    penalty : float
        The paper's alpha, which draws each row's memberships to a sum of 1.
    max_iter : int
        The most rounds of the "clustering" variant.
    tol : float
        It stops when a round lowers the objective by less than this share.
    sources : int or list of lists of columns, optional
        Groups the columns of one table; a number cuts it into that many equal runs.
    """

    n_clusters: Count = 8
    variant: Literal["clustering", "spectral"] = "clustering"
    clusterer: Any = None
    n_runs: Runs = 5
    source_weights: Positive | Sequence[Positive] = 1.0
    penalty: Positive = 1.0
    max_iter: Count = 200
    tol: NonNegative = 1e-6

    def _cluster(self, source: Features, seed: int) -> Labels:
        if self.clusterer is None:
            return kmeans(source.table, self.n_clusters, seed=seed).labels
        clusterer = self.clusterer
        if not isinstance(clusterer, type) and hasattr(clusterer, "random_state"):
            clusterer = clone(clusterer).set_params(random_state=seed)
        return run_clusterer(clusterer, source, seed=seed).rows.labels()

    def _factorise(self, sample: Votes, memberships: Any, start: Labels) -> Factorisation:
        count = int(start.max()) + 1
        pattern = (1 - SPREAD) * np.eye(count)[start] + SPREAD / count
        mappings = np.ones((len(sample.owners), count))
        fit = Factorisation(memberships, sample.weights, pattern, mappings, self.penalty)
        fit.converge(self.max_iter, self.tol)
        return fit

    def _by_factors(self, votes: Votes, sources: Indices, trust: Floats, count: int, seed: int) -> Labels:
        sample, scaling = votes.sample(count, seed), diags_array(trust[votes.owners])
        _core.check_memory(32.0 * sample.codes.size * count, "the mappings", "lower n_clusters or n_runs")
        starts = _by_embeddings(sample, sources, trust, count, seed), mixture(sample, count, seed)
        memberships = sample.incidence @ scaling
        fit = min(
            (self._factorise(sample, memberships, start) for start in starts), key=Factorisation.objective
        )
        self.n_iter_, count = fit.n_iter, fit.pattern.shape[1]
        if sample is votes:
            return np.asarray(fit.pattern.argmax(axis=1), np.int32)
        labels = []
        for part in votes.blocks(count * len(votes.counts)):
            even = np.full((len(part), count), 1 / count)
            block = Factorisation(part.incidence @ scaling, part.weights, even, fit.mappings, self.penalty)
            for _ in range(PLACING_ROUNDS):
                block.update_pattern()
            labels.append(block.pattern.argmax(axis=1))
        return np.concatenate(labels, dtype=np.int32)

    def _fit_sources(self, features: Features, parts: list[Features]) -> Found:
        trust = np.repeat(
            np.array(self._per_source("source_weights", self.source_weights), float), self.n_runs
        )
        seed, self.n_iter_ = self._seed(), 1
        rng = np.random.default_rng(seed)
        if self.clusterer is None:
            parts = draw(parts, ensemble_rows(self.n_clusters), rng)
            if self.scale is None:
                parts = comparable(parts, self.n_clusters, rng)
        sources = np.repeat(np.arange(len(parts)), self.n_runs)
        base = np.array([self._cluster(parts[source], int(rng.integers(2**31))) for source in sources]).T
        voted = (base >= 0).any(axis=1)
        if not voted.any():
            features.notes.append("The clusterer found no cluster in any source.")
            return Found.nothing(features.n_rows)
        votes, places = Votes.of(base[voted]).distinct()
        count = min(self.n_clusters, len(votes))
        labels = np.full(len(base), -1, np.int32)
        solve = self._by_factors if self.variant == "clustering" else _by_embeddings
        labels[voted] = solve(votes, sources, trust, count, seed)[places]
        return as_found(features, beside(parts), labels, self.n_clusters, seed)
