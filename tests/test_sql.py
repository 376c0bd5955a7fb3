"""The SQL export gives the scorer's labels in real databases."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings

import multiclust as mc
from multiclust.model import Apply, Constant, Derived, Input, Interval, Linear, NormDiscrete, Ref
from multiclust.model.compiler import FUNCTIONS
from tests import databases, strategies

pytestmark = pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgresql"])
def check(request):
    def check(model, table):
        table = table.append_column("row", pa.array(range(len(table))))
        names, rows = run(table, model.to_sql(databases.TABLE, request.param))
        assert names == [*table.column_names, *(view.name for view in model.views)]
        labels = [
            row[table.num_columns :] for row in sorted(rows, key=lambda row: row[table.num_columns - 1])
        ]
        np.testing.assert_array_equal(labels, model.labels(table))

    if request.param == "postgresql":
        with databases.postgresql() as run:
            yield check
    else:
        run = {"duckdb": databases.run_duckdb, "sqlite": databases.run_sqlite}[request.param]
        yield check


def as_table(model, X, nulls=True):
    return pa.table([pa.array(column, from_pandas=nulls) for column in X.T], names=model.columns)


@settings(max_examples=60)
@given(model=strategies.models(), seed=strategies.seeds)
def test_any_model(check, model, seed):
    check(model, as_table(model, strategies.rows_for(model, seed), nulls=bool(seed % 2)))


def test_every_function(check):
    values = [-2.5, -1.0, 0.0, 0.1, 0.5, 1.0, 2.0, 7.0, np.nan]
    X = np.array([(a, b) for a in values for b in values])
    levels = [mc.Cluster(["y"], [level]) for level in np.linspace(-8.001, 8.003, 24)]
    for dtype in ("double", "float", "integer"):
        for name, (least, most) in FUNCTIONS.items():
            if dtype == "double" or name in ("/", "*", "avg"):
                derived = [Derived("y", Apply(name, [Ref("a"), Ref("b")][: max(least, min(most, 2))]))]
                views = [mc.View(levels), mc.View([mc.Cluster(["a"], [0])])]
                model = mc.Model(views, [Input("a", dtype), Input("b", dtype)], derived=derived)
                check(model, as_table(model, X))


def test_the_rules_for_inputs(check):
    inputs = [
        Input("a", missing=[-200], if_missing=3, outliers="asExtremeValues", low=0, high=5),
        Input("b", intervals=[Interval(0, 4, "openClosed")], on_invalid="asValue", if_invalid=1),
        Input("c", invalid=[5], required=True),
    ]
    rng = np.random.default_rng(0)
    model = mc.Model([mc.View([mc.Cluster([0, 1], c) for c in rng.uniform(0, 6, (9, 2))])], inputs)
    check(model, as_table(model, rng.choice([-200, -1, 0, 1, 4, 5, 9, np.nan], (200, 3))))


def test_names_and_categories_stay_text(check):
    words = ["it's", "'); DROP TABLE t; --", "back\\slash\\", '"', "{0} %s ${x}", "naïve\n"]
    name = 'x" FROM t; -- {0} %s'
    derived = [Derived(f"is {i}", NormDiscrete(name, word)) for i, word in enumerate(words)]
    view = mc.View([mc.Cluster([field.name], [1], 0) for field in derived], "region", name="a 'view' \"{1}\"")
    model = mc.Model([view], [Input(name, "string", values=words, on_invalid="asMissing")], derived=derived)
    table = pa.table({name: [*words, "other", "", None]})
    assert model.labels(table).ravel().tolist() == [0, 1, 2, 3, 4, 5, -1, -1, -1]
    check(model, table)


def test_a_wide_and_deep_model(check):
    rng = np.random.default_rng(0)
    names, nested = [f"x{j}" for j in range(250)], Ref("sum")
    for _ in range(60):
        nested = Apply("+", [nested, Constant(0.01)])
    derived = [Derived("sum", Linear(names, rng.normal(size=250))), Derived("nested", nested)]
    wide, many = (
        [mc.Cluster(names, c) for c in rng.normal(size=(2, 250))],
        [mc.Cluster(["nested"], [c]) for c in range(-70, 70)],
    )
    model = mc.Model([mc.View(wide), mc.View(many)], names, derived=derived)
    check(model, as_table(model, rng.normal(size=(20, 250))))


def test_what_sql_cannot_hold_is_refused_with_the_reason():
    def model(count, name="a"):
        return mc.Model([mc.View([mc.Cluster([name], np.arange(count)[:, None])])], [name])

    for refused, dialect, message in [
        (model(200_000), "duckdb", "too large for SQL"),
        (model(2000), "postgresql", "limit is 1,600"),
        (model(1, "View_1"), "sqlite", "already has a column"),
        (model(1, "${env:HOME}"), "spark", "variable"),
        (model(1), "oracle", "dialect must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            refused.to_sql("t", dialect)


@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (["x", "y"], [" x", "y ", "Y"]),
        (["No", "Yes"], ["false", "True", "maybe"]),
        (["1", "2"], ["1.0", " 2", "3"]),
    ],
)
def test_a_category_is_found_however_a_reader_spelled_it(check, levels, cells):
    derived = [Derived("second", NormDiscrete("c", levels[1]))]
    view = mc.View([mc.Cluster(["second"], [0]), mc.Cluster(["second"], [1])])
    model = mc.Model([view], [Input("c", "string", values=levels, on_invalid="asMissing")], derived=derived)
    assert model.labels({"c": cells}).ravel().tolist() == [0, 1, -1]
    check(model, pa.table({"c": cells}))
