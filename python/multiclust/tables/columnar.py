"""Parquet, Arrow and NumPy files, whose columns have types of their own."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from multiclust._frame import as_frame
from multiclust._messages import listing
from multiclust.tables.stream import Part, Stream, part_rows


def open_parquet(files: Sequence[Path | pa.Buffer], folder: Path | None = None) -> Stream:
    """Open files with the same columns as one table. Folders named ``key=value`` add a column."""
    keys = [_partition(file, folder) for file in files]
    schemas, n_rows = [], 0
    for file, values in zip(files, keys, strict=True):
        try:
            with pq.ParquetFile(file) as parquet:
                own = parquet.schema_arrow
                n_rows += parquet.metadata.num_rows
        except pa.ArrowInvalid as error:
            raise ValueError(
                f"{file if isinstance(file, Path) else 'the file'} is damaged or cut short ({error})"
            ) from None
        schemas.append(pa.schema([*own, *((key, pa.string()) for key in values if key not in own.names)]))
        if differing := sorted(set(schemas[0].names) ^ set(schemas[-1].names)):
            raise ValueError(f"{files[0]} and {file} differ in the columns {listing(differing)}")
    schema = pa.unify_schemas(schemas, promote_options="permissive") if len(files) > 1 else schemas[0]

    def conform(batch: Any, values: dict[str, str | None]) -> Any:
        table = pa.Table.from_batches([batch])
        for key in values.keys() - table.column_names:
            table = table.append_column(key, pa.repeat(pa.scalar(values[key], pa.string()), len(table)))
        return table if table.schema == schema else table.select(schema.names).cast(schema)

    def parts() -> Iterator[Part]:
        seen = 0
        for file, values in zip(files, keys, strict=True):
            with pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 18) as parquet:
                for batch in parquet.iter_batches(part_rows(len(schema))):
                    seen += len(batch)
                    yield Part(partial(conform, batch, values), seen / max(1, n_rows))

    return Stream(schema, parts())


def _partition(file: Path | pa.Buffer, folder: Path | None) -> dict[str, str | None]:
    steps = file.relative_to(folder).parent.parts if folder else ()
    pairs = (map(unquote, step.split("=", 1)) for step in steps if "=" in step)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def open_arrow_file(file: Any) -> Stream:
    """Open Arrow's file format (Feather 2), from a buffer or a file that can seek."""
    reader = pa.ipc.open_file(file)
    return _of_batches(reader.schema, map(reader.get_batch, range(reader.num_record_batches)))


def open_arrow_stream(file: BinaryIO) -> Stream:
    """Open Arrow's stream format."""
    reader = pa.ipc.open_stream(file)
    return _of_batches(reader.schema, reader)


def _of_batches(schema: Any, batches: Iterable[Any]) -> Stream:
    tables = (pa.Table.from_batches([batch]) for batch in batches)
    return Stream(schema, (part for table in tables for part in Stream.of(table).parts))


def open_npy(file: Path | bytes) -> Stream:
    """Open a NumPy array of one or two dimensions, or one of records."""
    array = np.load(io.BytesIO(file)) if isinstance(file, bytes) else np.load(file, mmap_mode="r")
    array = array[:, None] if array.ndim == 1 and not array.dtype.names else array

    def load(start: int, stop: int) -> Any:
        frame = as_frame(array[start:stop])
        return pa.table({name: frame.column(j) for j, name in enumerate(frame.names)})

    if array.ndim not in (1, 2):
        raise ValueError(f"a table has two dimensions, but the array has the shape {array.shape}")
    schema = load(0, 1).schema
    size = part_rows(len(schema))
    parts = (
        Part(partial(load, start, start + size), min(1.0, (start + size) / len(array)))
        for start in range(0, len(array), size)
    )
    return Stream(schema, parts, named=bool(array.dtype.names))
