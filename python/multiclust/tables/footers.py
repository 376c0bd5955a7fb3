"""Recognises what stands under a table: empty rows, remarks and a row "Total"."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from multiclust._messages import counted
from multiclust.tables.cells import GLANCE, Column, filled_rows, looks_numeric

_LABEL = re.compile(r"(?i)\s*(grand )?(totals?|totale|totaal|sum|summe|gesamt|somme|suma)\W*")
_CAPTION = re.compile(r"\D+:(\s|$)|[*©†(]")
_HEADING = re.compile(
    r"(?i)(data )?(sources?|notes?|quelle|fuente|fonte|bron)\s*:|\(?[\d,]+ (rows?|records?)\b|.*:$"
)
_MOST_REMARKS = 20


def rows_above_footer(table: Any) -> int:
    """The number of a raw table's rows without the empty ones and the remarks at its end."""
    filled = filled_rows(table)
    rows = np.arange(len(table)) if filled is None else np.flatnonzero(filled)
    end, right_half = len(rows), range(table.num_columns // 2, table.num_columns)
    while end > max(1, len(rows) - _MOST_REMARKS) and not any(
        _text(table[j][rows[end - 1]]) for j in right_half
    ):
        end -= 1
    if end < len(rows):
        above = list(map(_text, table[0].take(rows[max(0, end - GLANCE) : end])))
        while end < len(rows) and not _is_remark([_text(c[rows[end]]) for c in table.columns], above):
            end += 1
    return int(rows[end - 1]) + 1 if end else 0


def _text(cell: Any) -> str:
    return str(cell).strip() if cell.is_valid else ""


def _is_remark(row: list[str], above: list[str]) -> bool:
    """Whether a short row, such as "Source: the census", begins unlike the cells above it."""
    numbers = looks_numeric(row)
    if numbers[0] is not False or _LABEL.fullmatch(row[0]):
        return False
    if 2 * sum(bool(re.fullmatch(r"\D+", cell)) for cell in above) > len(above):
        return bool(_HEADING.match(row[0]))  # under names, anything else may be a name
    if _CAPTION.match(row[0]) and (":" in row[0] or not any(numbers)):
        return not any(map(_CAPTION.match, above))
    return not any(numbers) and len(row[0].split()) > max(1, *(len(cell.split()) for cell in above))


def footer_note(footer: Any) -> str:
    """The note about the rows that `rows_above_footer` cut off."""
    remark = next(filter(None, map(_text, footer[0])), None)
    if remark is None:
        return f"Skipped {counted(len(footer), 'empty row')} below the table."
    return f"Skipped {counted(len(footer), 'row')} below the table, starting with {remark[:40]!r}."


def total_label(table: Any) -> str | None:
    """The cell in the last row of a raw table that says "total", if there is one."""
    last = [column[-1].as_py() for column in table.columns] if len(table) else []
    return next((cell for cell in last if isinstance(cell, str) and _LABEL.fullmatch(cell)), None)


class Sums:
    """The sums of a table's columns, over the parts seen so far."""

    def __init__(self) -> None:
        self._sums: dict[int, float] = defaultdict(float)
        self._terms: dict[int, int] = defaultdict(int)

    def add(self, columns: Iterable[Column]) -> bool:
        """Add the next part, and tell whether its last row holds some column's sum over the rows above it."""
        found = False
        for j, column in enumerate(columns):
            if column.type in (pa.int64(), pa.float64()):
                self._sums[j] += pc.sum(column).as_py() or 0
                self._terms[j] += len(column) - column.null_count
                if len(column) and self._terms[j] > 2 and (total := column[-1].as_py()):
                    found |= math.isclose(self._sums[j] - total, total, rel_tol=1e-3)
        return found
