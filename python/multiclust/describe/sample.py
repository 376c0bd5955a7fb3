"""A bounded sample of a table in its own units, with the model's memberships."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from multiclust import _core
from multiclust._frame import as_frame
from multiclust._sampling import draw_rows
from multiclust._types import Floats, Indices, TableLike
from multiclust.describe.units import number
from multiclust.model import Model
from multiclust.model.pipeline import Pipeline

#: Rules and figures are made from at most this many rows, and this many cells.
MAX_ROWS = 20_000
MAX_CELLS = 4_000_000
#: Bins of a numeric column; the next code is for a gap.
BINS = 255


@dataclass(frozen=True)
class Column:
    """Some rows of one column. A gap is NaN, and a category is its position in ``levels``."""

    name: str
    values: Floats
    levels: tuple[str, ...] | None

    def text(self, row: int) -> str:
        """One cell, as in "age = 34"."""
        if np.isnan(value := self.values[row]):
            return f"{self.name} is missing"
        return (
            f"{self.name} is {self.levels[int(value)]}" if self.levels else f"{self.name} = {number(value)}"
        )

    @cached_property
    def known(self) -> Floats:
        """The finite values, ascending."""
        return np.sort(self.values[np.isfinite(self.values)])

    @cached_property
    def codes(self) -> NDArray[np.uint8]:
        """Each row's category, or its bin among bins of about equal counts."""
        if self.levels or not len(self.known):
            return np.where(self.values < BINS, self.values, BINS).astype(np.uint8)
        cuts = np.unique(self.known)
        if len(cuts) >= BINS:
            picks = self.known[np.arange(1, BINS // 2) * len(self.known) // (BINS // 2)]
            # A much repeated value, such as 0, gets a bin of its own.
            cuts = np.union1d(picks, np.nextafter(picks[1:][picks[1:] == picks[:-1]], np.inf))
        return np.where(np.isfinite(self.values), np.searchsorted(cuts, self.values, "right"), BINS).astype(
            np.uint8
        )


def read_columns(model: Model, X: TableLike, rows: Indices | None = None) -> dict[str, Column]:
    """The columns that the model reads, with its codes for "missing" as gaps but none filled."""
    inputs = [
        column._with(if_missing=None, required=False, on_invalid="asMissing", outliers="asIs")
        for column in model.inputs
    ]
    pipeline, words = Pipeline(inputs, (), model.required_columns), dict[str, float]()
    table = pipeline.table(X, words)
    if rows is not None:
        table = _core.Table(table.gather(rows.astype(np.uint32)))
    values = pipeline.evaluate(table, pipeline.reads)
    columns = {}
    for column, cells in zip(pipeline.compiler.reads, values.T, strict=True):
        levels = None
        if column.dtype == "string":
            known, spelled = ~np.isnan(cells), list(words)
            codes, cells[known] = np.unique(cells[known], return_inverse=True)
            levels = tuple(spelled[int(code)] for code in codes)
        columns[column.name] = Column(column.name, cells, levels)
    return columns


class Sample:
    """``whole`` is the assignment of all rows; ``assignment`` and ``columns`` are of the sample."""

    def __init__(self, model: Model, X: TableLike) -> None:
        frame = as_frame(X)
        if not frame.n_rows:
            raise ValueError("the table has no rows to describe")
        self.whole = self.assignment = model.assign(frame)
        size, rows = max(2000, min(MAX_ROWS, MAX_CELLS // max(1, len(model.required_columns)))), None
        if frame.n_rows > size:
            rows = draw_rows(frame.n_rows, size, np.random.default_rng(0))
            self.assignment = self.whole.take(rows)
        self.columns = read_columns(model, frame, rows)

    def members(self, cluster: int) -> NDArray[np.bool_]:
        """Which rows of the sample a cluster, counted through all views, holds."""
        mask = np.zeros(self.assignment.n_rows, bool)
        mask[self.assignment.clusters[cluster].rows] = True
        return mask

    def relevant(self, cluster: int) -> list[Column]:
        """A cluster's own columns."""
        return [
            self.columns[name] for name in self.assignment.clusters[cluster].columns if name in self.columns
        ]
