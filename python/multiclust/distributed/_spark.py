"""Spark DataFrames, through ``mapInArrow``."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import IntegerType, StructField, StructType

from multiclust.distributed._engine import FAN_IN, A, B, Engine, Labeller, Part, Spread

#: A larger partition is cut into parts of about this many cells, since a Spark value ends at 2 GB.
PART_CELLS = 1 << 25


class SparkEngine(Engine):
    """Each partition is a part, or several if it is large."""

    def __init__(self, frame: Any) -> None:
        self._names = list(frame.columns)
        # mapInArrow looks columns up by name, and would take a dot in one for a field of a struct.
        self._frame = frame.toDF(*(f"column_{j}" for j in range(len(self._names))))
        self.empty = pa.Table.from_batches([], to_arrow_schema(frame.schema))

    def parts(self) -> Spread[Part]:
        return _Mapped(self._frame, partial(_parts, self.empty))

    def with_labels(self, label: Labeller, model: bytes, columns: Sequence[str], views: Sequence[str]) -> Any:
        names, added = self._names, [f"label_{index}" for index in range(len(views))]

        def labelled(batches: Iterable[Any]) -> Iterator[Any]:
            for batch in batches:
                labels = label(pa.table(batch.columns, names), model)
                yield pa.record_batch([*batch.columns, *labels.T], [*batch.schema.names, *added])

        schema = StructType([*self._frame.schema, *(StructField(name, IntegerType()) for name in added)])
        return self._frame.mapInArrow(labelled, schema).toDF(*names, *views)


def _parts(empty: Any, batches: Iterable[Any]) -> Iterator[Part]:
    partition, count, cells = TaskContext.get().partitionId(), 0, 0
    pending: list[Any] = []
    for batch in batches:
        if cells >= PART_CELLS:
            yield Part((partition, count), pa.concat_tables(pending))
            pending, count, cells = [], count + 1, 0
        pending.append(pa.table(batch.columns, empty.column_names))
        cells += batch.num_rows * batch.num_columns
    if pending:
        yield Part((partition, count), pa.concat_tables(pending))


def _unpickled(batches: Iterable[Any]) -> Iterator[Any]:
    return (pickle.loads(cell.as_buffer()) for batch in batches for cell in batch.column(0))


class _Mapped(Spread[A]):
    """The values that ``read`` makes of each partition's batches. Spark holds them pickled."""

    def __init__(self, frame: Any, read: Callable[[Iterable[Any]], Iterable[A]]) -> None:
        self._frame, self._read = frame, read

    def _then(self, step: Callable[[Iterable[A]], Iterable[B]]) -> "_Mapped[B]":
        read = self._read
        return _Mapped(self._frame, lambda batches: step(read(batches)))

    def _pickled(self) -> Any:
        read = self._read

        def write(batches: Iterable[Any]) -> Iterator[Any]:
            for value in read(batches):
                yield pa.record_batch({"value": [pickle.dumps(value, pickle.HIGHEST_PROTOCOL)]})

        return self._frame.mapInArrow(write, "value binary")

    def _map(self, function: Callable[[A], B]) -> Spread[B]:
        return self._then(partial(map, function))

    def collect(self) -> list[A]:
        return [pickle.loads(row[0]) for row in self._pickled().collect()]

    def reduce(self, merge: Callable[[list[A]], A], n_parts: int) -> A:
        if n_parts <= FAN_IN:
            return merge(self.collect())
        groups = -(-n_parts // FAN_IN)
        regrouped: _Mapped[A] = _Mapped(self._pickled().repartition(groups), _unpickled)
        return regrouped._then(partial(_merged, merge)).reduce(merge, groups)

    @contextmanager
    def kept(self) -> Iterator[Spread[A]]:
        held = self._pickled().persist()
        try:
            yield _Mapped(held, _unpickled)
        finally:
            held.unpersist()


def _merged(merge: Callable[[list[A]], A], values: Iterable[A]) -> list[A]:
    pending: list[A] = []
    for value in values:
        pending = [merge([*pending, value])] if len(pending) >= FAN_IN else [*pending, value]
    return [merge(pending)] if pending else []
