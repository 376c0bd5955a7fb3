"""The k-means, EM, spectral and fuzzy methods on several sources."""

from functools import cache
from itertools import islice

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import block_diag, csr_array
from scipy.stats import multivariate_normal
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import multiclust as mc
from benches import public
from multiclust import centers
from multiclust.datasets import make_sources
from multiclust.multisource import (
    CoEM,
    MultiViewKMeans,
    ParallelUniverses,
    RandomWalkSpectral,
    TwoViewSpectral,
)
from multiclust.multisource._matrices import Source
from multiclust.multisource._sources import spectral
from multiclust.multisource._sources.cotraining import Means, Stopping, agreed, cotrain
from multiclust.multisource._sources.graphs import leading_eigenvectors
from multiclust.multisource._sources.universes import Fuzziness, descend
from tests.reference import sources as reference
from tests.reference.sources import documents
from tests.strategies import seeds

SPECTRAL = [TwoViewSpectral, RandomWalkSpectral]
PARTITIONS = [MultiViewKMeans, CoEM, *SPECTRAL]
few = settings(max_examples=12)


def plain(X):
    return Source(X, np.zeros(X.shape[1]))


@few
@given(seeds, st.sampled_from([np.asarray, csr_array]))
def test_two_copies_of_a_source_take_two_steps_of_lloyd_a_round(seed, storage):
    X = np.random.default_rng(seed).normal(size=(200, 3))
    steps = [Means(plain(storage(X)), 4, False) for _ in range(2)]
    *_, last = cotrain(steps, centers.nearest(X, X[:4]), agreed, Stopping(2, 5, 0))
    np.testing.assert_array_equal(last.memberships[1], centers.kmeans(X, X[:4], max_iter=4, tol=0).labels)


def test_the_loop_ends_only_when_no_source_improves():
    def step(losses):
        remaining = iter(losses)
        return lambda labels: (labels + 1, next(remaining))

    steps = [step([5] * 99), step([9, 8, 7, 6, 5, 4, *[4.5] * 99])]
    assert len(list(cotrain(steps, np.zeros(1), agreed, Stopping(50, 3, 1e-4)))) == 6 + 3


def test_agreement_takes_a_strict_majority():
    assert agreed([[0, 1, 2], [0, 2, 2]]).tolist() == [0, -1, 2]
    assert agreed([[0, 1, 2], [1, 2, 2], [0, 0, 1]]).tolist() == [0, -1, 2]


@few
@given(seeds)
def test_spherical_ignores_the_length_of_rows(seed):
    rng = np.random.default_rng(seed)
    sources, _ = make_sources(90, 3, (3, 4), random_state=seed)
    stretched = [X * 2.0 ** rng.integers(-5, 5, (90, 1)) for X in sources]
    method = MultiViewKMeans(3, "spherical", missing=[])
    np.testing.assert_array_equal(method.fit_predict(sources), method.fit_predict(stretched))


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_the_model_of_coem_holds_the_joint_log_likelihood(covariance):
    rng = np.random.default_rng(0)
    true = np.repeat([0, 1], [60, 140])
    X = rng.normal(size=(200, 2)) @ [[1, 0.5], [0, 1]] * (1 + true[:, None]) + 40 * true[:, None]
    counts = rng.poisson(np.array([[90, 5, 5], [5, 5, 90]])[true]).astype(float)
    method = CoEM(2, ["gaussian", "multinomial"], covariance, 1e-12, 1.0).fit([X, counts])
    assert adjusted_rand_score(true, method.labels_) == 1
    expected = []
    for rows in (cluster.rows for cluster in method.assignment_.clusters):
        spread, words = np.cov(X[rows].T, bias=True), counts[rows].sum(axis=0) + 1
        bell = multivariate_normal(X[rows].mean(axis=0), spread if covariance == "full" else np.diag(spread))
        expected.append(np.log(len(rows)) + bell.logpdf(X) + counts @ np.log(words / words.sum()))
    found = method.model_.distances(np.c_[X, counts])
    np.testing.assert_allclose(found[:, 0] - found[:, 1], -2 * (expected[0] - expected[1]), rtol=1e-6)


@pytest.mark.parametrize("method", PARTITIONS)
def test_word_counts_need_no_setting(method):
    sources, topics = documents(np.random.default_rng(0), 300)
    fitted = method(3).fit([X[:150] for X in sources])
    assert adjusted_rand_score(topics[:150], fitted.labels_) > 0.95
    assert adjusted_rand_score(topics, fitted.predict(sources)) > 0.9
    assert mc.read_pmml(fitted.model_.to_pmml()) == fitted.model_
    np.testing.assert_array_equal(method(3).fit_predict([X[:150].toarray() for X in sources]), fitted.labels_)


