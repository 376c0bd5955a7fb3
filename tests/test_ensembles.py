"""The estimators that build clusterings and combine them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, hstack
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score as ari

from multiclust import _core
from multiclust.multisource import MappingConsensus, RandomProjectionEnsemble, WeightedEnsemble
from multiclust.multisource._consensus import projections, weighted
from multiclust.multisource._consensus.mapping import Factorisation
from tests.reference.consensus import divergence, incidence
from tests.reference.sources import documents
from tests.strategies import seeds

quick = settings(max_examples=20, deadline=None, derandomize=True)
ENSEMBLES = [
    RandomProjectionEnsemble(3, n_runs=10),
    RandomProjectionEnsemble(3, n_runs=10, linkage="complete"),
    WeightedEnsemble(3),
    WeightedEnsemble(3, "wbpa"),
    MappingConsensus(3, sources=2),
    MappingConsensus(3, "spectral", sources=2),
]


def blobs(sizes, width=12):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    return rng.normal(0, 5, (len(sizes), width))[truth] + rng.normal(size=(len(truth), width)), truth


@pytest.mark.parametrize("method", ENSEMBLES, ids=repr)
@pytest.mark.parametrize("sizes", [(400, 120, 50), (14_000, 5000, 2000)])
def test_finds_uneven_clusters_with_and_without_a_sample(method, sizes):
    X, truth = blobs(sizes)
    assert ari(truth, method.fit_predict(X)) > 0.98
    assert any("fitted on" in note for note in method.notes_) == (len(X) > 5000)


@pytest.mark.parametrize("method", ENSEMBLES[::2], ids=repr)
def test_neither_a_large_unit_nor_the_length_of_texts_decides(method):
    X, truth = blobs([100] * 3)
    X[:, [0, -1]] = np.random.default_rng(1).normal(0, 1e4, (300, 2))
    assert ari(truth, method.fit_predict(X)) > 0.95
    sources, topics = documents(np.random.default_rng(0))
    assert ari(topics, method.fit_predict(hstack(sources))) > 0.9


@pytest.mark.parametrize("method", ENSEMBLES[::2], ids=repr)
def test_the_model_of_a_long_table_without_clusters_is_small(method):
    X = np.random.default_rng(0).lognormal(size=(20_000, 8))
    assert sum(len(cluster.centers) for cluster in method.fit(X).model_.clusters) < 500


def test_the_projection_ensemble_chooses_the_number_of_clusters():
    X, truth = blobs([100] * 8, 30)
    method = RandomProjectionEnsemble(None).fit(X)
    assert method.n_clusters_ == 8
    assert ari(truth, method.labels_) > 0.98


@quick
@given(seeds, st.integers(1, 6))
def test_linking_is_complete_linkage_on_the_rows_that_are_not_held_out(seed, n_clusters):
    factors = np.random.default_rng(seed).dirichlet(np.ones(4), 40)
    similarity = factors @ factors.T - 9 * np.eye(40)
    labels = projections.link(factors, n_clusters, "complete", 0.1)
    kept = labels >= 0
    assert kept.sum() == 36
    assert similarity[~kept].max() <= similarity[kept].max(axis=1).min()
    tree = linkage(squareform(1 - similarity[np.ix_(kept, kept)], checks=False), "complete")
    assert ari(fcluster(tree, n_clusters, "maxclust"), labels[kept]) == 1


@quick
@given(seeds)
def test_projected_similarities_are_probabilities(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(50, 7))
    factors = projections.posteriors([RandomProjectionEnsemble(3)._run(X, rng) for _ in range(4)], X)
    assert factors.min() >= 0
    assert factors.sum(axis=1) == pytest.approx(2)
    assert (factors @ factors.T).max() <= 1 + 1e-12


@quick
@given(seeds, st.floats(0.05, 2))
def test_soft_memberships_follow_lac(seed, bandwidth):
    X = np.random.default_rng(seed).normal(size=(60, 4))
    centers, weights, labels, _ = _core.projected.lac(_core.Table(X), (3, 1, 0), bandwidth, 100)
    distances = np.sqrt((weights * (X[:, None] - centers) ** 2).sum(axis=2))
    most, count = distances.max(axis=1, keepdims=True), len(centers)
    expected = (most - distances + 1) / (count * most + count - distances.sum(axis=1, keepdims=True))
    memberships = weighted.Run(centers, weights).memberships(X)
    np.testing.assert_allclose(memberships, expected, atol=1e-7)
    np.testing.assert_array_equal(memberships.argmax(axis=1), labels)


@pytest.mark.parametrize("method", ["wspa", "wbpa"])
def test_the_balanced_cut_keeps_even_clusters_and_evens_uneven_ones(method):
    X, truth = blobs([200] * 3)
    assert ari(truth, WeightedEnsemble(3, method, balanced=True).fit_predict(X)) > 0.98
    sizes = np.bincount(WeightedEnsemble(3, method, balanced=True).fit_predict(blobs([450, 100, 50])[0]))
    assert np.abs(sizes - 200).max() <= 33


@quick
@given(seeds, st.floats(0.1, 5))
def test_the_mapping_objective_is_the_divergence_and_never_rises(seed, penalty):
    rng = np.random.default_rng(seed)
    given = incidence(rng.integers(-1, 4, (30, 3)))
    given *= rng.uniform(0.5, 2, given.shape[1])
    weights, mappings = rng.integers(1, 4, 30), rng.random((given.shape[1], 3))
    fit = Factorisation(csr_array(given), weights * 1.0, rng.random((30, 3)), mappings, penalty)
    values = [fit.objective()]
    for update in [fit.update_mappings, fit.update_pattern] * 10:
        update()
        values.append(fit.objective())
    assert np.diff(values).max() < 1e-12
    given, pattern = np.repeat(given, weights, axis=0), np.repeat(fit.pattern, weights, axis=0)
    sums = pattern.sum(axis=1)
    total = divergence(given, pattern @ fit.mappings.T) + penalty * divergence(np.ones_like(sums), sums)
    assert values[-1] == pytest.approx(total / weights.sum())


@pytest.mark.parametrize("variant", ["clustering", "spectral"])
def test_the_heavier_source_decides(variant):
    truths = [np.arange(300) % 2, np.arange(300) // 150]
    sources = [
        np.random.default_rng(j).normal(10 * truth[:, None], 1, (300, 2)) for j, truth in enumerate(truths)
    ]
    for truth, weights in zip(truths, [(5, 1), (1, 5)], strict=True):
        assert ari(truth, MappingConsensus(2, variant, source_weights=weights).fit_predict(sources)) == 1


def test_a_row_that_is_noise_in_every_source_is_in_no_cluster():
    X, truth = blobs([100] * 3)
    X[0] = 90
    labels = MappingConsensus(3, clusterer=DBSCAN(3), n_runs=1).fit_predict([X[:, :6], X[:, 6:]])
    assert labels[0] == -1
    assert ari(truth[1:], labels[1:]) > 0.98
