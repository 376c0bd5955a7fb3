"""What the text in a column stands for: numbers in any local spelling, truth values, words or gaps."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Mark: TypeAlias = Literal[".", ","]
#: A ``pyarrow.Array`` or ``ChunkedArray``.
Column: TypeAlias = Any

#: Spellings of a gap, in lower case.
GAPS = ("", "?", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "\\n", "#n/a", "#na")
#: These can name a category, and are gaps only among numbers.
NUMERIC_GAPS = (
    *GAPS,
    *("-", "--", "–", "—", ".", "..", "...", "none", "nil", "missing", "unknown", "n.d."),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
#: A column with a greater share of numbers is one of numbers with some stray words.
MOSTLY = 0.9
#: The cells that are looked at before a whole column is.
GLANCE = 200

PLAIN_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
#: Digits that are a code: a number would lose their leading zeros, or their last places.
CODE = r"^(0\d+|\d{19,})$"
_MAY_BE_PLAIN = re.compile(r"(?i)[\d.e+-]*|[+-]?(nan|inf|infinity)")


def _number_pattern(mark: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(([{group}]\d{{2,3}})*[{group}]\d{{3}}|([ '’]\d{{3}})+)"
    return rf"(?i)^[+-]?((({whole})([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)$"


_NUMBER: dict[Mark, str] = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_ORNAMENTS = (
    ("−", "-"),
    (r"^([+(-]?) ?[$€£¥₹] ?", r"\1"),
    (r" ?[$€£¥₹%](\)?)$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,' ]+)-$", r"-\1"),
)


def matches(column: Column, pattern: str) -> int:
    """How many cells match."""
    return int(pc.sum(pc.match_substring_regex(column, pattern)).as_py() or 0)


def is_text(column: Column) -> bool:
    """Whether a column holds strings."""
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def tidy(column: Column, gaps: Iterable[str] = GAPS) -> Column:
    """Text without the spaces around it, in one Unicode form, and with nulls for gaps."""
    if not pc.all(pc.string_is_ascii(column), min_count=0).as_py():
        column = pc.replace_substring(pc.utf8_normalize(column, "NFC"), "\xa0", " ")
    column = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.is_in(pc.ascii_lower(column), pa.array(gaps, pa.string())), None, column)


def _bare(column: Column) -> Column:
    """Tidy cells without currency and per cent signs, and with a plain minus in front."""
    if matches(column, r"[^\d.,eE+-]|-$"):
        column = pc.utf8_normalize(column, "NFKC")
        for pattern, replacement in _ORNAMENTS:
            column = pc.replace_substring_regex(column, pattern, replacement)
    return column


def looks_numeric(cells: list[str]) -> list[bool | None]:
    """For each cell: True for a number in any spelling, None for a gap, False for a word."""
    bare = _bare(tidy(pa.array(cells, pa.string()), NUMERIC_GAPS))
    return list(pc.or_(*(pc.match_substring_regex(bare, p) for p in _NUMBER.values())).to_pylist())


def _evident_mark(bare: Column) -> Mark | None:
    points, commas = (matches(bare, pattern) for pattern in _NUMBER.values())
    return None if points == commas else "." if points > commas else ","


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark that these cells show, if any does: 1,5 does, but 1,500 does not."""
    marked = list(islice(filter(re.compile(r"[.,]\d").search, cells), 10 * GLANCE))
    return _evident_mark(_bare(tidy(pa.array(marked, pa.string()))))


