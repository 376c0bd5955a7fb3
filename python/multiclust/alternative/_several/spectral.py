"""Multiple non-redundant spectral clustering: a learned subspace for each view."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, NamedTuple

import numpy as np

from multiclust import _core
from multiclust._linalg import principal_axes
from multiclust._sampling import draw_rows
from multiclust._types import Floats, Labels
from multiclust.alternative._axes import MOST_COLUMNS, add_axes
from multiclust.alternative._sampling import draw_seed, extended
from multiclust.alternative._several.base import SeveralViews, gather
from multiclust.alternative._several.dependence import groupings
from multiclust.alternative._several.kernels import Kernel, choose_bandwidth, penalty_weights
from multiclust.alternative._several.sample import Sample
from multiclust.alternative._several.subspaces import search
from multiclust.centers import nearest
from multiclust.estimator import Bounds, Count, Features, Found
from multiclust.estimator.scaling import Scale
from multiclust.metrics import labelings_score

#: The rows on which starts are compared: at least this many, and this many for each cluster.
START_ROWS, START_ROWS_PER_CLUSTER = 300, 40
#: How many single columns are tried as starts, and how many axes a start has at most.
SINGLE_COLUMNS, MOST_AXES = 6, 8
#: What a start's clarity loses for repeating a view that is already chosen.
REPEAT = 20.0
#: The largest turn of a subspace in one round, in radians.
ANGLE = 0.05
#: The rows that are embedded by Nyström's formula. The model assigns any others.
EMBEDDED_ROWS = 20_000


class Start(NamedTuple):
    kernel: Kernel
    labels: Labels
    clarity: float


def _bimodal_first(rows: Floats) -> list[int]:
    """The columns by kurtosis less squared skewness, which is least for two points."""
    spread = rows.std(axis=0)
    varying = np.flatnonzero(spread)
    scores = rows[:, varying] / spread[varying]
    squares = scores**2
    shape = (squares**2).mean(axis=0) - (squares * scores).mean(axis=0) ** 2
    return varying[np.argsort(shape, kind="stable")].tolist() or [0]


def subspaces_to_try(sample: Sample, counts: list[int], rng: np.random.Generator) -> Iterator[Floats]:
    """The views of Nr-Kmeans, groups of dependent columns, and the most bimodal single columns."""
    yield from (v.axes @ sample.axes for v in search(sample.scores, counts, 10, rng) if len(v.axes))
    columns = np.array(_bimodal_first(sample.centered)[:MOST_COLUMNS])
    levels = groupings(sample.centered[:, columns])
    groups = list(dict.fromkeys(group for level in levels for group in level if len(group) > 1))
    # The coarsest groups are the paper's start, and the tightest ones are free of noise columns.
    tightest = dict.fromkeys(g for level in levels[::-1] for g in level if len(g) > 1)
    chosen = [*groups[: 2 * len(counts)], *list(tightest)[: 2 * len(counts)]]
    for group in dict.fromkeys([*chosen, *((j,) for j in range(min(SINGLE_COLUMNS, len(columns))))]):
        own = columns[list(group)]
        inner, _ = principal_axes(sample.centered[:, own], MOST_AXES, rng)
        axes = np.zeros((len(inner), len(sample.mean)))
        axes[:, own] = inner
        yield axes


def choose(starts: Sequence[Start], counts: list[int]) -> list[Kernel]:
    """A start for each view: again and again the clearest one that repeats no earlier choice."""
    chosen: dict[int, Kernel] = {}
    merits = np.array([start.clarity for start in starts])
    while len(chosen) < len(counts):
        pairs = [
            (place, view)
            for place, start in enumerate(starts)
            for view, count in enumerate(counts)
            if view not in chosen and start.kernel.count == count
        ]
        place, view = max(pairs, key=lambda pair: merits[pair[0]])
        chosen[view], labels, _ = starts[place]
        if labels.max():
            merits -= REPEAT * np.array([labelings_score(labels, start.labels) for start in starts])
    return [chosen[view] for view in range(len(counts))]


def ascend(kernels: Sequence[Kernel], penalty: float, max_iter: int) -> tuple[list[Kernel], int]:
    """Turn each view's subspace in turn, until no turn raises the objective; and the rounds."""
    kernels, moving, n_iter = list(kernels), set(range(len(kernels))), 0
    while moving and n_iter < max_iter:
        n_iter += 1
        for index in sorted(moving):
            before = kernels[index]
            others = penalty_weights(kernels[:index] + kernels[index + 1 :], penalty)
            kernels[index] = before.climb(others, ANGLE)
            if kernels[index] is before:
                moving.remove(index)
    return kernels, n_iter


