"""One consensus of many clusterings, or one for each grouping among them."""

from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np

from multiclust._messages import counted
from multiclust._runtime import running
from multiclust._types import Indices, Labels
from multiclust.estimator import Bounds, Count
from multiclust.estimator.blas import serial_blas
from multiclust.estimator.parameters import check_value
from multiclust.metrics import anmi
from multiclust.metrics._tables import Clustering
from multiclust.multisource._consensus.choice import automatic
from multiclust.multisource._consensus.cuts import cspa, hgpa, mcla, spectral_labels
from multiclust.multisource._consensus.groupings import group_votes
from multiclust.multisource._consensus.linkage import linked
from multiclust.multisource._consensus.mixture import mixture
from multiclust.multisource._consensus.votes import Votes

Method: TypeAlias = Literal["auto", "mixture", "linkage", "spectral", "cspa", "hgpa", "mcla", "supra"]
Solver: TypeAlias = Callable[[Votes, int, int], Labels]


class Consensuses(NamedTuple):
    """A consensus for each grouping, the best supported first."""

    #: Shape (n_rows, n_groupings).
    labels: Labels
    #: For each grouping, the positions of the clusterings that follow it.
    members: list[Indices]


def _on_distinct_rows(solve: Solver) -> Solver:
    def solver(votes: Votes, n_clusters: int, seed: int) -> Labels:
        distinct, places = votes.distinct()
        return solve(distinct, n_clusters, seed)[places]

    return solver


def _supra(votes: Votes, n_clusters: int, seed: int) -> Labels:
    methods = ["mcla", "cspa", "hgpa"][len(votes.owners) < n_clusters :]
    results = (_SOLVERS[method](votes, n_clusters, seed) for method in methods)
    return max(results, key=lambda labels: anmi(votes.codes, labels))


_SOLVERS: dict[str, Solver] = {
    "auto": _on_distinct_rows(automatic),
    "linkage": _on_distinct_rows(linked),
    "mixture": _on_distinct_rows(mixture),
    "spectral": _on_distinct_rows(spectral_labels),
    "mcla": _on_distinct_rows(mcla),
    # Balance may have to part equal rows.
    "cspa": cspa,
    "hgpa": hgpa,
    "supra": _supra,
}


def _read(labels: Clustering, n_clusters: int | None, method: Method, seed: int) -> Votes:
    check_value("n_clusters", Count | None, n_clusters)
    check_value("method", Method, method)
    check_value("random_state", Annotated[int, Bounds(0, 2**63)], seed)
    votes = Votes.of(labels)
    if n_clusters is not None and n_clusters > len(votes):
        raise ValueError(
            f"n_clusters is {n_clusters:,}, but labels has only {counted(len(votes), 'row')}; "
            "it takes a column for each clustering"
        )
    return votes


def _typical_count(votes: Votes) -> int:
    """The upper median, which one very fine clustering cannot sway as it would the maximum."""
    counts = np.sort(votes.counts[votes.counts > 0])
    return int(counts[len(counts) // 2]) if len(counts) else 1


def _in_order(labels: Labels) -> Labels:
    """The same clusters, numbered in the order of their first rows."""
    firsts = np.full(labels.max() + 1, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return np.argsort(np.argsort(firsts)).astype(np.int32)[labels]


def _combine(votes: Votes, n_clusters: int, method: Method, seed: int) -> Labels:
    labels = np.full(len(votes), -1, np.int32)
    if (voted := (votes.codes >= 0).any(axis=1)).any():
        known = votes if voted.all() else votes.take(voted)
        labels[voted] = _in_order(_SOLVERS[method](known, min(n_clusters, len(known)), seed))
    return labels


def consensus(
    labels: Clustering,
    n_clusters: int | None = None,
    method: Method = "auto",
    *,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Labels:
    """The one clustering that many clusterings of the same rows agree on.

    Parameters
    ----------
    labels : array or table of shape (n_rows, n_clusterings), or Assignment
        Of any type. A gap or a negative number, such as noise, is no vote.
    n_clusters : int, optional
        By default, the median number in the clusterings. The votes may support fewer.
    method : {"auto", "mixture", "linkage", "spectral", "cspa", "hgpa", "mcla", "supra"}
        "mixture" (Topchy, Jain and Punch, 2004) suits clusterings that err independently, however
        unequal their quality. "linkage" and "spectral" merge or cut by how often rows are together.
        "auto" picks among these three, and suits clusters of any size. The others are Strehl and
        Ghosh's (2002): "cspa" and "hgpa" force equal sizes, "mcla" groups the base clusters, and
        "supra" keeps the one of those three with the highest ANMI.
    random_state : int
    n_jobs : int, optional

    Returns
    -------
    int32 array of shape (n_rows,)
        Clusters are numbered in the order of their first rows. A row with no vote gets -1.
    """
    votes = _read(labels, n_clusters, method, random_state)
    with running(n_jobs), serial_blas():
        return _combine(votes, int(n_clusters or _typical_count(votes)), method, random_state)


def consensus_per_grouping(
    labels: Clustering,
    n_groups: int | None = None,
    n_clusters: int | None = None,
    method: Method = "auto",
    *,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Consensuses:
    """A `consensus` for each of the groups that `group_clusterings` finds.

    Use it when the clusterings follow different groupings of the rows, which one consensus would blur.

    Parameters
    ----------
    labels : array or table of shape (n_rows, n_clusterings), or Assignment
    n_groups : int, optional
        By default it is chosen from the clusterings, and one that follows no other is a group of its own.
    n_clusters : int, optional
        By default, each consensus has as many as its group's medoid.
    method : {"auto", "mixture", "linkage", "spectral", "cspa", "hgpa", "mcla", "supra"}
    random_state : int
    n_jobs : int, optional
    """
    votes = _read(labels, n_clusters, method, random_state)
    with running(n_jobs), serial_blas():
        groups = group_votes(votes, n_groups, "adjusted_rand", random_state)
        results = [
            _combine(votes.select(members), int(n_clusters or votes.counts[medoid]), method, random_state)
            for members, medoid in groups
        ]
    return Consensuses(np.column_stack(results), [group.members for group in groups])
