"""A search on a grid over the parts of a table: workers count, and the counts are added."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from multiclust import _core
from multiclust._runtime import running
from multiclust._types import Floats
from multiclust.distributed._digest import digest
from multiclust.distributed._engine import Engine, Spread
from multiclust.distributed._models import empty_model, features_of, model_of
from multiclust.distributed._table import Partitioned
from multiclust.estimator import Features
from multiclust.estimator.roles import _positions
from multiclust.model import Measure, Model
from multiclust.subspace._grid.search import GridSearch
from multiclust.subspace._grid.source import Counter, Counts, Extent, Span


def fit_by_counts(estimator: GridSearch, engine: Engine) -> Model:
    """The model that the estimator would give on all rows."""
    if estimator.scale not in (None, "minmax"):
        raise ValueError(
            f"scale={estimator.scale!r} cannot be exact over partitions; leave it out, as "
            f"{type(estimator).__name__} cuts each column's own range into bins, or use scale='minmax'"
        )
    table = Partitioned(engine)
    header, columns = table.header, estimator.columns
    chosen = _positions(header, "columns", header.names if columns is None else columns)
    chosen -= _positions(header, "ignore", estimator._ignored(header))
    features = features_of(estimator, digest(table, chosen))
    if not features.n_features:
        return empty_model(estimator, features, table.n_rows)
    with table.values_of(features).kept() as matrices, running(estimator.n_jobs):
        view = estimator._search(SpreadSource(matrices, table.n_parts, features)).view(features)
    if not view.clusters:
        setting = estimator._setting
        features.notes.append(f"No cluster was found at {setting}={getattr(estimator, f'{setting}_')}.")
    return model_of(estimator, features, table.n_rows, view, Measure())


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
