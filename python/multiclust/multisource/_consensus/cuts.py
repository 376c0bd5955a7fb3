"""CSPA, HGPA and MCLA of Strehl and Ghosh (2002), on the core's balanced cut."""

from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, diags_array

from multiclust import _core
from multiclust._messages import counted
from multiclust._types import Indices, Labels
from multiclust.multisource._consensus.spectral import SpectralCut
from multiclust.multisource._consensus.votes import Votes

#: Random starts join the given one while all together have this many entries times parts.
RESTART_BUDGET, MOST_RESTARTS = 2_000_000, 32


def balanced_cut(
    matrix: Any, cut: Literal["factors", "graph", "hyperedges"], n_parts: int, start: Labels, seed: int
) -> Labels:
    """Cut a vertex per row into parts within 5% of equal size, or as equal as whole numbers allow."""
    matrix, rng = csr_array(matrix), np.random.default_rng(seed)
    n_parts = min(n_parts, len(start))
    restarts = min(MOST_RESTARTS, RESTART_BUDGET // (max(matrix.nnz, len(start)) * n_parts))
    starts: list[Labels | Indices] = [
        start,
        *(rng.permutation(len(start)) % n_parts for _ in range(restarts)),
    ]
    arrays = np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int32), matrix.data
    return _core.consensus.balanced_cut(
        (*arrays, matrix.shape[1]), cut, n_parts, np.concatenate(starts, dtype=np.int32)
    )


def spectral_labels(votes: Votes, n_clusters: int, seed: int) -> Labels:
    """The normalised cut of the share of clusterings that join two rows."""
    sample = votes.sample(n_clusters, seed)
    cut = SpectralCut.fit(sample.incidence, sample.weights, n_clusters, seed)
    return np.concatenate([cut(block.incidence) for block in votes.blocks(n_clusters)])


def cspa(votes: Votes, n_clusters: int, seed: int) -> Labels:
    """The balanced cut of the graph whose edges count the clusterings that join two rows."""
    start = spectral_labels(votes, n_clusters, seed)
    return balanced_cut(votes.incidence, "factors", n_clusters, start, seed)


def hgpa(votes: Votes, n_clusters: int, seed: int) -> Labels:
    """The balanced partition that splits the fewest base clusters."""
    start = spectral_labels(votes, n_clusters, seed)
    return balanced_cut(votes.incidence, "hyperedges", n_clusters, start, seed)


def jaccard(votes: Votes) -> Any:
    """For each pair of base clusters, the share of their rows that is in both."""
    shared = votes.overlaps().tocoo()
    unions = votes.sizes[shared.row] + votes.sizes[shared.col] - shared.data
    return csr_array((shared.data / unions, (shared.row, shared.col)), shape=shared.shape)


def associations(groups: Labels | Indices) -> Any:
    """The matrix that turns a row's votes into the share of each group's base clusters that hold it."""
    members = csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
    return members @ diags_array(1 / np.maximum(np.bincount(groups), 1))


def strongest(votes: Votes, groups: Labels | Indices) -> Labels:
    """Each row's group of base clusters, by association."""
    shares = associations(groups)
    blocks = votes.blocks(shares.shape[1])
    return np.concatenate(
        [(block.incidence @ shares).toarray().argmax(axis=1) for block in blocks], dtype=np.int32
    )


def meta_clusters(votes: Votes, n_clusters: int, seed: int) -> Labels:
    """The balanced cut of the base clusters."""
    if (count := len(votes.owners)) < n_clusters:
        raise ValueError(
            f"MCLA groups the {counted(count, 'base cluster')}, so n_clusters cannot be {n_clusters:,}"
        )
    graph = jaccard(votes)
    start = SpectralCut.fit(graph, np.ones(count), n_clusters, seed)(graph)
    return balanced_cut(graph, "graph", n_clusters, start, seed)


def mcla(votes: Votes, n_clusters: int, seed: int) -> Labels:
    """Group the base clusters, and let the groups compete for the rows."""
    return strongest(votes, meta_clusters(votes, n_clusters, seed))
