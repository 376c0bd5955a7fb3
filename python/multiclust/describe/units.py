"""Takes a range of a derived field back to the column that it came from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from multiclust.model import (
    Apply,
    Constant,
    Discretize,
    Expression,
    Linear,
    MapValues,
    NormContinuous,
    NormDiscrete,
    Ref,
)
from multiclust.model.inputs import Value, to_text


def number(value: float, span: float = 0.0) -> str:
    """Four significant digits, or as many more as it takes to resolve ``span``."""
    size = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
    extra = size - math.floor(math.log10(span)) + 2 if 0 < span < math.inf else 0
    digits = min(max(4, extra, size + 1 if size < 12 else 0), 17)
    return f"{value + 0.0:{',' if size > 3 else ''}.{digits}g}"


def _all_digits(value: float) -> str:
    return f"{value + 0.0:{',' if abs(value) >= 10_000 else ''}}".removesuffix(".0")


@dataclass(frozen=True)
class Range:
    """Numbers of one column, from ``low`` to ``high``."""

    column: str
    low: float
    high: float
    open_high: bool = False
    open_low: bool = False
    #: Whether the ends are shown with all their digits.
    exact: bool = False

    def __str__(self) -> str:
        low, high = (
            _all_digits(end) if self.exact else number(end, self.high - self.low)
            for end in (self.low, self.high)
        )
        below, equal = "<" if self.open_high else "<=", "" if self.open_low else "="
        if self.low == self.high:
            return f"{self.column} = {low}"
        if self.low == -math.inf:
            return f"any {self.column}" if self.high == math.inf else f"{self.column} {below} {high}"
        return (
            f"{self.column} >{equal} {low}"
            if self.high == math.inf
            else f"{low} <{equal} {self.column} {below} {high}"
        )


@dataclass(frozen=True)
class Levels:
    """Categories of one column, or all but these."""

    column: str
    values: tuple[Value, ...]
    negated: bool = False

    def __str__(self) -> str:
        words = list(map(to_text, self.values))
        if not self.negated:
            return f"{self.column} is {' or '.join(words)}"
        return f"{self.column} is {'not' if len(words) == 1 else 'neither'} {' nor '.join(words)}"


def in_source(derived: Mapping[str, Expression], span: Range) -> Range | Levels | None:
    """The values of a single column that give this range of a field; None if no such exist."""
    found: Range | Levels | None = span
    while isinstance(found, Range) and found.column in derived:
        found = _undo(derived[found.column], found)
    if isinstance(found, Levels) and found.column in derived:
        # A flag on a column's category codes.
        if not isinstance(codes := derived[found.column], MapValues) or codes.fields[0] in derived:
            return None
        levels = tuple(keys[0] for keys, code in codes.rows if code in found.values)
        return Levels(codes.fields[0], levels, found.negated)
    return found


def _undo(node: Expression, span: Range) -> Range | Levels | None:
    def holds(value: Value | None) -> bool:
        return isinstance(value, int | float) and span.low <= value <= span.high

    def through(inner: Expression, factor: float, offset: float) -> Range | Levels | None:
        """For a node that is ``inner * factor + offset``."""
        if not factor:
            return None
        low, high = sorted((end - offset) / factor for end in (span.low, span.high))
        return _undo(inner, Range(span.column, low, high, span.open_high and factor > 0))

    match node:
        case Ref(name) | Apply("if", [Apply("isMissing"), _, Ref(name)]):
            return replace(span, column=name)
        case Linear([name], [weight], intercept):
            return through(Ref(name), weight, intercept)
        case Apply("+" | "-" | "*" | "/" as sign, [inner, Constant(int() | float() as value)]):
            factor = value if sign == "*" else (value and 1 / value) if sign == "/" else 1.0
            return through(inner, factor, value if sign == "+" else -value if sign == "-" else 0.0)
        case Apply("+" | "*" as sign, [Constant() as value_first, inner]) if not isinstance(inner, Constant):
            return _undo(Apply(sign, [inner, value_first]), span)
        case NormContinuous(name, _, norms) if (np.diff(norms) > 0).all():
            return Range(name, _origin(node, span.low), _origin(node, span.high), span.open_high)
        case Discretize(name, bins) if chosen := [interval for interval, value in bins if holds(value)]:
            last = max(chosen, key=lambda interval: interval.high)
            return Range(
                name, min(interval.low for interval in chosen), last.high, last.closure.endswith("Open")
            )
        case MapValues([name], rows) if keys := tuple(keys[0] for keys, value in rows if holds(value)):
            return Levels(name, keys)
        case NormDiscrete(name, level):
            return Levels(name, (level,), negated=span.low + span.high < 1)
    return None


def _origin(node: NormContinuous, norm: float) -> float:
    norms, origins = node.norms, node.origins
    i = int(np.clip(np.searchsorted(norms, norm), 1, len(norms) - 1))
    if node.outliers == "asExtremeValues" and not norms[0] <= norm <= norms[-1]:
        return math.copysign(math.inf, norm - norms[0])
    return origins[i - 1] + (norm - norms[i - 1]) / (norms[i] - norms[i - 1]) * (origins[i] - origins[i - 1])
