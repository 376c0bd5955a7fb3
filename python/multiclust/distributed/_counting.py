"""The rows of a search on a grid, in parts: workers count, and the counts are added."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from multiclust import _core
from multiclust._types import Floats
from multiclust.distributed._engine import Spread
from multiclust.estimator import Features
from multiclust.subspace._grid.source import Counter, Counts, Extent, Span


class SpreadSource:
    """A `Source` over matrices of the features, one for each part."""

    def __init__(self, matrices: Spread[Floats], n_parts: int, features: Features) -> None:
        self._matrices, self._n_parts = matrices, n_parts
        sizes, summaries = zip(*matrices.map(_summarize).collect(), strict=True)
        self.n_rows: int = sum(sizes)
        self.extents: Sequence[Extent] = [
            _extent(parts, len(categories or ()))
            for parts, categories in zip(zip(*summaries, strict=True), features.categories, strict=True)
        ]

    def histograms(self, features: Sequence[int], cuts: Sequence[Floats]) -> list[Counts]:
        return self._matrices.map(partial(_histograms, features, cuts)).reduce(_added, self._n_parts)

    def counter(self, cells: Sequence[Span]) -> Counter:
        def count(units: NDArray[np.uint32]) -> Counts:
            return self._matrices.map(partial(_count, cells, units)).reduce(_added, self._n_parts)[0]

        return count


def _summarize(matrix: Floats) -> tuple[int, list[tuple[int, float, float, bool]]]:
    return len(matrix), _core.Table(matrix).summarize()


def _extent(parts: Sequence[tuple[int, float, float, bool]], n_categories: int) -> Extent:
    known, lows, highs, whole = zip(*([part for part in parts if part[0]] or parts), strict=True)
    return Extent(sum(known), min(lows), max(highs), all(whole), n_categories)


def _histograms(features: Sequence[int], cuts: Sequence[Floats], matrix: Floats) -> list[Counts]:
    return _core.grid.histograms(_core.Table(matrix, features), cuts)


def _count(cells: Sequence[Span], units: NDArray[np.uint32], matrix: Floats) -> list[Counts]:
    return [_core.grid.Index(_core.Table(matrix), cells).count(units)]


def _added(parts: list[list[Counts]]) -> list[Counts]:
    return [np.sum(counts, axis=0) for counts in zip(*parts, strict=True)]
