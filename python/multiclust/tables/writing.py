"""Writes a table in parts, as CSV, Parquet or Arrow."""

import gzip
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from multiclust._files import atomic_output
from multiclust._frame import as_column
from multiclust._types import PathLike
from multiclust.tables.cells import Column, Mark, is_text

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".arrow": "arrow", ".feather": "arrow", ".tsv": "tsv"}
_UNWRITABLE = (".xlsx", ".xls", ".ods", ".npy", ".arff", ".json", ".jsonl", ".zip", ".bz2", ".xz", ".zst")
_STARTS_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
#: A signed number in any local spelling, or the dash that stands for none.
_HARMLESS = r"(?i)^[+-]([$€£]?[\d.,' \x{a0}\x{202f}]*(e[+-]?\d+)?[%$€£]?|inf|infinity|nan|-)$"


def format_of(path: PathLike | None) -> str:
    """The format that a file's name asks for: "parquet", "arrow", "tsv" or "csv"."""
    name = Path(path or "").name.lower()
    if name.endswith(_UNWRITABLE):
        raise ValueError(f"cannot write {name!r}; use .csv, .tsv, .csv.gz, .parquet or .arrow")
    return _FORMATS.get(Path(name.removesuffix(".gz")).suffix, "csv")


@dataclass(frozen=True)
class CsvStyle:
    """How cells become text. Only those that need quotes get them."""

    separator: str = ","
    decimal: Mark = "."
    escape_formulas: bool = True

    def encode(self, table: Any) -> bytes:
        """The rows as lines of UTF-8."""
        if not len(table):
            return b""
        columns = [self._cells(column.combine_chunks()) for column in table.columns]
        join = pc.JoinOptions("replace", "")
        columns[-1] = pc.binary_join_element_wise(columns[-1], "", "\n", options=join)
        return _content(pc.binary_join_element_wise(*columns, self.separator, options=join))[0]

    def _cells(self, column: Column) -> Column:
        if pa.types.is_dictionary(column.type):
            return self._cells(column.dictionary).take(column.indices)
        if pa.types.is_integer(column.type):
            return column.cast(pa.string())
        if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
            text = column.cast(pa.string())
            return text if self.decimal == "." else pc.replace_substring(text, ".", ",")
        text = _as_text(column)
        if self.escape_formulas:
            text = _escaped(text)
        content, special = _content(text)[0], f'"\r\n{self.separator}'
        if not any(character.encode() in content for character in special):
            return text
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(text, f"[{special}]"), quoted, text)


def _as_text(column: Column) -> Column:
    if not is_text(column) and (pa.types.is_nested(column.type) or "binary" in str(column.type)):
        return pa.array([None if c is None else _spelled(c) for c in column.to_pylist()], pa.string())
    return column.cast(pa.string())


def _spelled(cell: object) -> str:
    return cell.hex() if isinstance(cell, bytes) else json.dumps(cell, default=str)


def _content(text: Column) -> tuple[bytes, Any]:
    """The bytes of all cells, end to end, and where each cell begins and ends."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return data[bounds[0] : bounds[-1]].to_pybytes() if data else b"", bounds - bounds[0]


def _escaped(text: Column) -> Column:
    """The cells, with an apostrophe before each that a spreadsheet would run as a formula."""
    content, bounds = _content(text)
    if not content:
        return text
    first = np.frombuffer(content, np.uint8).take(bounds[:-1], mode="clip")
    suspect = pa.array(_STARTS_FORMULA.take(first) & (bounds[1:] > bounds[:-1]))
    suspects = text.filter(suspect)
    with suppress(pa.ArrowInvalid):
        suspects.cast(pa.float64())  # usually they are all negative numbers, and this is the quickest test
        return text
    marked = pc.binary_join_element_wise("'", suspects, "")
    safe = pc.if_else(pc.match_substring_regex(suspects, _HARMLESS), suspects, marked)
    return pc.replace_with_mask(text, suspect, safe)


class Writer(NamedTuple):
    """``encode`` may run on many parts at once; ``write`` takes its results in order."""

    encode: Callable[[Any], Any]
    write: Callable[[Any], object]


@contextmanager
def open_writer(path: PathLike | None, schema: Any, style: CsvStyle) -> Iterator[Writer]:
    """Write to a file, which appears only when it is complete, or to standard output."""
    kind = format_of(path)
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if path is None else stack.enter_context(atomic_output(path))
        if path is not None and os.fspath(path).lower().endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 4, file, mtime=0))
        if kind in ("csv", "tsv"):
            file.write(style.encode(pa.table([[name] for name in schema.names], schema.names)))
            yield Writer(style.encode, file.write)
            file.flush()
            return
        import pyarrow.parquet as pq

        def encode(table: Any) -> Any:
            columns = map(as_column, table.columns)
            # An Arrow file cannot change a dictionary between parts.
            return pa.table(list(columns if kind == "parquet" else map(_decoded, columns)), schema.names)

        # The fields' metadata holds the types that only pandas knows, such as periods.
        kinds = encode(schema.empty_table()).schema.types
        written = pa.schema(
            field.with_type(kind).with_nullable(True) for field, kind in zip(schema, kinds, strict=True)
        )
        if kind == "parquet":
            # Measured values rarely repeat, and trying a dictionary on them costs more than all else.
            repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
            writer = pq.ParquetWriter(file, written, use_dictionary=repeating)
        else:
            writer = pa.ipc.new_file(file, written)
        yield Writer(encode, stack.enter_context(writer).write_table)


def _decoded(column: Column) -> Column:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
