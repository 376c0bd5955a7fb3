"""Hands a model to the core's scorer."""

import math
import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from multiclust import _core
from multiclust._messages import counted, listing
from multiclust._types import Labels
from multiclust.model.clusters import Cluster
from multiclust.model.inputs import Interval
from multiclust.model.measure import Field
from multiclust.model.pipeline import Pipeline
from multiclust.model.steps import Span, point

if TYPE_CHECKING:
    from multiclust.model.model import Model


class InvalidRowsWarning(UserWarning):
    """Some rows got no cluster because a value in them is invalid for the model."""


class Scoring:
    """A model's compiled form. Building it checks what only compiling can."""

    def __init__(self, model: "Model") -> None:
        used = {dim for cluster in model.clusters for dim in cluster.dims}
        fields = [field for field in model.fields if field.name in used]
        self.pipeline = Pipeline(model.inputs, model.derived, used)
        measure = model.measure
        self.is_similarity = measure.kind == "similarity"
        self._binary = bool(measure.pair_weights)
        self._slots = {field.name: slot for slot, field in enumerate(fields)}
        self._tables = {
            field.name: field for field in fields if field.compare == "table" and not self._binary
        }
        varying = set(model.columns)
        for derived in model.derived:
            if not varying.isdisjoint(derived.uses):
                varying.add(derived.name)
        self._fields = [self._field(field, constant=field.name not in varying) for field in fields]
        numbers = [measure.p] if measure.p else measure.pair_weights
        self._measure = (measure.name, numbers, self.is_similarity, measure.normalization)
        self._views = [
            (v.bounded or v.assignment, [self._cluster(c) for c in v.clusters]) for v in model.views
        ]

    def _levels(self, field: Field) -> list[Span]:
        compiler = self.pipeline.compiler
        dtype = compiler.terms[field.name].dtype
        return [v.span() if isinstance(v, Interval) else compiler.spans([v], dtype)[0] for v in field.levels]

    def _field(self, field: Field, constant: bool) -> tuple[int, str, list[float], float, float, bool]:
        compiler = self.pipeline.compiler
        term = compiler.terms[field.name]
        numbers = [field.scale] if field.compare == "gaussSim" and field.scale else []
        if field.name in self._tables:
            positions = ((span, float(index)) for index, span in enumerate(self._levels(field)))
            step = compiler.steps.lookup(term.step, positions, _core.INVALID)
        elif term.dtype == "string":
            raise ValueError(f"the field {field.name!r} is text, so centres cannot be compared with it")
        elif self._binary:
            step = compiler.steps.lookup(term.step, [(point(0.0), 0.0), (point(1.0), 1.0)], _core.INVALID)
        else:
            step = term.step
        if field.compare == "table":
            numbers = [cell for row in field.matrix for cell in row]
        compiler.require(field.name, step)
        return step, field.compare, numbers, field.weight, field.gap_weight, constant

    def _cluster(self, cluster: Cluster) -> tuple[Any, ...]:
        centers = cluster.centers
        if self._binary and not np.isin(centers, (0, 1)).all():
            raise ValueError(f"a binary measure needs centres of 0 and 1, unlike those of {cluster.name!r}")
        if self._tables:
            centers = centers.copy()
            for slot, dim in enumerate(cluster.dims):
                if dim in self._tables:
                    centers[:, slot] = [self.level_of(self._tables[dim], y) for y in centers[:, slot]]
        return [self._slots[dim] for dim in cluster.dims], centers, cluster.deviations, cluster.radii

    def level_of(self, field: Field, center: float) -> int:
        """The position, among a table field's levels, that a centre's value stands for."""
        words = self.pipeline.compiler.terms[field.name].dtype == "string"
        spans = [point(index + 1.0) for index in range(len(field.levels))] if words else self._levels(field)
        for index, (first, beyond) in enumerate(spans):
            if first <= center and (center < beyond or math.isnan(beyond)):
                return index
        raise ValueError(f"the centre value {center} is not a level of the table of {field.name!r}")

    @cached_property
    def scorer(self) -> _core.Scorer:
        """Built on first use, since it may index many centres."""
        program = self.pipeline.program([field[0] for field in self._fields])
        return _core.Scorer(program, self._fields, self._measure, self._views)

    def sparse_labels(self, X: Any) -> Labels | None:
        """The labels of a SciPy sparse matrix from its stored values alone; None if the model needs more."""
        if X.shape[1:] != self._places.shape or X.dtype.kind not in "fiub" or X.nnz >= 2**31:
            return None
        X = X.tocsr()
        if not X.has_canonical_format:
            return None
        starts, columns = (np.ascontiguousarray(part, np.int32) for part in (X.indptr, X.indices))
        values = np.ascontiguousarray(X.data, np.float64)
        labels, planned = self.scorer.sparse_labels(starts, columns, values, self._places)
        if not planned:
            return None
        if len(doubtful := np.flatnonzero((labels < -1).any(axis=1))):
            labels[doubtful] = self.scorer.labels(self.pipeline.table(X[doubtful]))[0]
        return np.ascontiguousarray(labels)

    @cached_property
    def _places(self) -> Labels:
        """For each of the model's columns, its place among those that the program loads, or -1."""
        place = {name: index for index, name in enumerate(self.pipeline.reads)}
        return np.array([place.get(name, -1) for name in self.pipeline.columns], np.int32)

    def warn(self, invalid: dict[int, int], stacklevel: int = 4) -> None:
        """Give the one warning about rows with no result."""
        names = dict.fromkeys(self.pipeline.compiler.blamed[index] for index in invalid)
        rows = counted(sum(invalid.values()), "row")
        message = f"no cluster for {rows} with an invalid value in {listing(names)}"
        warnings.warn(message, InvalidRowsWarning, stacklevel=stacklevel)
