"""Tells whole numbers that name things from whole numbers that measure them."""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np

from multiclust._types import Floats

#: A column with more distinct values than this is no category.
MAX_CATEGORIES = 50
#: Fewer rows than this are distinct by chance too often to tell anything.
_FEWEST_ROWS = 20
#: Drawn values tie about half as often as they differ by one step. So many steps without a tie
#: happen by chance once in 20,000 columns.
_STEPS_WITHOUT_A_TIE = 20
_GLANCE = 50_000

_ID_WORDS = re.compile(r"id|uid|key|no|nr|code|zip|zipcode|postcode|phone|(cust|customer|user|row|item)id")
#: These also name measurements ("price index"), so they count only if no value repeats.
_ROW_WORDS = re.compile(r"index|idx|row|number|num|serial|account|customer|user|patient|subject|unnamed")
_CATEGORY_WORDS = re.compile(
    r"category|class|type|kind|group|segment|label|channel|region|zone|country|state|city|district"
    r"|department|brand|status|gender|sex|race|species|colou?r|occupation"
)
_AMOUNT_WORDS = frozenset(
    {"n", "num", "no", "nr", "number", "count", "total", "sum", "per", "by", "in", "of"}
)


def _noun(name: str) -> str:
    """The word that says what a column holds: "id" in "CustomerID", but none in "rows per id"."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if not words or _AMOUNT_WORDS.intersection(words[:-1]) or re.search(r"\bNO\d?\b(?!\.)|NO\d", name):
        return ""  # NO and NO2 are gases
    return "id" if words[0] == "id" else words[-1]


def kind_of_integers(
    name: str, known: int, span: float, values: Callable[[int | None], Floats]
) -> Literal["id", "category", "number"]:
    """What a column of whole numbers is.

    ``span`` is its greatest value less its least, and ``values(n)`` gives the known values among
    its first n rows. They are asked for only where the name or the span leaves a doubt.
    """
    noun = _noun(name)
    named_id = _ID_WORDS.fullmatch(noun)
    if named_id or _CATEGORY_WORDS.fullmatch(noun):
        levels = len(np.unique(values(_GLANCE)))
        if levels <= MAX_CATEGORIES:
            levels = len(np.unique(values(None)))
        if levels <= min(MAX_CATEGORIES, known / 2):
            return "category"
        if named_id:
            return "id"
    if known < _FEWEST_ROWS or span + 1 < known or span > 2**53:
        return "number"
    for count in (_GLANCE, None):
        steps = np.diff(np.sort(values(count))).astype(np.int64)
        if not steps.all():
            return "number"
    smallest_steps = np.count_nonzero(steps == np.gcd.reduce(steps))
    is_id = _ROW_WORDS.fullmatch(noun) or smallest_steps >= min(_STEPS_WITHOUT_A_TIE, len(steps))
    return "id" if is_id else "number"
