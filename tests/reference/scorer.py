"""The scoring rules, one row and one centre at a time. A gap is None."""

import math

import numpy as np

from multiclust.model import Apply, Constant, Discretize, Linear, NormContinuous, NormDiscrete, Ref


class Invalid(Exception):
    """The row has no result."""


def within(interval, x):
    above = x >= interval.low if interval.closure.startswith("closed") else x > interval.low
    below = x <= interval.high if interval.closure.endswith("Closed") else x < interval.high
    return (above or interval.low == -math.inf) and (below or interval.high == math.inf)


def defined(value):
    if math.isnan(value):
        raise Invalid
    return value


def evaluate(node, value_of):
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Linear):
        values = [value_of(name) for name in node.fields]
        if None in values:
            return None
        return defined(added(w * x for w, x in zip(node.weights, values, strict=True)) + node.intercept)
    if isinstance(node, Apply):
        a, b = (evaluate(argument, value_of) for argument in node.args)
        if a is None or b is None:
            return (b if a is None else a) if node.function in ("min", "max", "sum") else None
        return defined(
            {"+": a + b, "sum": a + b, "-": a - b, "*": a * b, "min": min(a, b), "max": max(a, b)}[
                node.function
            ]
        )
    x = value_of(node.field)
    if x is None:
        return node.if_missing
    if isinstance(node, Ref):
        return x
    if isinstance(node, NormDiscrete):
        return float(x == node.value)
    if isinstance(node, Discretize):
        return next((value for interval, value in node.bins if within(interval, x)), node.default)
    assert isinstance(node, NormContinuous)
    origins, norms = node.origins, node.norms
    if node.outliers != "asIs" and not origins[0] <= x <= origins[-1]:
        return None if node.outliers == "asMissingValues" else norms[0 if x < origins[0] else -1]
    i = sum(origin <= x for origin in origins[1:-1])
    value = norms[i] + (x - origins[i]) / (origins[i + 1] - origins[i]) * (norms[i + 1] - norms[i])
    return None if math.isnan(value) else value


def added(terms):
    total = 0.0
    for term in terms:  # the built-in sum compensates for rounding
        total += term
    return total


def compare(field, x, y):
    if field.compare == "table":
        row, column = (next(i for i, level in enumerate(field.levels) if within(level, v)) for v in (x, y))
        return field.matrix[row][column]
    if field.compare == "gaussSim":
        return math.exp(-math.log(2) * (x - y) * (x - y) / (field.scale * field.scale))
    return {"absDiff": abs(x - y), "delta": float(x != y), "equal": float(x == y)}[field.compare]


def power(base, exponent):
    with np.errstate(all="ignore"):
        return float(np.float64(base) ** exponent)


def score(model, fields, xs, ys):
    """D for one centre, or None where it is undefined."""
    measure = model.measure
    known = [(f, x, y) for f, x, y in zip(fields, xs, ys, strict=True) if x is not None]
    if not any(model.sources(field.name) for field, _, _ in known):
        return None
    if measure.pair_weights:
        counts = [sum((x, y) == pair for _, x, y in known) for pair in [(0, 0), (0, 1), (1, 0), (1, 1)]]
        above, below = np.reshape(measure.pair_weights, (2, 4)) @ counts
        value = above / below if below else math.nan
    else:
        present = added(field.gap_weight for field, _, _ in known)
        adjust = added(field.gap_weight for field in fields) / present if present else math.nan
        pairs = [(field.weight, compare(field, x, y)) for field, x, y in known]
        if measure.name == "cityBlock":
            value = adjust * added(w * c for w, c in pairs)
        elif measure.name == "chebychev":
            value = adjust * float(np.max([w * c for w, c in pairs]))
        elif measure.name == "minkowski":
            value = power(adjust * added(w * power(c, measure.p) for w, c in pairs), 1 / measure.p)
        else:
            value = adjust * added(w * (c * c) for w, c in pairs)
            value = math.sqrt(value) if measure.name == "euclidean" else value
    value = {"none": value, "product": value * len(fields), "inverse": value / len(fields)}[
        measure.normalization
    ]
    return value if math.isfinite(value) else None


def holds(model, fields, xs, cluster, index, distance):
    def meets(value, limit, no_limit):
        return limit == no_limit or (
            value is not None and (value <= limit if no_limit > 0 else value >= limit)
        )

    measure = model.measure
    if cluster.radii is not None and not meets(
        None if None in xs else distance, cluster.radii[index], measure.no_limit
    ):
        return False
    if cluster.deviations is None:
        return True
    sides = zip(fields, xs, cluster.centers[index].tolist(), cluster.deviations[index], strict=True)
    return all(
        meets(None if x is None else compare(f, x, y), limit, f.no_limit(measure)) for f, x, y, limit in sides
    )


def field_values(model, row):
    cells = {name: None if math.isnan(x) else float(x) for name, x in zip(model.columns, row, strict=True)}
    derived = {field.name: field.expression for field in model.derived}

    def value_of(name):
        return cells[name] if name in cells else evaluate(derived[name], value_of)

    values = {dim: value_of(dim) for cluster in model.clusters for dim in cluster.dims}
    if model.measure.pair_weights and not set(values.values()) <= {None, 0.0, 1.0}:
        raise Invalid
    return values


def score_view(model, view, values):
    """Each cluster's distance, and whether it has the row."""
    by_name = {field.name: field for field in model.fields}
    sign = -1 if model.measure.kind == "similarity" else 1
    centers = []
    for label, cluster in enumerate(view.clusters):
        fields, xs = [by_name[dim] for dim in cluster.dims], [values[dim] for dim in cluster.dims]
        for index, center in enumerate(cluster.centers.tolist()):
            if (distance := score(model, fields, xs, center)) is not None:
                centers.append(
                    (sign * distance, label, index, holds(model, fields, xs, cluster, index, distance))
                )
    labels = range(len(view.clusters))
    distances = [sign * min((c[0] for c in centers if c[1] == label), default=math.nan) for label in labels]
    if view.assignment == "region":
        return distances, [any(c[3] for c in centers if c[1] == label) for label in labels]
    _, winner, _, own = min(centers, default=(0, -1, 0, False))
    held = {None: True, "own": own, "any": any(c[3] for c in centers)}[view.bounded]
    return distances, [held and label == winner for label in labels]


def score_rows(model, X):
    """Labels, memberships and distances."""
    labels = np.full((len(X), len(model.views)), -1)
    members = np.zeros((len(X), len(model.clusters)), bool)
    distances = np.full(members.shape, np.nan)
    for i, row in enumerate(X):
        try:
            values = field_values(model, row)
        except Invalid:
            continue
        results = [score_view(model, view, values) for view in model.views]
        labels[i] = [inside.index(True) if any(inside) else -1 for _, inside in results]
        distances[i] = [distance for found, _ in results for distance in found]
        members[i] = [member for _, inside in results for member in inside]
    return labels, members, distances
