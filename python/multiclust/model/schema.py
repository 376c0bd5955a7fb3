"""Collects derived fields under unique names while a model is being made."""

from collections.abc import Iterable, Sequence

from multiclust.model.clusters import View
from multiclust.model.expressions import Derived, Expression, needed_for
from multiclust.model.inputs import DataType, Input
from multiclust.model.measure import Field


class Schema:
    """The inputs and derived fields of one fit. The model keeps those that its clusters need."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.inputs = tuple(inputs)
        self.derived: dict[str, Derived] = {}
        #: For every name, in order, the positions of the columns that it speaks of.
        self.sources = {column.name: frozenset([index]) for index, column in enumerate(inputs)}
        self._taken: dict[str, int] = {}

    def add(self, name: str, expression: Expression, dtype: DataType = "double") -> str:
        """Define a field under this name or, if that is taken, a numbered one."""
        stem = name
        while name in self.sources:
            self._taken[stem] = self._taken.get(stem, 1) + 1
            name = f"{stem} {self._taken[stem]}"
        self.derived[name] = Derived(name, expression, dtype)
        self.sources[name] = frozenset().union(*(self.sources[used] for used in self.derived[name].uses))
        return name

    def needed(self, names: Iterable[str], leaves: Sequence[str] = ()) -> list[Derived]:
        """The derived fields behind these names, in order, down to ``leaves``."""
        needed = needed_for(names, self.derived, leaves).difference(leaves)
        return [derived for name, derived in self.derived.items() if name in needed]

    def fields(self, views: Iterable[View], special: Iterable[Field] = ()) -> list[Field]:
        """The fields that the clusters name, in the order of their definition."""
        used = {dim for view in views for cluster in view.clusters for dim in cluster.dims}
        given = {one.name: one for one in special}
        plain = Field("")
        return [given.get(name) or plain._with(name=name) for name in self.sources if name in used]
