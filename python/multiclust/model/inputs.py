"""A column of the table, with the rules that turn its cells into values."""

import math
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

import numpy as np

from multiclust.model.frozen import Part

DataType: TypeAlias = Literal["double", "float", "integer", "boolean", "string"]
Value: TypeAlias = float | int | bool | str
Closure: TypeAlias = Literal["closedOpen", "closedClosed", "openClosed", "openOpen"]
InvalidTreatment: TypeAlias = Literal["returnInvalid", "asIs", "asMissing", "asValue"]
Outliers: TypeAlias = Literal["asIs", "asExtremeValues", "asMissingValues"]

_NUMBER = re.compile(r"\s*[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)\s*", re.IGNORECASE | re.ASCII)


def to_text(value: object) -> str:
    """A value as a text field sees it: 2.0 is "2", and True is "true"."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def to_number(value: object, dtype: DataType = "double") -> float | None:
    """A value as a numeric field of this type sees it, or ``None`` if it is no number."""
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return {"true": 1.0, "false": 0.0}.get(value.lower()) if dtype == "boolean" else None
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, OverflowError):
        return None
    if dtype != "float":
        return number
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def typed(value: Value, dtype: DataType) -> Value:
    """The one form of a value in a field of this type. What is no number there stays text."""
    number = None if dtype == "string" else to_number(value, "double" if dtype == "float" else dtype)
    if number is None or math.isnan(number):
        return to_text(value)
    if dtype == "boolean" and number in (0, 1):
        return bool(number)
    return int(number) if dtype == "integer" and number.is_integer() else number


def typed_or_none(value: Value | None, dtype: DataType) -> Value | None:
    """Like `typed`, for a value that may be missing."""
    return None if value is None or value != value else typed(value, dtype)


@dataclass(frozen=True)
class Interval(Part):
    """A range of numbers; an infinite end is no limit."""

    low: float = -math.inf
    high: float = math.inf
    closure: Closure = "closedOpen"

    def __post_init__(self) -> None:
        self._set(low=float(self.low), high=float(self.high))
        self._check_choices(closure=Closure)
        if not self.low <= self.high:
            raise ValueError(f"an interval cannot run from {self.low} to {self.high}")

    def span(self) -> tuple[float, float]:
        """The first number inside, and the first beyond (NaN if there is none)."""
        open_low = self.closure.startswith("open") and self.low > -math.inf
        beyond = math.nextafter(self.high, math.inf) if self.closure.endswith("Closed") else self.high
        return (
            math.nextafter(self.low, math.inf) if open_low else self.low,
            math.nan if self.high == math.inf else beyond,
        )


@dataclass(frozen=True)
class Input(Part):
    """A column: PMML's DataField and MiningField in one.

    A cell is missing, invalid or valid, tested in that order; ``docs/pmml.md`` has the rules.

    Parameters
    ----------
    name : str
    dtype : {"double", "float", "integer", "boolean", "string"}
    missing, invalid : sequence of values
        Cells that count as missing, and as invalid.
    values, intervals : sequence
        The valid values or, if none is listed, the valid ranges. Neither: all are valid.
    required : bool
        A row that lacks this value has no result.
    if_missing : value, optional
        Takes the place of a missing value.
    on_invalid : {"returnInvalid", "asIs", "asMissing", "asValue"}
        By default a row with an invalid value has no result. "asValue" takes ``if_invalid``.
    outliers : {"asIs", "asExtremeValues", "asMissingValues"}
        What becomes of a valid value below ``low`` or above ``high``.
    """

    name: str
    dtype: DataType = "double"
    _: KW_ONLY
    missing: Sequence[Value] = ()
    invalid: Sequence[Value] = ()
    values: Sequence[Value] = ()
    intervals: Sequence[Interval] = ()
    required: bool = False
    if_missing: Value | None = None
    on_invalid: InvalidTreatment = "returnInvalid"
    if_invalid: Value | None = None
    outliers: Outliers = "asIs"
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        self._check_choices(dtype=DataType, on_invalid=InvalidTreatment, outliers=Outliers)
        for name in ("missing", "invalid", "values"):
            self._set(**{name: tuple(typed(value, self.dtype) for value in getattr(self, name))})
        self._set(
            intervals=tuple(self.intervals),
            if_missing=typed_or_none(self.if_missing, self.dtype),
            if_invalid=typed_or_none(self.if_invalid, self.dtype),
            low=float(self.low),
            high=float(self.high),
        )
        if not self.low <= self.high:
            raise ValueError(f"the outlier limits of {self.name!r} cannot run from {self.low} to {self.high}")
        if self.on_invalid == "asValue" and self.if_invalid is None:
            raise ValueError(f"{self.name!r} replaces invalid values, but gives no replacement")
