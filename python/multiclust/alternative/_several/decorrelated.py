"""Decorrelated k-means: each view's representatives are kept orthogonal to the others' means."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiclust import _core
from multiclust._types import Floats
from multiclust.alternative._axes import by_centers
from multiclust.alternative._sampling import draw_seed
from multiclust.alternative._several.base import SeveralViews, gather
from multiclust.alternative._several.sample import Sample
from multiclust.alternative._several.subspaces import TOLERANCE, Subspace, search
from multiclust.centers import kmeans, nearest
from multiclust.estimator import Count, Features, Found, NonNegative, Runs

#: The default penalty per row, in units of one over the largest principal variance.
STRENGTH = 3.0


class State(NamedTuple):
    """Each view's representatives, and the objective per row, less the views' constant variance."""

    representatives: list[Floats]
    cost: float
    n_iter: int = 0


def represent(views: Sequence[Subspace], strength: float) -> State:
    """The best representatives for these clusters. ``strength`` is the penalty per row."""
    origin, representatives, cost = views[0].origin, [], 0.0
    offsets = [view.means - origin for view in views]
    for index, (view, own) in enumerate(zip(views, offsets, strict=True)):
        shares, points = view.sizes / view.sizes.sum(), own
        if len(views) > 1:
            others = np.concatenate(offsets[:index] + offsets[index + 1 :])
            _, lengths, axes = np.linalg.svd(others, full_matrices=False)
            pull = strength * lengths**2 / shares[:, None]
            points = own - (own @ axes.T * (pull / (1 + pull))) @ axes
        representatives.append(origin + points)
        # At the optimum, the squared error and the penalty add up to this.
        cost -= float(shares @ (points * own).sum(axis=1))
    return State(representatives, cost)


def descend(table: _core.Table, starts: Sequence[Floats], strength: float, max_iter: int) -> State:
    """Assign and represent in turn. The objective may rise, so the best state is kept."""
    state = best = State(list(starts), math.inf)
    for n_iter in range(1, max_iter + 1):
        views = [Subspace.of(table, nearest(table, points), points[:0]) for points in state.representatives]
        before, state = state.cost, represent(views, strength)
        best = min(best, state, key=lambda one: one.cost)
        if abs(before - state.cost) <= TOLERANCE * abs(state.cost):
            return best._replace(n_iter=n_iter)
    return best._replace(n_iter=max_iter)


def default_strength(sample: Sample) -> float:
    return STRENGTH / (float(sample.variances[0]) or 1.0)


def decorrelate(
    rows: Floats, counts: Sequence[int], strength: float, n_init: int, max_iter: int, rng: np.random.Generator
) -> State:
    """The best of the runs from Nr-Kmeans, from plain k-means, and from random rows."""
    table = _core.Table(rows)
    plain = [kmeans(table, count, n_init=3, seed=draw_seed(rng)).centers for count in counts]
    apart = search(rows, counts, 10, rng)
    starts = [[v.centers if len(v.axes) else own for v, own in zip(apart, plain, strict=True)], plain]
    for trial in range(n_init - 2):
        drawn = [kmeans(table, count, max_iter=0, seed=draw_seed(rng)).centers for count in counts]
        drawn[trial % len(counts)] = plain[trial % len(counts)]
        starts.append(drawn)
    return min((descend(table, start, strength, max_iter) for start in starts[:n_init]), key=lambda s: s.cost)


class DecorrelatedKMeans(SeveralViews):
    """Use when the views lie in directions that are only roughly orthogonal.

    By Jain, Meka and Dhillon (2008). A cluster's representative is its mean, drawn away from the
    directions of the other views' means. The starts run on a sample, and the best is finished on
    all rows. ``representatives_`` has an array for each view.

    Parameters
    ----------
    n_clusters : int or list of int
        The clusters of each view. An integer means that many in each of two views.
    penalty : float, optional
        The paper's λ; 0 gives plain k-means in each view. By default 3 times the number of rows,
        over the largest principal variance.
    n_init : int
        The number of starts. The first is the result of `NrKMeans`.
    max_iter : int
        The most rounds of a run.
    """

    penalty: NonNegative | None = None
    n_init: Runs = 5
    max_iter: Count = 50

    def _keeps_units(self) -> bool:
        return bool(self.penalty)

    def _fit(self, features: Features) -> Found:
        counts, rng = self._counts(), np.random.default_rng(self._seed())
        sample = Sample.for_counts(features, counts, rng)
        strength = default_strength(sample) if self.penalty is None else self.penalty / features.n_rows
        self.penalty_ = strength * features.n_rows
        best = decorrelate(sample.scores, counts, strength, self.n_init, self.max_iter, rng)
        starts = [sample.lift(points) for points in best.representatives]
        self.representatives_, _, self.n_iter_ = descend(features.table, starts, strength, self.max_iter)
        return gather(features, sample, [by_centers(features, r) for r in self.representatives_], counts)
