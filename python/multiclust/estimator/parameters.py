"""An estimator's annotations are its parameters' constraints, and its command-line options."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints

import numpy as np


@dataclass(frozen=True)
class Bounds:
    """The range of a number. ``ends`` says which ends belong to it."""

    low: float
    high: float = math.inf
    ends: Literal["[]", "[)", "(]", "()"] = "[)"

    def holds(self, value: float) -> bool:
        above = value >= self.low if self.ends[0] == "[" else value > self.low
        return above and (value <= self.high if self.ends[1] == "]" else value < self.high)

    def __str__(self) -> str:
        return f"in {self.ends[0]}{self.low:.10g}, {self.high:.10g}{self.ends[1]}"


Count: TypeAlias = Annotated[int, Bounds(1, 2**31 - 1, "[]")]
#: How many runs, restarts, members or candidates: each takes time, whatever the table.
Runs: TypeAlias = Annotated[int, Bounds(1, 10_000, "[]")]
Positive: TypeAlias = Annotated[float, Bounds(0, ends="()")]
NonNegative: TypeAlias = Annotated[float, Bounds(0)]
Share: TypeAlias = Annotated[float, Bounds(0, 1, "[]")]
Probability: TypeAlias = Annotated[float, Bounds(0, 1, "()")]

_KINDS: dict[Any, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (numbers.Integral, "an integer"),
    float: (numbers.Real, "a number"),
    str: (str, "text"),
    NoneType: (NoneType, "None"),
}


@cache
def hints_of(estimator: type) -> dict[str, Any]:
    """The annotation of each parameter."""
    hints = get_type_hints(estimator, include_extras=True)
    return {field.name: hints[field.name] for field in fields(estimator)}


def _accepts(hint: Any, value: Any) -> bool:
    origin, args = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_accepts(option, value) for option in args)
    if origin is Annotated:
        return _accepts(args[0], value) and all(b.holds(value) for b in args[1:] if isinstance(b, Bounds))
    if origin is Literal:
        return isinstance(value, str | int) and value in args
    if origin is Sequence:
        listed = np.iterable(value) and hasattr(value, "__len__") and not isinstance(value, str)
        return listed and all(_accepts(args[0], item) for item in value)
    if hint in _KINDS:
        return isinstance(value, _KINDS[hint][0]) and (hint is bool or not isinstance(value, bool))
    return hint is Any or isinstance(value, origin or hint)


def _describe(hint: Any) -> str:
    origin, args = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, args))
    if origin is Annotated:
        return "a positive integer" if hint == Count else " ".join([_describe(args[0]), *map(str, args[1:])])
    if origin is Literal:
        return " or ".join(map(repr, args))
    if origin is Sequence:
        return f"a list (each item {_describe(args[0])})"
    return _KINDS[hint][1] if hint in _KINDS else f"a {getattr(hint, '__name__', hint)}"


def check_value(name: str, hint: Any, value: Any) -> None:
    """Refuse a value that does not fit its annotation."""
    if not _accepts(hint, value):
        raise ValueError(f"{name} must be {_describe(hint)}, not {value!r}")
