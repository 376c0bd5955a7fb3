"""Reads how rows are compared with centres: the ComparisonMeasure and the ClusteringFields."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from multiclust.model import Derived, Discretize, Field, Interval, Measure
from multiclust.model.expressions import references
from multiclust.model.inputs import Value
from multiclust.model.measure import Compare, Kind, MeasureName, Normalization
from multiclust.pmml import markup
from multiclust.pmml.markup import Element
from multiclust.pmml.reader.expressions import Transformations
from multiclust.pmml.reader.inputs import Schema, read_interval, read_values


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
    elements = markup.real_children(model, "ClusteringField")
    definitions = schema.data_fields | transformations.elements
    expressions = {field.name: field.expression for field in derived}

    def field(name: str, element: Element | None, gap_weight: float) -> Field:
        if element is None:
            return markup.located(model, Field, name, compare=compare, gap_weight=gap_weight)
        if name not in definitions:
            raise element.error(f"names {name[:60]!r}, which is not defined")
        element.expect("Extension", "Comparisons")
        own = markup.choice(element, "compareFunction", Compare, compare)
        levels: Sequence[Value | Interval] = ()
        if listed := markup.extensions(element).get("levels"):
            levels = [
                read_interval(e) if e.tag == "Interval" else markup.required(e, "value")
                for e in listed.children()
            ]
        elif own == "table":
            levels = read_values(definitions[name], "valid")
            levels = levels or [read_interval(e) for e in definitions[name].children("Interval")]
            if not levels and isinstance(bins := expressions.get(name), Discretize):
                levels = list(dict.fromkeys(value for _, value in bins.bins))
        comparisons = markup.optional_child(element, "Comparisons")
        return markup.located(
            element,
            Field,
            name,
            compare=own,
            weight=markup.number(element, "fieldWeight", 1.0),
            gap_weight=gap_weight,
            scale=None
            if element.get("similarityScale") is None
            else markup.number(element, "similarityScale"),
            levels=levels,
            matrix=_matrix(markup.child(comparisons, "Matrix"), len(levels), model.size)
            if comparisons
            else (),
        )

    named = [(markup.required(element, "field"), element) for element in elements]
    slots: list[tuple[str, Element | None]]
    if centers := [markup.required(e, "name") for e in markup.listed(model, "CenterFields", "DerivedField")]:
        # In PMML 3, these are the coordinates, each compared as the ClusteringField that it derives from.
        known = dict(named)
        sources = {name: [name, *references(expressions[name])] for name in centers if name in expressions}
        slots = [(name, next((known[s] for s in sources[name] if s in known), None)) for name in sources]
    elif model.children("ClusteringField"):
        slots = [(name, element) for name, element in named if markup.flag(element, "isCenterField", True)]
    else:
        slots = [(column.name, None) for column in schema.inputs]

    weights = [1.0] * len(slots)
    if holder := markup.optional_child(model, "MissingValueWeights"):
        weights = markup.child(holder, "Array").numbers("n").tolist()
        if len(weights) == len(named) != len(slots):
            by_field = {id(element): weight for (_, element), weight in zip(named, weights, strict=True)}
            weights = [by_field.get(id(element), 1.0) for _, element in slots]
        if len(weights) != len(slots):
            raise holder.error(f"holds {len(weights)} weights for {len(slots)} fields")
    return [field(name, element, weight) for (name, element), weight in zip(slots, weights, strict=True)]


def _matrix(element: Element, size: int, model_size: int) -> list[list[float]]:
    """The rows of a Comparisons table of ``size`` levels."""
    element.expect("Array", "MatCell")
    kind = markup.choice(element, "kind", ("any", "symmetric", "diagonal"), "any")
    rows, cells = [array.numbers("n") for array in element.children("Array")], element.children("MatCell")
    if kind == "any" and rows and not cells:
        markup.check_count(element, "nbRows", len(rows))
        markup.check_count(element, "nbCols", len(rows[0]))
        return [row.tolist() for row in rows]
    if size > 1000 and size**2 > model_size:
        raise element.error(f"compares {size:,} levels; a matrix that is not written out may have 1,000")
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