@pytest.mark.parametrize("method", PARTITIONS)
def test_two_noisy_sources_beat_either_alone(method):
    gains = []
    for seed in range(3):
        sources, truth = make_sources(600, 4, (6, 8), separation=2.5, random_state=seed)
        found = [method(4).fit_predict(sources), *(centers.kmeans(X, 4, n_init=3).labels for X in sources)]
        both, *alone = (normalized_mutual_info_score(truth.labels[:, 0], labels) for labels in found)
        gains.append(both - max(alone))
    assert np.mean(gains) > 0.12


@pytest.mark.parametrize("method", [MultiViewKMeans, CoEM, RandomWalkSpectral])
def test_the_last_of_many_sources_counts(method):
    rng = np.random.default_rng(0)
    true = np.arange(300) % 4
    sources = [rng.normal(size=(300, 2)) + 12 * means[true, None] for means in np.eye(4)[:3]]
    assert adjusted_rand_score(true, method(4).fit_predict(sources)) > 0.95


@pytest.mark.parametrize("method", [*PARTITIONS, ParallelUniverses])
def test_few_distinct_rows_give_fewer_clusters(method):
    true = np.arange(90) % 3
    fitted = method(8).fit([np.eye(3)[true], np.eye(3)[true] * 2.5])
    assert adjusted_rand_score(true, fitted.labels_) == 1
    assert "The rows support only 3 clusters, not 8." in fitted.notes_


@pytest.mark.parametrize("method", [*PARTITIONS, ParallelUniverses])
def test_a_long_table_in_unlike_units_is_fitted_on_a_sample(method):
    sources, truth = make_sources(6000, 3, (4, 4), separation=10)
    for X in sources:
        X[:, 0] = np.random.default_rng(0).normal(0, 1e4, 6000)
    fitted = method(3, sample_size=500).fit(sources)
    assert adjusted_rand_score(truth.labels[:, 0], fitted.labels_) > 0.7
    assert mc.read_pmml(fitted.model_.to_pmml()).assign(np.hstack(sources)) == fitted.assignment_


def test_rescaling_can_be_turned_off_and_ignores_a_far_value():
    sources, _ = make_sources(1000, 3, (4, 4), separation=3)
    sources[0][0, 0] = 1e3
    assert not MultiViewKMeans(3).fit(sources).model_.derived
    sources[1] *= 1e3
    assert MultiViewKMeans(3).fit(sources).model_.derived
    assert not MultiViewKMeans(3, scale="none").fit(sources).model_.derived


def test_a_sample_of_sparse_counts_labels_all_texts():
    sources, topics = documents(np.random.default_rng(0), 3000)
    assert adjusted_rand_score(topics, RandomWalkSpectral(3, sample_size=300).fit_predict(sources)) > 0.95


@cache
def digits():
    sources, truth = public.multisource("mfeat", ["fou", "fac"])
    return sources, truth[:, 0]


@pytest.mark.parametrize(("method", "least"), list(zip(PARTITIONS, [0.81, 0.81, 0.88, 0.88], strict=True)))
def test_quality_on_handwritten_digits(method, least):
    sources, true = digits()
    found = [method(10, random_state=seed).fit_predict(sources) for seed in range(5)]
    assert np.median([normalized_mutual_info_score(true, labels) for labels in found]) >= least


def random_graph(rng, size):
    edges = rng.random((size, size)) * (rng.random((size, size)) < 8 / size)
    return edges + edges.T + np.eye(size)


def assert_same_geometry(found, expected, values, count):
    """Embeddings are defined up to a rotation, and only if a gap follows the last value."""
    assume(values[count - 1] - values[count] > 3e-3)
    assert values[0] == pytest.approx(1)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=0.02)


@few
@given(seeds, st.sampled_from([30, 230]), st.integers(2, 4))
def test_the_bipartite_embedding_follows_the_definition_in_either_order(seed, size, count):
    rng = np.random.default_rng(seed)
    graphs = [random_graph(rng, size) for _ in range(2)]
    for order in (graphs, graphs[::-1]):
        found = spectral.bipartite_embedding(*map(csr_array, order), count, rng)
        assert_same_geometry(found, *reference.bipartite_embedding(*graphs, count), count)


@few
@given(seeds, st.sampled_from([30, 230]), st.integers(2, 4))
def test_the_walk_follows_the_definition_whatever_the_unit_of_a_graph(seed, size, count):
    rng = np.random.default_rng(seed)
    graphs, weights = [random_graph(rng, size) for _ in range(3)], rng.dirichlet(np.ones(3))
    found = spectral.walk_embedding([csr_array(g * rng.uniform(1, 99)) for g in graphs], weights, count, rng)
    assert_same_geometry(found, *reference.walk_embedding(graphs, weights, count), count)