class MultipleSpectral(SeveralViews):
    """Use when the clusters of a view may be curved or nested, like arcs and rings.

    mSC, after Niu, Dy and Jordan (2010). Each view is a spectral clustering in a subspace of its
    own, and the subspaces turn until the cuts are clean and the views independent (by HSIC). The
    model has as many centres as 99% of the rows need. Columns are standardised by default.
    ``subspaces_`` holds each view's axes, as rows, and ``bandwidths_`` its bandwidth.

    Parameters
    ----------
    n_clusters : int or list of int
        The clusters of each view. An integer means that many in each of two views.
    bandwidth : float, optional
        The Gaussian kernel's σ. By default each view's is chosen from its rows' near neighbours.
    penalty : float
        The paper's λ: the weight of the dependence between views.
    sample_size : int
        A larger table is fitted on a sample of this size, and 20,000 rows follow by Nyström's
        formula. The time grows with its cube.
    max_iter : int
        The most turns of each subspace.
    """

    bandwidth: Annotated[float, Bounds(1e-60, 1e60)] | None = None
    penalty: Annotated[float, Bounds(0, 1e60)] = 10.0
    sample_size: Count = 600
    max_iter: Count = 10
    _: KW_ONLY
    scale: Scale | None = "standard"

    def _kernel(self, rows: Floats, axes: Floats, count: int) -> Kernel:
        return Kernel(rows, axes, self.bandwidth or choose_bandwidth(rows @ axes.T), count)

    def _fit(self, features: Features) -> Found:
        counts, rng = self._counts(), np.random.default_rng(self._seed())
        size = min(self.sample_size, features.n_rows)
        _core.check_memory(8.0 * size**2 * (8 + 4 * len(counts)), "the kernels", "lower sample_size")
        sample = Sample.for_counts(features, counts, rng)
        rows = features.matrix(rng.choice(features.n_rows, size, replace=False)) - sample.mean
        few, starts = rows[: max(START_ROWS, START_ROWS_PER_CLUSTER * max(counts))], []
        for axes in subspaces_to_try(sample, counts, rng):
            for count in dict.fromkeys(counts):
                kernel = self._kernel(few, axes, count)
                _, labels = kernel.cluster(draw_seed(rng))
                starts.append(Start(kernel, labels, kernel.clarity(labels)))
        turned, self.n_iter_ = ascend(choose(starts, counts), self.penalty, self.max_iter)
        kernels, results = [self._kernel(rows, kernel.axes, kernel.count) for kernel in turned], []
        embedded = draw_rows(features.n_rows, EMBEDDED_ROWS, rng)
        for number, kernel in enumerate(kernels, 1):
            space = features.evaluate(add_axes(features, f"view_{number} axis", kernel.axes, sample.mean))
            labels = nearest(kernel.extend(space.matrix(embedded)), kernel.cluster(draw_seed(rng))[0])
            results.append(extended(space, embedded, labels, draw_seed(rng), 1 - 0.01 / len(counts)))
        self.subspaces_ = [kernel.axes for kernel in kernels]
        self.bandwidths_ = [kernel.bandwidth for kernel in kernels]
        return gather(features, sample, results, counts)
