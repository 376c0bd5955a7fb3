"""Gives each value in an expression the type of the field that it meets.

A file holds only text, so a model equals its copy from a file only if both do this.
"""

from collections.abc import Mapping, Sequence
from operator import is_
from typing import TypeAlias

from multiclust.model import expressions as ex
from multiclust.model.compiler import result_type
from multiclust.model.inputs import DataType, Interval, typed, typed_or_none
from multiclust.model.measure import Field
from multiclust.model.outputs import Output

#: The declared type of each field. An unknown name is reported where references are checked.
Types: TypeAlias = Mapping[str, DataType]


def dtype_of(node: ex.Expression, types: Types) -> DataType:
    """The type of an expression's result."""
    match node:
        case ex.Ref():
            return types.get(node.field, "double")
        case ex.Constant() | ex.Discretize() | ex.MapValues():
            return node.dtype
        case ex.Apply() if len(node.args) > (node.function == "if"):
            return result_type(node.function, *[dtype_of(argument, types) for argument in node.args])
    return "double"


def _typed(node: ex.Expression, types: Types) -> ex.Expression:
    match node:
        case ex.Ref() if node.if_missing is not None:
            return node._with(if_missing=typed_or_none(node.if_missing, dtype_of(node, types)))
        case ex.NormDiscrete():
            return node._with(value=typed(node.value, types.get(node.field, "double")))
        case ex.MapValues():
            dtypes = [types.get(name, "double") for name in node.fields]
            return node._with(rows=tuple((tuple(map(typed, keys, dtypes)), to) for keys, to in node.rows))
        case ex.Apply():
            args = [_typed(argument, types) for argument in node.args]
            node = node if all(map(is_, args, node.args)) else node._with(args=tuple(args))
            if node.if_missing is not None or node.default is not None:
                dtype = dtype_of(node, types)
                if_missing, default = (typed_or_none(v, dtype) for v in (node.if_missing, node.default))
                return node._with(if_missing=if_missing, default=default)
    return node


def typed_derived(field: ex.Derived, types: Types) -> ex.Derived:
    """The derived field, with typed values."""
    expression = _typed(field.expression, types)
    return field if expression is field.expression else field._with(expression=expression)


def typed_field(field: Field, types: Types) -> Field:
    """The clustering field, with typed levels."""
    dtype = types.get(field.name, "double")
    levels = tuple(level if isinstance(level, Interval) else typed(level, dtype) for level in field.levels)
    return field._with(levels=levels) if levels else field


def typed_outputs(fields: Sequence[Output], types: Types) -> tuple[Output, ...]:
    """The output fields, with typed values."""
    types = {**{field.name: field.dtype for field in fields}, **types}
    return tuple(f._with(expression=f.expression and _typed(f.expression, types)) for f in fields)
