"""Random models and rows. Values come from a small pool, so ties and boundaries are common."""

import math

import numpy as np
from hypothesis import strategies as st

from multiclust.model import (
    Apply,
    Cluster,
    Constant,
    Derived,
    Discretize,
    Field,
    Interval,
    Linear,
    Measure,
    Model,
    NormContinuous,
    NormDiscrete,
    Ref,
    View,
)

COLUMNS = ("a", "b c", 'd"<&>', "e'")
POOL = (-2.0, -1.0, -0.5, 0.0, 0.1, 0.3, 0.5, 1.0, 2.0, 3.0)
DISTANCES = ("squaredEuclidean", "euclidean", "cityBlock", "chebychev", "minkowski")
BINARY = ("simpleMatching", "jaccard", "tanimoto", "binarySimilarity")

numbers = st.sampled_from(POOL)
weights = st.sampled_from([1.0, 1.0, 1.0, 0.5, 3.0, 0.0])


def lists_of(elements, size):
    return st.lists(elements, min_size=size, max_size=size)


@st.composite
def measures(draw, names=DISTANCES * 2 + BINARY):
    name = draw(st.sampled_from(names))
    return Measure(
        name,
        draw(st.sampled_from(["none", "product", "inverse"])),
        kind=draw(st.sampled_from([None, None, None, "distance", "similarity"])),
        p=draw(st.sampled_from([0.5, 1.0, 3.0])) if name == "minkowski" else None,
        coefficients=draw(lists_of(st.sampled_from([0.0, 1.0, 2.0]), 8))
        if name == "binarySimilarity"
        else (),
    )


@st.composite
def expressions(draw, names):
    name, fill = draw(st.sampled_from(names)), draw(st.sampled_from([None, None, 0.5]))
    knots = sorted(draw(st.sets(numbers, min_size=3, max_size=3)))
    kind = draw(st.sampled_from(["norm", "bins", "linear", "flag", "apply", "constant"]))
    if kind == "norm":
        outliers = draw(st.sampled_from(["asIs", "asExtremeValues", "asMissingValues"]))
        return NormContinuous(name, knots, draw(lists_of(numbers, 3)), outliers, fill)
    if kind == "bins":
        closure = draw(st.sampled_from(["closedOpen", "closedClosed", "openClosed", "openOpen"]))
        bins = [(Interval(*knots[:2], closure), 0.0), (Interval(knots[1], math.inf, "openOpen"), 1.0)]
        return Discretize(name, bins, draw(st.sampled_from([None, 2.0])), fill)
    if kind == "linear":
        terms = draw(st.lists(st.sampled_from(names), min_size=1, max_size=3, unique=True))
        return Linear(terms, draw(lists_of(numbers, len(terms))), draw(numbers))
    if kind == "flag":
        return NormDiscrete(name, draw(numbers), fill)
    if kind == "apply":
        other = draw(st.sampled_from([Ref(names[0]), Constant(2.0)]))
        return Apply(draw(st.sampled_from(["+", "-", "*", "min", "max", "sum"])), [Ref(name), other])
    return Constant(0.0)


@st.composite
def fields(draw, name, plain):
    compare = (
        "absDiff" if plain else draw(st.sampled_from(["absDiff", "gaussSim", "delta", "equal", "table"]))
    )
    options = {"scale": 2.0} if compare == "gaussSim" else {}
    if compare == "table":
        options["levels"] = [Interval(-math.inf, 0.3), Interval(0.3, math.inf)]
        options["matrix"] = draw(lists_of(lists_of(st.sampled_from([0.0, 0.5, 2.0]), 2), 2))
    return Field(name, compare=compare, weight=draw(weights), gap_weight=draw(weights), **options)


@st.composite
def views(draw, names, values):
    subspaces = st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True)
    shared = draw(st.none() | subspaces)
    limits = st.sampled_from([0.0, 0.2, 0.5, 1.0, 2.0, 5.0, math.inf])
    with_deviations, with_radii = draw(st.booleans()), draw(st.booleans())
    clusters = []
    for _ in range(draw(st.sampled_from([1, 2, 2, 3, 5, 0]))):
        dims, count = shared or draw(subspaces), draw(st.integers(1, 3))
        centers = draw(lists_of(lists_of(values, len(dims)), count))
        deviations = draw(lists_of(lists_of(limits, len(dims)), count)) if with_deviations else None
        clusters.append(
            Cluster(dims, centers, deviations, draw(lists_of(limits, count)) if with_radii else None)
        )
    rule = draw(st.sampled_from(["best", "best", "region", "region", "any", "own"]))
    return View(clusters, rule) if rule in ("best", "region") else View(clusters, bounded=rule)


@st.composite
def models(draw, measure=None):
    """Models over COLUMNS with every measure, compare function and kind of view."""
    measure = draw(measures() if measure is None else measure)
    names, derived = list(COLUMNS), []
    for index in range(draw(st.integers(0, 3))):
        derived.append(Derived(f"derived {index}", draw(expressions(names))))
        names.append(derived[-1].name)
    plain = draw(st.booleans())
    values = st.sampled_from([0.0, 1.0]) if measure.pair_weights else numbers
    return Model(
        draw(st.lists(views(names, values), min_size=1, max_size=3)),
        COLUMNS,
        measure,
        derived=derived,
        fields=[draw(fields(name, plain)) for name in names],
    )


def rows_for(model, seed, count=60, extremes=()):
    """Rows from the pool, with gaps, one of them blank."""
    rng = np.random.default_rng(seed)
    pool = (0.0, 1.0) * 12 + (2.0,) if model.measure.pair_weights else POOL * 2
    rows = rng.choice([*pool, *extremes, math.nan, math.nan], (count, len(model.columns)))
    rows[count // 2] = math.nan
    return rows


seeds = st.integers(0, 2**32 - 1)
