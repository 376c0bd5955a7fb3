"""SUBCLU, RIS, DUSC and INSCY against brute force over all subspaces, and against golden answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from multiclust.datasets import make_subspace_clusters
from multiclust.metrics import e4sc
from multiclust.subspace import DUSC, INSCY, RIS, SUBCLU
from tests.reference import density as reference
from tests.shared import elki_golden
from tests.test_neighbors import tables

small_tables = tables(most_rows=200, most_columns=4)


def fit(method, X):
    """Fit on every column as it is, and give the sorted (dims, rows) of the clusters."""
    method.set_params(columns=range(X.shape[1]), missing=[]).fit(X)
    assert method.model_.assign(X) == method.assignment_
    return sorted((c.dims, c.rows.tolist()) for c in method.assignment_.clusters)


@settings(max_examples=50)
@given(small_tables, st.integers(2, 15))
def test_subclu_is_dbscan_in_every_subspace(table, min_samples):
    X, eps = table
    method = SUBCLU(eps, min_samples)
    assert fit(method, X) == reference.subclu(X, eps, min_samples)
    order = [(-len(c.dims), -c.size, c.dims) for c in method.assignment_.clusters]
    assert order == sorted(order)
    labels = method.labels_
    fit(method, X[::-1])
    np.testing.assert_array_equal(method.labels_[::-1], labels)


@pytest.mark.parametrize("name", ["subclu-simple", "subclu-3-4d", "subclu-4-5d"])
def test_subclu_gives_the_golden_answers(name):
    golden, X = elki_golden(name)
    method = SUBCLU(golden["params"]["eps"], golden["params"]["min_pts"])
    assert fit(method, X) == sorted((tuple(c["dims"]), c["rows"]) for c in golden["clusters"])


@settings(max_examples=80)
@given(
    small_tables,
    st.sampled_from([0.0, 0.7123, 3.1234]),
    st.integers(1, 9),
    st.integers(1, 12),
    st.sampled_from([None, 0.0, 0.5, 1.0]),
    st.sampled_from(["rectangular", "epanechnikov"]),
)
def test_dusc_equals_the_definition(table, factor, min_samples, min_size, redundancy, kernel):
    X, eps = table
    # Weighted sums on a lattice would land on the threshold, where their last digit decides.
    eps *= 1 if kernel == "rectangular" else 1.01234
    rule = {"density_factor": factor, "min_size": min_size, "redundancy": redundancy, "kernel": kernel}
    expected = reference.dusc(X, eps, min_samples=min_samples, **rule)
    assert fit(DUSC(eps, min_samples, **rule), X) == expected


@pytest.mark.parametrize("method", [SUBCLU, DUSC, INSCY])
def test_no_arguments_give_the_planted_clusters(method):
    X, truth = make_subspace_clusters(2000, 10, 4, 4, random_state=1)
    found = method().fit(X).assignment_
    assert sorted(c.dims for c in found.clusters) == sorted(c.dims for c in truth.clusters)
    assert e4sc(truth, found) > 0.8


@pytest.mark.parametrize("method", [SUBCLU, DUSC, INSCY, RIS])
def test_no_arguments_reach_wide_clusters_in_a_long_table(method):
    X, truth = make_subspace_clusters(6000, 24, 3, (14, 18), random_state=3)
    fitted = method().fit(X)
    assert sorted(c.dims for c in fitted.assignment_.clusters) == sorted(c.dims for c in truth.clusters)
    assert e4sc(truth, fitted.assignment_) > 0.95
    assert fitted.model_.assign(X) == fitted.assignment_
    assert any("sample of 4,000 rows" in note for note in fitted.notes_)


@pytest.mark.parametrize("method", [SUBCLU, INSCY])
def test_a_cluster_beyond_the_last_level_equals_that_of_a_full_search(method):
    X = make_subspace_clusters(600, 7, 2, 5, random_state=4)[0]
    jumping = method(max_subspaces=7)
    found = fit(jumping, X)
    assert jumping.max_dims_ == 1
    assert [len(dims) for dims, _ in found] == [5, 5]
    everything = fit(method(jumping.eps_), X)
    assert all(cluster in everything for cluster in found)
    assert all(len(dims) <= 4 for dims, _ in fit(method(max_dims=4, max_subspaces=7), X))


@pytest.mark.parametrize("far", [3, 1e4])
def test_a_far_row_does_not_mislead_the_defaults(far):
    X, truth = make_subspace_clusters(2000, random_state=5)
    X[0] = far
    assert e4sc(truth, INSCY().fit(X).assignment_) > 0.95


def test_no_arguments_find_a_slanted_cluster():
    rng = np.random.default_rng(0)
    X = rng.random((1000, 6))
    X[:500, [1, 3, 4]] = X[:500, [1]] + rng.normal(0, 0.01, (500, 3))
    found = SUBCLU().fit(X).assignment_
    assert {cluster.dims for cluster in found.clusters} == {(1, 3, 4)}
    assert np.mean((found.labels[:, 0] >= 0) == (np.arange(1000) < 500)) > 0.9


def test_a_category_is_one_dimension_and_no_cluster_by_itself():
    rng = np.random.default_rng(0)
    kind = rng.choice(["a", "b", "c"], 400)
    price = np.where(kind == "b", rng.normal(500, 5, 400), rng.uniform(0, 1000, 400))
    (cluster,) = SUBCLU().fit(pd.DataFrame({"kind": kind, "price": price})).assignment_.clusters
    assert cluster.columns == ("kind", "price")
    assert set(kind[cluster.rows]) == {"b"}


def test_a_lattice_that_explodes_is_refused_or_bounded():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(0.5, 1e-3, (100, 40)), rng.random((100, 40))]
    with pytest.raises(ValueError, match="max_dims"):
        SUBCLU(0.05, 50, max_subspaces=2**31 - 1).fit(X)
    assert len(SUBCLU(0.05, 50, max_dims=2).fit(X).model_.clusters) == 40 + 40 * 39 // 2
    method = SUBCLU(max_subspaces=1000).fit(X)
    assert method.max_dims_ == 2
    assert "more than 2 columns" in method.notes_[-1]


def test_uniform_rows_have_a_quality_of_one():
    method = RIS(0.3, 2).fit(np.random.default_rng(0).random((3000, 4)) * [1, 2, 1, 0.5])
    assert len(method.ranking_) == 15
    np.testing.assert_allclose([quality for _, quality in method.ranking_], 1, atol=0.05)
    assert not method.model_.clusters


@pytest.mark.parametrize("clusterer", [None, KMeans(2, n_init=1)])
def test_ris_gives_a_view_for_each_planted_subspace(clusterer):
    X, truth = make_subspace_clusters(1500, 8, 3, 3, random_state=2)
    method = RIS(clusterer=clusterer).fit(X)
    assert len(RIS(method.eps_, n_subspaces=2, clusterer=clusterer).fit(X).model_.views) == 2
    subspaces = {(c.view, c.dims) for c in method.assignment_.clusters}
    assert sorted(dims for _, dims in subspaces) == sorted(c.dims for c in truth.clusters)
    assert method.model_.assign(X) == method.assignment_
