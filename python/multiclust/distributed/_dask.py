"""Dask DataFrames and arrays, on whichever scheduler is current."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np

from multiclust.distributed._engine import FAN_IN, A, B, Engine, Labeller, Part, Spread


class DaskEngine(Engine):
    """Each partition, or each block of an array's rows, is a part."""

    def __init__(self, frame: Any) -> None:
        if not isinstance(frame, dd.DataFrame | da.Array) or frame.ndim != 2:
            raise TypeError("expected a Dask DataFrame or a 2-D Dask array, which have rows and columns")
        self._is_array = isinstance(frame, da.Array)
        self._frame = frame.rechunk({1: -1}) if self._is_array else frame
        self.empty = np.empty((0, frame.shape[1]), frame.dtype) if self._is_array else frame._meta

    def parts(self) -> Spread[Part]:
        blocks = self._frame.to_delayed()
        blocks = blocks.ravel() if self._is_array else blocks
        return _Delayed([dask.delayed(_part)(index, block) for index, block in enumerate(blocks)])

    def with_labels(self, label: Labeller, model: bytes, columns: Sequence[str], views: Sequence[str]) -> Any:
        frame = dd.from_dask_array(self._frame, columns=list(columns)) if self._is_array else self._frame
        meta = _beside(frame._meta, views, np.empty((0, len(views)), np.int32))
        # As a task of its own, the model travels to a worker once, not with each partition.
        shared = dask.delayed(model, pure=True)
        return frame.map_partitions(_labelled, shared, label, views, meta=meta, enforce_metadata=False)


def _part(index: int, rows: Any) -> Part:
    return Part((index,), rows)


def _labelled(rows: Any, model: bytes, label: Labeller, views: Sequence[str]) -> Any:
    return _beside(rows, views, label(rows, model))


def _beside(rows: Any, views: Sequence[str], labels: Any) -> Any:
    result = rows.copy(deep=False)
    for view, column in zip(views, labels.T, strict=True):
        result[view] = column
    return result


class _Delayed(Spread[A]):
    def __init__(self, values: Sequence[Any]) -> None:
        self._values = values

    def _map(self, function: Callable[[A], B]) -> Spread[B]:
        shared = dask.delayed([function], traverse=False)
        return _Delayed([dask.delayed(_call)(shared, value) for value in self._values])

    def collect(self) -> list[A]:
        return list(dask.compute(*self._values))

    def reduce(self, merge: Callable[[list[A]], A], n_parts: int) -> A:
        values = list(self._values)
        while len(values) > 1:
            values = [dask.delayed(merge)(values[at : at + FAN_IN]) for at in range(0, len(values), FAN_IN)]
        merged: A = values[0].compute()
        return merged

    @contextmanager
    def kept(self) -> Iterator[Spread[A]]:
        held = list(dask.persist(*self._values))
        try:
            yield _Delayed(held)
        finally:
            held.clear()


def _call(shared: list[Callable[[A], B]], value: A) -> B:
    return shared[0](value)
