"""The methods that find several clusterings at once, as a user sees them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.mixture import GaussianMixture

import multiclust as mc
from benches.alternative_several import best_matches, crossed, fit, generated, succeeds, uneven
from benches.public import multilabel
from multiclust.alternative import (
    CAMI,
    AutoNR,
    DecorrelatedKMeans,
    DisparateClustering,
    MetaClustering,
    MultipleSpectral,
    NrKMeans,
    OrthogonalClustering,
    _several,
)
from multiclust.alternative._several.dependence import dependence
from multiclust.centers import KMeans
from multiclust.datasets import make_views
from multiclust.subspace import PROCLUS

every_method = pytest.mark.parametrize("name", _several.__all__)


def shape(method):
    return tuple(len(view.clusters) for view in method.model_.views)


@every_method
@pytest.mark.parametrize("count", [2, 3])
def test_finds_both_crossed_labelings_and_their_columns(name, count):
    X, truth = crossed(count, 0)
    method = fit(name, X, truth)
    assert best_matches(truth, method.assignment_).min() >= 0.9
    half = X.shape[1] // 2
    declared = {tuple(cluster.dims) for cluster in method.assignment_.clusters}
    assert declared == {tuple(range(half)), tuple(range(half, 2 * half))}


@every_method
def test_rows_beyond_the_sample_are_labelled(name):
    X, truth = make_views(25_000, (3, 2), n_noise_columns=1)
    method = fit(name, X, truth.labels)
    assert best_matches(truth, method.assignment_).min() >= 0.9
    assert (method.model_.labels(X) == method.assignment_.labels).all(axis=1).mean() == method.agreement_


@pytest.mark.parametrize("name", ["NrKMeans", "AutoNR"])
@pytest.mark.parametrize("table", ["stickfigures", "nrletters", "generated", "uneven"])
def test_finds_every_labeling_of_hard_tables(name, table):
    if table in ("stickfigures", "nrletters"):
        assert succeeds(name, *multilabel(table))
    else:
        assert succeeds(name, *(generated(5000) if table == "generated" else uneven(3, rotate=True)))


def test_spectral_views_follow_curved_clusters():
    assert succeeds("MultipleSpectral", *multilabel("moons"))


@pytest.mark.parametrize("method", [NrKMeans, DecorrelatedKMeans, CAMI, MultipleSpectral, MetaClustering])
def test_views_come_in_the_order_of_n_clusters(method):
    X, _ = make_views(400, (2, 4, 3))
    assert shape(method((3, 2, 4)).fit(X)) == (3, 2, 4)


def test_a_view_without_room_is_dropped_with_a_note():
    method = NrKMeans((2, 2, 2, 1)).fit(crossed(2, 0)[0])
    assert shape(method) == (2, 2)
    assert "The table supports only 2 views, not 3." in method.notes_


@pytest.mark.parametrize("variant", [1, 2])
@pytest.mark.parametrize("clusterer", [None, KMeans(3), GaussianMixture(3), AgglomerativeClustering(3)])
def test_orthogonal_views_with_any_clusterer_score_new_rows(variant, clusterer):
    X, truth = generated(1500)
    method = OrthogonalClustering(3, 3, variant, clusterer).fit(X[:1000])
    model = mc.read_pmml(method.model_.to_pmml())
    assert (model.labels(X[:1000]) == method.assignment_.labels).all(axis=1).mean() >= 0.99
    assert method.transform(X).shape == (1500, 6)
    if clusterer is None:
        assert best_matches(truth[1000:], model.labels(X[1000:])).min() >= 0.9


@pytest.mark.parametrize("variant", [1, 2])
def test_orthogonal_clustering_counts_its_views(variant):
    method = OrthogonalClustering(3, "auto", variant).fit(generated(3000)[0])
    assert (method.n_views_, shape(method)) == (3, (3, 3, 3))


def test_autonr_finds_no_view_in_one_gaussian():
    rng = np.random.default_rng(0)
    assert not AutoNR().fit(rng.normal(size=(800, 5)) @ rng.normal(size=(5, 5))).model_.clusters


def test_autonr_leaves_out_a_row_only_where_it_is_far():
    X, _ = make_views(1000, (3, 3))
    X[0, 0] += 30
    method = AutoNR().fit(X)
    assert method.n_clusters_ == (3, 3)
    assert [view.bounded for view in method.model_.views] == ["own", "own"]
    assert (method.assignment_.labels[0] < 0).sum() == 1
    assert (method.assignment_.labels < 0).sum() < 5
    assert (AutoNR(outliers=False).fit(X).assignment_.labels >= 0).all()


def test_autonr_finds_a_faint_view_of_a_wide_table():
    X, truth = make_views(1000, (3, 2), n_noise_columns=40)
    X[:, :2] *= 30
    assert best_matches(truth, AutoNR().fit(X).assignment_).min() >= 0.9


@pytest.mark.parametrize("sizes", ["free", "equal"])
def test_two_tables_are_clustered_apart_or_alike(sizes):
    rng = np.random.default_rng(0)
    common, left, right = rng.integers(2, size=(3, 400))
    values = np.c_[6 * common, 4 * left, 4 * common, 6 * right] + rng.normal(0, 0.5, (400, 4))
    join = pd.DataFrame(values, columns=list("abcd"))
    alike, apart = (
        DisparateClustering(2, relation, [["a", "b"], [2, 3]], sizes).fit(join)
        for relation in ("dependent", "disparate")
    )
    assert np.count_nonzero(alike.contingency_) == 2
    assert apart.contingency_.min() > 70
    assert [set(view.clusters[0].dims) for view in apart.model_.views] == [{"a", "b"}, {"c", "d"}]


@pytest.mark.parametrize("clusterer", [None, [KMeans(3), GaussianMixture(3)]])
@pytest.mark.parametrize("representative", ["clearest", "medoid"])
def test_meta_views_are_base_runs_from_different_groups(clusterer, representative):
    X, _ = crossed(3, 0)
    method = MetaClustering(3, 3, clusterer, 24, representative=representative).fit(X)
    runs = method.base_labels_
    np.testing.assert_array_equal(method.assignment_.labels, runs[:, method.chosen_])
    group_of = {run: number for number, group in enumerate(method.groups_) for run in group.members}
    assert len({group_of[run] for run in method.chosen_}) == 3
    partitions = [tuple(pd.factorize(labels)[0]) for labels in runs.T]
    assert len({(partition, group_of[run]) for run, partition in enumerate(partitions)}) == len(
        set(partitions)
    )


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (NrKMeans(()), "at least one view"),
        (NrKMeans((3, 0)), "n_clusters must be"),
        (OrthogonalClustering((2, 2), 3), "n_views is 3"),
        (DisparateClustering((2, 2, 2)), "two views"),
        (DisparateClustering(tables=[[0], ["nope"]]), "tables names"),
        (MetaClustering(clusterer=[]), "one or more estimators"),
    ],
)
def test_bad_settings_are_named(method, message):
    with pytest.raises(ValueError, match=message):
        method.fit(crossed(2, 0)[0])


def test_a_column_that_is_constant_in_the_sample_depends_on_nothing():
    rows = np.c_[np.random.default_rng(0).normal(size=(747, 2)), np.full(747, -0.009375)]
    assert np.abs(dependence(rows)[2, :2]).max() < 1e-6


@pytest.mark.parametrize("count", [2, 3])
def test_autonr_finds_the_views_of_rows_without_noise(count):
    truth = crossed(count, 0)[1]
    method = AutoNR().fit(truth * [6.0, 4.0])
    assert method.n_clusters_ == (count, count)
    assert best_matches(truth, method.assignment_).min() > 0.99


def test_autonr_finds_a_small_cluster_beside_a_large_one():
    rng = np.random.default_rng(0)
    small = np.arange(1000) < 60
    X = rng.normal(size=(1000, 2)) + np.outer(small, [6, 0])
    assert best_matches(small, AutoNR().fit(X).assignment_).min() > 0.8


def test_meta_runs_have_as_many_columns_as_their_clusterer_needs():
    X, _ = make_views(200, (2, 2))
    assert shape(MetaClustering(clusterer=PROCLUS(2, 2), n_runs=24).fit(X)) == (2, 2)
