"""Decides what each column of a table is: numeric, categorical, or left out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from multiclust import _core
from multiclust._buffers import is_numeric, lend
from multiclust._frame import Frame
from multiclust._messages import counted, listing
from multiclust._types import Floats, Summary
from multiclust.estimator.identifiers import kind_of_integers
from multiclust.estimator.missing_codes import find_codes
from multiclust.model import Input
from multiclust.model.inputs import Value, to_number, to_text

#: Not even on request does a column become more categories than this.
MOST_CATEGORIES = 2000
#: The most words among a column's numbers that a model lists.
_MOST_STRAYS = 100
#: How pandas names the row labels that it saves in Parquet and Arrow.
_PANDAS_INDEX = "__index_level_"


@dataclass(frozen=True)
class Role:
    """One column's part in a fit."""

    input: Input
    #: Why the column is left out, or None if it is used.
    left_out: str | None = None
    #: The levels of a categorical column, in order.
    categories: tuple[Value, ...] | None = None
    has_gaps: bool = False
    #: Of a numeric column, after its codes for "missing" are taken out.
    summary: Summary = (0, math.nan, math.nan, False)


def assign_roles(
    frame: Frame,
    columns: Sequence[str | int] | None,
    ignore: Sequence[str | int],
    categorical: Sequence[str | int],
    missing: Sequence[Value] | None,
) -> tuple[list[Role], list[str]]:
    """The role of every column, and notes for the user beyond what was left out."""
    chosen = set(range(len(frame.names))) if columns is None else positions_of(frame, "columns", columns)
    chosen -= positions_of(frame, "ignore", ignore)
    forced = positions_of(frame, "categorical", categorical)
    judge = _Judge(frame, missing, insist=columns is not None)
    roles: dict[int, Role] = {}
    numeric: dict[int, Input] = {}
    for j, name in enumerate(frame.names):
        if j not in chosen:
            roles[j] = Role(Input(name), "not chosen")
        elif j in forced:
            roles[j] = judge.as_categories(j)
        elif isinstance(verdict := judge.by_type(j), Role):
            roles[j] = verdict
        else:
            numeric[j] = verdict
    roles.update(judge.by_values(numeric))
    return [roles[j] for j in range(len(frame.names))], judge.notes