def _cast(column: Column) -> Column | None:
    """The numbers, if all cells are plain ones or empty."""
    # A cast is slow to fail, so one cell and then a few are looked at first.
    first = (len(column) and column[0].as_py()) or ""
    if not _MAY_BE_PLAIN.fullmatch(first):
        return None
    column = _empty_as_null(column)
    for kind in (pa.float64(),) if "." in first else (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            if len(column) > 10 * GLANCE:
                column[:GLANCE].cast(kind)
            numbers = column.cast(kind)
            if kind == pa.float64() and pc.any(gaps := pc.is_nan(numbers)).as_py():
                return pc.if_else(gaps, None, numbers)
            return numbers
    return None


def _empty_as_null(column: Column) -> Column:
    """The same text, not copied, with nulls for its empty cells."""
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array(list(map(_empty_as_null, column.chunks)), column.type)
    if column.type != pa.string() or column.null_count or column.offset or not len(column):
        return column
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(column) + 1)
    if (filled := bounds[1:] != bounds[:-1]).all():
        return column
    validity = pa.py_buffer(np.packbits(filled, bitorder="little"))
    return pa.StringArray.from_buffers(len(column), offsets, data, validity)


def as_numbers(column: Column, name: str, decimal: Mark | None) -> Column:
    """The column as numbers or, if it also holds words, as text with its numbers spelled plainly.

    ``decimal`` is the file's decimal mark. It settles what the column's own cells leave open.
    """
    if decimal == "." and (numbers := _cast(column)) is not None:
        return numbers
    words = tidy(column, NUMERIC_GAPS)
    if decimal == "." and (numbers := _cast(words)) is not None:
        return numbers
    bare = _bare(words)
    mark = _evident_mark(bare) or decimal
    valid = pc.match_substring_regex(bare, _NUMBER[mark or "."])
    if mark is None and len(
        unclear := bare.filter(pc.and_(valid, pc.match_substring_regex(bare, r"^[^.,]*[.,]\d{3}$")))
    ):
        raise ValueError(
            f"{unclear[0].as_py()!r} in the column {name!r} may have a decimal mark or a thousands mark; "
            "give the file's decimal mark with decimal='.' or decimal=','"
        )
    plain = pc.replace_substring_regex(bare, r"^\+|[ '’.]" if mark == "," else r"^\+|[ '’,]", "")
    plain = pc.if_else(valid, pc.replace_substring(plain, ",", "."), words)
    numbers = _cast(plain) if pc.all(valid, min_count=0).as_py() else None
    return plain if numbers is None else numbers


def _has_codes(column: Column, numbers: Column) -> bool:
    if pa.types.is_floating(numbers.type) and "." in (column[0].as_py() or ""):
        return False
    if pa.types.is_floating(numbers.type) and (pc.max(numbers).as_py() or 0) < 2**63:
        return False
    if pa.types.is_integer(numbers.type):
        column = column.filter(pc.and_(pc.starts_with(column, "0"), pc.not_equal(numbers, 0)))
        return len(column) > 0
    return matches(column, r"\D") == 0


def _begins_with_numbers(column: Column) -> bool:
    glance = looks_numeric(column[:GLANCE].to_pylist())
    return glance.count(True) >= glance.count(False)


def typed(column: Column, name: str, decimal: Mark | None) -> Column:
    """A column of text as integers, floats, truth values or tidy text, whichever loses nothing."""
    numbers = _cast(column) if decimal == "." else None
    if numbers is None and _begins_with_numbers(column):
        numbers = as_numbers(column, name, decimal)
    if numbers is not None:
        if numbers.null_count == len(numbers):
            return pa.nulls(len(column), pa.float64())
        if not is_text(numbers) and not _has_codes(column, numbers):
            return numbers
        if is_text(numbers) and matches(numbers, PLAIN_NUMBER) >= MOSTLY * (len(column) - numbers.null_count):
            return numbers
    words = tidy(column)
    with suppress(pa.ArrowInvalid):
        words[:GLANCE].cast(pa.bool_())
        return words.cast(pa.bool_())
    return words


def filled_rows(table: Any) -> Column | None:
    """A mask of the rows in which some cell is neither null nor blank, or None if that is all of them."""
    empty = None
    for column in table.columns:
        blank = column.is_null()
        if column.type == pa.string():
            blank = pc.or_kleene(blank, pc.or_(pc.equal(column, ""), pc.ascii_is_space(column)))
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return None
    return pc.invert(empty)
