"""Files that describe the same rows, a file for each source, side by side as one table."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

import pyarrow as pa

from multiclust.tables.layout import distinct_names
from multiclust.tables.reading import read_all
from multiclust.tables.sources import open_table
from multiclust.tables.stream import Options, Stream


def read_sources(paths: Sequence[str], options: Options) -> tuple[Any, list[list[str]]]:
    """The joined table, and each file's columns in it."""
    with ExitStack() as stack:
        return _joined(paths, [stack.enter_context(open_table(path, options)) for path in paths])


@contextmanager
def open_tables(paths: Sequence[str], options: Options, columns: Sequence[str]) -> Iterator[Stream]:
    """Open one table for a model with these columns.

    Several files lie side by side if the model knows most of the columns that the second one
    would add. Otherwise they hold further rows.
    """
    with ExitStack() as stack:
        opened = (stack.enter_context(open_table(path, options)) for path in paths)
        streams = list(islice(opened, 2))
        if len(streams) == 1:
            yield streams[0]
        elif 2 * len(set(columns).intersection(added := _names(streams)[1])) > len(added):
            yield Stream.of(_joined(paths, [*streams, *opened])[0])
        else:
            yield stack.enter_context(open_table(list(paths), options))


def _names(streams: Sequence[Stream]) -> list[list[str]]:
    """A column with no name is named by its place in the whole, and a repeated name gets a number."""
    own = [name if stream.named else None for stream in streams for name in stream.schema.names]
    names = iter(distinct_names(f"x{j}" if name is None else name for j, name in enumerate(own)))
    return [list(islice(names, len(stream.schema))) for stream in streams]


def _joined(paths: Sequence[str], streams: Sequence[Stream]) -> tuple[Any, list[list[str]]]:
    # A row that is empty in one source holds the place of a row in the others.
    tables = [read_all(stream, keep_empty_rows=True) for stream in streams]
    if len({len(table) for table in tables}) > 1:
        sizes = ", ".join(f"{path} has {len(table):,}" for path, table in zip(paths, tables, strict=True))
        raise ValueError(f"the sources must describe the same rows in the same order, but {sizes}")
    groups = _names(streams)
    fields = (
        field.with_name(name)
        for table, names in zip(tables, groups, strict=True)
        for field, name in zip(table.schema, names, strict=True)
    )
    return pa.table([c for table in tables for c in table.columns], schema=pa.schema(fields)), groups
