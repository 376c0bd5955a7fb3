"""Recognises a number, such as -200 or 9999, that a table uses to say "no value"."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from multiclust import _core
from multiclust._sampling import spread_rows
from multiclust._types import Floats
from multiclust.model.inputs import to_text

_SAMPLE = 20_000
_NINES = re.compile(r"-?999+(\.9+)?|-99(\.9+)?")
_CODE = re.compile(r"-\d+|-?99+\.9+|(\d)\1{2,}|9+[789]|10{3,}|32767|65535|2147483647|\d{30,}")


def find_codes(table: _core.Table, extremes: Sequence[tuple[float, float]]) -> dict[float, list[int]]:
    """Each code, with the columns that use it. ``extremes`` has each column's least and greatest value.

    A code is a repeated extreme that lies far from all other values in at least two columns, and in
    a third of those that share it. One column is enough for a run of nines.
    """
    sharing: dict[float, list[int]] = defaultdict(list)
    for column, ends in enumerate(extremes):
        for value in set(ends):
            if _CODE.fullmatch(to_text(value)):
                sharing[value].append(column)
    codes = {}
    rows = spread_rows(table.n_rows, _SAMPLE).astype(np.uint32)
    for code, columns in sharing.items():
        needed = max(1 if _NINES.fullmatch(to_text(code)) else 2, len(columns) / 3)
        # More rows only come closer to the code, so a sample can rule it out.
        if len(columns) < needed or not any(
            _isolation(table.select([column]).gather(rows), code)[1] for column in columns
        ):
            continue
        users, votes = [], 0
        for column in columns:
            values = table.select([column]).gather()
            apart, far = _isolation(values, code)
            users += [column] * apart
            votes += bool(far and np.count_nonzero(values == code) > 1)
        if votes >= needed:
            codes[code] = users
    return codes


def _isolation(values: Floats, code: float) -> tuple[bool, bool]:
    """Whether the code stands apart from the other values, and whether it lies far from them."""
    others = np.unique(values[np.isfinite(values) & (values != code)])
    if len(others) < 2:
        return bool(np.all(np.abs(others - code) > np.abs(others))), False
    others = others if code < others[0] else others[::-1]
    with np.errstate(over="ignore"):
        gap = abs(others[0] - code)
        apart = gap > 5 * np.median(np.abs(np.diff(others)))
        nearer_half = abs(others[len(others) // 2] - others[0])
        return bool(apart), bool(apart and len(others) > 2 and gap > 1.5 * nearer_half)