def test_every_copy_of_a_repeated_eigenvalue_is_found():
    rng = np.random.default_rng(0)
    graph = random_graph(rng, 60)
    matrix = csr_array(block_diag([graph / np.sqrt(np.outer(graph.sum(1), graph.sum(1)))] * 7))
    np.testing.assert_allclose(leading_eigenvectors(matrix.dot, 420, 7, rng)[0], 1, atol=1e-8)


@pytest.mark.parametrize("method", SPECTRAL)
def test_a_narrow_source_does_not_outvote_a_wide_one(method):
    sources, truth = make_sources(100_000, 5, (6, 20), separation=3)
    assert normalized_mutual_info_score(truth.labels[:, 0], method(5).fit_predict(sources)) > 0.82


def test_a_source_of_weight_zero_changes_nothing():
    (first, second), _ = make_sources(200, 3, separation=2)
    alone = RandomWalkSpectral(3).fit_predict([first])
    np.testing.assert_array_equal(RandomWalkSpectral(3, weights=[5, 0]).fit_predict([first, second]), alone)


@pytest.mark.parametrize("method", SPECTRAL)
@pytest.mark.parametrize("sample_size", [4000, 600])
def test_spectral_methods_follow_shapes_also_from_a_sample(method, sample_size):
    moons, true = make_moons(2000, shuffle=False, noise=0.06, random_state=0)
    rings, _ = make_circles(2000, shuffle=False, noise=0.06, factor=0.4, random_state=0)
    fitted = method(2, sample_size=sample_size).fit([moons, rings])
    assert adjusted_rand_score(true, fitted.labels_) > 0.98
    assert fitted.agreement_ >= 0.99


@pytest.mark.parametrize("method", SPECTRAL)
def test_more_pieces_than_clusters_are_grouped_by_distance(method):
    rng = np.random.default_rng(0)
    places = np.repeat([0, 30, 1000, 1030], 40)[:, None]
    fitted = method(2).fit([places + rng.normal(size=(160, 2)) for _ in range(2)])
    assert adjusted_rand_score(places[:, 0] > 500, fitted.labels_) == 1


@few
@given(seeds, st.floats(1.1, 3), st.floats(1.1, 3), st.sampled_from([None, 1.0]))
def test_the_objective_of_the_universes_never_rises(seed, clusters, universes, noise):
    rng = np.random.default_rng(seed)
    sources = [plain(rng.normal(size=(60, width))) for width in (2, 3)]
    rounds = descend(
        sources, [s.X[:3].copy() for s in sources], [1, 2], Fuzziness(clusters, universes, noise)
    )
    objectives = list(islice(rounds, 20))
    assert (np.diff(objectives) <= 1e-9).all()
    assert objectives[-1] < objectives[0]


@few
@given(seeds, st.floats(1.2, 3), st.integers(1, 3))
def test_identical_universes_are_fuzzy_c_means(seed, fuzzifier, copies):
    rng = np.random.default_rng(seed)
    X, start, fuzziness = rng.normal(size=(50, 2)), rng.normal(size=(3, 2)), Fuzziness(fuzzifier, 2, None)
    moved = [start.copy() for _ in range(copies)]
    next(descend([plain(X)] * copies, moved, [1] * copies, fuzziness))
    np.testing.assert_allclose(moved[-1], reference.fuzzy_c_means_step(X, start, fuzzifier), atol=1e-9)
    np.testing.assert_allclose(fuzziness.memberships([plain(X).distances(c) for c in moved])[1], 1 / copies)


def test_each_cluster_is_found_in_its_own_universe():
    rng = np.random.default_rng(0)
    true = np.arange(800) % 4
    sources = [rng.random((800, 3)) for _ in range(2)]
    for label in range(4):
        sources[label // 2][true == label] = rng.normal(0.25 + 0.5 * (label % 2), 0.03, (200, 3))
    sources[1] *= 1000
    method = ParallelUniverses(2).fit(sources)
    assert np.mean(method.universes_ == true // 2) > 0.97
    own = method.assignment_.labels[np.arange(800), method.universes_]
    assert adjusted_rand_score(true, 2 * method.universes_ + own) > 0.93
    np.testing.assert_array_equal(method.memberships(sources), method.memberships_)
    far = ParallelUniverses(2, noise_distance=1).fit(sources).memberships([[[9, 9, 9]], [[9e3, 9e3, 9e3]]])
    assert far[0, 2] > 0.95
