"""What each column is taken for."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import multiclust as mc
from multiclust._frame import as_frame
from multiclust.centers import KMeans
from multiclust.estimator.roles import assign_roles
from multiclust.subspace import CLIQUE
from tests.shared import shared

rng = np.random.default_rng(0)
N = 500


def roles_of(table, columns=None, categorical=(), missing=None):
    return assign_roles(as_frame(table), columns, [], categorical, missing)[0]


def kind(role):
    return role.left_out or ("category" if role.categories else "number")


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("a", np.arange(N), "id"),
        ("a", rng.choice(5 * N, N, replace=False), "id"),
        ("CustomerID", rng.integers(10**9, size=N), "id"),
        ("store_id", rng.integers(5, size=N), "category"),
        ("income", np.sort(rng.choice(10**6, N, replace=False)), "number"),
        ("visits", rng.integers(5 * N, size=N), "number"),
        ("NO2", rng.integers(300, size=N), "number"),
        ("rooms per zone", rng.integers(5, size=N), "number"),
        ("a", [f"{i:04}" for i in range(N)], "id"),
        ("a", [f"it was number {i}" for i in range(N)], "free text"),
        ("a", [f"{1 + i % 9} Jan 2024" for i in range(N)], "date"),
        ("a", np.arange(N).astype("datetime64[D]"), "date"),
        ("a", ["NA", "about 3", *map(str, rng.random(N))], "number"),
        ("a", ["1", "2", "3 or more"] * N, "category"),
        ("a", rng.random(N) < 0.5, "category"),
        ("a", ["x", "NA"] * N, "constant"),
    ],
)
def test_kinds(name, values, expected):
    assert kind(roles_of({name: values})[0]) == expected


def test_overrides_and_arrays():
    assert kind(roles_of(np.arange(N, dtype=float)[:, None])[0]) == "number"
    assert kind(roles_of({"id": np.arange(N)}, columns=["id"])[0]) == "number"
    assert roles_of({"a": [10.0, 2.0, None]}, categorical=["a"])[0].categories == ("2", "10")
    role = roles_of({"a": [1.0, np.inf, -9, 3]}, missing=[np.inf, "-9"])[0]
    assert (*role.summary[1:3], role.has_gaps) == (1, 3, True)


def test_a_shared_code_is_missing_and_the_model_knows_it():
    X = rng.normal(20, 3, (N, 3))
    X[:30] = -200
    model = KMeans(2).fit(X).model_
    assert mc.read_pmml(model.to_pmml()).labels(X[29:31]).ravel().clip(max=0).tolist() == [-1, 0]
    assert all(role.summary[1] > 0 and role.has_gaps for role in roles_of(X))
    assert all(role.summary[1] == -200 for role in roles_of(X, missing=[]))


@pytest.mark.parametrize("X", [rng.integers(-1, 2, (N, 4)), rng.normal(0, 80, (N, 4)).clip(-100, 100)])
def test_a_shared_bound_is_no_code(X):
    assert not any(role.input.missing for role in roles_of(X))


def test_a_category_scores_alike_in_any_type():
    model = KMeans(2).fit({"flag": [True, False] * 5}).model_
    for values in ([1, 0], [1.0, 0.0], ["TRUE", "false"], ["1", "0.0"]):
        assert model.labels({"flag": values}).tolist() == model.labels({"flag": [True, False]}).tolist()


@pytest.mark.parametrize(
    ("file", "shape", "others", "gaps"),
    [
        ("AirQualityUCI", (9357, 15), {"date": "Date Time"}, 16701),
        ("CC GENERAL", (8950, 19), {"id": "CUST_ID", "empty": "TESTING"}, 314),
        ("Wholesale customers data", (440, 8), {"category": "Channel Region"}, 0),
        (
            "Data_Cortex_Nuclear",
            (1080, 82),
            {"id": "MouseID", "category": "Genotype Treatment Behavior class"},
            1396,
        ),
        (
            "marketing_campaign",
            (2240, 29),
            {
                "id": "ID",
                "date": "Dt_Customer",
                "category": "Education Marital_Status",
                "constant": "Z_CostContact Z_Revenue",
            },
            24,
        ),
    ],
)
def test_real_tables(file, shape, others, gaps):
    table = mc.read_table(shared(f"real/{file}.csv"))
    roles = roles_of(table)
    assert table.shape == shape
    expected = {name: what for what, names in others.items() for name in names.split()}
    assert {role.input.name: kind(role) for role in roles if kind(role) != "number"} == expected
    numbers = [
        (table[r.input.name].cast(pa.float64()).to_numpy(), r.input) for r in roles if kind(r) == "number"
    ]
    assert sum((np.isnan(x) | np.isin(x, rules.missing)).sum() for x, rules in numbers) == gaps


def test_the_column_types_of_frame_libraries_are_fitted_and_scored():
    x = np.arange(40.0) % 2 * 9 + np.arange(40) / 40
    words = pl.Series(["u", "v"] * 20)
    frames = [
        (pl.DataFrame({"x": x, "k": words.cast(pl.Categorical)}), ("u", "v")),
        (pl.DataFrame({"x": x, "k": words.cast(pl.Enum(["u", "v", "w"]))}), ("u", "v")),
        (pl.DataFrame({"x": x, "k": pl.Series([0, 1] * 20, dtype=pl.Int128)}), ()),
        (pd.DataFrame({"x": x, "k": pd.cut(x, [-1, 5, 10])}), ("(-1, 5]", "(5, 10]")),
    ]
    for frame, levels in frames:
        fitted = CLIQUE().fit(frame)
        assert fitted.model_.inputs[1].values == levels
        assert fitted.model_.assign(frame) == fitted.assignment_


def test_the_saved_index_of_a_filtered_frame_is_no_feature():
    frame = pd.DataFrame({"x": rng.normal(size=30)}, index=rng.integers(0, 10_000, 30))
    roles, _ = assign_roles(as_frame(pa.Table.from_pandas(frame)), None, (), (), None)
    assert [role.left_out for role in roles] == [None, "id"]
