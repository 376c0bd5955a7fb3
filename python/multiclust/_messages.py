"""Pieces of error messages and notes."""

from collections.abc import Iterable, Sequence
from typing import Any


def listing(items: Iterable[object], most: int = 12) -> str:
    """The items, quoted and separated by commas; a long list is cut and counted."""
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(number: int, noun: str) -> str:
    """``counted(1200, "row")`` is ``"1,200 rows"``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def check_choice(what: str, value: object, choices: Sequence[Any]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in choices:
        raise ValueError(f"{what} must be one of {listing(choices)}, not {value!r}")
