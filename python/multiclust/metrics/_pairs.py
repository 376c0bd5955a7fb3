"""Measures that count the pairs of rows that two clusterings put together."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from multiclust._types import Indices, Labels
from multiclust.metrics._tables import Clustering, as_pair

#: The count takes a pass for every subset of the views.
_MAX_VIEWS = 16


class PairCounts(NamedTuple):
    """The pairs of rows that are together on both sides, on one only, and on neither."""

    both: int
    found_only: int
    true_only: int
    neither: int

    @property
    def precision(self) -> float:
        return _share(self.both, self.found_only)

    @property
    def recall(self) -> float:
        return _share(self.both, self.true_only)

    @property
    def f1(self) -> float:
        return _share(2 * self.both, self.found_only + self.true_only)

    @property
    def jaccard(self) -> float:
        return _share(self.both, self.found_only + self.true_only)

    @property
    def rand(self) -> float:
        return _share(self.both + self.neither, self.found_only + self.true_only)


def _share(right: int, wrong: int) -> float:
    return right / (right + wrong) if wrong else 1.0


def pair_counts(true: Clustering, found: Clustering) -> PairCounts:
    """Count the pairs of rows. A pair is together if it has the same label in any view.

    A noise row is together with no other. No pair is ever listed: the cost is a sort of the rows
    for each subset of the views.
    """
    sides = [list(side.labels.T) for side in as_pair(true, found)]
    if len(sides[0]) + len(sides[1]) > _MAX_VIEWS:
        raise ValueError(f"pair counts take at most {_MAX_VIEWS} views in all; use labelings_score instead")
    rows = np.arange(len(sides[0][0]))
    in_true, in_found, in_any = (_together(views, rows, 0 * rows) for views in (*sides, sides[0] + sides[1]))
    return PairCounts(
        in_true + in_found - in_any, in_any - in_true, in_any - in_found, comb(len(rows), 2) - in_any
    )


def _together(views: Sequence[Labels], rows: Indices, groups: Indices) -> int:
    """The pairs within the groups that some view joins, by inclusion and exclusion."""
    total = 0
    for position, view in enumerate(views):
        labels = view[rows]
        known = labels >= 0
        cells = groups[known] * (int(view.max()) + 1) + labels[known]
        _, finer, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        if (paired := sizes[finer] > 1).any():
            again = _together(views[position + 1 :], rows[known][paired], finer[paired])
            total += int((sizes * (sizes - 1) // 2).sum()) - again
    return total


def jaccard_dissimilarity(true: Clustering, found: Clustering) -> float:
    """Of the pairs of rows that either side joins, the share that only one does."""
    return 1 - pair_counts(true, found).jaccard


def rand_dissimilarity(true: Clustering, found: Clustering) -> float:
    """The share of all pairs of rows that only one side joins."""
    return 1 - pair_counts(true, found).rand
