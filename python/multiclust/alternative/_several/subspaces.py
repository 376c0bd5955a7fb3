"""k-means in mutually orthogonal subspaces: the steps of Nr-Kmeans (Mautz et al., 2018).

The paper's cost is the total scatter less each view's between-cluster scatter in its own subspace.
So only the cluster means matter, and every eigenproblem is solved in their span. Directions that
no view takes are the noise space.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, islice

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from multiclust import _core
from multiclust._linalg import NEGLIGIBLE, principal_axes, span
from multiclust._types import Floats, Labels
from multiclust.alternative._sampling import draw_seed
from multiclust.alternative._several.dependence import groupings
from multiclust.alternative._several.sample import Sample
from multiclust.centers import kmeans, moments, nearest

#: Rounds of a search, and the relative gain of a round that counts as none.
MAX_ITER, TOLERANCE = 30, 1e-4
#: A start claims an axis only if its clusters explain this share of the variance along it.
CLAIM = 0.3
#: Clusters that explain less than this share of the variance along an axis do not differ there.
TELLING = 0.05
#: How many ways to group the principal axes are tried. The finer ones set noise axes aside.
CUTS = 3


@dataclass(frozen=True)
class Subspace:
    """A clustering, with its means in the full space, and the orthonormal axes that it owns."""

    axes: Floats
    labels: Labels
    sizes: Floats
    means: Floats

    @classmethod
    def of(cls, table: _core.Table, labels: Labels, axes: Floats | None = None) -> "Subspace":
        """The clusters that have rows. By default they own the span of their means, widest axis first."""
        sizes, means, _ = moments(table, labels, diagonal=True)
        if not (used := sizes > 0).all():
            labels = np.r_[np.cumsum(used) - 1, -1].astype(np.int32)[labels]
        view = cls(means[:0] if axes is None else axes, labels, sizes[used], means[used])
        return view if axes is not None else replace(view, axes=span(view.between)[: len(view.sizes) - 1])

    @cached_property
    def origin(self) -> Floats:
        return np.asarray(self.sizes @ self.means / self.sizes.sum())

    @cached_property
    def between(self) -> Floats:
        """A matrix M such that MᵀM is the covariance between the clusters."""
        return np.asarray(np.sqrt(self.sizes / self.sizes.sum())[:, None] * (self.means - self.origin))

    @property
    def centers(self) -> Floats:
        """Points of the full space whose nearest is the nearest mean within the subspace."""
        return self.origin + (self.means - self.origin) @ self.axes.T @ self.axes

    @property
    def explained(self) -> Floats:
        """The variance between the clusters along each axis."""
        return np.asarray(((self.between @ self.axes.T) ** 2).sum(axis=0))

    def telling(self, rows: Floats) -> tuple[Floats, float]:
        """The axes along which the means differ, and the bits per row that the labels save there."""
        view = replace(self, axes=span(self.between)[: len(self.sizes) - 1])
        shares = view.explained / np.maximum((rows @ view.axes.T).var(axis=0), view.explained)
        kept = shares >= min(TELLING, shares.max(initial=0))
        saved = -0.5 * np.log(np.maximum(1 - shares[kept], NEGLIGIBLE)).sum()
        return view.axes[kept], float((saved - entr(self.sizes / self.sizes.sum()).sum()) / np.log(2))

    def lifted(self, sample: Sample) -> "Subspace":
        """From a sample's scores to the features."""
        return replace(self, axes=self.axes @ sample.axes, means=sample.lift(self.means))


def without(rows: Floats, views: Sequence[Subspace]) -> Floats:
    """The rows' parts outside the views' subspaces."""
    if not views:
        return rows
    taken = np.concatenate([view.axes for view in views])
    return np.asarray(rows - rows @ taken.T @ taken)


def explained(views: Sequence[Subspace]) -> float:
    """The objective: the total variance less the paper's cost per row."""
    return float(sum(view.explained.sum() for view in views))


