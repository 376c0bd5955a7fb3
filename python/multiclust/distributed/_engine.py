"""What is asked of an engine. All else in this package is written once, against these two classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from multiclust._runtime import running
from multiclust._types import Labels, TableLike

A = TypeVar("A")
B = TypeVar("B")

#: Gives the labels of some rows under a pickled model.
Labeller: TypeAlias = Callable[[TableLike, bytes], Labels]

#: A step of a reduction merges about this many results.
FAN_IN = 16


class Part(NamedTuple):
    """Some rows, as an array, a pandas frame or a pyarrow table. Keys sort as the rows do."""

    key: tuple[int, ...]
    rows: TableLike


class Spread(ABC, Generic[A]):
    """A lazy value for each part of a table."""

    def map(self, function: Callable[[A], B]) -> "Spread[B]":
        """The function's result for each value. The engine may call it more than once."""
        return self._map(partial(_on_one_thread, function))

    @abstractmethod
    def _map(self, function: Callable[[A], B]) -> "Spread[B]": ...

    @abstractmethod
    def collect(self) -> list[A]:
        """All values, in order."""

    @abstractmethod
    def reduce(self, merge: Callable[[list[A]], A], n_parts: int) -> A:
        """The values, of which there are ``n_parts`` and at least one, merged in any order."""

    @abstractmethod
    def kept(self) -> AbstractContextManager["Spread[A]"]:
        """The same values, held by the workers for several passes."""


class Engine(ABC):
    """A user's distributed table."""

    #: The table's columns, with no rows.
    empty: TableLike

    @abstractmethod
    def parts(self) -> Spread[Part]:
        """The rows. A part may be empty."""

    @abstractmethod
    def with_labels(self, label: Labeller, model: bytes, columns: Sequence[str], views: Sequence[str]) -> Any:
        """A lazy frame with a label column for each view. ``columns`` name those of an array."""


def _on_one_thread(function: Callable[[A], B], value: A) -> B:
    """Both engines run a task on each core, so more threads would only compete."""
    with running(1):
        return function(value)


def engine_of(frame: Any) -> Engine:
    """The adapter for a Dask or Spark table."""
    if hasattr(type(frame), "mapInArrow"):
        from multiclust.distributed._spark import SparkEngine

        return SparkEngine(frame)
    if hasattr(type(frame), "to_delayed"):
        from multiclust.distributed._dask import DaskEngine

        return DaskEngine(frame)
    raise TypeError(
        f"expected a Dask DataFrame, a Dask array or a Spark DataFrame, not {type(frame).__name__}; "
        "a table in memory goes to model.labels or estimator.fit"
    )
