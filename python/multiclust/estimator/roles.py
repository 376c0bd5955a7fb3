"""Decides what each column of a table is: numeric, categorical, or left out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from multiclust._buffers import Reading, is_numeric, lend
from multiclust._frame import Frame
from multiclust._messages import listing
from multiclust.model import Input
from multiclust.model.inputs import Value, to_text

#: Text with more distinct values than this is no category.
MAX_CATEGORIES = 50


@dataclass(frozen=True)
class Role:
    """One column's part in a fit."""

    input: Input
    #: Why the column is left out, or None if it is used.
    left_out: str | None = None
    #: The levels of a categorical column, in order.
    categories: tuple[Value, ...] | None = None
    #: The least and greatest value of a numeric column, and whether any is missing.
    low: float = math.nan
    high: float = math.nan
    has_gaps: bool = False


def assign_roles(
    frame: Frame,
    columns: Sequence[str | int] | None,
    ignore: Sequence[str | int],
    categorical: Sequence[str | int],
    missing: Sequence[Value] | None,
) -> tuple[list[Role], list[str]]:
    """The role of every column, and notes for the user beyond what was left out."""
    chosen = set(range(len(frame.names))) if columns is None else _positions(frame, "columns", columns)
    chosen -= _positions(frame, "ignore", ignore)
    forced = _positions(frame, "categorical", categorical)
    codes = tuple(missing or ())
    numeric = [j for j in sorted(chosen - forced) if frame.array is not None or is_numeric(frame.column(j))]
    summaries = dict(
        zip(numeric, lend(frame, [Reading(j, True, float) for j in numeric]).summarize(), strict=True)
    )
    roles = []
    for j, name in enumerate(frame.names):
        if j not in chosen:
            roles.append(Role(Input(name), "not chosen"))
        elif j in summaries:
            known, low, high, _ = summaries[j]
            if known and (math.isinf(low) or math.isinf(high)):
                raise ValueError(
                    f"the column {name!r} holds infinity; replace it, or pass missing=[inf, -inf]"
                )
            left_out = "empty" if not known else "constant" if low == high else None
            roles.append(
                Role(
                    Input(name, missing=codes), left_out, None, low, high, known < frame.n_rows or bool(codes)
                )
            )
        else:
            roles.append(_categorical_role(name, frame.column(j), codes, j in forced))
    return roles, []


def _categorical_role(name: str, column: Any, codes: tuple[Value, ...], forced: bool) -> Role:
    values = np.unique(column).tolist() if isinstance(column, np.ndarray) else column.unique().to_pylist()
    known = {to_text(value) for value in values if value not in (None, "") and value == value}
    levels = tuple(sorted(known - set(map(to_text, codes))))
    if len(levels) < 2:
        return Role(Input(name, "string"), "constant" if levels else "empty")
    if not forced and (len(levels) > MAX_CATEGORIES or len(levels) == len(column)):
        return Role(Input(name, "string"), "id" if len(levels) == len(column) else "text")
    column = Input(name, "string", values=levels, on_invalid="asMissing")
    return Role(column, None, levels, has_gaps=len(levels) < len(values))


def _positions(frame: Frame, option: str, columns: Sequence[str | int]) -> set[int]:
    position: dict[str | int, int] = {name: j for j, name in enumerate(frame.names)}
    position.update((j, j) for j in range(len(frame.names)))
    if unknown := [column for column in columns if column not in position]:
        raise ValueError(f"{option} names {listing(unknown)}, but the table has {listing(frame.names, 30)}")
    return {position[column] for column in columns}