def rotate(views: Sequence[Subspace], fixed: Sequence[Subspace] = ()) -> list[Subspace]:
    """Let each pair of views share out, at best, all directions that no third view owns."""
    views = list(views)
    for pair in combinations(range(len(views)), min(2, len(views))):
        between = np.concatenate([views[index].between for index in pair])
        others = [view for index, view in enumerate(views) if index not in pair]
        frame, factor = np.linalg.qr(without(between, [*others, *fixed]).T)
        signs = np.where(np.arange(len(between)) < len(views[pair[0]].sizes), 1.0, -1.0)
        gains, vectors = np.linalg.eigh(factor * signs @ factor.T)
        axes, least = (frame @ vectors).T, NEGLIGIBLE * (between**2).sum()
        for index, own in zip(pair, (axes[gains > least][::-1], axes[gains < -least]), strict=False):
            views[index] = replace(views[index], axes=own[: len(views[index].sizes) - 1])
    return views


def rounds(
    table: _core.Table, views: Sequence[Subspace], fixed: Sequence[Subspace] = ()
) -> Iterator[list[Subspace]]:
    """Assign, average and rotate until the objective settles. The ``fixed`` views only keep their axes."""
    while True:
        before = explained(views)
        views = rotate([Subspace.of(table, nearest(table, v.centers), v.axes) for v in views], fixed)
        yield views
        if abs(explained(views) - before) <= TOLERANCE * before:
            return


def refine(
    table: _core.Table, views: Sequence[Subspace], max_iter: int = MAX_ITER, fixed: Sequence[Subspace] = ()
) -> list[Subspace]:
    """The last of the `rounds`."""
    return deque(islice(rounds(table, views, fixed), max_iter), 1)[0]


def peel(rows: Floats, count: int, taken: Sequence[Subspace], n_init: int, seed: int) -> Subspace:
    """A start: k-means on what the other views leave, with the axes along which it parts the rows."""
    rest = without(rows, taken)
    if sum(len(view.axes) for view in taken) >= rows.shape[1]:
        rest = np.zeros_like(rows)
    table = _core.Table(rest)
    view = Subspace.of(
        table, kmeans(table, count, n_init=n_init, max_iter=MAX_ITER, tol=1e-2, seed=seed).labels
    )
    shares = view.explained / (rest @ view.axes.T).var(axis=0)
    return replace(view, axes=view.axes[shares >= min(CLAIM, shares.max(initial=0))])


def by_principal_axes(rows: Floats, counts: Sequence[int], rng: np.random.Generator) -> list[Subspace]:
    """A start from groups of dependent principal axes; none if there are too few axes.

    Independent views make the covariance block diagonal. So each principal axis lies in one view,
    unless two variances are equal. That is the case in which peeling works best.
    """
    table, centered = _core.Table(rows), rows - rows.mean(axis=0)
    axes, _ = principal_axes(centered, sum(counts) - len(counts) + 1, rng)
    scores, best = centered @ axes.T, list[Subspace]()

    @cache
    def clustered(group: tuple[int, ...], count: int) -> Subspace:
        part = kmeans(scores[:, group], count, n_init=2, max_iter=MAX_ITER, tol=1e-2, seed=draw_seed(rng))
        return Subspace.of(table, part.labels, axes[list(group)])

    for groups in groupings(scores)[len(counts) - 1 :][:CUTS]:
        options = [[clustered(group, count) for group in groups[: len(counts)]] for count in counts]
        gains = [[view.explained.sum() for view in row] for row in options]
        views = [options[i][j] for i, j in zip(*linear_sum_assignment(gains, maximize=True), strict=True)]
        best = max(best, views, key=explained)
    return best


def search(rows: Floats, counts: Sequence[int], n_init: int, rng: np.random.Generator) -> list[Subspace]:
    """The best of several refined starts. All but the first peel the views off, in changing order.

    With three views or more, later starts keep all but two views of the best result so far.
    """
    table, best = _core.Table(rows), by_principal_axes(rows, counts, rng)
    best = best and refine(table, best)
    order, pairs = np.argsort(counts, kind="stable").tolist(), list(combinations(range(len(counts)), 2))
    for trial in range(n_init - bool(best)):
        order = order[::-1] if trial < 2 or len(counts) < 3 else rng.permutation(order).tolist()
        views = {}
        if len(counts) > 2 and trial > n_init // 3:
            views = {i: view for i, view in enumerate(best) if i not in pairs[trial % len(pairs)]}
        for index in order:
            if index not in views:
                tries = 4 if trial < 2 else 1 + trial // 2 % 2
                views[index] = peel(rows, counts[index], list(views.values()), tries, draw_seed(rng))
        found = refine(table, [views[index] for index in range(len(counts))])
        if not best or explained(found) > explained(best):
            best = found
    return best
