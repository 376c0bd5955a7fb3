"""The methods that take a known clustering, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import is_valid_linkage
from scipy.sparse import csr_array
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.neighbors import NeighborhoodComponentsAnalysis

import multiclust as mc
from benches.alternative_given import balanced, bits, documents, score, uneven
from multiclust import alternative
from multiclust.alternative import (
    COALA,
    AlternativeTransform,
    CondEns,
    ConditionalBottleneck,
    ConstrainedBernoulliMixture,
    InverseMetric,
    SideInformationBottleneck,
    _given,
)
from multiclust.centers import KMeans
from multiclust.datasets import make_views
from multiclust.subspace import LAC

every_method = pytest.mark.parametrize("name", _given.__all__)
FOR_COUNTS = [SideInformationBottleneck, ConditionalBottleneck, ConstrainedBernoulliMixture]


def build(name, *args, **options):
    return getattr(alternative, name)(*args, **options)


@every_method
@pytest.mark.parametrize("count", [2, 3])
def test_finds_the_hidden_labeling(name, count):
    assert sum(score(name, balanced(count, seed), seed) >= 0.9 for seed in range(10)) >= 9


@pytest.mark.parametrize("name", ["COALA", "ConditionalBottleneck", "NACI"])
def test_defaults_adapt_to_uneven_tables(name):
    assert sum(score(name, uneven(seed), seed) >= 0.9 for seed in range(10)) >= 8


@every_method
def test_every_form_of_the_given_clustering_gives_one_result(name):
    X, _, _ = balanced(3, 0)
    first = KMeans(3).fit(X)
    expected = build(name, 3).fit(X, first.labels_).assignment_
    assert len(expected.views) == 1
    for y in (np.array(["c", "a", "b"])[first.labels_], first.assignment_, first.model_, None):
        assert build(name, 3).fit(X, y).assignment_ == expected


@every_method
def test_avoids_several_labelings(name):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(300, 3))
    X = np.repeat(labels * [6, 5, 4], 2, axis=1) + rng.normal(0, 0.5, (300, 6))
    assert nmi(labels[:, 2], build(name).fit_predict(X, labels[:, :2])) > 0.9


@every_method
def test_takes_unknown_labels(name):
    X, given, hidden = balanced(2, 0)
    y = pd.Series(given).where(np.arange(200) % 21 > 0)
    assert nmi(hidden, build(name).fit_predict(X, y)) > 0.8


@every_method
def test_a_label_for_every_row_still_gives_the_clusters_asked_for(name):
    assert set(build(name).fit_predict(balanced(2, 0)[0][::4], np.arange(50))) == {0, 1}


@every_method
def test_a_large_table_is_fitted_on_a_sample(name):
    rng = np.random.default_rng(0)
    given, hidden = rng.integers(2, size=(2, 5000))
    X = np.c_[6 * given, 4 * hidden] + rng.normal(0, 0.5, (5000, 2))
    method = build(name)
    method.set_params(**{"sample_size": 300} if "sample_size" in method.get_params() else {}).fit(X, given)
    assert nmi(hidden, method.labels_) > 0.9
    assert (method.predict(X) == method.labels_).mean() == method.agreement_ >= 0.99


@pytest.mark.parametrize("kind", FOR_COUNTS)
@pytest.mark.parametrize("make", [bits, documents])
def test_counts_are_used_as_they_are_dense_or_sparse(kind, make):
    X, given, hidden = make(0)
    X[5] = 0
    dense, sparse = (kind(hidden.max() + 1).fit(table, given) for table in (X, csr_array(X)))
    assert dense.counts_ == (make is documents)
    assert nmi(hidden, dense.labels_) > 0.85
    assert dense.model_ == sparse.model_
    assert mc.read_pmml(sparse.model_.to_pmml()).assign(csr_array(X)) == sparse.assignment_


def test_an_empty_document_joins_the_heaviest_cluster():
    X, given, _ = documents(0)
    method = SideInformationBottleneck(3).fit(X, given)
    assert method.predict(np.zeros((1, 90))) == np.bincount(method.labels_).argmax()


def test_coala_gives_the_merge_tree_of_its_sample():
    X, given, _ = balanced(2, 0)
    method = COALA(sample_size=120).fit(X, given)
    assert is_valid_linkage(method.linkage_)
    members = [[row] for row in method.sample_rows_]
    for one, other, _, size in method.linkage_.astype(int):
        members.append(members[one] + members[other])
        assert len(members[-1]) == size
    # After a sample the model labels every row, and need not follow a stray of the tree.
    shares = sorted(method.labels_[members[int(node)]].mean() for node in method.linkage_[-1, :2])
    assert shares == pytest.approx([0, 1], abs=0.04)


@pytest.mark.parametrize("kind", [InverseMetric, AlternativeTransform, CondEns])
@pytest.mark.parametrize("clusterer", [KMeans(3), AgglomerativeClustering(3)])
def test_takes_any_clusterer(kind, clusterer):
    X, given, hidden = balanced(3, 0)
    assert nmi(hidden, kind(3, clusterer=clusterer).fit_predict(X, given)) > 0.9


@pytest.mark.parametrize("kind", [InverseMetric, AlternativeTransform])
def test_transform_takes_raw_rows_by_name(kind):
    X, given, _ = balanced(3, 0)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    method = kind(3, scale="standard").fit(frame, given)
    expected = ((X - X.mean(axis=0)) / X.std(axis=0) - method.mean_) @ method.matrix_.T
    np.testing.assert_allclose(method.transform(frame[frame.columns[::-1]]), expected, atol=1e-12)


def test_inverse_metric_takes_a_learner():
    X, given, hidden = balanced(2, 0)
    learner = NeighborhoodComponentsAnalysis(1, max_iter=5)
    assert nmi(hidden, InverseMetric(learner=learner).fit_predict(X, given)) > 0.9
    method = InverseMetric(learner=[[1.5, -1], [-1, 1]]).fit(X, given)
    np.testing.assert_allclose(method.matrix_, [[2, 2], [2, 3]])


def test_a_kept_cluster_survives_while_the_others_regroup():
    X, given, hidden = balanced(2, 0)
    apart = np.random.default_rng(0).normal([0, 0, 8], 0.5, (100, 3))
    X = np.r_[np.c_[X, apart[:, 2].repeat(2) - 8], apart]
    y = np.r_[np.array(["left", "right"])[given], ["apart"] * 100]
    labels = AlternativeTransform(3, keep=["apart"]).fit_predict(X, y)
    assert nmi(np.r_[hidden, [2] * 100], labels) > 0.9


@pytest.mark.parametrize(
    ("method", "y", "message"),
    [
        (COALA(), [-1] * 200, "no row in a cluster"),
        (COALA(), [0, 1], "has 2 rows"),
        (AlternativeTransform(), [0] * 200, "two or more clusters"),
        (AlternativeTransform(keep=[7]), [0, 1] * 100, "keep names 7"),
        (AlternativeTransform(keep=[0]), None, "single labeling"),
        (InverseMetric(learner=np.eye(3)), None, "matrix with 2 columns"),
        (SideInformationBottleneck(counts=True), None, "cannot be negative"),
    ],
)
def test_says_what_is_wrong(method, y, message):
    with pytest.raises(ValueError, match=message):
        method.fit(balanced(2, 0)[0], y)


def test_refuses_pairs_that_cannot_fit():
    X = np.random.default_rng(0).random((400_000, 1))
    with pytest.raises(ValueError, match="lower sample_size"):
        COALA(sample_size=10**6).fit(X, X[:, 0] > 0.5)


@every_method
def test_a_wide_table_is_searched_in_all_its_columns(name):
    X, truth = make_views(300, (2, 2), 12, n_noise_columns=276, separation=14)
    given, hidden = truth.labels.T
    assert nmi(hidden, build(name).fit_predict(X[:, ::-1], given)) > 0.85


@pytest.mark.parametrize("kind", [InverseMetric, AlternativeTransform])
def test_the_map_of_a_wide_table_has_few_axes(kind):
    X, truth = make_views(200, (2, 2), 3, n_noise_columns=294)
    method = kind().fit(X, truth.labels[:, 0])
    assert method.matrix_.shape == (33, 300)
    np.testing.assert_allclose(method.transform(X), (X - method.mean_) @ method.matrix_.T, atol=1e-9)


@pytest.mark.parametrize("kind", [InverseMetric, AlternativeTransform])
def test_a_clusterer_that_weighs_its_own_axes_does_not_undo_the_map(kind):
    X, given, hidden = balanced(2, 0)
    method = kind(clusterer=LAC(2)).fit(X, given)
    assert nmi(hidden, method.labels_) > 0.9
    np.testing.assert_allclose(method.transform(X), (X - method.mean_) @ method.matrix_.T, atol=1e-9)


def test_a_faint_shared_glow_does_not_drown_the_bits():
    X, given, hidden = balanced(2, 0)
    glow = np.random.default_rng(1).normal(0, 0.3, (200, 1)).repeat(10, axis=1)
    assert nmi(hidden, ConstrainedBernoulliMixture().fit_predict(np.c_[X, glow], given)) > 0.9


@pytest.mark.parametrize("kind", FOR_COUNTS)
def test_more_clusters_than_rows_give_a_note(kind):
    X, given, _ = balanced(2, 0)
    assert "not 1,000,000" in kind(10**6).fit(X[:20], given[:20]).notes_[-1]


def test_coala_spends_no_cluster_on_far_rows():
    X, given, hidden = balanced(2, 0)
    X = np.c_[X, np.zeros(200)]
    X[:2, 2] = 15, -15
    assert nmi(hidden, COALA().fit_predict(X, given)) > 0.9
