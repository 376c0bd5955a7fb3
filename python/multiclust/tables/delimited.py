"""CSV, TSV and columns between spaces. Every cell is read as the text that it is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, islice
from typing import Any, BinaryIO

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from multiclust.tables.cells import decimal_mark, looks_numeric
from multiclust.tables.layout import HEAD_ROWS, Layout, find_layout
from multiclust.tables.stream import CLASS, FEWEST_ROWS, Notes, Options, Part, Stream
from multiclust.tables.text import utf8_blocks

_SEPARATORS = [",", ";", "\t", "|", " "]
#: Stands in for the separator of a file with one column.
_NO_SEPARATOR = "\x1f"
_COMMENT = re.compile(r"#(\s(?!of\b)|#|$)|```")  # "# of orders" is a name
_LONGEST_ROW = 1 << 26
_HEAD_CHARACTERS = 1 << 18
#: The separator is judged by the lines that end within this many characters, and two more.
_SNIFFED_CHARACTERS = 1 << 14


def open_delimited(file: BinaryIO, options: Options, done: Callable[[], float | None]) -> Stream:
    """Open a text file. ``done`` tells the share of it that has been read."""
    blocks = utf8_blocks(file, options.encoding)
    first = next(blocks, b"")
    head = io.TextIOWrapper(io.BytesIO(first), "utf-8", newline="")
    skipped = [line for _, line in zip(range(options.skip_rows), head, strict=False)]
    lines = _first_lines(head)
    separator = options.separator or _sniff(lines)
    rows, ends = _first_rows(lines, separator)
    layout = find_layout(rows, options.header)
    if options.separator is None:
        _check_one_column(rows, separator)
    start = ends[layout.start - 1] if layout.start else 0
    body = [row for row in rows[layout.start :] if any(row)]
    if not layout.named and options.header is None:
        layout = _named_by_comment(layout, lines[: ends[layout.start]], separator)

    notes = Notes()
    notes.add(*layout.notes)
    # ELKI's format has no header, and labels after the numbers.
    labelled = separator == " " and not layout.named
    schema = pa.schema(
        pa.field(name, pa.string(), metadata=CLASS if labelled and _holds_words(body, j) else None)
        for j, name in layout.names.items()
    )
    width = max([max(layout.names) + 1, *(n for n, _ in Counter(map(len, body)).most_common(1))])
    parser = _Parser(separator, width, list(layout.names), schema, labelled, notes)
    rest = first[len("".join([*skipped, *lines[:start]]).encode()) :]
    # Each part has a cost for every column, so those of a wide table take several blocks.
    size = min(FEWEST_ROWS * len(lines[-1]), _LONGEST_ROW)
    pieces = _whole_rows(_at_least(size, chain([rest], blocks)), separator, len(skipped) + start + 1)
    parts = (Part(partial(parser.parse, block, line), done()) for block, line in pieces)
    decimal = options.decimal or decimal_mark(row[j] for row in body for j in layout.names if j < len(row))
    if decimal is None and separator in (",", " "):
        decimal = "."
    return Stream(
        schema, parts, layout.named, True, decimal, separator if separator in ";\t|" else ",", notes
    )


def _first_lines(text: Iterable[str]) -> list[str]:
    """Enough lines to judge the layout by; fewer if they are long."""
    lines, count, size = [], 0, 0
    for line in text:
        lines.append(line)
        if line.strip() and not _COMMENT.match(line):
            count, size = count + 1, size + len(line)
        if count >= HEAD_ROWS or (count >= 12 and size > _HEAD_CHARACTERS):
            break
    return lines


def _sniff(lines: list[str]) -> str:
    sample = [line.strip("\r\n\0 ").replace("\0", "") for line in lines if not _COMMENT.match(line)]
    sample = list(islice(filter(None, sample), 30))
    count = 2 + sum(end < _SNIFFED_CHARACTERS for end in accumulate(map(len, sample)))
    dialect = clevercsv.Detector().detect("\n".join(sample[:count]), _SEPARATORS)
    if dialect is None:
        raise ValueError("the separator of the columns is unclear; name it, as in separator=';'")
    return dialect.delimiter or _NO_SEPARATOR


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and the number of lines up to its end."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield row, reader.line_num
    except csv.Error as error:
        raise ValueError(f"a row cannot be read ({error}); look for a quote that is not closed") from None


def _first_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    pairs = list(_split(("" if _COMMENT.match(line) else line for line in lines), separator))
    return [row for row, _ in pairs], [end for _, end in pairs]


def _check_one_column(rows: list[list[str]], separator: str) -> None:
    """Refuse a file that may as well be a single column whose cells hold the separator."""
    first, *others = [row for row in rows if row]
    if separator == " " and others:
        only_names = len(first) > 1 and all(len(row) == 1 for row in others)
        if only_names or True not in looks_numeric([cell for row in others for cell in row]):
            raise ValueError(
                f"{' '.join(first if only_names else others[0])[:40]!r} may be one cell or several; "
                "give separator=',' for one, or separator=' ' for several"
            )
    pairs = [row for row in others if len(row) == 2]
    if (
        separator == ","
        and len(first) == 1
        and pairs
        and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(r)) for r in others)
    ):
        raise ValueError(
            f"{','.join(pairs[0])!r} under {first[0]!r} may be one number or two; "
            "give separator=';' for one, or separator=',' for two"
        )


def _named_by_comment(layout: Layout, lines: list[str], separator: str) -> Layout:
    """Takes the names from a comment right above the data, as ``numpy.savetxt`` writes them."""
    if len(lines) > 1 and lines[-2].startswith("# "):
        names = [name.strip() for name in next(_split([lines[-2][2:]], separator))[0]]
        if len(set(names)) == len(names) == len(layout.names) > 1:
            return replace(layout, names=dict(zip(layout.names, names, strict=True)), named=True, notes=())
    return layout


def _holds_words(rows: list[list[str]], column: int) -> bool:
    return True not in looks_numeric([row[column] for row in rows if column < len(row)])


def _at_least(size: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The blocks, joined into ones of at least this size. The last is joined to the one before it.

    So a footer is seen together with the rows above it.
    """
    held: list[bytes] = []
    for block in blocks:
        held.append(block)
        if len(held) > 2 and sum(map(len, held[:-2])) >= size:
            yield b"".join(held[:-2])
            del held[:-2]
    yield b"".join([*held, b"\n"])


