"""What a column that does not hold numbers holds: numbers as text, dates, ids, prose or categories."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from multiclust.estimator.identifiers import MAX_CATEGORIES
from multiclust.tables import cells

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d)?\d\d|(19|20)\d\d-[01]\d"
    rf"|(\d\d?\.?[ -]?)?{_MONTH}[ -]?(\d\d?,? )?(\d\d)?\d\d"
)
_TIME = r"\d\d?(:\d\d(:\d\d([.,]\d+)?)?|\.\d\d\.\d\d)( ?[ap]m)?( ?(z|utc|gmt|[+-]\d\d:?(\d\d)?))?"
_DATE = rf"(?i)^(([a-z]{{3,9}},? )?({_DAY})(,?[ t]{_TIME})?|{_TIME})$"
#: With fewer distinct numbers than this, a word beside them ("1", "2", "3 or more") is a category.
_MANY_NUMBERS = 15


@dataclass(frozen=True)
class Words:
    """The verdict on a column."""

    #: "number", "category", or the reason to leave the column out.
    kind: str
    #: The column's spellings of a gap.
    gaps: tuple[str, ...] = ()
    #: The words in a column of numbers.
    strays: tuple[str, ...] = ()


def judge(column: Any) -> Words:
    """Judge a ``pyarrow.ChunkedArray`` by its distinct values."""
    if column.null_count == len(column):
        return Words("empty")
    declared = pa.types.is_dictionary(column.type)
    kind = column.type.value_type if declared else column.type
    if pa.types.is_temporal(kind):
        return Words("date")
    if kind not in (pa.string(), pa.large_string(), pa.string_view()):
        return Words("category" if declared else "neither numbers nor text")
    tally = pc.value_counts(column.cast(pa.large_string()).drop_null())
    raw, counts = tally.field("values"), tally.field("counts")

    def rows(mask: Any) -> int:
        return int(pc.sum(counts.filter(mask)).as_py() or 0)

    def gaps(tidied: Any) -> tuple[str, ...]:
        return tuple(sorted(filter(None, raw.filter(tidied.is_null()).to_pylist())))

    words = cells.tidy(raw, cells.NUMERIC_GAPS)
    numbers = pc.match_substring_regex(words, cells.PLAIN_NUMBER)
    if not declared and rows(numbers) >= max(1, cells.MOSTLY * rows(words.is_valid())):
        strays = raw.filter(pc.invert(numbers))
        if not cells.matches(words, cells.CODE) and (not len(strays) or len(raw) > _MANY_NUMBERS):
            return Words("number", gaps(words), tuple(strays.to_pylist()))

    words = cells.tidy(raw)
    known, distinct = rows(words.is_valid()), len(words) - words.null_count
    if distinct > 1 and cells.matches(words, _DATE) >= cells.MOSTLY * distinct:
        verdict = "date"
    elif distinct <= MAX_CATEGORIES and (distinct < max(3, cells.MOSTLY * known) or declared):
        verdict = "category"
    elif cells.matches(words, r"\S\s+\S+\s+\S") > distinct / 2:
        verdict = "free text"
    else:
        verdict = "id" if distinct > known / 2 else f"over {MAX_CATEGORIES} categories"
    return Words(verdict, gaps(words))
