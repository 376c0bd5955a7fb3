"""All that a search on a grid asks of the rows. Each answer is a sum, or an extreme, over rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from multiclust import _core
from multiclust._types import Floats
from multiclust.estimator import Features

Counts: TypeAlias = NDArray[np.uint64]
#: A feature's position, the first value inside, and the first beyond.
Span: TypeAlias = tuple[int, float, float]
Counter: TypeAlias = _core.grid.Index | Callable[[NDArray[np.uint32]], Counts]


class Extent(NamedTuple):
    """What is known of a feature before it is binned."""

    known: int
    low: float
    high: float
    whole: bool
    #: The number of its categories; 0 for a number.
    n_categories: int


class Source(Protocol):
    """Rows in one table, or in the partitions of one. Equal sums give the very same model."""

    n_rows: int
    extents: Sequence[Extent]

    def histograms(self, features: Sequence[int], cuts: Sequence[Floats]) -> list[Counts]:
        """For each of these features, the number of rows from each of its cuts up to the next."""

    def counter(self, cells: Sequence[Span]) -> Counter:
        """What counts the rows in units of these cells, as ``_core.grid.Index.count`` does."""


class LocalSource:
    """The rows of one table in memory."""

    def __init__(self, features: Features) -> None:
        self.table = features.table
        self.n_rows = features.n_rows
        self.extents: Sequence[Extent] = [
            Extent(*summary, len(categories or ()))
            for summary, categories in zip(features.summary, features.categories, strict=True)
        ]

    def histograms(self, features: Sequence[int], cuts: Sequence[Floats]) -> list[Counts]:
        return _core.grid.histograms(self.table.select(features), cuts)

    def counter(self, cells: Sequence[Span]) -> _core.grid.Index:
        return _core.grid.Index(self.table, cells)