def _whole_rows(blocks: Iterable[bytes], separator: str, line: int) -> Iterator[tuple[bytes, int]]:
    """Whole lines, cut between rows and never inside quotes, with the number of each piece's first."""
    inside = b"[^%s\r\n]" % re.escape(separator.encode())
    closed = re.compile(b'(?:[^"]++|(?<=%s)"|"(?:[^"]++|"")*+")*+' % inside)
    rest = b""
    for block in blocks:
        text = rest + block
        newline = b"\n" if b"\n" in text else b"\r"
        end = text.rfind(newline) + 1
        # A lone quote after other text closes a cell or is part of one. Any other calls for a scan.
        last = text.rfind(b'"', 0, end)
        if last == 0 or (last > 0 and text[last - 1] in b'"\r\n' + separator.encode()):
            while end and (match := closed.match(text, 0, end)) and match.end() < end:
                end = text.rfind(newline, 0, match.end()) + 1
        if end:
            yield text[:end], line
            line += int(np.count_nonzero(np.frombuffer(text, np.uint8, end) == ord(newline)))
        rest = text[end:]
        if len(rest) > _LONGEST_ROW:
            break
    if rest:
        raise ValueError(f"the row in line {line} does not end; look for a quote that is not closed")


@dataclass(frozen=True)
class _Parser:
    """Turns whole rows into a table of text."""

    separator: str
    width: int
    kept: list[int]
    schema: Any
    #: Whether words beyond the last column belong to it.
    labelled: bool
    notes: Notes

    def parse(self, text: bytes, line: int) -> Any:
        columns = None
        if not self._is_irregular(text):
            with suppress(pa.ArrowInvalid):
                columns = self._even_rows(text)
        return pa.table(columns or self._uneven_rows(text, line), schema=self.schema)

    def _is_irregular(self, text: bytes) -> bool:
        if self.separator == " ":
            return text.startswith(b" ") or any(odd in text for odd in (b"#", b"\t", b"  ", b"\n "))
        return (b" " in text and b'"' in text and self.separator.encode() + b' "' in text) or (
            b"#" in text and (text.startswith(b"# ") or b"\n# " in text)
        )

    def _even_rows(self, text: bytes) -> list[Any]:
        names = [str(j) for j in range(self.width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[j] for j in self.kept],
                check_utf8=False,
            ),
        )
        return list(table.columns)

    def _uneven_rows(self, text: bytes, line: int) -> list[Any]:
        rows, needed, cut_short = [], self.kept[-1] + 1, False
        for row, end in _split(io.StringIO(text.decode(), newline=""), self.separator):
            remark = row and _COMMENT.match(row[0]) and (self.separator == " " or len(row) != self.width)
            if remark or (len(row) < needed and not "".join(row).strip()):
                continue
            if self.labelled and len(row) > needed and self.schema[-1].metadata:
                row[needed - 1 :] = [" ".join(row[needed - 1 :])]
            if needed == self.width and "".join(row[needed:]).strip():
                raise ValueError(
                    f"line {line + end - 1} has {len(row)} fields, but the table has {needed}; put text that "
                    f"holds {self.separator!r} in quotes, or give separator= or skip_rows="
                )
            cut_short |= len(row) < needed
            if cut_short and len(row) > needed // 2:  # the shortest rows at the end may be a footer
                self.notes.add("Some rows end early; their last cells were read as missing.")
                cut_short = False
            rows.append(row + [""] * (needed - len(row)))
        return [pa.array([row[j] for row in rows], pa.string()) for j in self.kept]
