"""Spells a model's labels out as derived fields, for PMML engines that lack the extension.

Engines fail on a missing argument of a comparison or of ``abs``, and evaluate every argument of
``and``, so each use of a field is guarded by ``if``.
"""

import math
import sys
from collections.abc import Sequence
from functools import reduce

from multiclust.export.regions import Limit, region_of
from multiclust.model import (
    Apply,
    Cluster,
    Constant,
    Derived,
    Discretize,
    Expression,
    Field,
    Interval,
    MapValues,
    Model,
    Ref,
    View,
)
from multiclust.pmml.writer.expressions import fresh_name


def call(function: str, *args: Expression | float) -> Apply:
    """A built-in function, with plain numbers as double constants."""
    return Apply(function, [Constant(float(arg)) if isinstance(arg, int | float) else arg for arg in args])


def _over(function: str, args: Sequence[Expression]) -> Expression:
    return args[0] if len(args) == 1 else Apply(function, args)


def _if_known(x: Expression, value: Expression | float, otherwise: float | None = None) -> Apply:
    return call("if", call("isNotMissing", x), value, *([] if otherwise is None else [otherwise]))


def _meets(x: Expression, value: Expression, limit: Limit) -> Apply:
    """1 if x is known and the value is within the limit, else 0."""
    # Some engines read an infinite constant as missing. Here it can only be a limit that nothing meets.
    test = call("greaterOrEqual" if limit.is_floor else "lessOrEqual", value, limit.value)
    return _if_known(x, call("if", test, 1, 0) if math.isfinite(limit.value) else 0, 0)


