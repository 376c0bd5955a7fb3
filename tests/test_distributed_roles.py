"""Columns get the same roles from the tallies of partitions as from the whole table."""

import numpy as np
import pytest

import multiclust as mc
from multiclust.distributed import fit
from multiclust.subspace import CLIQUE
from tests.shared import shared

pd = pytest.importorskip("pandas", reason="needs the extra 'dask'")
dask = pytest.importorskip("dask", reason="needs the extra 'dask'")
da, dd = (pytest.importorskip(f"dask.{name}") for name in ("array", "dataframe"))


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        yield


def check(rows, n_parts=3, **options):
    estimator = CLIQUE(density_threshold=0.2, max_dims=2, **options)
    is_array = isinstance(rows, np.ndarray)
    frame = da.from_array(rows, len(rows) // n_parts) if is_array else dd.from_pandas(rows, n_parts)
    found, expected = fit(estimator, frame), estimator.fit(rows).model_
    assert (found.inputs, found.info) == (expected.inputs, expected.info)
    assert found == expected
    return found


def mixed(n):
    rng, last = np.random.default_rng(0), np.arange(n) == n - 1
    return pd.DataFrame(
        {
            "shuffled": rng.permutation(n),
            "drawn": rng.integers(0, 2 * n, n),
            "region": rng.integers(1, 4, n),
            "late": np.where(last, 2.5, 1),
            "coded": np.where(rng.random(n) < 0.01, -9999, rng.normal(size=n)),
            "single": rng.normal(size=n).astype(np.float32),
            "nullable": pd.array(np.where(np.arange(n) < n // 2, None, rng.integers(0, 9, n)), "Int64"),
            "flag": rng.random(n) < 0.5,
            "word": np.where(last, "rare", rng.choice(["a", "b", "N/A"], n)),
            "only late": np.where(np.arange(n) < n - 60, None, rng.choice(["x", "y"], n)),
            "declared": pd.Categorical(rng.choice(["1", "2"], n)),
            "typed": np.where(rng.random(n) < 0.01, "error", rng.random(n).round(7).astype(str)),
            "name": [f"R{row}" for row in range(n)],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n), "min"),
            "lists": [[1]] * n,
            "nothing": np.nan,
        }
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "minmax"}, {"missing": []}, {"columns": ["shuffled", "word"]}, {"categorical": ["late"]}],
)
def test_every_kind_of_column(options):
    assert check(mixed(400), **options).clusters


def test_more_distinct_values_than_a_tally_holds(monkeypatch):
    for name, value in {"DISTINCT": 300, "ENDS": 30, "ROWS": 600}.items():
        monkeypatch.setattr(f"multiclust.distributed._digest.{name}", value)
    notes = " ".join(check(mixed(4000), n_parts=20).info["notes"])
    assert "(id): 'shuffled', 'name'" in notes and "-9999" in notes and "'error'" in notes


@pytest.mark.parametrize("dtype", [bool, np.int32, np.float32])
def test_arrays(dtype):
    check(np.column_stack([np.arange(90), np.arange(90) % 3, np.arange(90) % 2]).astype(dtype))


def test_no_column_and_no_cluster():
    assert not check(np.ones((30, 2))).clusters
    assert not check(np.random.default_rng(0).random((300, 2))).clusters


def test_a_real_table():
    check(mc.read_table(next(shared("real").rglob("AirQualityUCI.csv"))).to_pandas())
