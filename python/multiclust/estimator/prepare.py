"""Turns a table's columns into features: category codes, scaling and filled gaps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from multiclust._frame import Frame
from multiclust._types import Floats
from multiclust.estimator.features import Features
from multiclust.estimator.roles import Role
from multiclust.estimator.scaling import Scale, known_values, scalings
from multiclust.model import Apply, Constant, MapValues, NormDiscrete, Ref
from multiclust.model.inputs import Value
from multiclust.model.pipeline import Pipeline
from multiclust.model.schema import Schema

#: "keep" leaves NaN in the features. "fill" puts in the median, and the model does the same.
Gaps: TypeAlias = Literal["keep", "fill"]
#: "codes" is one feature holding 0, 1, ... per column; "onehot" is a 0/1 feature per category.
Categories: TypeAlias = Literal["codes", "onehot"]


def prepare(
    frame: Frame, roles: Sequence[Role], scale: Scale | None, gaps: Gaps, categories: Categories
) -> Features:
    """The features of the columns in use."""
    schema = Schema([role.input for role in roles])
    used = [role for role in roles if not role.left_out]
    owners = [(name, role) for role in used for name in _encode(schema, role, categories)]
    names = [name for name, _ in owners]
    pipeline = Pipeline(schema.inputs, schema.needed(names), names)
    levels = tuple(role.categories if categories == "codes" else None for _, role in owners)
    table = pipeline.lend(pipeline.table(frame), names)
    features = Features(schema, tuple(names), table, levels, units_settled=scale is not None)
    if not any(role.categories for role in used):
        features.remember_summary([role.summary for role in used])
    completed = _complete(features, [gaps == "fill" and role.has_gaps for _, role in owners], scale)
    # Scores add up in the order of definition, which must be that of the features.
    schema.sources.update({name: schema.sources.pop(name) for name in completed})
    return features if completed == names else replace(features.evaluate(completed), categories=levels)


def adapt(
    features: Features, *, onehot: bool = False, fill: bool = False, scale: Scale | None = None
) -> Features:
    """The features as a method would have prepared them; the same object if they already are."""
    prepared = features
    if onehot and any(features.categories):
        names = []
        for name, levels in zip(features.names, features.categories, strict=True):
            flags = enumerate(levels or ())
            names += [
                features.add(f"{name}={level}", NormDiscrete(name, float(code))) for code, level in flags
            ] or [name]
        prepared = features.evaluate(names)
    fills = [fill and prepared.summary[j][0] < features.n_rows for j in range(prepared.n_features)]
    names = _complete(prepared, fills, scale)
    if tuple(names) == features.names:
        return features
    # A new name puts an unchanged feature in its place in the order of definition.
    place = {name: index for index, name in enumerate(features.schema.sources)}
    if sorted(names, key=place.__getitem__) != names:
        names = [features.add(name, Ref(name)) for name in names]
    return replace(prepared.evaluate(names), categories=prepared.categories)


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


def _complete(features: Features, fills: Sequence[bool], scale: Scale | None) -> list[str]:
    """Define the features with the gaps of some filled, and with the numbers scaled."""
    schema, names = features.schema, list(features.names)
    if not any(fills) and scale in (None, "none"):
        return names
    is_category = features.from_categories()
    if filled := [position for position, fill in enumerate(fills) if fill]:
        # A row with nothing known must stay out of every cluster, so nothing is filled in it.
        tests = [Apply("isNotMissing", [Ref(name)]) for name in names]
        anything = schema.add("anything known", Apply("or", tests) if len(tests) > 1 else tests[0], "boolean")
        schema.sources[anything] = frozenset()
        for position, values in zip(filled, known_values(features.select(filled)), strict=True):
            value = Ref(names[position])
            typical = _typical(values, bool(features.categories[position]), is_category[position])
            filler = Apply("if", [Ref(anything), Constant(typical)])
            names[position] = schema.add(
                f"{value.field} (filled)", Apply("if", [Apply("isMissing", [value]), filler, value])
            )
    if scale and scale != "none":
        ends = enumerate(features.summary)
        varying = [j for j, (_, low, high, _) in ends if low < high and not is_category[j]]
        scaled = scalings(features.select(varying), [names[j] for j in varying], scale)
        for position, expression in zip(varying, scaled, strict=True):
            names[position] = schema.add(f"{features.names[position]} (scaled)", expression)
    return names


def _typical(values: Floats, is_code: bool, is_flag: bool) -> float:
    """The commonest code, a flag's share, or a number's lower median."""
    if is_code:
        return float(np.bincount(values.astype(np.int64)).argmax())
    if is_flag:
        return float(values.mean())
    values.partition(middle := (len(values) - 1) // 2)
    return float(values[middle])
