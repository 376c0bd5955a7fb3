"""Reads a whole table, and gives each column its type."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from multiclust import _core
from multiclust._messages import counted
from multiclust.tables import cells
from multiclust.tables.footers import Sums, footer_note, rows_above_footer, total_label
from multiclust.tables.sources import Source, open_table
from multiclust.tables.stream import PART_CELLS, Options, Stream, in_order


def read_table(
    source: Source,
    *,
    separator: str | None = None,
    decimal: cells.Mark | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
) -> Any:
    """Read a table as it was saved, into a ``pyarrow.Table``.

    The format is told by the file's first bytes: CSV, TSV or columns between spaces (ELKI's
    format), ARFF, xlsx, Parquet, Arrow or ``.npy``, also compressed. Titles, footers, empty rows and
    empty margins are skipped; the logger ``multiclust`` says what was. Every option is found out from
    the file unless it is given.

    Parameters
    ----------
    source : path, "-" or binary file
        "-" is standard input. A folder, a pattern or a list of Parquet files is one table.
    separator : str, optional
        The character between columns. A space stands for any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark of numbers such as 1,234 that can be read in two ways.
    encoding : str, optional
        Needed for text that is not UTF-8, UTF-16 or Windows-1252.
    header : bool, optional
        Whether a row holds the names. Without one they are ``x0``, ``x1``, ...
    skip_rows : int
        Lines to pass over before looking for the table.
    sheet : str or int, optional
        The name of a spreadsheet's sheet, or its position from 0. By default the largest.

    Raises
    ------
    ValueError
        If the file is damaged, or can be read in two ways. The message names the option to give.
    """
    with open_table(source, Options(separator, decimal, encoding, header, skip_rows, sheet)) as stream:
        return read_all(stream)


def read_all(stream: Stream, keep_empty_rows: bool = False) -> Any:
    """The rest of an open table, with its text turned into what it stands for."""
    threads = _core.allowed_threads()
    table = stream.read(threads)
    if not stream.raw:
        return table
    if (end := rows_above_footer(table)) < len(table):
        stream.notes.add(footer_note(table[end:]))
        table = table[:end]
    if not keep_empty_rows and (filled := cells.filled_rows(table)) is not None:
        stream.notes.add(f"Skipped {counted(len(table) - pc.sum(filled).as_py(), 'empty row')}.")
        table = table.filter(filled)
    label = total_label(table)
    if label and Sums().add(typed_column(table, j, stream) for j in range(table.num_columns)):
        stream.notes.add(f"Skipped the last row, {label!r}, which adds up the others.")
        table = table.slice(0, len(table) - 1)

    def typed_run(run: Iterable[int]) -> list[Any]:
        return [typed_column(table, j, stream) for j in run]

    # Short columns go to a thread in runs, since handing one over costs as much as converting it.
    positions, step = range(table.num_columns), 1 + PART_CELLS // 8 // max(1, len(table))
    runs = (positions[start : start + step] for start in positions[::step])
    columns = [column for run in in_order(typed_run, runs, threads) for column in run]
    fields = (field.with_type(column.type) for field, column in zip(table.schema, columns, strict=True))
    return pa.table(columns, schema=pa.schema(fields))


def typed_column(table: Any, j: int, stream: Stream) -> Any:
    """One column of a raw table, in the type that its cells show."""
    column = table.column(j)
    return cells.typed(column, table.field(j).name, stream.decimal) if cells.is_text(column) else column
