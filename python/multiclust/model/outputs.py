"""PMML's Output: named columns made from a row's result in the first view, and from its fields."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from multiclust._frame import Frame, as_frame, check_distinct
from multiclust._messages import listing
from multiclust._types import Floats, Labels, TableLike
from multiclust.model.expressions import Derived, Expression, in_order
from multiclust.model.frozen import Part
from multiclust.model.inputs import DataType, Input, to_text
from multiclust.model.pipeline import Pipeline

if TYPE_CHECKING:
    import pyarrow as pa

    from multiclust.model.model import Model

Feature: TypeAlias = Literal["entityId", "predictedDisplayValue", "affinity", "transformedValue"]

#: How many distances are held at a time.
_BATCH_CELLS = 1 << 21


@dataclass(frozen=True)
class Output(Part):
    """One column of `Model.outputs`.

    Parameters
    ----------
    name : str
    feature : {"entityId", "predictedDisplayValue", "affinity", "transformedValue"}
        A cluster's id, its name or the row's score for it; or the value of ``expression``.
    dtype : {"double", "float", "integer", "boolean", "string"}
    rank : int
        1 is the row's cluster in the first view, 2 the best of the others there, and so on.
    cluster : str, optional
        For "affinity": the id of the cluster that is meant, in place of a rank.
    expression : expression, optional
        May name columns, derived fields and other outputs, which is the order of looking a name up.
    final : bool
        False for a step towards other outputs, which is not returned.
    """

    name: str
    feature: Feature = "entityId"
    dtype: DataType = "string"
    _: KW_ONLY
    rank: int = 1
    cluster: str | None = None
    expression: Expression | None = None
    final: bool = True

    def __post_init__(self) -> None:
        self._check_choices(feature=Feature, dtype=DataType)
        self._set(rank=int(self.rank), cluster=None if self.cluster is None else str(self.cluster))
        if (self.feature == "transformedValue") != (self.expression is not None):
            raise ValueError(f"transformedValue, and no other feature, takes an expression, in {self.name!r}")
        if self.rank < 1 or (self.cluster is not None and self.feature != "affinity"):
            raise ValueError(f"{self.name!r} needs a rank from 1, and can name a cluster only for affinity")


class Outputs:
    """Compiled output fields. A row's result enters their pipeline as further input columns."""

    def __init__(self, model: "Model", fields: Sequence[Output]) -> None:
        check_distinct([field.name for field in fields], "output field")
        self._fields, self._scoring, self._clusters = fields, model._scoring, model.views[0].clusters
        self._columns, self._batch = model.columns, max(1, _BATCH_CELLS // max(1, len(model.clusters)))
        self._results = [field for field in fields if field.expression is None]
        if not fields:
            return
        self._labels = {cluster.id: label for label, cluster in reversed(list(enumerate(self._clusters)))}
        if unknown := [f.cluster for f in fields if f.cluster is not None and f.cluster not in self._labels]:
            raise ValueError(f"an output field asks for {listing(unknown)}, which is no cluster's id")
        self._keys = {f.name: f"{f.name}\0output" if f.name in model._types else f.name for f in fields}
        inputs = [Input(self._keys[f.name], f.dtype, on_invalid="asMissing") for f in self._results]
        derived = [Derived(self._keys[f.name], f.expression, f.dtype) for f in fields if f.expression]
        inputs = [*model.inputs, *inputs]
        ordered = in_order([*model.derived, *derived], [column.name for column in inputs])
        self._pipeline = Pipeline(inputs, ordered, self._keys.values())

    def evaluate(self, X: TableLike) -> tuple["pa.Table", dict[int, int]]:
        """Every field, final or not, and the count of invalid rows by the field to blame."""
        import pyarrow as pa

        frame = as_frame(X)
        labels, invalid = self._scoring.scorer.labels(self._scoring.pipeline.table(frame))
        if not self._fields:
            return pa.table({}), invalid
        results = self._result_columns(frame, labels[:, 0])
        names = [name for name in self._pipeline.reads if name not in results]
        pairs = zip(names, frame.locate(names, self._columns), strict=True)
        columns = {name: frame.column(position) for name, position in pairs} | results
        words: dict[str, float] = {}
        both = Frame(frame.n_rows, tuple(columns), True, list(columns.values()).__getitem__)
        values = self._pipeline.evaluate(self._pipeline.table(both, words), list(self._keys.values()))
        arrays = {}
        for field, column in zip(self._fields, values.T, strict=True):
            held = self._pipeline.compiler.terms[self._keys[field.name]].dtype
            arrays[field.name] = _as_arrow(column, held, field.dtype, list(words))
        return pa.table(arrays), invalid

    def _result_columns(self, frame: Frame, winners: Labels) -> dict[str, Any]:
        import pyarrow as pa

        labels = {field.name: winners.copy() for field in self._results}
        scores = {f.name: np.full(frame.n_rows, np.nan) for f in self._results if f.feature == "affinity"}
        ranked = [field for field in self._results if field.rank > 1 or field.name in scores]
        for start in range(0, frame.n_rows if ranked and self._clusters else 0, self._batch):
            rows = slice(start, min(start + self._batch, frame.n_rows))
            table = self._scoring.pipeline.table(_sliced(frame, rows))
            distances = self._scoring.scorer.distances(table)[0][:, : len(self._clusters)]
            for field in ranked:
                chosen = labels[field.name][rows] = self._choose(field, winners[rows], distances)
                if field.name in scores:
                    found = distances[np.arange(len(chosen)), chosen]
                    scores[field.name][rows] = np.where(chosen < 0, np.nan, found)

        def text(field: Output) -> Any:
            words = pa.array(
                [c.id if field.feature == "entityId" else c.name for c in self._clusters], "string"
            )
            codes = pa.array(labels[field.name], mask=labels[field.name] < 0)
            return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, words)])

        return {self._keys[f.name]: scores[f.name] if f.name in scores else text(f) for f in self._results}

    def _choose(self, field: Output, winners: Labels, distances: Floats) -> Labels:
        """For each row, the cluster that the field is about, or -1."""
        if field.cluster is not None:
            return np.full_like(winners, self._labels[field.cluster])
        if field.rank == 1:
            return winners
        if field.rank > len(self._clusters):
            return np.full_like(winners, -1)
        rows = np.arange(len(winners))
        costs = -distances if self._scoring.is_similarity else distances.copy()
        costs[rows, winners] = -np.inf
        chosen = np.argsort(costs, axis=1, kind="stable")[:, field.rank - 1]
        return np.where((winners < 0) | np.isnan(costs[rows, chosen]), -1, chosen).astype(np.int32)


def _sliced(frame: Frame, rows: slice) -> Frame:
    return Frame(rows.stop - rows.start, frame.names, frame.named, lambda index: frame.column(index)[rows])


def _as_arrow(values: Floats, held: DataType, dtype: DataType, words: list[str]) -> "pa.Array":
    """A column of the declared type from the program's numbers, which are of the type ``held``."""
    import pyarrow as pa

    gaps = ~(np.abs(values) < 2.0**63) if dtype == "integer" else np.isnan(values)
    values = np.where(gaps, 0.0, values)
    if dtype != "string":
        kinds = {"double": np.float64, "float": np.float32, "integer": np.int64, "boolean": np.bool_}
        return pa.array(values.astype(kinds[dtype]), mask=gaps)
    codes: Any = values
    if held != "string":
        distinct, codes = np.unique(values, return_inverse=True)
        words = [to_text(bool(number) if held == "boolean" else number) for number in distinct.tolist()]
    return pa.array(words, "string").take(pa.array(codes.astype(np.int64), mask=gaps))