class Lowering:
    """Collects the derived fields. Flags are 0 or 1, and a label is a position or -1."""

    def __init__(self, model: Model) -> None:
        self.model, self.measure = model, model.measure
        self.fields = {field.name: field for field in model.fields}
        self.derived: list[Derived] = []
        self._taken = {
            *model.columns,
            *(field.name for field in model.derived),
            *(view.name for view in model.views),
        }
        self._adjustments: dict[tuple[str, ...], Ref] = {}
        self._valid = self._validity()

    def fresh(self, name: str) -> str:
        """A name that no field or view has."""
        return fresh_name(name, self._taken)

    def add(self, what: str, expression: Expression) -> Ref:
        """Define a double field."""
        self.derived.append(Derived(self.fresh(f"{what}_{len(self.derived)}"), expression))
        return Ref(self.derived[-1].name)

    def anything_known(self, dims: Sequence[str]) -> Expression:
        """Whether the row has a value in some dim that depends on an input."""
        return _over(
            "max", [_if_known(Ref(dim), 1, 0) for dim in dims if self.model.sources(dim)] or [Constant(0.0)]
        )

    def _validity(self) -> Ref | None:
        """Whether all values are among those that a binary measure or a table can compare."""
        flags = []
        for dim in dict.fromkeys(dim for cluster in self.model.clusters for dim in cluster.dims):
            field, x = self.fields[dim], Ref(dim)
            if self.measure.pair_weights:
                flags.append(
                    _if_known(x, call("if", call("equal", x, 0), 1, call("if", call("equal", x, 1), 1, 0)), 1)
                )
            elif field.compare == "table":
                flags.append(
                    _if_known(x, self.add("listed", self._look_up(field, [1.0] * len(field.levels))), 1)
                )
        return self.add("valid", _over("min", flags)) if flags else None

    def view(self, view: View) -> tuple[Ref, list[Ref]]:
        """The view's label and, for a region view, whether each cluster holds the row."""
        if view.assignment == "best" and view.clusters:
            return self._label([self._winner(view)]), []
        insides = []
        for cluster in view.clusters:
            inside = _over("max", [self._holds(cluster, index) for index in range(len(cluster.centers))])
            insides.append(self.add("inside", call("*", inside, self._valid) if self._valid else inside))
        return self._label(
            [call("if", call("equal", inside, 1), label) for label, inside in enumerate(insides)]
        ), insides

    def _label(self, candidates: list[Expression]) -> Ref:
        """The least candidate that is not missing, or -1."""
        if not candidates:
            return self.add("label", Constant(-1.0))
        first = self.add("first", _over("min", candidates))
        label = _if_known(first, first, -1)
        return self.add(
            "label", call("if", call("equal", self._valid, 1), label, -1) if self._valid else label
        )

    def _winner(self, view: View) -> Expression:
        centers = [
            (label, c, index) for label, c in enumerate(view.clusters) for index in range(len(c.centers))
        ]
        scores = [self._score(cluster, index) for _, cluster, index in centers]
        best = self.add("best", _over("max" if self.measure.kind == "similarity" else "min", scores))
        wins: list[Expression] = []
        holds = []
        for (label, cluster, index), score in zip(centers, scores, strict=True):
            holds.append(self._holds(cluster, index, score) if view.bounded else score)
            wins.append(
                _if_known(
                    score,
                    call("if", call("equal", score, best), len(wins) if view.bounded == "own" else label),
                )
            )
        winner = _over("min", wins)
        if view.bounded == "any":
            return call("if", call("equal", _over("max", holds), 1), winner)
        if view.bounded == "own":
            center = self.add("center", winner)
            held = [
                call("if", call("equal", center, place), call("if", call("equal", holds[place], 1), label))
                for place, (label, _, _) in enumerate(centers)
            ]
            return _if_known(center, _over("min", held))
        return winner

    def _look_up(self, field: Field, results: Sequence[float]) -> Expression:
        pairs = list(zip(field.levels, results, strict=True))
        if bins := [(level, result) for level, result in pairs if isinstance(level, Interval)]:
            return Discretize(field.name, bins, 0.0)
        return MapValues(
            [field.name],
            [([level], result) for level, result in pairs if not isinstance(level, Interval)],
            0.0,
        )

    def _compare(self, field: Field, y: float) -> Expression:
        x = Ref(field.name)
        if field.compare == "table":
            column = self.model._scoring.level_of(field, y)
            # As a field of its own it is continuous; engines refuse to compare a bare lookup.
            return self.add("cell", self._look_up(field, [row[column] for row in field.matrix]))
        if field.compare == "gaussSim" and field.scale:
            top = call("*", call("*", -math.log(2), call("-", x, y)), call("-", x, y))
            return call("exp", call("/", top, field.scale * field.scale))
        if field.compare == "absDiff":
            return call("abs", call("-", x, y))
        return call("if", call("equal", x, y), *((1, 0) if field.compare == "equal" else (0, 1)))

    def _adjustment(self, dims: tuple[str, ...]) -> Ref:
        """The factor that makes up for gaps; missing if nothing is known about the row."""
        if dims not in self._adjustments:
            factor: Expression = Constant(1.0)
            if not self.measure.pair_weights:
                weights = [self.fields[dim].gap_weight for dim in dims]
                shares = [_if_known(Ref(dim), weight, 0) for dim, weight in zip(dims, weights, strict=True)]
                present = self.add("present", _over("sum", shares))
                total = reduce(lambda a, b: a + b, weights)
                factor = call("if", call("greaterThan", present, 0), call("/", total, present))
            self._adjustments[dims] = self.add(
                "adjustment", call("if", call("equal", self.anything_known(dims), 1), factor)
            )
        return self._adjustments[dims]

    def _score(self, cluster: Cluster, index: int) -> Ref:
        """Missing where it is undefined."""
        measure, factor = self.measure, self._adjustment(tuple(cluster.dims))
        pairs = [
            (self.fields[dim], y)
            for dim, y in zip(cluster.dims, cluster.centers[index].tolist(), strict=True)
        ]
        if measure.pair_weights:
            below = self.add("pairs", self._pairs(pairs, 4))
            score = call("if", call("notEqual", below, 0), call("/", self._pairs(pairs, 0), below))
        else:
            power = measure.p or (2 if measure.name in ("euclidean", "squaredEuclidean") else None)
            terms = []
            for field, y in pairs:
                term = call("pow", self._compare(field, y), power) if power else self._compare(field, y)
                terms.append(
                    _if_known(Ref(field.name), term if field.weight == 1 else call("*", field.weight, term))
                )
            score = call("*", _over("max" if measure.name == "chebychev" else "sum", terms), factor)
            score = (
                call("pow", score, 1 / measure.p)
                if measure.p
                else call("sqrt", score)
                if measure.name == "euclidean"
                else score
            )
        if measure.normalization != "none":
            score = call("*" if measure.normalization == "product" else "/", score, len(pairs))
        raw = self.add("raw", _if_known(factor, score))
        return self.add(
            "score",
            _if_known(raw, call("if", call("lessOrEqual", call("abs", raw), sys.float_info.max), raw)),
        )

    def _pairs(self, pairs: list[tuple[Field, float]], start: int) -> Expression:
        """A binary measure's numerator or denominator."""
        terms = []
        for x, y in ((1, 1), (1, 0), (0, 1), (0, 0)):
            if fields := [Ref(field.name) for field, at in pairs if at == y]:
                count = _over(
                    "sum",
                    [_if_known(field, call("if", call("equal", field, x), 1, 0), 0) for field in fields],
                )
                terms.append(call("*", self.measure.pair_weights[start + 2 * x + y], count))
        return _over("sum", terms)

    def _holds(self, cluster: Cluster, index: int, score: Ref | None = None) -> Expression:
        sides, radius, needs_score = region_of(self.model, self.fields, cluster, index)
        flags = [_meets(Ref(field.name), self._compare(field, y), limit) for field, y, limit in sides]
        if radius:
            score = score or self._score(cluster, index)
            flags += [*(_if_known(Ref(dim), 1, 0) for dim in cluster.dims), _meets(score, score, radius)]
        elif needs_score:
            flags.append(_if_known(score or self._score(cluster, index), 1, 0))
        return _over("min", flags)
