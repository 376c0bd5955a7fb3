"""PROCLUS, ORCLUS and LAC: their invariants, and their quality on planted and public data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from multiclust import centers, metrics
from multiclust.datasets import make_subspace_clusters
from multiclust.subspace import LAC, ORCLUS, PROCLUS
from tests import opensubspace
from tests.shared import elki_table, pair_f_measure

few = settings(max_examples=15)


@st.composite
def problems(draw):
    """A table, sometimes with many ties, a number of clusters and a number of dims."""
    width, count = draw(st.integers(3, 7)), draw(st.integers(1, 4))
    X, _ = make_subspace_clusters(200, width, 3, 2, random_state=draw(st.integers(0, 1000)))
    return X.round(draw(st.sampled_from([1, 12]))), count, draw(st.integers(1, width))


def clustered_ari(truth, labels):
    true = truth.labels[:, 0]
    return adjusted_rand_score(true[true >= 0], labels[true >= 0])


@few
@given(problems())
def test_proclus_follows_its_medoids_and_radii(problem):
    X, count, size = problem
    method = PROCLUS(count, size).fit(X)
    clusters, dims = method.model_.clusters, [list(c.dims) for c in method.assignment_.clusters]
    assert sum(map(len, dims)) == len(clusters) * size
    assert min(map(len, dims)) >= min(2, size)
    distances = np.transpose(
        [np.abs(X[:, d] - c.centers).mean(axis=1) for c, d in zip(clusters, dims, strict=True)]
    )
    assert (distances.min(axis=0) == 0).all(), "every medoid is a row"
    radii = [np.inf if c.radii is None else c.radii[0] for c in clusters]
    assert_array_equal(
        method.labels_, np.where((distances <= radii).any(axis=1), distances.argmin(axis=1), -1)
    )
    assert method.model_.assign(X) == method.assignment_


def test_proclus_reaches_to_the_nearest_other_medoid():
    X = np.r_[np.repeat([[0.0, 0.0], [1.0, 3.0], [10.0, 10.0]], 300, axis=0), [[-3.0, -3.0]]]
    method = PROCLUS(3, 2).fit(X)
    assert sorted(c.radii[0] for c in method.model_.clusters) == [2, 2, 8]
    assert np.flatnonzero(method.labels_ < 0).tolist() == [900]


@few
@given(problems())
def test_orclus_measures_within_orthonormal_directions(problem):
    X, count, size = problem
    model = ORCLUS(count, size).fit(X).model_
    linear = {field.name: field.expression for field in model.derived}
    for cluster in model.clusters:
        basis = np.zeros((size, X.shape[1]))
        for row, dim in zip(basis, cluster.dims, strict=True):
            row[[min(model.sources(name)) for name in linear[dim].fields]] = linear[dim].weights
        assert_allclose(basis @ basis.T, np.eye(size), atol=1e-9)
        assert cluster.size


def test_orclus_ignores_a_rotation_and_an_offset():
    X, truth = make_subspace_clusters(900, 6, 3, 3, noise=0)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    plain, turned = ORCLUS(3, 3).fit(X), ORCLUS(3, 3).fit(X @ rotation + 1.7e9)
    assert adjusted_rand_score(plain.labels_, turned.labels_) > 0.99
    assert clustered_ari(truth, turned.labels_) > 0.99
    shares = []
    for label in range(3):
        values, axes = np.linalg.eigh(np.cov(X[turned.labels_ == label].T, bias=True))
        shares.append(values[:3].sum() / (X @ axes[:, :3]).var(axis=0).sum())
    assert_allclose(turned.sparsity_, np.mean(shares), rtol=0.02)


@few
@given(problems())
def test_lac_follows_its_weights(problem):
    X, count, _ = problem
    method = LAC(count, 0.02, scale=None).fit(X)
    points = np.concatenate([c.centers for c in method.model_.clusters])
    distances = (method.weights_ * (X[:, None] - points) ** 2).sum(axis=2)
    assert_allclose(distances[np.arange(len(X)), method.labels_], distances.min(axis=1))
    assert_allclose(method.weights_.sum(axis=1), 1)
    assert method.model_.assign(X) == method.assignment_


def test_lac_weighs_by_variance_and_tends_to_kmeans():
    X, _ = make_subspace_clusters(900, 6, 3, 3, noise=0)
    method = LAC(3, 0.02, scale=None).fit(X)
    expected = np.exp([-X[method.labels_ == label].var(axis=0) / 0.02 for label in range(3)])
    assert_allclose(method.weights_, expected / expected.sum(axis=1, keepdims=True), rtol=0.01)
    flat = LAC(3, 1e12, scale=None).fit(X)
    means = centers.moments(X, flat.labels_, diagonal=True).means
    assert_array_equal(centers.nearest(X, means), flat.labels_)


@pytest.mark.parametrize(
    ("method", "n_rows", "width"),
    [
        (PROCLUS(3, 3), 1000, 10),
        (PROCLUS(5, 5), 20_000, 20),
        (PROCLUS(8, 4), 3000, 30),
        (ORCLUS(3, 4), 10_000, 10),
        (LAC(5), 10_000, 20),
    ],
    ids=str,
)
def test_planted_clusters_and_their_columns_are_found(method, n_rows, width):
    scores = []
    for seed in range(3):
        size = getattr(method, "avg_dims", 5)
        X, truth = make_subspace_clusters(n_rows, width, method.n_clusters, size, random_state=seed)
        found = method.set_params(random_state=seed).fit(X).assignment_
        same = sorted(c.dims for c in found.clusters) == sorted(c.dims for c in truth.clusters)
        scores.append([clustered_ari(truth, method.labels_), same])
    assert (np.median(scores, axis=0) >= 0.95).all()


@pytest.mark.parametrize("kind", [PROCLUS, ORCLUS])
@pytest.mark.parametrize("size", [3, 7])
def test_dimensionality_and_units_are_taken_from_the_data(kind, size):
    X, truth = make_subspace_clusters(2000, 12, 3, size, noise=0.02)
    method = kind(3).fit(np.c_[X * np.logspace(0, 5, 12), np.arange(2000) % 100 == 0])
    # A column in which all clusters lie close together is no thinner in one than in all rows.
    assert method.avg_dims_ in (size - 1, size)
    assert method.scale_ == "standard"
    assert "x12" not in method.model_.required_columns
    assert clustered_ari(truth, method.labels_) > 0.95


@pytest.mark.parametrize(
    ("method", "name", "level"),
    [
        (PROCLUS(3, 2), "subspace-overlapping-3-4d.ascii", 0.95857),
        (ORCLUS(3, 1), "correlation-hierarchy.csv", 0.63194),
        # ELKI's settings for these two are not the files' own; see docs/methods/projected.md.
        (PROCLUS(2, 1), "subspace-simple.csv", 0.99),
        (ORCLUS(3, 3), "correlation-skewed-disjoint-3-5d.ascii", 0.99),
    ],
    ids=str,
)
def test_f_measure_on_the_files_of_elki(method, name, level):
    X, labels = elki_table(name)
    scores = [
        pair_f_measure(labels, method.set_params(random_state=seed).fit_predict(X)) for seed in range(3)
    ]
    assert np.median(scores) >= level


@pytest.mark.parametrize(
    ("name", "size", "peer"), [("D10", 7, 0.57), ("S2500", 14, 0.69), ("N30", 15, 0.39), ("shape", 17, 0.61)]
)
def test_proclus_is_level_with_elki_on_opensubspace_sets(name, size, peer):
    X, truth = opensubspace.load(name)
    assert 1 - metrics.ce(truth, PROCLUS(len(truth.clusters), size).fit(X).assignment_) >= peer


@pytest.mark.parametrize("method", [PROCLUS(3, 2, 2), ORCLUS(3, 2, n_init=2), LAC(3, n_init=2)], ids=str)
def test_a_sampled_search_obeys_the_law_at_any_thread_count(method):
    X, _ = make_subspace_clusters(12_000, 5, 3, 2)
    serial = method.set_params(n_jobs=1).fit(X).model_
    assert method.set_params(n_jobs=3).fit(X).model_ == serial
    assert serial.assign(X) == method.assignment_


@pytest.mark.parametrize("kind", [PROCLUS, ORCLUS, LAC])
def test_more_clusters_than_distinct_rows_gives_fewer_and_a_note(kind):
    method = kind(2**31 - 1).fit(np.repeat([[0.0, 0.0], [1.0, 2.0], [3.0, 1.0]], 4, axis=0))
    assert len(method.model_.clusters) == 3
    assert "only 3 clusters" in method.notes_[-1]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (PROCLUS(2, 301), "only 300 usable columns"),
        (ORCLUS(5, n_seeds=4), "at least n_clusters"),
        (ORCLUS(2, 5, n_seeds=1000, n_init=4), "lower n_seeds"),
    ],
    ids=str,
)
def test_impossible_settings_are_refused(method, message):
    with pytest.raises(ValueError, match=message):
        method.fit(np.random.default_rng(0).random((1000, 300)))


@pytest.mark.parametrize("method", [PROCLUS(3, 3), ORCLUS(3, 3), LAC(3)], ids=str)
def test_units_and_an_unrelated_category_do_not_decide(method):
    X, truth = make_subspace_clusters(1500, 10, 3, 3, noise=0)
    table = pd.DataFrame(X * np.logspace(0, 5, 10)).add_prefix("x")
    table["random"] = np.random.default_rng(0).choice(list("abc"), len(X))
    assert clustered_ari(truth, method.fit_predict(table)) > 0.95
    assert any("unrelated" in note for note in method.notes_)
    table["random"] = np.array(list("abc"))[truth.labels[:, 0]]
    assert not any("unrelated" in note for note in method.fit(table).notes_)


def test_proclus_leaves_out_the_noise_around_a_core():
    X, truth = make_subspace_clusters(2000, 12, 3, 8, noise=0.5, spread=0.01)
    assert adjusted_rand_score(truth.labels[:, 0], PROCLUS(3, 8).fit_predict(X)) > 0.95


def test_orclus_searches_a_wide_table_on_its_principal_axes():
    X, truth = make_subspace_clusters(900, 8, 3, 4, noise=0)
    rng = np.random.default_rng(0)
    X = X @ np.linalg.qr(rng.normal(size=(300, 8)))[0].T + rng.normal(0, 0.01 * X.std(), (900, 300))
    method = ORCLUS(3, scale="standard").fit(X)
    assert "principal axes" in method.notes_[-1]
    assert method.model_.assign(X) == method.assignment_
    assert clustered_ari(truth, method.labels_) > 0.9
