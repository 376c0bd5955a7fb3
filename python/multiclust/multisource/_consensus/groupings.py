"""Sorts many clusterings by the grouping that they follow."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from multiclust import _core
from multiclust._types import Floats, Indices
from multiclust.estimator.parameters import Count, check_value
from multiclust.metrics._tables import Clustering
from multiclust.multisource._consensus.linkage import cut_after
from multiclust.multisource._consensus.votes import Votes

Comparison: TypeAlias = Literal["adjusted_rand", "rand"]

#: Clusterings are compared on at most this many rows.
SAMPLE_ROWS = 4000
#: Groups merge while they agree at least this share as well as their members do with their closest peers.
SAME_GROUPING = 0.5
#: A closest peer counts as at least this close, so that agreement by chance joins nothing.
LEAST_PEER = 0.1


class Grouping(NamedTuple):
    """Clusterings that follow one grouping, as positions among the columns of the labels."""

    members: Indices
    #: The member that agrees best with the others.
    medoid: int


def _pairs(counts: Any) -> Any:
    return (counts * counts - counts) / 2


def agreements(votes: Votes, comparison: Comparison = "adjusted_rand") -> Floats:
    """The index of each pair of clusterings, on the rows that both label."""
    n_clusters, n_clusterings = len(votes.owners), len(votes.counts)
    cells = min(float(n_clusters) ** 2, float(len(votes)) * n_clusterings**2)
    _core.check_memory(
        48 * cells, "comparing the clusterings", "labels needs a row for each row and a column per clustering"
    )
    owners = csr_array(
        (np.ones(n_clusters), (np.arange(n_clusters), votes.owners)), shape=(n_clusters, n_clusterings)
    )
    shared = votes.overlaps()
    margins = shared @ owners
    both = (owners.T @ _pairs(shared) @ owners).toarray()
    first = (owners.T @ _pairs(margins)).toarray()
    total = _pairs((owners.T @ margins).toarray())
    differing = first + first.T - 2 * both
    scale = total if comparison == "rand" else first + first.T - 2 * first * first.T / np.maximum(total, 1)
    index = np.where(total > 0, 1 - differing / np.where(differing > 0, scale, 1), 0.0)
    np.fill_diagonal(index, 1)
    return index


def _without_noise(index: Floats) -> Floats:
    """Noise lowers a clustering's agreement with all others alike. Its closest peer shows by how much."""
    others = index - 2 * np.eye(len(index))
    peers, levels = others.argmax(axis=1), np.maximum(others.max(axis=1), LEAST_PEER)
    relative = np.clip(index / np.sqrt(np.outer(levels, levels)), 0, 1)
    # Two noisy copies of a clean clustering are each close to it, though far from each other.
    through_peer = relative[np.arange(len(index)), peers, None] * relative[peers]
    return np.asarray(np.max([relative, through_peer, through_peer.T], axis=0))


def _cut(index: Floats, n_groups: int | None) -> Indices:
    if len(index) == 1:
        return np.zeros(1, np.int64)
    if n_groups is None:
        index = _without_noise(index)
    tree = linkage(squareform(1 - index, checks=False), "average")
    apart = 1 + int(np.count_nonzero(tree[:, 2] > (1 - SAME_GROUPING if n_groups is None else 0)))
    return cut_after(tree, min(apart, n_groups or apart))


def group_votes(votes: Votes, n_groups: int | None, comparison: Comparison, seed: int) -> list[Grouping]:
    """`group_clusterings` on labels that are already read."""
    check_value("n_groups", Count | None, n_groups)
    check_value("comparison", Comparison, comparison)
    if len(votes) > SAMPLE_ROWS:
        votes = votes.take(np.random.default_rng(seed).choice(len(votes), SAMPLE_ROWS, replace=False))
    # The plain index has no fixed level for unrelated clusterings, so it cannot choose the number.
    if n_groups is None and comparison == "rand":
        n_groups = int(_cut(agreements(votes), None).max()) + 1
    index = agreements(votes, comparison)
    parts = _cut(index, n_groups)
    groups = [np.flatnonzero(parts == part) for part in range(parts.max() + 1)]
    groups.sort(key=lambda members: (-len(members), members[0]))
    return [Grouping(group, int(group[index[np.ix_(group, group)].sum(axis=1).argmax()])) for group in groups]


def group_clusterings(
    labels: Clustering,
    n_groups: int | None = None,
    *,
    comparison: Comparison = "adjusted_rand",
    random_state: int = 0,
) -> list[Grouping]:
    """Sort clusterings by the grouping that they follow; the largest group comes first.

    All pairs are compared on a sample of the rows, and then joined by average linkage, as in
    Caruana et al. (2006). Equal partitions always share a group.

    Parameters
    ----------
    labels : array or table of shape (n_rows, n_clusterings), or Assignment
        Of any type. A gap or a negative number is no label.
    n_groups : int, optional
        Too few distinct partitions give fewer. By default, groups merge while they agree at least
        half as well as their members do with their closest peers.
    comparison : {"adjusted_rand", "rand"}
    random_state : int
        The seed of the sample.
    """
    return group_votes(Votes.of(labels), n_groups, comparison, random_state)
