"""AutoNR's greedy search: add, resize, split and merge views while the description gets shorter."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.alternative._sampling import draw_seed
from multiclust.alternative._several.coding import Coder
from multiclust.alternative._several.subspaces import (
    MAX_ITER,
    Subspace,
    explained,
    refine,
    rotate,
    search,
    without,
)
from multiclust.centers import kmeans

#: A new view tries up to this many clusters even while none helps: a ring has no good halves.
PATIENCE = 5
#: A change must save this many bits, and this many for each row, or it is not worth another pass.
LEAST_BITS, LEAST_BITS_PER_ROW = 1.0, 0.002
#: Two views may be one if a pair of their clusters shares less than this of the expected rows.
RARE = 0.2
#: A finished view takes more clusters only if they add this share to the variance that it explains.
FAINT = 1e-3


class Search:
    """The best views so far. ``history`` holds the total after each accepted change."""

    def __init__(
        self, coder: Coder, max_views: int, max_clusters: int, n_init: int, rng: np.random.Generator
    ) -> None:
        self.coder, self.rows, self.table = coder, coder.rows, _core.Table(coder.rows)
        self.max_views, self.max_clusters = max_views, min(max_clusters, len(coder.rows))
        self.n_init, self.rng = n_init, rng
        self.views: list[Subspace] = []
        self.history = [coder.total([])]

    def run(self) -> list[Subspace]:
        while self._add():
            pass
        settled: set[tuple[int, int, int]] = set()
        while True:
            before = len(self.history)
            while any(self._merge(pair) for pair in combinations(range(len(self.views)), 2)):
                pass
            for index in reversed(range(len(self.views))):
                if index < len(self.views) and (key := self._state(index)) not in settled:
                    settled.add(key)
                    if not self._split(index):
                        self._resize(index)
            while len(self.history) > before and self._add():
                pass
            if len(self.history) == before:
                return self.views

    def _state(self, index: int) -> tuple[int, int, int]:
        """Tells a view from its earlier selves, so that a change in one does not reopen all the others."""
        view = self.views[index]
        return hash(view.labels.tobytes()), len(view.axes), len(self.views)

    def _settle(self, views: Sequence[Subspace], fixed: Sequence[Subspace], max_iter: int) -> list[Subspace]:
        """Run Nr-Kmeans on some views, then give up the axes that do not pay."""
        views = refine(self.table, views, max_iter, fixed) if views else []
        views = [view for view in views if len(view.axes)]
        for index, view in enumerate(views):
            views[index] = self.coder.narrowed(view, [*fixed, *views[:index], *views[index + 1 :]])
        return [*fixed, *views]

    def _accept(self, options: Iterable[list[Subspace]]) -> bool:
        """Take the shortest of the options, refitted as a whole if that helps, if it is shorter."""
        best = min(options, key=self.coder.total, default=None)
        if best is None:
            return False
        best = min(best, self._settle(best, [], MAX_ITER), key=self.coder.total)
        total = self.coder.total(best)
        if total > self.history[-1] - max(LEAST_BITS, LEAST_BITS_PER_ROW * len(self.rows)):
            return False
        self.views = best
        self.history.append(total)
        return True

    def _kmeans(self, rows: Floats, start: int | Floats) -> Labels:
        seed = draw_seed(self.rng)
        return kmeans(rows, start, n_init=self.n_init, max_iter=MAX_ITER, tol=1e-2, seed=seed).labels

    def _beside(self, others: Sequence[Subspace], labels: Labels) -> list[Subspace]:
        """The other views, and one more that starts from these labels."""
        (view,) = rotate([Subspace.of(self.table, labels, self.rows[:0])], others)
        if not len(view.axes):
            return list(others)
        view = self.coder.narrowed(view, others)
        labels = self._kmeans(self.rows @ view.axes.T, view.means @ view.axes.T)
        return [*others, Subspace.of(self.table, labels, view.axes)]

    def _rising(self, others: Sequence[Subspace], rows: Floats, first: int) -> list[list[Subspace]]:
        """A further view from k-means on ``rows``, with more and more clusters while that helps."""
        best, least = [], math.inf
        for count in range(first, self.max_clusters + 1):
            option = self._beside(others, self._kmeans(rows, count))
            if (total := self.coder.total(option)) < least:
                best, least = [option], total
            if total > least and (least < self.history[-1] or count >= PATIENCE or others is not self.views):
                break
        return best

    def _others(self, *indices: int) -> list[Subspace]:
        return [view for index, view in enumerate(self.views) if index not in indices]

    def _free(self) -> int:
        return int(self.rows.shape[1]) - sum(len(view.axes) for view in self.views)

    def _add(self) -> bool:
        """Split a view off the noise space."""
        if len(self.views) >= self.max_views or not self._free():
            return False
        return self._accept(self._rising(self.views, without(self.rows, self.views), 2))

    def _resize(self, index: int) -> bool:
        """Try other numbers of clusters, in the view's subspace and with the noise space; and none."""
        view, others = self.views[index], self._others(index)
        options = [others, *self._rising(others, self.rows @ view.axes.T, max(2, len(view.sizes) - 1))]
        if self._free():
            options += self._rising(others, without(self.rows, others), len(view.sizes))
        count, least = (
            sum(len(one.sizes) for one in self.views),
            explained(self.views) + FAINT * explained([view]),
        )
        return self._accept(
            o for o in options if sum(len(v.sizes) for v in o) <= count or explained(o) > least
        )

    def _split(self, index: int) -> bool:
        """Try two views whose pairs of clusters can stand for this one's clusters."""
        view, others = self.views[index], self._others(index)
        count = len(view.sizes)
        if len(view.axes) < 2 or count < 4 or len(self.views) >= self.max_views:
            return False

        def options() -> Iterator[list[Subspace]]:
            for fewer in range(2, math.isqrt(count - 1) + 2):
                parts = search(self.rows @ view.axes.T, [math.ceil(count / fewer), fewer], 4, self.rng)
                starts = [replace(p, axes=p.axes @ view.axes, means=p.means @ view.axes) for p in parts]
                yield self._settle(starts, others, 1)

        return self._accept(options())

    def _merge(self, pair: tuple[int, int]) -> bool:
        """Try one view with the pairs of clusters that occur, then with the nearest ones merged."""
        first, second = (self.views[index] for index in pair)
        cells = first.labels * len(second.sizes) + second.labels
        expected = np.outer(first.sizes, second.sizes).ravel() / len(cells)
        common = np.bincount(cells, minlength=len(expected)) >= RARE * expected
        # A third view that follows from the two, like the last way to halve four clusters, joins them.
        group = [i for i, view in enumerate(self.views) if i in pair or _follows(view.labels, cells)]
        if common.all() and len(group) == 2:
            return False
        joint = self.rows @ np.concatenate([self.views[index].axes for index in group]).T
        centers = Subspace.of(_core.Table(joint), np.where(common[cells], cells, -1).astype(np.int32)).means
        best, least = [], math.inf
        while len(centers) >= max(len(first.sizes), len(second.sizes)):
            if len(centers) <= self.max_clusters:
                option = self._beside(self._others(*group), self._kmeans(joint, centers))
                if (total := self.coder.total(option)) >= least:
                    break
                best, least = [option], total
            centers = _nearest_merged(centers)
        return least < self.history[-1] and self._accept(best)


def _follows(labels: Labels, cells: Labels) -> bool:
    """Whether the cells settle nearly all that guessing the commonest label gets wrong."""
    table = np.zeros((cells.max() + 1, labels.max() + 1))
    np.add.at(table, (cells, labels), 1)
    return bool(len(cells) - table.max(axis=1).sum() < RARE * (len(cells) - table.sum(axis=0).max()))


def _nearest_merged(centers: Floats) -> Floats:
    """The centres, with the two nearest replaced by their midpoint."""
    one, other = np.triu_indices(len(centers), 1)
    closest = ((centers[one] - centers[other]) ** 2).sum(axis=1).argmin()
    pair = [one[closest], other[closest]]
    return np.vstack([np.delete(centers, pair, axis=0), centers[pair].mean(axis=0)])
