"""Spectral clustering of several sources: by a bipartite graph, and by a mixed random walk."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY
from itertools import compress
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from multiclust import _core
from multiclust._linalg import unit_rows
from multiclust._messages import counted
from multiclust._types import Floats, Indices, Labels
from multiclust.centers import kmeans
from multiclust.estimator import Count, Features, Found, NonNegative, Runs
from multiclust.estimator.counts import holds_counts
from multiclust.multisource._base import MultiSourceEstimator
from multiclust.multisource._matrices import Source
from multiclust.multisource._sources.graphs import SPARE, affinities, leading_eigenvectors
from multiclust.multisource._spaces import as_found, beside, directions, draw, in_like_units, topics


class _Spectral(MultiSourceEstimator):
    """k-means on an embedding of the sources' graphs."""

    n_clusters: Count = 8
    n_neighbors: Count | None = None
    metric: Literal["euclidean", "cosine"] | None = None
    sample_size: Count = 4000
    n_init: Runs = 10
    _: KW_ONLY

    def _weights(self) -> list[float]:
        """Each source's share."""
        raise NotImplementedError

    def _embed(self, graphs: Sequence[Any], count: int, rng: np.random.Generator) -> Floats:
        """The nodes' coordinates, in which k-means finds this many clusters."""
        raise NotImplementedError

    def _fit_sources(self, features: Features, parts: list[Features]) -> Found:
        if self.sample_size < self.n_clusters:
            raise ValueError(f"sample_size must be at least n_clusters, not {self.sample_size}")
        weights, seed = self._weights(), self._seed()
        rng = np.random.default_rng(seed)
        parts = draw(parts, self.sample_size, rng)
        self.metrics_ = [self.metric or ("cosine" if holds_counts(part) else "euclidean") for part in parts]
        parts = list(compress(parts, weights))
        cosines = [metric == "cosine" for metric in compress(self.metrics_, weights)]
        if self.scale is None:
            parts = in_like_units(parts, cosines)
        sources = [Source.of(part, unit=cosine) for part, cosine in zip(parts, cosines, strict=True)]
        first, node_of = _distinct(sources)
        self.n_neighbors_ = self.n_neighbors or max(1, math.ceil(math.log2(len(first))))
        size = min(self.n_neighbors_, len(first)) * len(sources) * 16.0 * (len(sources) + 4) + 64.0 * (
            self.n_clusters + SPARE
        )
        _core.check_memory(size * len(first), "the graphs", "lower n_neighbors or sample_size")
        nodes = [source.take(first) for source in sources]
        labels = self._label(nodes, np.bincount(node_of), features.notes, rng)[node_of]

        def by_angle(part: Features) -> Features:
            return topics(part, self.n_clusters, rng) if holds_counts(part) else directions(part, part.names)

        space = [by_angle(part) if cosine else part for part, cosine in zip(parts, cosines, strict=True)]
        return as_found(features, beside(space), labels, self.n_clusters, seed)

    def _label(
        self, nodes: Sequence[Source], sizes: Indices, notes: list[str], rng: np.random.Generator
    ) -> Labels:
        if len(sizes) <= self.n_clusters:
            return np.arange(len(sizes), dtype=np.int32)
        graphs = affinities(nodes, [weight for weight in self._weights() if weight], self.n_neighbors_)
        count, pieces = connected_components(sum(graphs), directed=False)
        seed = int(rng.integers(2**63))
        if count < self.n_clusters:
            embedding = self._embed(graphs, self.n_clusters, rng)
            return kmeans(embedding, self.n_clusters, weights=sizes, n_init=self.n_init, seed=seed).labels
        if count == self.n_clusters:
            return np.asarray(pieces, np.int32)
        # Every grouping of the pieces cuts no edge, so the eigenvectors would pick one at random.
        notes.append(
            f"The graph falls into {counted(count, 'piece')}, which were grouped by their means; "
            "raise n_clusters to keep them apart, or n_neighbors to link them."
        )
        means = np.hstack([source.means(pieces, count)[1] for source in nodes])
        weights = np.bincount(pieces, sizes)
        grouped: Labels = kmeans(
            means, self.n_clusters, weights=weights, n_init=self.n_init, seed=seed
        ).labels
        return np.asarray(grouped[pieces])


def _distinct(sources: Sequence[Source]) -> tuple[Indices, Indices]:
    """The first of each set of equal rows, and each row's set. Equal rows must not be parted."""

    def keys(source: Source) -> list[bytes]:
        if not source.sparse:
            return [row.tobytes() for row in source.X + 0.0]
        X = source.X.sorted_indices()
        ends = zip(X.indptr[:-1], X.indptr[1:], strict=True)
        return [X.indices[start:end].tobytes() + X.data[start:end].tobytes() for start, end in ends]

    seen: dict[tuple[bytes, ...], int] = {}
    sets = np.array([seen.setdefault(key, len(seen)) for key in zip(*map(keys, sources), strict=True)])
    return np.unique(sets, return_index=True)[1], sets


