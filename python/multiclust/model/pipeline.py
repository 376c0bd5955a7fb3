"""From a user's table to the values of some fields."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from multiclust import _core
from multiclust._buffers import lend
from multiclust._frame import as_frame, is_readable
from multiclust._types import Floats, TableLike
from multiclust.model.compiler import Compiler
from multiclust.model.expressions import Derived, needed_for
from multiclust.model.inputs import Input, to_number, to_text
from multiclust.model.spellings import respelled, spellings_of


def _can_refuse(column: Input) -> bool:
    """Whether the column's rules can leave a row with no result, even if nothing else uses it."""
    restricted = column.values or column.intervals or column.invalid
    return column.required or (bool(restricted) and column.on_invalid == "returnInvalid")


def _convert(
    column: Input, words: dict[str, float], spellings: dict[str | float, str], cell: object
) -> float:
    """The number for a cell that is not already one. An unknown word gets a new code."""
    if cell is None or cell == "" or cell != cell:
        return math.nan
    if column.dtype == "string":
        return words.setdefault(respelled(to_text(cell), spellings), float(len(words)))
    if cell in column.missing:
        return math.nan
    number = to_number(cell, column.dtype)
    return _core.INVALID if number is None else number


class Pipeline:
    """The compiled inputs and derived fields that the wanted fields need.

    ``derived`` must be in an order where each field follows those that it uses.
    """

    def __init__(self, inputs: Sequence[Input], derived: Sequence[Derived], wanted: Iterable[str]) -> None:
        needed = needed_for(wanted, {field.name: field for field in derived})
        self.compiler = Compiler()
        for column in inputs:
            if column.name in needed or _can_refuse(column):
                self.compiler.read(column)
        for field in derived:
            if field.name in needed:
                self.compiler.derive(field)
        self.columns = [column.name for column in inputs]
        #: The columns that a frame must have.
        self.reads = [column.name for column in self.compiler.reads]
        position = {name: index for index, name in enumerate(self.columns)}
        self._positions = None if self.reads == self.columns else [position[name] for name in self.reads]
        text = (column for column in self.compiler.reads if column.dtype == "string")
        self._spellings = {column.name: spellings_of(column) for column in text}

    def table(self, X: TableLike, words: dict[str, float] | None = None) -> _core.Table:
        """The columns that the program loads. ``words`` collects the codes of all text seen."""
        plain = type(X) is np.ndarray and not self._spellings and X.ndim == 2 and is_readable(X.dtype)
        if plain and X.shape[1] == len(self.columns):
            return _core.Table(X, self._positions)
        frame = as_frame(X)
        words = {} if words is None else words
        words.update(self.compiler.words)
        positions = frame.locate(self.reads, self.columns)
        reads = self.compiler.reads

        def convert(slot: int, cell: object) -> float:
            return _convert(reads[slot], words, self._spellings.get(reads[slot].name, {}), cell)

        return lend(frame, positions, [column.dtype != "string" for column in reads], convert)

    def program(self, keep: Sequence[int]) -> _core.Program:
        """The program that leaves the values of these steps."""
        return _core.Program(self.compiler.steps.steps, keep)

    def lend(self, table: _core.Table, names: Sequence[str]) -> _core.Table:
        """The fields' values as a table; computed only where they are not simply one of its columns."""
        places = {}
        for name in names:
            operation, _, numbers = self.compiler.steps.steps[self.compiler.terms[name].step]
            if operation == "load":
                places[name] = int(numbers[0])
        if computed := [name for name in names if name not in places]:
            places.update((name, table.n_columns + index) for index, name in enumerate(computed))
            table = table.beside(_core.Table(self.evaluate(table, computed)))
        return table.select([places[name] for name in names])

    def evaluate(self, table: _core.Table, names: Sequence[str]) -> Floats:
        """The values of some fields, one column each; NaN for a gap and throughout an invalid row."""
        steps = [self.compiler.terms[name].step for name in names]
        return self.program(steps).evaluate(table, steps)
