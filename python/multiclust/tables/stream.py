"""A table that arrives in parts, and the threads that work on them."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from multiclust.tables.cells import Mark

A = TypeVar("A")
B = TypeVar("B")

logger = logging.getLogger("multiclust")

#: The metadata of a field that holds known labels, and is no feature.
CLASS = {b"role": b"class"}
#: About how many cells a part holds.
PART_CELLS = 1 << 20
#: The rows of a part, however wide the table is.
FEWEST_ROWS = 1024


@dataclass(frozen=True)
class Options:
    """What the user says about a file. None is found out from the file."""

    separator: str | None = None
    decimal: Mark | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"separator must be one ASCII character, not {self.separator!r}")
        if self.skip_rows < 0:
            raise ValueError(f"skip_rows must not be negative, but is {self.skip_rows}")


class Notes:
    """Tells the user each thing once."""

    def __init__(self) -> None:
        self._told: dict[str, object] = {}

    def add(self, *notes: str) -> None:
        for note in notes:
            if self._told.setdefault(note, mine := object()) is mine:
                logger.info(note)


class Part(NamedTuple):
    """Some rows that any thread may load."""

    load: Callable[[], Any]
    #: The share of the whole that is done after this part, if that is known.
    done: float | None = None


@dataclass(frozen=True)
class Stream:
    """An open table. Its parts can be gone through once, and each loads as a ``pyarrow.Table``."""

    schema: Any
    parts: Iterable[Part]
    #: False if the names are made up.
    named: bool = True
    #: True if text is as it was typed, and may stand for numbers.
    raw: bool = False
    decimal: Mark | None = "."
    separator: str = ","
    notes: Notes = field(default_factory=Notes)

    @classmethod
    def of(cls, table: Any, **details: Any) -> "Stream":
        """The stream of a table in memory."""
        size = part_rows(table.num_columns)
        parts = [
            Part(table.slice(start, size).combine_chunks, min(1.0, (start + size) / table.num_rows))
            for start in range(0, table.num_rows, size)
        ]
        return cls(table.schema, parts, **details)

    def read(self, threads: int) -> Any:
        """All parts as one table."""
        tables = list(in_order(lambda part: part.load(), self.parts, threads))
        return pa.concat_tables(tables) if tables else self.schema.empty_table()


def part_rows(n_columns: int) -> int:
    """The number of rows in a part of a table this wide."""
    return max(FEWEST_ROWS, PART_CELLS // max(8, n_columns))


def in_order(work: Callable[[A], B], items: Iterable[A], threads: int) -> Generator[B, None, None]:
    """``map`` on threads. It runs only a few items ahead, so its memory is bounded."""
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[B]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
