"""A search on a grid over the parts of a table: workers count, and the counts are added."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiclust import _core
from multiclust._runtime import running
from multiclust._types import Floats
from multiclust.distributed._digest import digest
from multiclust.distributed._engine import Engine, Spread
from multiclust.distributed._models import empty_model, model_of
from multiclust.distributed._table import Partitioned
from multiclust.estimator import Features
from multiclust.estimator.roles import positions_of
from multiclust.model import Measure, Model
from multiclust.subspace._grid.search import GridSearch
from multiclust.subspace._grid.source import Counter, Counts, Extent, Span


def fit_by_counts(estimator: GridSearch, engine: Engine) -> Model:
    """The model that the estimator would give on all rows."""
    if estimator.scale not in (None, "none", "minmax"):
        raise ValueError(
            f"scale={estimator.scale!r} cannot be exact over partitions; leave it out, as "
            f"{type(estimator).__name__} cuts each column's own range into bins, or use scale='minmax'"
        )
    table = Partitioned(engine)
    header, columns = table.header, estimator.columns
    chosen = positions_of(header, "columns", header.names if columns is None else columns)
    chosen -= positions_of(header, "ignore", estimator._ignored(header))
    features = estimator._features(digest(table, chosen))
    if not features.n_features:
        return empty_model(estimator, features, table.n_rows)
    with table.values_of(features).map(_Rows).kept() as parts, running(estimator.n_jobs):
        view = estimator._search(SpreadSource(parts, table.n_parts, features)).view(features)
    if not view.clusters:
        setting = estimator._setting
        features.notes.append(f"No cluster was found at {setting}={getattr(estimator, f'{setting}_')}.")
    return model_of(estimator, features, table.n_rows, view, Measure())


class _Rows:
    """One part's features. Where the engine keeps the object itself, it keeps its index too."""

    def __init__(self, matrix: Floats) -> None:
        self._matrix = matrix
        self._indexed: tuple[Sequence[Span], _core.grid.Index] | None = None

    def summarize(self) -> tuple[int, list[tuple[int, float, float, bool]]]:
        return len(self._matrix), _core.Table(self._matrix).summarize()

    def histograms(self, features: Sequence[int], cuts: Sequence[Floats]) -> list[Counts]:
        return _core.grid.histograms(_core.Table(self._matrix, features), cuts)

    def count(self, cells: Sequence[Span], units: NDArray[np.uint32]) -> list[Counts]:
        if self._indexed is None or self._indexed[0] != cells:
            self._indexed = cells, _core.grid.Index(_core.Table(self._matrix), cells)
        return [self._indexed[1].count(units)]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Rows, (self._matrix,)

    def __sizeof__(self) -> int:
        """Dask decides by this what to move to disk."""
        return self._matrix.nbytes


class SpreadSource:
    """A `Source` whose rows are on the workers."""

    def __init__(self, parts: Spread[_Rows], n_parts: int, features: Features) -> None:
        self._parts, self._n_parts = parts, n_parts
        sizes, summaries = zip(*parts.map(_Rows.summarize).collect(), strict=True)
        self.n_rows: int = sum(sizes)
        self.extents: Sequence[Extent] = [
            _extent(own, len(categories or ()))
            for own, categories in zip(zip(*summaries, strict=True), features.categories, strict=True)
        ]

    def histograms(self, features: Sequence[int], cuts: Sequence[Floats]) -> list[Counts]:
        return self._total(partial(_Rows.histograms, features=features, cuts=cuts))

    def counter(self, cells: Sequence[Span]) -> Counter:
        return lambda units: self._total(partial(_Rows.count, cells=cells, units=units))[0]

    def _total(self, count: Callable[[_Rows], list[Counts]]) -> list[Counts]:
        return self._parts.map(count).reduce(_added, self._n_parts)


def _extent(parts: Sequence[tuple[int, float, float, bool]], n_categories: int) -> Extent:
    known, lows, highs, whole = zip(*([part for part in parts if part[0]] or parts), strict=True)
    return Extent(sum(known), min(lows), max(highs), all(whole), n_categories)


def _added(parts: list[list[Counts]]) -> list[Counts]:
    return [np.sum(counts, axis=0) for counts in zip(*parts, strict=True)]
