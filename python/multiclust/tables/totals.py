"""Recognises the row "Total" that a spreadsheet has under its table."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from multiclust.tables.cells import Column

_LABEL = re.compile(r"(?i)\s*(grand )?(totals?|totale|totaal|sum|summe|gesamt|somme|suma)\W*")


def total_label(table: Any) -> str | None:
    """The cell in the last row of a raw table that says "total", if there is one."""
    last = [column[-1].as_py() for column in table.columns] if len(table) else []
    return next((cell for cell in last if isinstance(cell, str) and _LABEL.fullmatch(cell)), None)


class Sums:
    """The sums of a table's columns, over the parts seen so far."""

    def __init__(self) -> None:
        self._sums: dict[int, float] = defaultdict(float)
        self._terms: dict[int, int] = defaultdict(int)

    def add(
        self,
        columns: Iterable[Column],
    ) -> bool:
        """Add the next part, and tell whether its last row holds some column's sum over the rows above it."""
        found = False
        for j, column in enumerate(columns):
            if column.type in (pa.int64(), pa.float64()):
                self._sums[j] += pc.sum(column).as_py() or 0
                self._terms[j] += len(column) - column.null_count
                if len(column) and self._terms[j] > 2 and (total := column[-1].as_py()):
                    found |= math.isclose(self._sums[j] - total, total, rel_tol=1e-3)
        return found
