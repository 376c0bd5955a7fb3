"""Writes derived fields and output fields."""

import math
from collections.abc import Iterable, Sequence

from multiclust.model import Interval, Output
from multiclust.model import expressions as ex
from multiclust.model.inputs import DataType
from multiclust.pmml.markup import Node, extension, inline_table

#: The terms of a linear map in one derived field. The rest go on in the next, so that nesting stays shallow.
_TERMS_PER_FIELD = 24


def fresh_name(stem: str, taken: set[str]) -> str:
    """A name that is not yet taken, and is from now on."""
    while stem in taken:
        stem += "_"
    taken.add(stem)
    return stem


def optype(dtype: DataType) -> str:
    """PMML's operational type for a field of this type."""
    return "categorical" if dtype in ("string", "boolean") else "continuous"


def unless(value: object, default: object) -> object:
    """An attribute's value, or ``None`` where it is the default."""
    return None if value == default else value


def interval(span: Interval) -> Node:
    """An Interval."""
    low, high = unless(span.low, -math.inf), unless(span.high, math.inf)
    return Node("Interval", closure=span.closure, leftMargin=low, rightMargin=high)


def derived_field(name: str, dtype: DataType, *content: Node) -> Node:
    """A DerivedField around an expression that is already written."""
    return Node("DerivedField", *content, name=name, optype=optype(dtype), dataType=dtype)


def derived_fields(derived: Sequence[ex.Derived], columns: Iterable[str]) -> list[Node]:
    """The DerivedField elements, with partial sums under names that no column or field has."""
    writer = _Writer({*columns, *(field.name for field in derived)})
    for field in derived:
        writer.owner = field.name
        writer.fields.append(derived_field(field.name, field.dtype, writer.expression(field.expression)))
    return writer.fields


def output(fields: Sequence[Output]) -> Node | None:
    """The Output element, if there is any field."""
    writer = _Writer(set())
    nodes = [
        Node(
            "OutputField",
            writer.expression(field.expression) if field.expression else None,
            name=field.name,
            optype=optype(field.dtype),
            dataType=field.dtype,
            feature=field.feature,
            value=field.cluster,
            rank=unless(field.rank, 1),
            isFinalResult=unless(bool(field.final), True),
        )
        for field in fields
    ]
    return Node("Output", *nodes) if nodes else None


class _Writer:
    def __init__(self, taken: set[str]) -> None:
        self.taken = taken
        self.fields: list[Node] = []
        #: The derived field being written. An output field has none, and so no partial sums.
        self.owner: str | None = None

    def expression(self, node: ex.Expression) -> Node:
        match node:
            case ex.Ref():
                return Node("FieldRef", field=node.field, mapMissingTo=node.if_missing)
            case ex.Constant():
                missing = unless(node.value is None, False)
                return Node("Constant", text=node.value, dataType=node.dtype, missing=missing)
            case ex.NormContinuous():
                knots = (
                    Node("LinearNorm", orig=x, norm=y) for x, y in zip(node.origins, node.norms, strict=True)
                )
                outliers = unless(node.outliers, "asIs")
                return Node(
                    "NormContinuous",
                    *knots,
                    field=node.field,
                    outliers=outliers,
                    mapMissingTo=node.if_missing,
                )
            case ex.NormDiscrete():
                return Node("NormDiscrete", field=node.field, value=node.value, mapMissingTo=node.if_missing)
            case ex.Discretize():
                bins = (Node("DiscretizeBin", interval(span), binValue=value) for span, value in node.bins)
                return _lookup("Discretize", node, *bins, field=node.field)
            case ex.MapValues():
                keys = [f"key{index + 1}" for index in range(len(node.fields))]
                pairs = (
                    Node("FieldColumnPair", field=f, column=k) for f, k in zip(node.fields, keys, strict=True)
                )
                table = inline_table([*keys, "value"], ((*cells, value) for cells, value in node.rows))
                return _lookup("MapValues", node, *pairs, table, outputColumn="value")
            case ex.Apply():
                return Node(
                    "Apply",
                    *map(self.expression, node.args),
                    function=node.function,
                    mapMissingTo=node.if_missing,
                    defaultValue=node.default,
                    invalidValueTreatment=unless(node.on_invalid, "returnInvalid"),
                )
            case ex.Linear():
                return self._linear(node)

    def _linear(self, node: ex.Linear) -> Node:
        terms = [
            Node(
                "Apply",
                Node("Constant", text=w, dataType="double"),
                Node("FieldRef", field=name),
                function="*",
            )
            for name, w in zip(node.fields, node.weights, strict=True)
        ]
        total = terms[0]
        for done, term in enumerate(terms[1:], 1):
            if done % _TERMS_PER_FIELD == 0 and self.owner is not None:
                name = fresh_name(f"{self.owner} (first {done} terms)", self.taken)
                self.fields.append(derived_field(name, "double", extension("partialSum"), total))
                total = Node("FieldRef", field=name)
            total = Node("Apply", total, term, function="+")
        intercept = Node("Constant", text=node.intercept, dataType="double")
        return Node("Apply", extension("linear"), total, intercept, function="+")


def _lookup(tag: str, node: ex.Discretize | ex.MapValues, *children: Node, **attributes: str) -> Node:
    fallbacks = {"dataType": node.dtype, "defaultValue": node.default, "mapMissingTo": node.if_missing}
    return Node(tag, *children, text=None, repeat=None, **attributes, **fallbacks)
