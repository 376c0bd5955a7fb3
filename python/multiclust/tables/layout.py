"""Finds the table in the first rows of a sheet or a text file: titles, header, units and margins."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median_high

from multiclust._frame import default_names
from multiclust._messages import counted, listing
from multiclust.tables.cells import looks_numeric

#: The number of rows that the layout is judged by.
HEAD_ROWS = 100
_BOUND = re.compile(r"[<>≤≥~]=? ?[-.,]?\d")
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Layout:
    """Where the table lies."""

    #: The index of the first row of data.
    start: int
    #: The name of each column that belongs to the table, by its position.
    names: dict[int, str]
    #: False if there is no header, and the names are made up.
    named: bool
    notes: tuple[str, ...] = ()


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    taken: dict[str, None] = {}
    for stem in names:
        name, count = stem, 1
        while name in taken:
            count += 1
            name = f"{stem}_{count}"
        taken[name] = None
    return list(taken)


def find_layout(rows: Sequence[Sequence[str]], header: bool | None) -> Layout:
    """The layout of a table that begins with these rows. ``header=None`` looks whether there is one."""
    width = max(map(len, rows), default=0)
    grid = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    if not any(map(any, grid)):
        raise ValueError("the file holds no table")
    at, start = _Head(grid).split(header)
    body = [row for row in grid[start:] if any(row)]
    filled = [sum(bool(row[j].strip(",;")) for row in body) for j in range(width)]
    notes = []
    if skipped := [row for index, row in enumerate(grid[:start]) if index != at and any(row)]:
        first = " ".join(filter(None, skipped[0]))[:40]
        notes.append(f"Skipped {counted(len(skipped), 'row')} above the data, starting with {first!r}.")
    if at is None:
        used = [j for j in range(width) if filled[j]] or [0]
        kept = range(used[0], used[-1] + 1)
        notes.append("The table has no header, so its columns are named x0, x1, ...")
        return Layout(start, dict(zip(kept, default_names(len(kept)), strict=True)), False, tuple(notes))

    titles = [" ".join(unicodedata.normalize("NFC", c).split()) if c.strip(",;") else "" for c in grid[at]]
    if len(rows[at]) == width - 1 and filled[-1] == len(body) > 0:
        titles = ["", *titles[:-1]]  # R gives the column of row names no place in the header
    last = max((j for j in range(width) if titles[j]), default=-1)
    names = {
        j: titles[j] or f"x{j}" for j in range(width) if titles[j] or filled[j] > (j > last) * len(body) / 2
    }
    if any(filled[j] for j in range(width) if j not in names):
        notes.append("Skipped the remarks beside the table, which have no header.")
    distinct = dict(zip(names, distinct_names(names.values()), strict=True))
    if renamed := [name for j, name in distinct.items() if name != names[j]]:
        notes.append(f"The header repeats names; the later columns are {listing(renamed)}.")
    return Layout(start, distinct, True, tuple(notes))


class _Head:
    """The first rows, seen through the columns that hold numbers further down."""

    def __init__(self, grid: list[list[str]]) -> None:
        self.grid = grid
        width = len(grid[0])
        flat = looks_numeric([cell for row in grid for cell in row])
        kinds = [flat[index * width : (index + 1) * width] for index in range(len(grid))]
        self.filled = [sum(map(bool, row)) for row in grid]
        self.used = [index for index, count in enumerate(self.filled) if count]
        lower = self.used[len(self.used) // 2 :]
        self.typical = median_high(self.filled[index] for index in lower)
        columns = zip(*(kinds[index] for index in lower), strict=True)
        numeric = [j for j, column in enumerate(columns) if column.count(True) > column.count(False)]
        self.numbers = [[row[j] for j in numeric if kind[j]] for row, kind in zip(grid, kinds, strict=True)]
        self.words = [
            {r[j] for j in numeric if kind[j] is False} for r, kind in zip(grid, kinds, strict=True)
        ]

    def split(self, header: bool | None) -> tuple[int | None, int]:
        """The index of the header, if there is one, and that of the first row of data."""
        wide = [index for index in self.used if self.filled[index] > self.typical / 2]
        plain = (i for i in wide if self.numbers[i] and not self.words[i] and self.filled[i] >= self.typical)
        data = next(plain, None)
        if data is None:  # no numbers to go by
            at = next(index for index in wide if self.filled[index] >= self.typical - 1)
            return (None, at) if header is False else (at, at + 1)
        if header is not False and (above := [i for i in wide if i < data and self.words[i]]):
            at = max(above, key=lambda index: (len(self.words[index]), self.filled[index]))
            units = takewhile(self._holds_units, (i for i in self.used if at < i < data))
            return at, max(units, default=at) + 1
        first = next(index for index in self.used if self.numbers[index] and index >= wide[0])
        if header or (header is None and self._counts_up(first) and not self._counts_up(self.used[-1])):
            return first, first + 1
        return None, next(index for index in self.used if self.numbers[index] or index == wide[0])

    def _holds_units(self, index: int) -> bool:
        words = self.words[index]
        # A word such as "<0.5", or one that comes again further down, stands for a value.
        if any(map(_BOUND.match, words)) or any(words & other for other in self.words[index + 1 :]):
            return False
        only_words = all(cell in words or cell in ("", "-") for cell in self.grid[index])
        return only_words or (len(words) > 1 and not self.numbers[index])

    def _counts_up(self, index: int) -> bool:
        """Whether a row's numbers are a header such as 0, 1, 2 or 2019, 2020, 2021."""
        cells = self.numbers[index]
        if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,4}", cell) for cell in cells):
            return False
        steps = {int(b) - int(a) for a, b in pairwise(cells)}
        if len(steps) > 1 or min(steps) < 1:
            return False
        below = [cell for row in self.numbers[index + 1 :] for cell in row]
        unlike = sum(len(cell) != len(cells[-1]) for cell in below) > 0.9 * len(below)
        if all(map(_YEAR.fullmatch, cells)) and sum(bool(_YEAR.fullmatch(c)) for c in below) < len(below) / 2:
            return True
        return len(cells) > 5 or (unlike and (cells[0] == "0" or len(cells[0]) > 2))
