"""Turns a table's columns into features: category codes, scaling and filled gaps."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from multiclust import _core
from multiclust._frame import Frame
from multiclust._types import Floats
from multiclust.estimator.features import Features
from multiclust.estimator.roles import Role
from multiclust.model import Apply, Constant, Expression, MapValues, NormContinuous, NormDiscrete, Ref
from multiclust.model.inputs import Value
from multiclust.model.pipeline import Pipeline
from multiclust.model.schema import Schema

Scale: TypeAlias = Literal["standard", "minmax", "robust", "rank"]
#: "keep" leaves NaN in the features. "fill" puts in the median, and the model does the same.
Gaps: TypeAlias = Literal["keep", "fill"]
#: "codes" is one feature holding 0, 1, ... per column; "onehot" is a 0/1 feature per category.
Categories: TypeAlias = Literal["codes", "onehot"]

#: A rank scale is exact at this many quantiles, and linear between them.
RANK_KNOTS = 101


def prepare(
    frame: Frame, roles: Sequence[Role], scale: Scale | None, gaps: Gaps, categories: Categories
) -> Features:
    """The features of the columns in use."""
    schema = Schema([role.input for role in roles])
    used = [role for role in roles if not role.left_out]
    owners = [(name, role) for role in used for name in _encode(schema, role, categories)]
    names = [name for name, _ in owners]
    table = _evaluate(frame, schema, names)

    filling = gaps == "fill" and any(role.has_gaps for role in used)
    if filling:
        # A row with nothing known must stay out of every cluster, so nothing is filled in it.
        tests = [Apply("isNotMissing", [Ref(role.input.name)]) for role in used]
        anything = schema.add("anything known", Apply("or", tests) if len(tests) > 1 else tests[0], "boolean")
        schema.sources[anything] = frozenset()
    changed = False
    for position, (name, role) in enumerate(owners):
        fill, rescale = filling and role.has_gaps, scale if role.categories is None else None
        if not (fill or rescale):
            continue
        values = table.select([position]).gather()[:, 0]
        values = values[~np.isnan(values)]
        if fill:
            typical = Apply("if", [Ref(anything), Constant(_typical(values, role, categories))])
            name = schema.add(
                f"{name} (filled)", Apply("if", [Apply("isMissing", [Ref(name)]), typical, Ref(name)])
            )
        if rescale:
            name = schema.add(f"{role.input.name} (scaled)", scaling(name, values, rescale))
        names[position], changed = name, True
    if changed:
        table = _evaluate(frame, schema, names)
    # Scores add up in the order of definition, which must be that of the features.
    schema.sources.update({name: schema.sources.pop(name) for name in names})
    levels = tuple(role.categories if categories == "codes" else None for _, role in owners)
    return Features(schema, tuple(names), table, levels)


def _encode(schema: Schema, role: Role, categories: Categories) -> list[str]:
    name = role.input.name
    if role.categories is None:
        return [name]
    if categories == "onehot":
        return [schema.add(f"{name}={level}", NormDiscrete(name, level)) for level in role.categories]
    rows: list[tuple[Sequence[Value], Value]] = [
        ([level], float(code)) for code, level in enumerate(role.categories)
    ]
    return [schema.add(f"{name} (code)", MapValues([name], rows))]


def _evaluate(frame: Frame, schema: Schema, names: list[str]) -> _core.Table:
    """The fields' values; computed only where they are not simply a column of numbers."""
    pipeline = Pipeline(schema.inputs, schema.needed(names), names)
    table = pipeline.table(frame)
    places = {}
    for name in names:
        operation, _, numbers = pipeline.compiler.steps.steps[pipeline.compiler.terms[name].step]
        if operation == "load":
            places[name] = int(numbers[0])
    if computed := [name for name in names if name not in places]:
        places.update((name, table.n_columns + index) for index, name in enumerate(computed))
        table = table.beside(_core.Table(pipeline.evaluate(table, computed)))
    return table.select([places[name] for name in names])


def _typical(values: Floats, role: Role, categories: Categories) -> float:
    if role.categories is None:
        return float(np.quantile(values, 0.5, method="lower"))
    return float(values.mean() if categories == "onehot" else np.bincount(values.astype(np.int64)).argmax())


def scaling(name: str, values: Floats, scale: Scale) -> Expression:
    if scale == "rank":
        values = np.sort(values)
        knots = np.unique(values[np.linspace(0, len(values) - 1, RANK_KNOTS).round().astype(np.int64)])
        ranks = (np.searchsorted(values, knots, "left") + np.searchsorted(values, knots, "right")) / (
            2 * len(values)
        )
        return NormContinuous(name, knots.tolist(), ranks.tolist(), "asExtremeValues")
    # In units of a power of two, which changes no digit, squares neither overflow nor vanish.
    unit = float(np.ldexp(1.0, np.frexp(np.abs(values).max())[1] - 1))
    values = values / unit
    if scale == "minmax":
        shift, spread = values.min(), np.ptp(values)
    elif scale == "robust":
        low, shift, high = np.quantile(values, [0.25, 0.5, 0.75])
        spread = (high - low) or values.std()
    else:
        shift, spread = values.mean(), values.std()
    return Apply(
        "/", [Apply("-", [Ref(name), Constant(float(shift) * unit)]), Constant(float(spread) * unit)]
    )
