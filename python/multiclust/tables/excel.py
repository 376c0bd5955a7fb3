"""Spreadsheets."""

from typing import Any

import fastexcel
import pyarrow as pa
import pyarrow.compute as pc

from multiclust._messages import listing
from multiclust.tables.cells import decimal_mark
from multiclust.tables.layout import HEAD_ROWS, find_layout
from multiclust.tables.stream import Notes, Options, Stream


def open_excel(content: bytes, options: Options) -> Stream:
    """Open a sheet: the one that is asked for, or else the one with the most cells."""
    try:
        return _open(fastexcel.read_excel(content), options)
    except fastexcel.FastExcelError as error:
        raise ValueError(f"the file is no readable spreadsheet ({str(error).splitlines()[0]})") from None


def _open(book: fastexcel.ExcelReader, options: Options) -> Stream:
    notes = Notes()
    sheet = _choose_sheet(book, options.sheet, notes)

    def load(skip: int, **settings: Any) -> Any:
        return book.load_sheet(sheet, header_row=None, skip_rows=options.skip_rows + skip, **settings)

    head = load(0, n_rows=HEAD_ROWS, dtypes="string")
    columns = [column.to_pylist() for column in head.to_arrow().columns]
    rows = [[cell or "" for cell in row] for row in zip(*columns, strict=True)]
    layout = find_layout(rows, options.header)
    notes.add(*layout.notes)
    if layout.start < len(rows):
        body = load(layout.start, schema_sample_rows=None).to_arrow()
    else:
        body = head.to_arrow()[:0]
    table = pa.table({name: _narrowed(body.column(j)) for j, name in layout.names.items()})
    texts = (
        column[:HEAD_ROWS].drop_null().to_pylist() for column in table.columns if column.type == pa.string()
    )
    decimal = options.decimal or decimal_mark(cell for cells in texts for cell in cells) or "."
    return Stream.of(table, named=layout.named, raw=True, decimal=decimal, notes=notes)


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | int | None, notes: Notes) -> str:
    names = book.sheet_names
    if wanted in names:
        return str(wanted)
    if wanted is not None:
        if not str(wanted).isdecimal() or int(wanted) >= len(names):
            raise ValueError(f"sheet must be one of {listing(names)} or a position from 0, not {wanted!r}")
        return names[int(wanted)]
    if len(names) == 1:
        return names[0]
    sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in names]
    largest = max(sheets, key=lambda sheet: (sheet.visible == "visible", sheet.total_height * sheet.width))
    notes.add(f"Read the sheet {largest.name!r}, the largest of {listing(names)}.")
    return largest.name


def _narrowed(column: Any) -> Any:
    """A spreadsheet has only floats and instants. Whole ones become integers, and dates or seconds."""
    if pa.types.is_timestamp(column.type):
        for unit, kind in (("day", pa.date32()), ("second", pa.timestamp("s"))):
            if pc.floor_temporal(column, unit=unit).equals(column):
                return column.cast(kind)
    if pa.types.is_null(column.type):
        return column.cast(pa.float64())
    if pa.types.is_floating(column.type):
        whole = pc.and_(pc.equal(column, pc.trunc(column)), pc.less(pc.abs(column), 2.0**53))
        return column.cast(pa.int64()) if pc.all(whole).as_py() else column
    return column
