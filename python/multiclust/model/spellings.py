"""Finds a listed category however a reader of tables has spelled it.

Readers disagree on whether a category is 2, 2.0 or "2", on "Yes" and true, and on blanks around
it. Where an unknown category would pass as a gap, with no warning, all of these must find it.
"""

import unicodedata

from multiclust.model.inputs import Input, to_number

#: Pairs of words that databases read as true and false.
_TRUTH_WORDS = ({"yes": 1.0, "no": 0.0}, {"y": 1.0, "n": 0.0}, {"t": 1.0, "f": 0.0})


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def spellings_of(column: Input) -> dict[str | float, str]:
    """The listed categories by their text, their tidied text, and the number or truth value they read as."""
    if (column.dtype, column.on_invalid) != ("string", "asMissing"):
        return {}
    levels = list(map(str, column.values))
    truths = next((pair for pair in _TRUTH_WORDS if pair.keys() == set(map(str.lower, levels))), {})
    found: dict[str | float, str] = {}
    for level in reversed(levels):
        number = truths.get(level.lower(), to_number(level, "boolean"))
        if number is not None and abs(number) < 2**53:
            found[number] = level
        found[_tidy(level)] = level
    return {**found, **{str(text): str(text) for text in (*levels, *column.missing, *column.invalid)}}


def respelled(text: str, spellings: dict[str | float, str]) -> str:
    """The category that the text stands for; the text itself if there is none."""
    if not spellings or text in spellings:
        return spellings.get(text, text)
    number = to_number(tidy := _tidy(text), "boolean")
    return spellings.get(tidy if tidy in spellings or number is None else number, text)
