"""Reads how rows are compared with centres: the ComparisonMeasure and the ClusteringFields."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from multiclust.model import Derived, Discretize, Expression, Field, Interval, Measure
from multiclust.model.expressions import references
from multiclust.model.inputs import Value
from multiclust.model.measure import Compare, Kind, MeasureName, Normalization
from multiclust.pmml import markup
from multiclust.pmml.markup import Element
from multiclust.pmml.reader.expressions import Transformations
from multiclust.pmml.reader.inputs import Schema, by_name, read_interval, read_values

#: How many cells a model's Comparisons tables may have beyond those that its file spells out.
_FREE_CELLS = 1_000_000


def read_measure(model: Element) -> tuple[Measure, Compare]:
    """The measure, and the compare function of fields that name none."""
    holder, normalization = model, "none"
    if model.tag == "SubspaceClusteringModel":
        holder = markup.child(model, "SubspaceComparisonMeasure")
        holder.expect("Extension", "ComparisonMeasure")
        normalization = markup.choice(holder, "subspaceNormalization", Normalization)
    element = markup.child(holder, "ComparisonMeasure")
    element.expect("Extension", *get_args(MeasureName))
    if len(found := [child for child in element.children() if child.tag != "Extension"]) != 1:
        raise element.error(f"must hold one measure, not {len(found)}")
    inner = found[0]
    numbers = markup.COEFFICIENTS if inner.tag == "binarySimilarity" else ()
    measure = markup.located(
        inner,
        Measure,
        inner.tag,  # type: ignore[arg-type]
        normalization,  # type: ignore[arg-type]
        kind=markup.choice(element, "kind", Kind),
        p=markup.number(inner, "p-parameter") if inner.tag == "minkowski" else None,
        coefficients=[markup.number(inner, name) for name in numbers],
    )
    return measure, markup.choice(element, "compareFunction", Compare, "absDiff")


def read_fields(
    model: Element,
    schema: Schema,
    transformations: Transformations,
    derived: Sequence[Derived],
    compare: Compare,
) -> list[Field]:
    """The fields that a centre has a value for, in the order of its Array."""
    definitions = schema.data_fields | transformations.elements
    expressions = {field.name: field.expression for field in derived}
    declared = by_name(markup.real_children(model, "ClusteringField"), "field")
    for name, element in declared.items():
        if name not in definitions:
            raise element.error(f"names {name[:60]!r}, which is not defined")
    slots = _slots(model, declared, schema, expressions)
    tables = sum(bool(element and element.children("Comparisons")) for element in slots.values())
    most_cells = (_FREE_CELLS + model.size) // max(1, tables)

    def field(name: str, gap_weight: float) -> Field:
        if (element := slots[name]) is None:
            return markup.located(model, Field, name, compare=compare, gap_weight=gap_weight)
        element.expect("Extension", "Comparisons")
        own = markup.choice(element, "compareFunction", Compare, compare)
        levels = _levels(element, own, definitions[name], expressions.get(name))
        table = markup.optional_child(element, "Comparisons")
        has_scale = element.get("similarityScale") is not None
        return markup.located(
            element,
            Field,
            name,
            compare=own,
            weight=markup.number(element, "fieldWeight", 1.0),
            gap_weight=gap_weight,
            scale=markup.number(element, "similarityScale") if has_scale else None,
            levels=levels,
            matrix=_matrix(markup.child(table, "Matrix"), len(levels), most_cells) if table else (),
        )

    return list(map(field, slots, _gap_weights(model, list(declared), list(slots))))


def _slots(
    model: Element, declared: Mapping[str, Element], schema: Schema, expressions: Mapping[str, Expression]
) -> dict[str, Element | None]:
    """The names of a centre's coordinates, each with the ClusteringField that says how to compare it."""
    if centers := by_name(markup.listed(model, "CenterFields", "DerivedField")):
        # In PMML 3, a coordinate is compared as the ClusteringField that it derives from.
        lineage = {name: [name, *references(expressions[name])] for name in centers if name in expressions}
        return {name: next(filter(None, map(declared.get, names)), None) for name, names in lineage.items()}
    if model.children("ClusteringField"):
        return {name: e for name, e in declared.items() if markup.flag(e, "isCenterField", True)}
    return dict.fromkeys(column.name for column in schema.inputs)


def _gap_weights(model: Element, declared: Sequence[str], slots: Sequence[str]) -> list[float]:
    """MissingValueWeights, which may have a number for each coordinate or for each ClusteringField."""
    if (holder := markup.optional_child(model, "MissingValueWeights")) is None:
        return [1.0] * len(slots)
    weights = markup.child(holder, "Array").numbers("n").tolist()
    if len(weights) not in (len(slots), len(declared)):
        raise holder.error(f"holds {len(weights)} weights for {len(slots)} fields")
    by_field = dict(zip(slots if len(weights) == len(slots) else declared, weights, strict=True))
    return [by_field.get(name, 1.0) for name in slots]


def _levels(
    element: Element, compare: Compare, definition: Element, expression: Expression | None
) -> Sequence[Value | Interval]:
    """What the rows of a field's Comparisons table stand for."""
    if own := markup.extensions(element).get("levels"):
        return [
            read_interval(e) if e.tag == "Interval" else markup.required(e, "value") for e in own.children()
        ]
    if compare != "table":
        return ()
    bins = expression.bins if isinstance(expression, Discretize) else ()
    return (
        read_values(definition, "valid")
        or [read_interval(interval) for interval in definition.children("Interval")]
        or list(dict.fromkeys(value for _, value in bins))
    )


def _matrix(element: Element, size: int, most_cells: int) -> list[list[float]]:
    """The rows of a Comparisons table of ``size`` levels."""
    element.expect("Array", "MatCell")
    kind = markup.choice(element, "kind", ("any", "symmetric", "diagonal"), "any")
    rows, cells = [array.numbers("n") for array in element.children("Array")], element.children("MatCell")
    if kind == "any" and rows and not cells:
        markup.check_count(element, "nbRows", len(rows))
        markup.check_count(element, "nbCols", len(rows[0]))
        return [row.tolist() for row in rows]
    if size**2 > most_cells:
        raise element.error(
            f"compares {size:,} levels, too many for a matrix that is not written out in full"
        )
    for name in ("nbRows", "nbCols"):
        markup.check_count(element, name, size)
    lengths = {"any": [], "diagonal": [size], "symmetric": list(range(1, size + 1))}[kind]
    if rows and [len(row) for row in rows] != lengths:
        raise element.error(f"does not have the Arrays of a {kind} matrix for {size} levels")
    matrix = np.full((size, size), markup.number(element, "offDiagDefault", 0.0))
    diagonal = rows[0] if rows and kind == "diagonal" else markup.number(element, "diagDefault", 0.0)
    matrix[np.diag_indices(size)] = diagonal
    for index, row in enumerate(rows if kind == "symmetric" else ()):
        matrix[index, : index + 1] = matrix[: index + 1, index] = row
    for cell in cells:
        i, j, value = markup.integer(cell, "row", 0), markup.integer(cell, "col", 0), cell.numbers("n")
        if not (1 <= i <= size and 1 <= j <= size and len(value) == 1):
            raise cell.error(f"must hold one number, at a row and a col from 1 to {size}")
        matrix[i - 1, j - 1] = value[0]
        if kind == "symmetric":
            matrix[j - 1, i - 1] = value[0]
    return [row.tolist() for row in matrix]
