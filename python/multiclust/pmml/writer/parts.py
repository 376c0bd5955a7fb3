"""The elements that both dialects are made of."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multiclust.model import Field, Input, Interval, Measure
from multiclust.pmml.markup import COEFFICIENTS, EXTENDER, FORMAT_VERSION, PLACEHOLDER, Node, extension
from multiclust.pmml.writer.expressions import interval, optype, unless

#: The column of a model that has none, since the schema wants one.
NO_COLUMN = "(no column)"


def document(inputs: Sequence[Input], *content: Node) -> str:
    """A whole file: Header and DataDictionary, then the model and any root Extension."""
    header = Node(
        "Header", extension("formatVersion", value=FORMAT_VERSION), Node("Application", name=EXTENDER)
    )
    parts = (header, data_dictionary(inputs), *content)
    return Node("PMML", *parts, xmlns="http://www.dmg.org/PMML-4_4", version="4.4").render()


def data_dictionary(inputs: Sequence[Input]) -> Node:
    """The DataDictionary."""

    def field(column: Input, *marks: Node) -> Node:
        listed = {None: column.values, "invalid": column.invalid, "missing": column.missing}
        values = (Node("Value", value=value, property=kind) for kind in listed for value in listed[kind])
        content = (*marks, *map(interval, column.intervals), *values)
        return Node(
            "DataField", *content, name=column.name, optype=optype(column.dtype), dataType=column.dtype
        )

    fields = [field(column) for column in inputs] or [field(Input(NO_COLUMN), extension(PLACEHOLDER))]
    return Node("DataDictionary", *fields, numberOfFields=len(fields))


def mining_schema(inputs: Sequence[Input]) -> Node:
    """The MiningSchema, in which every column is active."""
    fields = [
        Node(
            "MiningField",
            name=column.name,
            outliers=unless(column.outliers, "asIs"),
            lowValue=unless(column.low, -math.inf),
            highValue=unless(column.high, math.inf),
            missingValueReplacement=column.if_missing,
            missingValueTreatment="returnInvalid" if column.required else None,
            invalidValueTreatment=unless(column.on_invalid, "returnInvalid"),
            invalidValueReplacement=column.if_invalid,
        )
        for column in inputs
    ]
    return Node("MiningSchema", *fields or [Node("MiningField", extension(PLACEHOLDER), name=NO_COLUMN)])


def local_transformations(fields: Sequence[Node]) -> Node | None:
    """LocalTransformations around DerivedField elements, if there is any."""
    return Node("LocalTransformations", *fields) if fields else None


def array(values: ArrayLike, kind: str = "real") -> Node:
    """An Array of numbers. A matrix gives a row to each repetition of an enclosing node."""
    rows = np.array(values, np.float64, copy=None, ndmin=2)
    return Node("Array", text=rows, n=rows.shape[1], type=kind)


def comparison_measure(measure: Measure) -> Node:
    """The ComparisonMeasure, which does not hold the normalisation."""
    numbers: dict[str, Any] = dict(zip(COEFFICIENTS, measure.coefficients, strict=False))
    numbers["p-parameter"] = measure.p
    return Node("ComparisonMeasure", Node(measure.name, **numbers), kind=measure.kind)


def clustering_fields(fields: Sequence[Field]) -> list[Node]:
    """The ClusteringField elements, then MissingValueWeights if any is not 1."""
    weights = [field.gap_weight for field in fields]
    gaps = [Node("MissingValueWeights", array(weights))] if set(weights) - {1.0} else []
    return [*map(_clustering_field, fields), *gaps]


def _clustering_field(field: Field) -> Node:
    # PMML takes a table's levels from the DataField, where they would make all other values invalid.
    levels = [interval(v) if isinstance(v, Interval) else Node("Value", value=v) for v in field.levels]
    return Node(
        "ClusteringField",
        extension("levels", *levels) if levels else None,
        Node("Comparisons", Node("Matrix", *map(array, field.matrix))) if field.matrix else None,
        field=field.name,
        compareFunction=field.compare,
        fieldWeight=unless(field.weight, 1),
        similarityScale=field.scale,
    )
