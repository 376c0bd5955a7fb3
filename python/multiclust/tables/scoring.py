"""Scores a file of any size. Reading, scoring and writing overlap, on a few parts at a time."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from multiclust._frame import Frame
from multiclust._messages import listing
from multiclust._runtime import running
from multiclust._types import PathLike
from multiclust.model import Model
from multiclust.tables import cells
from multiclust.tables.footers import Sums, footer_note, rows_above_footer, total_label
from multiclust.tables.layout import distinct_names
from multiclust.tables.matching import Matching
from multiclust.tables.reading import typed_column
from multiclust.tables.stream import Part, Stream, in_order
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


class TypeChanged(Exception):
    """A part of a raw table does not fit the types that its first rows showed."""


class Types(NamedTuple):
    """For each column of a raw table, the one type that holds its cells."""

    kinds: list[Any]
    #: False if only the first rows were looked at.
    certain: bool


def column_types(stream: Stream, threads: int, certain: bool) -> Types:
    """Unless ``certain``, reading stops as soon as every column has shown a value."""

    def shown(table: Any) -> set[tuple[int, Any]]:
        columns = (typed_column(table, j, stream) for j in range(table.num_columns * bool(len(table))))
        return {(j, column.type) for j, column in enumerate(columns) if column.null_count < len(column)}

    def in_part(part: Part) -> tuple[set[tuple[int, Any]], set[tuple[int, Any]]]:
        end = rows_above_footer(table := part.load())
        return shown(table[:end]), shown(table[end:])

    seen: list[set[Any]] = [set() for _ in stream.schema]
    last_footer: set[tuple[int, Any]] = set()
    for body, footer in in_order(in_part, stream.parts, threads) if certain else map(in_part, stream.parts):
        for j, kind in body and body | last_footer:
            seen[j].add(kind)
        last_footer = footer if body else footer | last_footer
        if not certain and all(seen):
            break
    kinds = [
        pa.float64() if some == {pa.int64(), pa.float64()} else some.pop() if len(some) == 1 else field.type
        for some, field in zip(seen, stream.schema, strict=True)
    ]
    return Types(kinds, certain)


class _Scored(NamedTuple):
    table: Any
    frame: Frame
    #: The table and its results, ready to be written.
    content: Any
    refused: dict[int, int]


def score_stream(
    results: Results,
    stream: Stream,
    path: PathLike | None,
    *,
    types: Types | None,
    escape_formulas: bool,
    threads: int,
    report: Callable[[int, float | None], None],
) -> None:
    """Write the table with its results to a file, or to standard output.

    The columns of a raw table get ``types``, or else stay as they were typed. A cell that belies
    uncertain types raises `TypeChanged`. ``report`` is told the number of rows in each part that is written,
    and the share of the whole that is done.
    """
    matching = Matching(results.model, stream)
    added = [
        (name, column.type) for name, column in results.of(matching.frame(stream.schema.empty_table()))[0]
    ]
    kinds = types.kinds if types else stream.schema.types
    kept = [field.with_type(kind) for field, kind in zip(stream.schema, kinds, strict=True)]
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
    footers: list[Any] = []  # they belong to the table only if more of it follows

    def pieces(part: Part) -> list[Part]:
        if results.rows_at_once() >= _RESULT_CELLS // 16:
            return [part]
        table, size = part.load(), results.rows_at_once()
        return [Part(table.slice(at, size).combine_chunks, part.done) for at in range(0, len(table), size)]

    def scored(table: Any, blank_last: bool = False) -> _Scored:
        own = [_as_type(table, j, types, stream) for j in range(len(kept))] if types else table.columns
        if blank_last:
            frame = matching.frame(pa.concat_tables([table[:-1], _empty_row(table.schema)]))
        else:
            frame = matching.frame(table, own)
        with running(1):
            columns, refused = results.of(frame)
        content = writer.encode(pa.table([*own, *(column for _, column in columns)], schema=schema))
        return _Scored(table, frame, content, refused)

    def score(part: Part) -> tuple[_Scored, Any, float | None]:
        table = part.load()
        end = rows_above_footer(table) if stream.raw else len(table)
        return scored(table[:end]), table[end:], part.done

    def emit(rows: _Scored, done: float | None) -> None:
        writer.write(rows.content)
        invalid.update(rows.refused)
        report(len(rows.table), done)

    def write(found: tuple[_Scored, Any, float | None]) -> None:
        rows, footer, done = found
        if len(rows.table):
            while footers:
                emit(scored(footers.pop(0)), done)
            if (
                stream.raw
                and sums.add(map(rows.frame.column, matching.read))
                and (label := total_label(rows.table))
            ):
                stream.notes.add(f"The row {label!r} adds up the others, and was scored as an empty row.")
                rows = scored(rows.table, blank_last=True)
            emit(rows, done)
        if len(footer):
            footers.append(footer)

    parts = (piece for part in stream.parts for piece in pieces(part))
    with open_writer(path, schema, style) as writer, closing(in_order(score, parts, threads)) as all_scored:
        for _ in in_order(write, all_scored, 1):
            pass
    if footers:
        stream.notes.add(footer_note(pa.concat_tables(footers)))
    if invalid:
        results.model._scoring.warn(invalid)


def _empty_row(schema: Any) -> Any:
    return pa.table([pa.nulls(1, kind) for kind in schema.types], schema=schema)


def _as_type(table: Any, j: int, types: Types, stream: Stream) -> cells.Column:
    if table[j].type == (kind := types.kinds[j]):
        return table[j]
    column = typed_column(table, j, stream)
    fits = column.type == kind or (column.type, kind) == (pa.int64(), pa.float64())
    if not (fits or types.certain) and column.null_count < len(column):
        raise TypeChanged
    return column.cast(kind, safe=False)
