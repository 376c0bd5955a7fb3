"""Derived fields: PMML's transformations, plus a compact form for a linear map.

In each, ``if_missing`` is the result for a missing input (PMML's ``mapMissingTo``).
"""

import graphlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from multiclust._messages import listing
from multiclust.model.frozen import Part
from multiclust.model.inputs import (
    DataType,
    Interval,
    InvalidTreatment,
    Outliers,
    Value,
    typed,
    typed_or_none,
)


@dataclass(frozen=True)
class Ref(Part):
    """The value of a column or of another derived field."""

    field: str
    if_missing: Value | None = None


@dataclass(frozen=True)
class Constant(Part):
    """A fixed value; ``None`` is missing."""

    value: Value | None
    dtype: DataType = "double"

    def __post_init__(self) -> None:
        self._check_choices(dtype=DataType)
        self._set(value=typed_or_none(self.value, self.dtype))


@dataclass(frozen=True)
class NormContinuous(Part):
    """A piecewise linear map that takes each origin to its norm."""

    field: str
    origins: Sequence[float]
    norms: Sequence[float]
    outliers: Outliers = "asIs"
    if_missing: Value | None = None

    def __post_init__(self) -> None:
        self._set(origins=tuple(map(float, self.origins)), norms=tuple(map(float, self.norms)))
        self._set(if_missing=typed_or_none(self.if_missing, "double"))
        self._check_choices(outliers=Outliers)
        if not (
            len(self.origins) == len(self.norms) > 1
            and all(a < b for a, b in pairwise(self.origins))
            and all(map(math.isfinite, (*self.origins, *self.norms)))
        ):
            raise ValueError(f"the map of {self.field!r} needs two or more finite knots with rising origins")


@dataclass(frozen=True)
class NormDiscrete(Part):
    """1 if the field equals the value, else 0."""

    field: str
    value: Value
    if_missing: Value | None = None

    def __post_init__(self) -> None:
        self._set(if_missing=typed_or_none(self.if_missing, "double"))


@dataclass(frozen=True)
class Discretize(Part):
    """The value of the first bin that holds the field, else the default."""

    field: str
    bins: Sequence[tuple[Interval, Value]]
    default: Value | None = None
    if_missing: Value | None = None
    dtype: DataType = "double"

    def __post_init__(self) -> None:
        _type_fallbacks(self)
        self._set(bins=tuple((interval, typed(value, self.dtype)) for interval, value in self.bins))


@dataclass(frozen=True)
class MapValues(Part):
    """The value of the first row whose keys equal the fields, else the default."""

    fields: Sequence[str]
    rows: Sequence[tuple[Sequence[Value], Value | None]]
    default: Value | None = None
    if_missing: Value | None = None
    dtype: DataType = "double"

    def __post_init__(self) -> None:
        _type_fallbacks(self)
        rows = tuple((tuple(keys), typed_or_none(value, self.dtype)) for keys, value in self.rows)
        self._set(fields=tuple(self.fields), rows=rows)
        if not self.fields or any(len(keys) != len(self.fields) for keys, _ in self.rows):
            raise ValueError(
                f"each row of a lookup needs one key for each of its fields ({listing(self.fields)})"
            )


def _type_fallbacks(lookup: Discretize | MapValues) -> None:
    lookup._check_choices(dtype=DataType)
    lookup._set(
        default=typed_or_none(lookup.default, lookup.dtype),
        if_missing=typed_or_none(lookup.if_missing, lookup.dtype),
    )


@dataclass(frozen=True)
class Apply(Part):
    """One of PMML's built-in functions. ``default`` stands in for a missing result."""

    function: str
    args: Sequence["Expression"]
    if_missing: Value | None = None
    default: Value | None = None
    on_invalid: InvalidTreatment = "returnInvalid"

    def __post_init__(self) -> None:
        self._set(args=tuple(self.args))
        self._check_choices(on_invalid=InvalidTreatment)


@dataclass(frozen=True)
class Linear(Part):
    """Weight times field, added left to right, then the intercept. Missing if any field is."""

    fields: Sequence[str]
    weights: Sequence[float]
    intercept: float = 0.0

    def __post_init__(self) -> None:
        self._set(
            fields=tuple(self.fields),
            weights=tuple(map(float, self.weights)),
            intercept=float(self.intercept),
        )
        finite = all(map(math.isfinite, (*self.weights, self.intercept)))
        if not (finite and len(self.fields) == len(self.weights) > 0):
            raise ValueError(
                f"a linear map needs one finite weight for each of its fields ({listing(self.fields)})"
            )


Expression: TypeAlias = (
    Ref | Constant | NormContinuous | NormDiscrete | Discretize | MapValues | Apply | Linear
)


@dataclass(frozen=True)
class Derived(Part):
    """A named expression, cast to a type."""

    name: str
    expression: Expression
    dtype: DataType = "double"

    def __post_init__(self) -> None:
        self._check_choices(dtype=DataType)

    @cached_property
    def uses(self) -> tuple[str, ...]:
        """The fields that the expression names, each once."""
        return tuple(dict.fromkeys(references(self.expression)))


def references(expression: Expression) -> Iterator[str]:
    """The fields that an expression names."""
    match expression:
        case Apply():
            for argument in expression.args:
                yield from references(argument)
        case Linear() | MapValues():
            yield from expression.fields
        case Ref() | NormContinuous() | NormDiscrete() | Discretize():
            yield expression.field


def in_order(derived: Sequence[Derived], columns: Iterable[str]) -> tuple[Derived, ...]:
    """The fields, each after those that it uses. An order that is already so is kept."""
    by_name = {field.name: field for field in derived}
    uses = {field.name: field.uses for field in derived}
    seen, ordered = set(columns), True
    for name, used in uses.items():
        if ahead := [other for other in used if other not in seen]:
            ordered = False
            if unknown := [other for other in ahead if other not in by_name]:
                raise ValueError(f"the derived field {name!r} uses {listing(unknown)}, which is not defined")
        seen.add(name)
    if ordered:
        return tuple(derived)
    try:
        return tuple(
            by_name[name] for name in graphlib.TopologicalSorter(uses).static_order() if name in by_name
        )
    except graphlib.CycleError as error:
        raise ValueError(
            f"derived fields depend on each other in a cycle: {listing(error.args[1])}"
        ) from None


def needed_for(names: Iterable[str], derived: Mapping[str, Derived], leaves: Iterable[str] = ()) -> set[str]:
    """The names and all that they depend on, without looking behind ``leaves``."""
    found, stop, pending = set(), set(leaves), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            if name in derived and name not in stop:
                pending += derived[name].uses
    return found
