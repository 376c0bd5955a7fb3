"""Turns a table's columns into features: category codes, scaling and filled gaps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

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


#: Columns whose ranges differ by more than this factor are taken to be in different units.
UNEQUAL_RANGES = 4.0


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
    features = Features(schema, tuple(names), pipeline.lend(pipeline.table(frame), names), levels)
    if not any(role.categories or role.has_gaps for role in used):
        features.remember_summary([(frame.n_rows, role.low, role.high, role.whole) for role in used])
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


def have_unlike_units(features: Features) -> bool:
    """Whether the features' ranges differ so much that the widest would decide every distance."""
    ranges = [0.5 * high - 0.5 * low for _, low, high, _ in features.summary]
    return max(ranges) > UNEQUAL_RANGES * min(ranges)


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
    if any(fills):
        # A row with nothing known must stay out of every cluster, so nothing is filled in it.
        tests = [Apply("isNotMissing", [Ref(name)]) for name in names]
        anything = schema.add("anything known", Apply("or", tests) if len(tests) > 1 else tests[0], "boolean")
        schema.sources[anything] = frozenset()
    for position, (name, fill) in enumerate(zip(features.names, fills, strict=True)):
        if not (fill or scale):
            continue
        values = features.table.select([position]).gather()[:, 0]
        values = values[~np.isnan(values)]
        is_category = all(schema.inputs[source].values for source in schema.sources[name])
        if fill:
            if features.categories[position]:
                typical = float(np.bincount(values.astype(np.int64)).argmax())
            else:
                typical = values.mean() if is_category else np.quantile(values, 0.5, method="lower")
            filler = Apply("if", [Ref(anything), Constant(float(typical))])
            names[position] = schema.add(
                f"{name} (filled)", Apply("if", [Apply("isMissing", [Ref(name)]), filler, Ref(name)])
            )
        if scale and not is_category and len(values) and values.min() < values.max():
            names[position] = schema.add(f"{name} (scaled)", scaling(names[position], values, scale))
    return names


def scaling(name: str, values: Floats, scale: Scale) -> Expression:
    """The field on the scale that these of its values give; they must not all be equal."""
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
