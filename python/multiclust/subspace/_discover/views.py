"""Writes the search's classes and pockets as the clusters of a model."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from multiclust.estimator import Features
from multiclust.model import Cluster, Constant, Discretize, Expression, Interval, MapValues, Measure, View
from multiclust.model.inputs import Value

if TYPE_CHECKING:
    from multiclust._core.discover import Group

#: A row's distance to a class is the sum of its cells' costs in bits, and the class's own.
MEASURE = Measure("cityBlock")


class ViewBuilder:
    """Builds views, and adds the derived fields that they need to the features."""

    def __init__(self, features: Features) -> None:
        self._features = features

    def view(self, kind: str, bits: float, groups: Sequence["Group"]) -> View:
        """A region view of pockets, or a best view of classes."""
        info = {"bits": round(bits), "kind": kind}
        if kind == "pockets":
            return View([self._pocket(group) for group in groups], "region", info=info)
        # Costs count from the likeliest class of each bin, so that none is negative.
        slots = range(len(groups[0].tables))
        best = [np.max([group.tables[slot][2] for group in groups], axis=0) for slot in slots]
        return View([self._class(group, best) for group in groups], "best", info=info)

    def _pocket(self, group: "Group") -> Cluster:
        columns, limits = zip(*group.sides, strict=True)
        low, high = np.transpose(limits)
        center = low / 2 + high / 2
        return self._cluster(
            group, self._features.dims(columns), center, np.maximum(high - center, center - low), {}
        )

    def _class(self, group: "Group", best: Sequence[Any]) -> Cluster:
        dims = [
            self._features.add(f"{self._name(column)} (cost)", self._costs(column, keys, most - bits))
            for (column, keys, bits), most in zip(group.tables, best, strict=True)
        ]
        typical = {
            self._name(j): self._value(j, value) for j, value in group.typical if not math.isnan(value)
        }
        center = [0.0] * len(dims) + [round(-group.prior, 2)]
        return self._cluster(group, [*dims, self._zero], center, None, {"typical": typical})

    def _cluster(
        self, group: "Group", dims: Sequence[str], center: Any, deviations: Any, info: dict[str, Any]
    ) -> Cluster:
        if group.stability is not None:
            info["stability"] = round(group.stability, 2)
        return Cluster(dims, center, deviations, columns=self._features.columns(group.columns), info=info)

    @cached_property
    def _zero(self) -> str:
        return self._features.add("zero", Constant(0.0))

    def _costs(self, column: int, keys: Sequence[float], bits: Any) -> Expression:
        """Each bin's cost, to a tenth of a bit. Neighbours that cost the same become one bin."""
        name, costs = self._features.names[column], np.round(bits, 1).tolist()
        if self._features.categories[column] is not None:
            return MapValues([name], [([key], cost) for key, cost in zip(keys, costs, strict=True)])
        runs = [next(run) for _, run in groupby(zip(keys, costs, strict=True), key=lambda pair: pair[1])]
        ends = [low for low, _ in runs[1:]] + [math.inf]
        return Discretize(
            name, [(Interval(low, end), cost) for (low, cost), end in zip(runs, ends, strict=True)]
        )

    def _name(self, column: int) -> str:
        return self._features.columns([column])[0]

    def _value(self, column: int, value: float) -> Value:
        levels = self._features.categories[column]
        return value if levels is None else levels[int(value)]
