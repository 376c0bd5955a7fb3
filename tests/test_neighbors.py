"""The neighbourhood engine against a full matrix of distances."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multiclust.neighbors import Index
from tests.reference.density import distances


@st.composite
def tables(draw, most_rows=400, most_columns=5, may_be_wide=False):
    """A table and a radius: lattices with ties and duplicates, offsets, heavy tails and gaps."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rng.integers(20, most_rows), rng.integers(1, most_columns + 1)
    if wide := may_be_wide and draw(st.booleans()):
        shape = 2 * shape[0], rng.choice([8, 9, 17, 40])
    kind = draw(st.sampled_from(["lattice", "tenths", "offset", "blobs", "tails"]))
    if kind == "blobs":
        X = rng.random((4, shape[1]))[rng.integers(4, size=shape[0])] + rng.normal(0, 0.04, shape)
        eps = rng.uniform(0.01, 0.1)
    elif kind == "tails":
        X, eps = rng.lognormal(0, 12, shape), rng.lognormal(0, 4)
    else:
        step, offset = {"lattice": (1.0, 0), "tenths": (0.1, 0), "offset": (0.1, 1.7e9)}[kind]
        X = offset + step * rng.integers(0, 2 + rng.integers(3, 200) ** (1 / shape[1]) * 2, shape)
        eps = step * np.sqrt(rng.integers(1, 6))
    if wide:
        # A radius that some pair has exactly, so that the screen must leave it in doubt.
        X *= rng.choice([1, 1, 1e-60, 1e60])
        X[: rng.choice([0, 1, shape[0] // 3])] += 1e5 * X.std()
        apart = distances(X[::9], X)
        eps = np.quantile(apart[apart > 0], rng.uniform(0.002, 0.04), method="lower")
    if draw(st.booleans()):
        X[rng.random(shape) < 0.1 / shape[1]] = np.nan
    return X, float(eps)


@settings(max_examples=80)
@given(tables(may_be_wide=True), st.integers(1, 40))
def test_every_query_equals_brute_force(table, count):
    X, eps = table
    index, queries = Index(X[::2]), X[: len(X) // 2]
    apart = distances(queries, X[::2])
    np.testing.assert_array_equal(index.count(eps, queries), (apart <= eps).sum(axis=1))

    graph = index.within(eps, queries)
    np.testing.assert_array_equal(graph.indices, np.nonzero(apart <= eps)[1])
    np.testing.assert_array_equal(graph.data, apart[apart <= eps])

    # The last column stands for the row -1.
    apart = np.c_[np.nan_to_num(apart, nan=np.inf), np.full((len(queries), count), np.inf)]
    nearest = index.nearest(count, queries)
    np.testing.assert_array_equal(nearest.distances, np.sort(apart)[:, :count])
    np.testing.assert_array_equal(np.take_along_axis(apart, nearest.rows, 1), nearest.distances)
    assert all(len(set(rows[rows >= 0])) == (rows >= 0).sum() for rows in nearest.rows)


def test_columns_are_matched_by_name():
    frame = pd.DataFrame({"a": [0.0, 3.0, 9.0], "name": ["x", "y", "z"], "b": [0, 4, 0]})
    index = Index(frame, ["b", 0])
    assert index.columns == ("a", "b")
    assert index.count(5).tolist() == [2, 2, 1]
    assert index.nearest(1, pd.DataFrame({"b": [1], "a": [8]})).rows.tolist() == [[2]]


def test_values_of_every_size_and_many_duplicates():
    X = np.r_[2.0 ** np.arange(-1074, 1024), -1.7e308, np.full(100_000, 3.0)][:, None]
    assert Index(X).count(1.0, [[3.0], [2.0**500]]).tolist() == [100_002, 1]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda X: Index(X, ["age"]), "no column 'age'"),
        (lambda X: Index(X, []), "at least one column"),
        (lambda X: Index(X).count(np.nan), "eps must be"),
        (lambda X: Index(X).nearest(0), "n_neighbors must be"),
        (lambda X: Index(X).count(1, X[:, :1]), "2 columns"),
        (lambda X: Index(X).within(1), "lower eps"),
    ],
)
def test_mistakes_are_named(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(np.zeros((300_000, 2)))
