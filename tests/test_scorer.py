"""The scorer against its reference, on every plan that it can choose."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_matrix, csc_array, csr_array

import multiclust as mc
from multiclust.model import Field
from tests import strategies
from tests.reference.scorer import score_rows

pytestmark = pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")


def assert_scores_as_defined(model, X, repeats=1):
    labels, members, distances = (np.tile(part, (repeats, 1)) for part in score_rows(model, X))
    X = np.tile(X, (repeats, 1))
    np.testing.assert_array_equal(model.labels(X), labels)
    assignment = model.assign(X)
    np.testing.assert_array_equal(assignment.membership.toarray(), members)
    np.testing.assert_array_equal(assignment.labels, labels)
    # Powers and exponentials come from a maths library, whose last bit may differ.
    np.testing.assert_allclose(
        model.distances(X), distances, rtol=1e-14 * (model.measure.name == "minkowski")
    )


@settings(max_examples=300)
@given(strategies.models(), strategies.seeds, st.sampled_from([(), (math.inf, -math.inf, 1e200, 1e-200)]))
def test_any_model_scores_as_defined(model, seed, extremes):
    assert_scores_as_defined(model, strategies.rows_for(model, seed, 40, extremes), repeats=8)


@given(
    strategies.seeds,
    st.integers(1, 21),
    st.integers(1, 19),
    st.sampled_from([0.0, 1.7e9]),
    st.sampled_from([1.0, 1e-5, 1e-170, 1e25, 1e160]),
    st.sampled_from(["C", "F"]),
    st.sampled_from([np.float64, np.float32]),
)
def test_the_filter_never_changes_the_nearest_centre(seed, width, count, offset, unit, order, dtype):
    rng = np.random.default_rng(seed)
    centers = offset + unit * rng.normal(size=(count, width))
    # Rows next to the midpoint of two centres, at every scale of nearness.
    pairs = centers[rng.integers(count, size=(2, 60))]
    nudges = unit * rng.normal(size=(60, width)) * 10.0 ** rng.integers(-17, 1, (60, 1))
    with np.errstate(over="ignore"):
        X = (pairs.mean(axis=0) + nudges).astype(dtype)
    X[0, 0], X[1, -1], X[2, 0] = np.nan, np.inf, 1e30
    names = [f"x{j}" for j in range(width)]
    fields = [Field(name, weight=rng.choice([1.0, 1.0, 1e-6, 7.0, 0.0])) for name in names]
    model = mc.Model([mc.View([mc.Cluster(names, c) for c in centers])], names, "euclidean", fields=fields)
    expected = np.tile(score_rows(model, X)[0], (9, 1))
    np.testing.assert_array_equal(model.labels(np.array(np.tile(X, (9, 1)), order=order)), expected)
    np.testing.assert_array_equal(model.labels(csr_array(X)), expected[: len(X)])


@given(
    strategies.seeds, st.integers(2, 19), st.sampled_from([csr_array, csc_array, coo_matrix]), st.booleans()
)
def test_sparse_rows_get_the_labels_of_dense_ones(seed, count, form, whole):
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 3, (300, 12)) * (rng.random((300, 12)) < 0.3) * (1 if whole else rng.random(12))
    views = [
        mc.View([mc.Cluster(dims, rng.integers(-1, 2, (2, len(dims))) / 2) for _ in range(count)])
        for dims in ([1, 4, 5, 11], [0, 4, 7])
    ]
    model = mc.Model(views, list("abcdefghijkl"))
    np.testing.assert_array_equal(model.labels(form(X)), score_rows(model, X.astype(float))[0])


@given(strategies.seeds, st.sampled_from([3, 60]), st.sampled_from([0.0, 1.7e9]))
def test_rows_on_and_next_to_the_sides_of_many_boxes(seed, count, offset):
    rng = np.random.default_rng(seed)
    centers, deviations = offset + rng.random((count, 3)), rng.random((count, 3)) / 2
    deviations[rng.random(count) < 0.3, 2] = np.inf
    boxes = [
        mc.Cluster([0, 1, 2], center, deviation)
        for center, deviation in zip(centers, deviations, strict=True)
    ]
    picks = rng.integers(count, size=30)
    X = centers[picks] + np.minimum(deviations[picks], 1) * rng.integers(-1, 2, (30, 3))
    X = np.nextafter(X, X + rng.integers(-1, 2, X.shape))
    X[0, 2] = X[1, 0] = np.nan
    model = mc.Model([mc.View(boxes, "region")], ["a", "b", "c"])
    assert_scores_as_defined(model, X, repeats=10)


def test_thread_count_changes_no_bit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 4))
    X[rng.random(X.shape) < 0.01] = np.nan
    clusters = [mc.Cluster(range(4), center, 1.0) for center in rng.normal(size=(7, 4))]
    model = mc.Model([mc.View(clusters), mc.View(clusters, "region")], list("abcd"))
    for n_jobs in (2, 5):
        np.testing.assert_array_equal(model.labels(X, n_jobs=n_jobs), model.labels(X, n_jobs=1))
        np.testing.assert_array_equal(model.distances(X, n_jobs=n_jobs), model.distances(X, n_jobs=1))
        assert model.assign(X, n_jobs=n_jobs) == model.assign(X, n_jobs=1)
    np.testing.assert_array_equal(model.assign(X).labels, model.labels(X))


def test_results_that_cannot_fit_are_refused():
    X = np.broadcast_to(0.0, (4_000_000_000, 1))
    model = mc.Model([mc.View([mc.Cluster(["a"], [0.0], 1.0)] * 4000, "region")], ["a"])
    for method in (model.distances, model.assign):
        with pytest.raises(ValueError, match=r"would need .* GB"):
            method(X)
