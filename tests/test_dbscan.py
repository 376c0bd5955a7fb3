"""DBSCAN against its definition, and the regions that its model keeps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score

from multiclust.subspace import DBSCAN
from tests.reference import density as reference
from tests.test_neighbors import tables

#: Every value counts as the number that it is.
AS_GIVEN = {"missing": []}


@settings(max_examples=100)
@given(tables(may_be_wide=True), st.integers(1, 12))
def test_equals_the_definition_in_any_row_order(table, min_samples):
    X, eps = table
    options = {"columns": range(X.shape[1]), **AS_GIVEN}
    method = DBSCAN(eps, min_samples, **options).fit(X)
    expected = sorted(rows.tolist() for _, rows in reference.dbscan(X, eps, min_samples))
    assert sorted(c.rows.tolist() for c in method.assignment_.clusters) == expected
    assert method.model_.assign(X) == method.assignment_

    doubled = DBSCAN(eps, 2 * min_samples, **options).fit(np.r_[X, X][::-1])
    np.testing.assert_array_equal(doubled.labels_[::-1][: len(X)], method.labels_)


@pytest.mark.parametrize(("n_columns", "eps"), [(1, 0.01), (2, 0.15), (3, 0.45)])
def test_fewer_centres_keep_the_whole_region(n_columns, eps):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(15_000, n_columns)), rng.uniform(-4, 4, (20_000, n_columns))
    cores = X[cluster.DBSCAN(eps, min_samples=15).fit(X).core_sample_indices_]
    method = DBSCAN(eps, 15).fit(X)
    assert sum(len(c.centers) for c in method.model_.clusters) < 0.9 * len(cores)
    np.testing.assert_array_equal(method.predict(new) >= 0, cKDTree(cores).query(new)[0] <= eps)


def test_duplicates_count_by_weight():
    X = np.r_[np.full((200_000, 2), 5.0), np.random.default_rng(0).random((500, 2))]
    assert np.bincount(DBSCAN(0.5, 1000, **AS_GIVEN).fit_predict(X) + 1).tolist() == [500, 200_000]


def test_much_noise_does_not_hide_the_clusters():
    rng = np.random.default_rng(0)
    X, truth = rng.random((3000, 12)), np.arange(1200) // 300
    X[:1200, :10] = rng.uniform(0.2, 0.8, (4, 10))[truth] + rng.normal(0, 0.02, (1200, 10))
    assert adjusted_rand_score(truth, DBSCAN().fit_predict(X)[:1200]) > 0.9


@pytest.mark.parametrize("draw", ["random", "standard_normal"])
@pytest.mark.parametrize("shape", [(300, 3), (2000, 2), (1000, 20)])
def test_no_clusters_are_made_of_chance(draw, shape):
    X = getattr(np.random.default_rng(0), draw)(shape)
    assert np.mean(DBSCAN().fit_predict(X) == 0) > 0.85


@pytest.mark.parametrize(("units", "scale"), [([1, 1], None), ([1, 1e3], "robust")])
def test_a_far_value_does_not_crush_its_column(units, scale):
    X, truth = datasets.make_blobs(1500, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    X[0, 0] = 1e7
    method = DBSCAN(**AS_GIVEN).fit(X * units)
    assert method.scale_ == scale
    assert adjusted_rand_score(truth, method.labels_) > 0.85


def test_chooses_a_radius_for_columns_in_unlike_units():
    X, truth = datasets.make_moons(2000, noise=0.05, random_state=0)
    method = DBSCAN().fit(X * [1, 1e4])
    assert method.scale_ == "standard"
    assert adjusted_rand_score(truth, method.labels_) > 0.95
    again = DBSCAN(method.eps_, method.min_samples_, scale=method.scale_).fit(X * [1, 1e4])
    assert again.assignment_ == method.assignment_


def test_a_long_table_with_many_columns_is_searched_on_a_sample():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=210_000)
    X = rng.normal(size=(len(truth), 6)) + 12.0 * truth[:, None]
    method = DBSCAN().fit(X)
    assert any("sample of 30,000 rows" in note for note in method.notes_)
    inside = method.labels_ >= 0
    assert inside.mean() > 0.95
    assert (
        len(set(zip(truth[inside], method.labels_[inside], strict=True))) == len(method.model_.clusters) == 3
    )
