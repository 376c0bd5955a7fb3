"""Measures between two sets of labelings, such as the true and the found views of a table."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from multiclust._messages import check_choice
from multiclust._types import Floats, Labels
from multiclust.assignment import Assignment
from multiclust.metrics._tables import Clustering, as_pair, overlaps

Score: TypeAlias = Callable[[Labels, Labels], float]
Aggregate: TypeAlias = Literal["matching", "worst_matching", "max", "min", "mean", "off_diagonal"]


def _entropies(first: Labels, second: Labels) -> tuple[float, float, float]:
    """The mutual information of two labelings, and the entropy of each. Noise is one more label."""
    cells = (first.astype(np.int64) + 1) * (int(second.max()) + 2) + second + 1
    counts = np.bincount(first + 1), np.bincount(second + 1), np.unique(cells, return_counts=True)[1]
    one, other, joint = (float(entr(count / len(first)).sum()) for count in counts)
    return min(max(one + other - joint, 0.0), one, other), one, other


def _nmi(first: Labels, second: Labels) -> float:
    shared, one, other = _entropies(first, second)
    return 2 * shared / (one + other)


def _informative(assignment: Assignment) -> list[Labels]:
    return [labels for labels in assignment.labels.T if labels.min() < labels.max()]


def labelings_matrix(true: Clustering, found: Clustering, score: Score | None = None) -> Floats:
    """The score of every true view (rows) with every found view (columns).

    By default it is the mutual information over the mean of the two entropies, with noise as one
    more label. Views that give all rows one label are left out.
    """
    left, right = map(_informative, as_pair(true, found))
    scores = [[(score or _nmi)(one, other) for other in right] for one in left]
    return np.array(scores, float).reshape(len(left), len(right))


def labelings_score(
    true: Clustering, found: Clustering, aggregate: Aggregate = "matching", score: Score | None = None
) -> float:
    """One number from `labelings_matrix`.

    Parameters
    ----------
    aggregate : {"matching", "worst_matching", "max", "min", "mean", "off_diagonal"}
        The mean over the true views of: their score in the best, or worst, one-to-one matching,
        with 0 for one left over; their highest score; their lowest; all scores. "off_diagonal",
        on a result against itself, is its redundancy.
    """
    check_choice("aggregate", aggregate, get_args(Aggregate))
    table = labelings_matrix(true, found, score)
    if not len(table):
        raise ValueError("the truth has no view with two labels")
    if not table.size:
        return 0.0
    if aggregate.endswith("matching"):
        return float(table[linear_sum_assignment(table, maximize=aggregate == "matching")].sum() / len(table))
    if aggregate == "off_diagonal":
        others = table[np.eye(len(table), table.shape[1]) == 0]
        return float(others.mean()) if others.size else 0.0
    return float(getattr(table, aggregate)(axis=1).mean())


def cluster_counts_match(true: Clustering, found: Clustering, *, exactly: bool = False) -> bool:
    """Whether each true view has its own found view with as many clusters; ``exactly``, with none over."""
    wanted, got = (
        Counter(Counter(c.view for c in side.clusters if c.size).values()) for side in as_pair(true, found)
    )
    return wanted == got if exactly else wanted <= got


def anmi(labelings: Clustering, consensus: Clustering) -> float:
    """The average normalised mutual information of a consensus with the labelings it sums up.

    Each labeling counts with, and on, the rows that it labels. The information is divided by the
    geometric mean of the entropies. Strehl and Ghosh, 2002.
    """
    labelings, consensus = as_pair(labelings, consensus)
    if len(consensus.views) != 1:
        raise ValueError(f"the consensus must be one labeling, not {len(consensus.views)}")
    result, total, weight = consensus.labels[:, 0], 0.0, 0
    for labels in labelings.labels.T:
        if count := int(np.count_nonzero(known := labels >= 0)):
            shared, one, other = _entropies(labels[known], result[known])
            total += count * shared / (one * other) ** 0.5 if shared else 0.0
            weight += count
    return total / weight if weight else 0.0


def hsic(true: Clustering, found: Clustering) -> float:
    """The Hilbert-Schmidt independence criterion: 0 if the memberships are independent.

    The kernel of two rows is the number of clusters that they share. It is computed from the
    clusters' intersections, as trace(K H L H) / (n - 1)², with no table of rows by rows.
    """
    true, found = as_pair(true, found)
    n_rows, common = true.n_rows, overlaps(true._rows, found._rows).astype(float)
    one, other = (np.array(side._rows.sizes(), float) for side in (true, found))
    total = (
        (common.data**2).sum()
        - 2 * one @ (common @ other) / n_rows
        + (one @ one) * (other @ other) / n_rows**2
    )
    return max(0.0, float(total)) / max(1, n_rows - 1) ** 2
