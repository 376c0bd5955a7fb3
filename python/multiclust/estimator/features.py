"""The numeric table that a method works on, and the derived fields that it adds to the model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multiclust import _core
from multiclust._types import Floats, Summary
from multiclust.assignment import Assignment
from multiclust.model import (
    Apply,
    Constant,
    Expression,
    Field,
    Input,
    Linear,
    Measure,
    Model,
    Ref,
    View,
)
from multiclust.model.inputs import Value
from multiclust.model.pipeline import Pipeline
from multiclust.model.schema import Schema


@dataclass(frozen=True)
class Features:
    """The columns in use, as numbers: coded, filled and scaled as the estimator asked.

    Feature j is the model's field ``names[j]``, with the very bits that the scorer computes for
    it. The scorer adds a cluster's terms in the order in which their fields were defined, which
    for the features of a fit is their order here.
    """

    schema: Schema
    names: tuple[str, ...]
    #: The values, for the core. Columns that need no change are the caller's own buffers.
    table: _core.Table
    #: For each feature that holds category codes 0, 1, ..., the categories; else None.
    categories: tuple[tuple[Value, ...] | None, ...]
    #: The known clustering of these rows, for a method that takes one.
    given: Assignment | None = None
    #: What the user should be told about the fit. A method appends to it.
    notes: list[str] = field(default_factory=list)
    #: Whether ``scale`` was set, so that a wrapped clusterer must not choose one.
    units_settled: bool = False

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def n_features(self) -> int:
        return len(self.names)

    @cached_property
    def summary(self) -> list[Summary]:
        """Per feature: the count of known values, the least, the greatest, and whether all are whole."""
        return self.table.summarize()

    def remember_summary(self, summary: list[Summary]) -> None:
        """Spare `summary` its pass over the rows."""
        self.__dict__["summary"] = summary

    def with_given(self, given: Assignment) -> "Features":
        """The same features, with a known clustering."""
        features = replace(self, given=given)
        features.remember_summary(self.summary)
        return features

    def matrix(self, rows: ArrayLike | None = None) -> Floats:
        """A C-ordered copy of some rows; by default all."""
        return self.table.gather(None if rows is None else np.asarray(rows, np.uint32))

    def sparse(self) -> Any:
        """A copy as a ``scipy.sparse.csr_array``. A sparse table is never dense on the way."""
        from scipy.sparse import csc_array

        starts, rows, values = self.table.nonzeros()
        return csc_array((values, rows, starts), shape=(self.n_rows, self.n_features)).tocsr()

    def dims(self, positions: Iterable[int]) -> list[str]:
        """The names of some features, as a cluster's ``dims``."""
        return [self.names[position] for position in positions]

    def columns(self, positions: Iterable[int]) -> list[str]:
        """The table's columns behind some features, as a cluster's declared ``columns``."""
        sources = frozenset().union(*(self.schema.sources[name] for name in self.dims(positions)))
        return [self.schema.inputs[index].name for index in sorted(sources)]

    def from_categories(self) -> list[bool]:
        """Which features are the codes or the flags of a category, which no scale changes."""
        inputs, sources = self.schema.inputs, self.schema.sources
        return [all(inputs[column].values for column in sources[name]) for name in self.names]

    def select(self, positions: Sequence[int]) -> "Features":
        """Some of the features, without a copy."""
        categories = tuple(self.categories[position] for position in positions)
        names, table = tuple(self.dims(positions)), self.table.select(positions)
        chosen = replace(self, names=names, table=table, categories=categories)
        if "summary" in self.__dict__:
            chosen.remember_summary([self.summary[position] for position in positions])
        return chosen

    def take(self, rows: ArrayLike) -> "Features":
        """A copy of some distinct rows."""
        given = None if self.given is None else self.given.take(rows)
        return replace(self, table=_core.Table(self.matrix(rows)), given=given)

    def add(self, name: str, expression: Expression) -> str:
        """Define a derived field over features or earlier fields, and return its name."""
        return self.schema.add(name, expression)

    def add_linear(self, name: str, matrix: Floats, center: Floats | None = None) -> list[str]:
        """Define ``matrix @ (x - center)``, a field for each row of the matrix.

        Pass a center, such as the mean, to keep the digits of columns with a large offset.
        """
        inputs = list(self.names)
        if center is not None:
            shifts = zip(inputs, center.tolist(), strict=True)
            inputs = [
                self.add(f"{x} (centred)", Apply("-", [Ref(x), Constant(c)])) if c else x for x, c in shifts
            ]
        names = []
        for index, weights in enumerate(np.atleast_2d(matrix), 1):
            terms = np.flatnonzero(weights).tolist() or [0]
            names.append(
                self.add(f"{name} {index}", Linear([inputs[j] for j in terms], weights[terms].tolist()))
            )
        return names

    def evaluate(self, names: Sequence[str]) -> "Features":
        """The values of features and derived fields, as features of their own."""
        pipeline = Pipeline(self._inputs, self.schema.needed(names, self.names), names)
        table = pipeline.lend(self._columns_for(pipeline), names)
        return replace(self, names=tuple(names), table=table, categories=(None,) * len(names))

    def score(self, views: Sequence[View], measure: Measure, fields: Iterable[Field] = ()) -> _core.RowSets:
        """The rows that the scorer puts in each cluster of these views."""
        ordered = self.schema.fields(views, fields)
        derived = self.schema.needed([one.name for one in ordered], self.names)
        plain = [view._with(clusters=tuple(c._with(columns=None) for c in view.clusters)) for view in views]
        scoring = Model(plain, self._inputs, measure, derived=derived, fields=ordered)._scoring
        return scoring.scorer.assign(self._columns_for(scoring.pipeline))[0]

    @cached_property
    def _inputs(self) -> list[Input]:
        """The features as the columns of a model."""
        plain = Input("")
        return [plain._with(name=name) for name in self.names]

    def _columns_for(self, pipeline: Pipeline) -> _core.Table:
        position = {name: index for index, name in enumerate(self.names)}
        return self.table.select([position[name] for name in pipeline.reads])
