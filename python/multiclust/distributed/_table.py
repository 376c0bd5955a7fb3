"""A distributed table that is being fitted: its size, samples of it, and its features."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from multiclust._frame import as_frame, check_distinct
from multiclust._sampling import draw_rows
from multiclust._types import Floats, Indices, TableLike
from multiclust.distributed._engine import Engine, Part, Spread
from multiclust.estimator import Features
from multiclust.model import Derived, Input
from multiclust.model.pipeline import Pipeline


class Partitioned:
    """The parts of a table, with their rows counted."""

    def __init__(self, engine: Engine) -> None:
        self.header = as_frame(engine.empty)
        check_distinct(self.header.names)
        self.parts = engine.parts()
        self._sizes = dict(self.parts.map(_size).collect())
        self.sizes = list(self._sizes.values())
        self.n_parts, self.n_rows = len(self.sizes), sum(self.sizes)
        if not (self.n_rows and self.header.names):
            raise ValueError(f"the table is empty: its shape is {self.n_rows, len(self.header.names)}")

    def sample(self, size: int, seed: int) -> TableLike:
        """At most so many rows, drawn uniformly, in order. The partitioning does not matter."""
        rows = draw_rows(self.n_rows, size, np.random.default_rng(seed))
        starts = np.cumsum([0, *self.sizes])[:-1]
        shares = zip(self._sizes, np.split(rows, np.searchsorted(rows, starts[1:])), starts, strict=True)
        wanted = {key: (self._sizes[key], share - start) for key, share, start in shares}
        return _joined([piece for piece in self.parts.map(partial(_take, wanted)).collect() if len(piece)])

    def values_of(self, features: Features) -> Spread[Floats]:
        """For each part, a matrix of these features, which may have been defined on other rows."""
        schema, names = features.schema, features.names
        return self.parts.map(partial(_evaluate, schema.inputs, schema.needed(names), names))


def _size(part: Part) -> tuple[tuple[int, ...], int]:
    return part.key, len(part.rows)


def _take(wanted: Mapping[tuple[int, ...], tuple[int, Indices]], part: Part) -> TableLike:
    size, rows = wanted.get(part.key, (0, np.empty(0, np.int64)))
    if size != len(part.rows):
        raise ValueError("the table's partitions changed between two passes; persist it before the fit")
    return part.rows[rows] if isinstance(part.rows, np.ndarray) else part.rows.take(rows)


def _joined(pieces: list[Any]) -> TableLike:
    if isinstance(pieces[0], pd.DataFrame):
        from dask.dataframe.dispatch import concat  # unlike that of pandas, it unites categories

        return concat(pieces)
    return np.concatenate(pieces) if isinstance(pieces[0], np.ndarray) else pa.concat_tables(pieces)


def _evaluate(
    inputs: Sequence[Input], derived: Sequence[Derived], names: Sequence[str], part: Part
) -> Floats:
    pipeline = Pipeline(inputs, derived, names)
    return pipeline.evaluate(pipeline.table(part.rows), names)
