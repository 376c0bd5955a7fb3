"""A small table whose columns get the same roles as those of a distributed one.

A role depends on a column's distinct values and on how often they occur, never on which of them
share a row. So each column is tallied by itself, and written out again with smaller counts.
"""

from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from multiclust._frame import Frame, as_frame
from multiclust._types import Indices
from multiclust.distributed._engine import Part
from multiclust.distributed._table import Partitioned

#: A tally holds every distinct value up to this many. Beyond, it holds those with the least
#: hashes, which are a uniform sample that can be merged, and ``ENDS`` at either end of the order.
DISTINCT, ENDS = 50_000, 1_000
#: Counts are scaled down to about this many rows.
ROWS = 100_000


class _Tally(NamedTuple):
    """Distinct values of a column in ascending order, with their exact counts."""

    values: Any
    counts: Indices
    #: The number of rows that have a value, whether it is listed or not.
    known: int
    #: Whether the column's type is categorical.
    declared: bool = False

    def thinned(self) -> "_Tally":
        if len(self.values) <= DISTINCT:
            return self
        keys = self.values.to_numpy(zero_copy_only=False)
        # A column can hold integers in one part and floats in another.
        hashes = hash_array(keys.astype(np.float64) if keys.dtype.kind in "iuf" else keys, categorize=False)
        keep = hashes <= np.partition(hashes, DISTINCT)[DISTINCT]
        keep[:ENDS] = keep[-ENDS:] = True
        return self._replace(values=self.values.filter(keep), counts=self.counts[keep])

    def repeats(self) -> Indices:
        """Smaller counts in the same proportions, in which a repeated value is still repeated."""
        scaled = np.ceil(self.counts * min(1, ROWS / max(self.known, 1)))
        repeats: Indices = np.maximum(scaled, np.minimum(self.counts, 2)).astype(np.int64)
        return repeats

    def column(self, n_rows: int) -> Any:
        cells = self.values.take(np.repeat(np.arange(len(self.values)), self.repeats()))
        column = pa.chunked_array([cells, pa.nulls(n_rows - len(cells), cells.type)])
        return column.dictionary_encode() if self.declared else column


def digest(table: Partitioned, chosen: Collection[int]) -> Frame:
    """The stand-in for the chosen columns. The others, and the ends of the shorter ones, are gaps."""
    header = table.header
    tallies = table.parts.map(partial(_tally_part, chosen)).reduce(_merge_parts, table.n_parts)
    n_rows = max(1, *(int(tally.repeats().sum()) for tally in tallies))
    # Without names only integer types can be ids, which the padded columns no longer show.
    named = header.named or all(pa.types.is_integer(tally.values.type) for tally in tallies)
    return Frame(n_rows, header.names, named, lambda j: tallies[j].column(n_rows))


def _tally_part(chosen: Collection[int], part: Part) -> list[_Tally]:
    frame = as_frame(part.rows)
    if frame.array is not None and frame.array.dtype == bool:  # in an array, these are numbers
        frame = as_frame(frame.array.astype(np.uint8))
    return [_tally(frame.column(j)[: None if j in chosen else 0]) for j in range(len(frame.names))]


def _tally(column: Any) -> _Tally:
    if isinstance(column, np.ndarray):
        values, counts = np.unique(column[column == column], return_counts=True)
        return _Tally(pa.array(values), counts, int(counts.sum())).thinned()
    declared = pa.types.is_dictionary(column.type)
    column = (column.cast(column.type.value_type) if declared else column).drop_null()
    if not declared and (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        return _tally(column.to_numpy())
    if pa.types.is_nested(column.type) or not len(column):  # only the type matters
        first = column[:1].combine_chunks()
        return _Tally(first, np.ones(len(first), np.int64), len(column), declared)
    tally = pc.value_counts(column)
    return _sorted(tally.field("values"), tally.field("counts"), len(column), declared)


def _sorted(values: Any, counts: Any, known: int, declared: bool) -> _Tally:
    order = pc.sort_indices(values)
    return _Tally(values.take(order), counts.take(order).to_numpy(), known, declared).thinned()


def _merge_parts(parts: list[list[_Tally]]) -> list[_Tally]:
    return [_merge(list(tallies)) for tallies in zip(*parts, strict=True)]


def _merge(tallies: list[_Tally]) -> _Tally:
    tallies = [tally for tally in tallies if tally.known] or tallies[:1]
    if len(tallies) == 1 or pa.types.is_nested(tallies[0].values.type):
        return tallies[0]
    tables = [pa.table({"value": tally.values, "count": tally.counts}) for tally in tallies]
    together = pa.concat_tables(tables, promote_options="permissive")
    sums = together.group_by("value", use_threads=False).aggregate([("count", "sum")])
    values, counts = (sums[name].combine_chunks() for name in ("value", "count_sum"))
    return _sorted(values, counts, sum(tally.known for tally in tallies), tallies[0].declared)
