"""Scores a file of any size. Reading, scoring and writing overlap, on a few parts at a time."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from multiclust._frame import Frame
from multiclust._messages import counted, listing
from multiclust._runtime import running
from multiclust._types import PathLike
from multiclust.model import Model
from multiclust.tables import cells
from multiclust.tables.layout import distinct_names
from multiclust.tables.matching import Matching
from multiclust.tables.reading import typed_column
from multiclust.tables.stream import Part, Stream, in_order, part_rows
from multiclust.tables.totals import Sums, total_label
from multiclust.tables.writing import CsvStyle, format_of, open_writer

#: A wide result is computed for fewer rows at a time, so that it has about this many cells.
_RESULT_CELLS = 1 << 22


@dataclass(frozen=True)
class Results:
    """The columns that scoring adds: a label for each view, and whatever else is asked for."""

    model: Model
    names: bool = False
    distances: bool = False
    memberships: bool = False
    outputs: bool = False

    def of(self, frame: Frame) -> tuple[list[tuple[str, Any]], dict[int, int]]:
        """The named columns for some rows, and the count of invalid rows by the field to blame."""
        model, scorer = self.model, self.model._scoring.scorer
        table = model._scoring.pipeline.table(frame)
        labels, invalid = scorer.labels(table)
        columns = []
        for view, label in zip(model.views, labels.T, strict=True):
            if self.names:
                names = pa.array([cluster.name for cluster in view.clusters], pa.string())
                columns.append((view.name, names.take(pa.array(label, mask=label < 0))))
            else:
                columns.append((view.name, pa.array(label)))
        if self.memberships:
            starts, clusters = scorer.assign(table)[0].csr()
            flags = np.zeros((len(model.clusters), frame.n_rows), np.int8)
            flags[clusters, np.repeat(np.arange(frame.n_rows), np.diff(starts))] = 1
            columns += self._per_cluster("in", flags)
        if self.distances:
            columns += self._per_cluster(str(model.measure.kind), scorer.distances(table)[0].T)
        if self.outputs:
            fields = model._outputs.evaluate(frame)[0]
            columns += [(field.name, fields[field.name]) for field in model.output_fields if field.final]
        return columns, invalid

    def _per_cluster(self, what: str, values: Any) -> list[tuple[str, Any]]:
        names = (f"{v.name}_{what}_{label}" for v in self.model.views for label in range(len(v.clusters)))
        return [(name, pa.array(row, from_pandas=True)) for name, row in zip(names, values, strict=True)]

    def rows_at_once(self) -> int:
        """How many rows keep the result small."""
        width = len(self.model.views) + len(self.model.clusters) * (self.distances + self.memberships)
        return max(256, _RESULT_CELLS // width)


def column_types(stream: Stream, threads: int) -> list[Any]:
    """For each column of a raw table, the one type that holds all its cells."""

    def types(part: Part) -> list[Any]:
        table = part.load()
        columns = (typed_column(table, j, stream) for j in range(table.num_columns))
        return [column.type if column.null_count < len(column) else None for column in columns]

    found = list(set(map(tuple, in_order(types, stream.parts, threads))))
    kinds = [{row[j] for row in found} - {None} for j in range(len(stream.schema))]
    return [
        pa.float64() if seen == {pa.int64(), pa.float64()} else seen.pop() if len(seen) == 1 else field.type
        for seen, field in zip(kinds, stream.schema, strict=True)
    ]


class _Scored(NamedTuple):
    table: Any
    frame: Frame
    #: The table and its results, ready to be written.
    content: Any
    refused: dict[int, int]
    #: The number of empty rows that were cut from the end of the part.
    empty_after: int
    done: float | None


def score_stream(
    results: Results,
    stream: Stream,
    path: PathLike | None,
    *,
    types: list[Any] | None,
    escape_formulas: bool,
    threads: int,
    report: Callable[[int, float | None], None],
) -> None:
    """Write the table with its results to a file, or to standard output.

    The columns of a raw table get ``types``, or else stay as they were typed. ``report`` is told
    the number of rows in each part that is written, and the share of the whole that is done.
    """
    matching = Matching(results.model, stream)
    added = [
        (name, column.type) for name, column in results.of(matching.frame(stream.schema.empty_table()))[0]
    ]
    kept = list(zip(stream.schema.names, types or stream.schema.types, strict=True))
    names = distinct_names([*dict.fromkeys(stream.schema.names), *(name for name, _ in added)])[-len(added) :]
    if moved := [name for name, (wanted, _) in zip(names, added, strict=True) if name != wanted]:
        stream.notes.add(f"Some names were taken, so results are in {listing(moved)}.")
    schema = pa.schema([*kept, *zip(names, (kind for _, kind in added), strict=True)])
    separator = "\t" if format_of(path) == "tsv" else stream.separator
    if separator == "\t" and str(path).lower().endswith((".csv", ".csv.gz")):
        separator = ";" if stream.decimal == "," else ","
    style = CsvStyle(separator, "," if stream.decimal == "," and separator != "," else ".", escape_formulas)
    invalid: Counter[int] = Counter()
    sums = Sums()
    waiting = 0  # empty rows, which belong to the table only if a value follows them

    def pieces(part: Part) -> list[Part]:
        if results.rows_at_once() >= _RESULT_CELLS // 16:
            return [part]
        table, size = part.load(), results.rows_at_once()
        return [Part(table.slice(at, size).combine_chunks, part.done) for at in range(0, len(table), size)]

    def encode(table: Any, frame: Frame) -> tuple[Any, dict[int, int]]:
        with running(1):
            columns, refused = results.of(frame)
        own = [_as_type(table, j, kind, stream) for j, (_, kind) in enumerate(kept)]
        return writer.encode(pa.table([*own, *(column for _, column in columns)], schema=schema)), refused

    def score(part: Part) -> _Scored:
        whole = part.load()
        table = _up_to_last_value(whole) if stream.raw else whole
        frame = matching.frame(table)
        return _Scored(table, frame, *encode(table, frame), len(whole) - len(table), part.done)

    def emit(content: Any, refused: dict[int, int], n_rows: int, done: float | None) -> None:
        writer.write(content)
        invalid.update(refused)
        report(n_rows, done)

    def write(scored: _Scored) -> None:
        nonlocal waiting
        table, frame, content, refused, empty_after, done = scored
        while waiting and len(table):
            empty = _empty_rows(table.schema, min(waiting, results.rows_at_once(), part_rows(len(schema))))
            emit(*encode(empty, matching.frame(empty)), len(empty), done)
            waiting -= len(empty)
        waiting += empty_after
        if stream.raw and sums.add(map(frame.column, matching.read)) and (label := total_label(table)):
            stream.notes.add(f"The row {label!r} adds up the others, and was scored as an empty row.")
            blanked = pa.concat_tables([table[:-1], _empty_rows(table.schema, 1)])
            content, refused = encode(table, matching.frame(blanked))
        if len(table):
            emit(content, refused, len(table), done)

    parts = (piece for part in stream.parts for piece in pieces(part))
    with open_writer(path, schema, style) as writer, closing(in_order(score, parts, threads)) as scored:
        for _ in in_order(write, scored, 1):
            pass
    if waiting:
        stream.notes.add(f"Skipped {counted(waiting, 'empty row')} below the table.")
    if invalid:
        results.model._scoring.warn(invalid)


def _up_to_last_value(table: Any) -> Any:
    filled = cells.filled_rows(table)
    return table if filled is None else table[: np.flatnonzero(filled).max(initial=-1) + 1]


def _empty_rows(schema: Any, count: int) -> Any:
    return pa.table([pa.nulls(count, kind) for kind in schema.types], schema=schema)


def _as_type(table: Any, j: int, kind: Any, stream: Stream) -> cells.Column:
    column = table.column(j)
    return column if column.type == kind else typed_column(table, j, stream).cast(kind, safe=False)