class _Judge:
    """Gives columns their roles, and collects the notes."""

    def __init__(self, frame: Frame, missing: Sequence[Value] | None, insist: bool) -> None:
        self.frame = frame
        #: Whether the user named the columns, so that each is used if it can be.
        self.insist = insist
        self.find_codes = missing is None
        given = [] if missing is None else list(missing)
        codes = [cell if (number := to_number(cell)) is None else number for cell in given]
        self.codes = tuple(dict.fromkeys(code for code in codes if code == code and code != ""))
        self.gap_words = {to_text(code) for code in (*given, *self.codes, "")}
        self.notes: list[str] = []
        self._numeric = Input("", missing=self.codes)

    def by_type(self, j: int) -> Role | Input:
        """The column's role or, if it holds numbers, the rules for reading them."""
        name = self.frame.names[j]
        if name in self.frame.classes and not self.insist:
            return Role(Input(name, "string"), "class labels")
        if self.frame.array is not None:
            return self._numeric._with(name=name)
        if name.startswith(_PANDAS_INDEX) and not self.insist:
            return Role(Input(name, "string"), "id")
        column = self.frame.column(j)
        if is_numeric(column):
            flags = str(column.dtype if isinstance(column, np.ndarray) else column.type) == "bool"
            return self.as_categories(j) if flags else self._numeric._with(name=name)

        from multiclust.estimator.words import judge  # only a table with text needs pyarrow

        words = judge(column)
        if words.kind == "number":
            rules = Input(name, missing=tuple(dict.fromkeys((*self.codes, *words.gaps))))
            if strays := [word for word in words.strays if word not in self.gap_words]:
                self.notes.append(f"Read as missing among the numbers of {name!r}: {listing(strays, 5)}.")
                # Those that are listed are gaps in SQL too, where other words are an error.
                listed = (*rules.missing, *sorted(strays)[:_MOST_STRAYS])
                return replace(rules, missing=listed, on_invalid="asMissing")
            return rules
        if words.kind == "category" or (
            self.insist and words.kind not in ("empty", "neither numbers nor text")
        ):
            return self.as_categories(j, words.gaps)
        return Role(Input(name, "string"), words.kind)

    def as_categories(self, j: int, gaps: Sequence[Value] = ()) -> Role:
        """The role of a column whose distinct values are its levels."""
        name, column = self.frame.names[j], self.frame.column(j)
        cells = np.unique(column).tolist() if isinstance(column, np.ndarray) else column.unique().to_pylist()
        words = {"" if cell is None or cell != cell else to_text(cell) for cell in cells}
        levels = tuple(sorted(words - self.gap_words - set(map(to_text, gaps)), key=_level_order))
        if len(levels) < 2:
            return Role(Input(name, "string"), "constant" if levels else "empty")
        if len(levels) > MOST_CATEGORIES:
            raise ValueError(
                f"the column {name!r} has {len(levels):,} distinct values, too many for categories "
                f"(at most {MOST_CATEGORIES:,}); take it out of columns and categorical"
            )
        rules = Input(name, "string", values=levels, on_invalid="asMissing")
        return Role(rules, None, levels, has_gaps=len(levels) < len(words))

    def by_values(self, inputs: dict[int, Input]) -> dict[int, Role]:
        """The roles of the columns of numbers. A clean table is read once."""
        table = lend(self.frame, list(inputs), [True] * len(inputs), lambda _, cell: _number_or_gap(cell))
        summaries = table.summarize()
        found: dict[int, list[float]] = {slot: [] for slot in range(len(inputs))}
        names = [rules.name for rules in inputs.values()]
        if self.find_codes:
            for code, slots in find_codes(table, [summary[1:3] for summary in summaries]).items():
                self.notes.append(
                    f"Read {to_text(code)} as missing in {counted(len(slots), 'column')} "
                    f"({listing((names[slot] for slot in slots), 3)}), as it lies far from all other values."
                )
                for slot in slots:
                    found[slot].append(code)
        roles = {}
        for slot, (j, rules) in enumerate(inputs.items()):
            rules = replace(rules, missing=(*found[slot], *rules.missing)) if found[slot] else rules
            roles[j] = self._numeric_role(j, rules, table, slot, summaries[slot])
        if coded := [role.input.name for role in roles.values() if role.categories]:
            self.notes.append(f"Read as categories, going by name and values: {listing(coded)}.")
        return roles

    def _numeric_role(self, j: int, rules: Input, table: _core.Table, slot: int, summary: Summary) -> Role:
        codes = [c for c in rules.missing if isinstance(c, float) and summary[1] <= c <= summary[2]]

        def values(count: int | None) -> Floats:
            rows = None if count is None else np.arange(min(count, table.n_rows), dtype=np.uint32)
            cells = table.select([slot]).gather(rows)[:, 0]
            return cells[~(np.isnan(cells) | np.isin(cells, codes))]

        known, low, high, whole = _core.Table(values(None)[:, None]).summarize()[0] if codes else summary
        if known and (math.isinf(low) or math.isinf(high)):
            raise ValueError(
                f"the column {rules.name!r} holds infinity; replace it, or pass missing=[inf, -inf]"
            )
        left_out = "empty" if not known else "constant" if low == high else None
        if whole and not (left_out or self.insist) and (self.frame.named or _holds_integers(self.frame, j)):
            kind = kind_of_integers(rules.name, known, high - low, values)
            if kind == "category":
                return self.as_categories(j, rules.missing)
            left_out = "id" if kind == "id" else None
        return Role(rules, left_out, None, known < table.n_rows, (known, low, high, whole))


def _holds_integers(frame: Frame, j: int) -> bool:
    column = frame.column(j)
    return isinstance(column, np.ndarray) and column.dtype.kind in "iu"


def _number_or_gap(cell: Any) -> float:
    number = None if cell is None else to_number(cell)
    return math.nan if number is None else number


def _level_order(level: str) -> tuple[float, str]:
    number = _number_or_gap(level)
    return math.inf if math.isnan(number) else number, level


def positions_of(frame: Frame, option: str, columns: Sequence[str | int]) -> set[int]:
    """The columns that an option names or numbers."""
    position: dict[str | int, int] = {name: j for j, name in enumerate(frame.names)}
    position.update((j, j) for j in range(len(frame.names)))
    if unknown := [column for column in columns if column not in position]:
        raise ValueError(
            f"there is no column {listing(unknown)} for the setting {option!r}; "
            f"the table has {listing(frame.names, 30)}"
        )
    return {position[column] for column in columns}
