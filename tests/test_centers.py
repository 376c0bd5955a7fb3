"""k-means, moments and EM against their definitions."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster

from multiclust import centers
from multiclust._runtime import running
from tests.reference import centers as reference

few = settings(max_examples=25)
COVARIANCES = ["full", "diagonal", "tied"]


def blobs(rng, n_rows, width, count, spread=1.0):
    return rng.normal(0, 3, (count, width))[rng.integers(count, size=n_rows)] + rng.normal(
        0, spread, (n_rows, width)
    )


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(1, 5))
    X = blobs(rng, draw(st.sampled_from([40, 256, 300, 4500])), draw(st.integers(1, 7)), count)
    return np.asarray(X, order=draw(st.sampled_from("CF"))), count, rng


@few
@given(problems(), st.booleans())
def test_kmeans_from_given_centres_is_lloyd(problem, weighted):
    X, count, rng = problem
    weights = rng.random(len(X)) if weighted else np.ones(len(X))
    expected = reference.lloyd(X, X[:count], weights)
    assume(expected)
    found = centers.kmeans(X, X[:count], weights=weights if weighted else None, tol=0, max_iter=10_000)
    assert_array_equal(found.labels, expected[1])
    assert_allclose(found.centers, expected[0], atol=1e-10)
    assert_allclose(found.inertia, weights @ reference.squared_distances(X, found.centers).min(axis=1))


@few
@given(problems(), st.integers(0, 3))
def test_kmeans_ends_with_an_assignment(problem, max_iter):
    X, count, _ = problem
    found = centers.kmeans(X, count, max_iter=max_iter)
    assert_array_equal(found.labels, reference.squared_distances(X, found.centers).argmin(axis=1))
    assert set(found.labels) == set(range(count))


def test_inertia_is_level_with_scikit_learn():
    X = blobs(np.random.default_rng(0), 1500, 4, 12, 0.6)
    ours = [centers.kmeans(X, 12, seed=seed).inertia for seed in range(20)]
    theirs = [cluster.KMeans(12, random_state=seed).fit(X).inertia_ for seed in range(20)]
    assert np.mean(ours) < 1.05 * np.mean(theirs)
    assert centers.kmeans(X, 12, n_init=10).inertia <= np.median(ours)


def test_empty_clusters_are_reseeded():
    X = blobs(np.random.default_rng(0), 200, 2, 3)
    assert set(centers.kmeans(X, np.full((4, 2), 100.0)).labels) == {0, 1, 2, 3}


@pytest.mark.parametrize("start", [5, np.zeros((5, 1))])
def test_few_distinct_rows_give_few_clusters(start):
    found = centers.kmeans(np.repeat([[0.1], [0.7], [0.3]], 9, axis=0), start)
    assert_allclose(np.sort(found.centers[:, 0]), [0.1, 0.3, 0.7])


def test_rows_without_weight_do_not_count():
    found = centers.kmeans([[0.0], [1.0], [10.0], [1000.0]], 2, weights=[1, 3, 1, 0], n_init=5)
    assert sorted(found.centers[:, 0]) == [0.75, 10.0]


def test_a_far_outlier_costs_the_other_centres_no_digits():
    X = np.r_[np.random.default_rng(0).random((500, 2)), [[1e18, 1e18]]]
    found = centers.kmeans(X, 2)
    assert_allclose(found.centers[found.labels[0]], X[:-1].mean(axis=0))


@few
@given(problems(), st.booleans(), st.sampled_from([0, 1.7e9]))
def test_moments_match_their_definition(problem, soft, offset):
    X, count, rng = problem
    X = (X + offset) - offset
    labels = rng.permutation(np.arange(len(X)) % (count + 1) - 1)
    weights = rng.random((len(X), count)) if soft else 1.0 * (labels[:, None] == np.arange(count))
    totals, means, scatters = reference.moments(X, weights)
    found = centers.moments(X + offset, weights if soft else labels)
    assert_allclose(found.weights, totals)
    assert_allclose(found.means - offset, means, atol=1e-6)
    assert_allclose(found.scatters, scatters, atol=1e-7)
    diagonal = centers.moments(X + offset, weights if soft else labels, diagonal=True)
    assert_allclose(diagonal.scatters, np.einsum("kii->ki", scatters))


@few
@given(problems(), st.sampled_from(COVARIANCES))
def test_em_matches_its_definition(problem, covariance):
    X, count, rng = problem
    shares = start = rng.dirichlet(np.full(count, 0.3), len(X))
    for rounds in range(3):
        mixture = centers.maximize(X, shares, covariance=covariance, ridge=1e-3)
        expected = reference.maximize(X, shares, covariance, 1e-3)
        shares, likelihood = reference.expect(X, *expected)
        fit = centers.fit_mixture(X, start, covariance=covariance, ridge=1e-3, max_iter=rounds, tol=0)
        for found in (mixture, fit.mixture):
            assert_allclose(found.means, expected[1], atol=1e-9)
            assert_allclose(centers.expect(X, found)[0], shares, atol=1e-9)
        assert_allclose([fit.log_likelihood, centers.expect(X, mixture)[1]], likelihood)
        assert_array_equal(fit.labels, shares.argmax(axis=1))


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_em_takes_a_large_offset_a_constant_column_and_an_empty_component(covariance):
    X = np.c_[blobs(np.random.default_rng(3), 600, 3, 3, 0.3), np.ones(600)]
    start = centers.kmeans(X, 3).labels
    near, far = (centers.fit_mixture(X + offset, start, 4, covariance=covariance) for offset in (0, 1.7e9))
    assert_array_equal(near.labels, far.labels)
    assert_allclose(near.mixture.covariances, far.mixture.covariances, atol=1e-5)
    assert far.mixture.weights[3] == 0


def test_thread_count_changes_no_bit():
    X = blobs(np.random.default_rng(0), 20_000, 8, 5, 2.0)
    results = []
    for n_jobs in (1, 3):
        with running(n_jobs):
            found = centers.kmeans(X, 5, n_init=2)
            fit = centers.fit_mixture(X, found.labels, max_iter=3)
        results.append([found.centers.tobytes(), found.inertia, fit.mixture.covariances.tobytes()])
    assert results[0] == results[1]


ROWS = np.arange(12.0).reshape(6, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: centers.kmeans(ROWS * 1e300, 2), "too large"),
        (lambda: centers.kmeans(ROWS * 1e-200, 2), "too small"),
        (lambda: centers.kmeans(ROWS * [1, np.nan], 2), "missing"),
        (lambda: centers.kmeans(ROWS[:0], 2), "needs a row"),
        (lambda: centers.kmeans(ROWS, 0), "n_clusters"),
        (lambda: centers.kmeans(ROWS, np.zeros((2, 3))), "shape"),
        (lambda: centers.kmeans(ROWS, 2, weights=[1, 2]), "2 weights"),
        (lambda: centers.kmeans(ROWS, 2, weights=np.zeros(6)), "not all zero"),
        (lambda: centers.moments(ROWS, [0, 1]), "2 rows"),
        (lambda: centers.moments(ROWS, np.arange(6), 3), "below 3"),
        (lambda: centers.moments(ROWS, -ROWS), "not negative"),
        (lambda: centers.maximize(ROWS, np.full(6, -1)), "no row"),
        (lambda: centers.fit_mixture(ROWS, np.arange(6), ridge=0), "singular"),
        (lambda: centers.expect(ROWS[:, :1], centers.maximize(ROWS, np.zeros(6, int))), "1 columns"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_sample_of_a_long_table_holds_a_few_far_rows():
    X = np.random.default_rng(0).normal(size=(100_000, 2)) * 0.01
    X[:50_000] += 20
    X[-3:] += 10
    assert sorted(np.bincount(centers.kmeans(X, 3).labels)) == [3, 49_997, 50_000]


def test_kmeans_tells_of_unlike_units():
    X = np.random.default_rng(0).random((50, 2))
    assert not centers.KMeans(2).fit(X).notes_
    assert "scale='standard'" in centers.KMeans(2).fit(X * [1, 100]).notes_[0]


def test_wide_seeding_sees_columns_at_a_regular_spacing():
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(320, 512)), np.arange(320) % 16
    X[:, ::128] += 200 * (truth[:, None] >> np.arange(4) & 1)
    for seed in range(5):
        labels = centers.kmeans(X, 16, seed=seed).labels
        assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == 16


def test_wide_seeding_survives_a_first_row_of_fill_values():
    X = blobs(np.random.default_rng(0), 100, 400, 5)
    X[0] = 1e30
    assert len(centers.kmeans(X, 6).centers) == 6