def bipartite_embedding(first: Any, second: Any, count: int, rng: np.random.Generator) -> Floats:
    """The mean of the unit rows of the left and right singular vectors of the normalised product."""
    left = diags_array((first @ second.sum(axis=1)) ** -0.5) @ first
    right = second @ diags_array((second @ first.sum(axis=1)) ** -0.5)

    def transposed(block: Floats) -> Any:
        return right.T @ (left.T @ block)

    # The map is stretched from [0, 1], the range of the squared singular values, to [-1, 1].
    values, vectors = leading_eigenvectors(
        lambda block: 2 * (left @ (right @ transposed(block))) - block, left.shape[0], count, rng
    )
    others = transposed(vectors) / np.sqrt(np.maximum((values + 1) / 2, 1e-12))
    embedding: Floats = (unit_rows(vectors) + unit_rows(others)) / 2
    return embedding


def walk_embedding(
    graphs: Sequence[Any], weights: Sequence[float], count: int, rng: np.random.Generator
) -> Floats:
    """The unit rows of the mixed walk's leading eigenvectors: a normalised cut of the mixed flows."""
    flows: Any = sum(one * (weight / one.sum()) for one, weight in zip(graphs, weights, strict=True))
    scale = diags_array(flows.sum(axis=1) ** -0.5)
    matrix = csr_array(scale @ flows @ scale)
    embedding: Floats = unit_rows(leading_eigenvectors(matrix.dot, matrix.shape[0], count, rng)[1])
    return embedding


class TwoViewSpectral(_Spectral):
    """Use for clusters of any shape in exactly two sources.

    It cuts the bipartite graph that links a row's neighbours in one source with its neighbours in
    the other, and so keeps the two sources' disagreement least (de Sa, 2005).

    Parameters
    ----------
    n_clusters : int
        Too few distinct rows give fewer.
    n_neighbors : int, optional
        A row's neighbours in each source. By default log₂ of the graph's rows; shown as ``n_neighbors_``.
    metric : {"euclidean", "cosine"}, optional
        By default cosine for a source that is like word counts; shown as ``metrics_``.
    sample_size : int
        The most rows in the graph. Of a longer table it holds a sample, and the model labels all.
    n_init : int
        The runs of k-means on the embedding.
    sources : list of lists of str or int, or int, optional
        For one table: the columns of each source, or a number of equal runs of columns.
    """

    _most_sources = 2

    def _weights(self) -> list[float]:
        if len(self.sources_) < 2:
            raise ValueError(
                "TwoViewSpectral needs two sources, not one; RandomWalkSpectral takes any number"
            )
        return [0.5, 0.5]

    def _embed(self, graphs: Sequence[Any], count: int, rng: np.random.Generator) -> Floats:
        first, second = graphs
        return bipartite_embedding(first, second, count, rng)


class RandomWalkSpectral(_Spectral):
    """Use for clusters of any shape in any number of sources.

    A walker moves between neighbours in a source and switches source at random. The clusters are
    the sets of rows that it seldom leaves (Zhou and Burges, 2007).

    Parameters
    ----------
    n_clusters : int
        Too few distinct rows give fewer.
    n_neighbors : int, optional
        A row's neighbours in each source. By default log₂ of the graph's rows; shown as ``n_neighbors_``.
    metric : {"euclidean", "cosine"}, optional
        By default cosine for a source that is like word counts; shown as ``metrics_``.
    sample_size : int
        The most rows in the graph. Of a longer table it holds a sample, and the model labels all.
    n_init : int
        The runs of k-means on the embedding.
    weights : list of float, optional
        The walker's share of time in each source, in any unit. By default equal.
    sources : list of lists of str or int, or int, optional
        For one table: the columns of each source, or a number of equal runs of columns.
    """

    weights: Sequence[NonNegative] | None = None

    def _weights(self) -> list[float]:
        weights = self._per_source("weights", 1.0 if self.weights is None else self.weights)
        if not 0 < (total := sum(weights)) < math.inf:
            raise ValueError(f"weights must have a positive, finite sum, not {total}")
        return [float(weight / total) for weight in weights]

    def _embed(self, graphs: Sequence[Any], count: int, rng: np.random.Generator) -> Floats:
        return walk_embedding(graphs, [weight for weight in self._weights() if weight], count, rng)
