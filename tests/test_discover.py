"""Discover finds what was planted, and nothing where nothing was."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import multiclust as mc
from multiclust.datasets import make_customers, make_subspace_clusters
from multiclust.metrics import e4sc
from multiclust.subspace import Discover
from tests import opensubspace
from tests.shared import elki_table, shared


def fit(X, given=None, **options):
    return Discover(**{"n_resamples": 0, **options}).fit(X, given)


def kinds(method):
    return [view.info["kind"] for view in method.model_.views]


def matches(truth, method):
    """For each true labeling, the ARI of the view that matches it best."""
    return [max(ari(z, found) for found in method.assignment_.labels.T) for z in np.transpose(truth)]


def planted(n_rows=1500, counts=(3, 4, 2), seed=0):
    """Uneven classes in four columns per view, then five noise columns; skewed, with gaps."""
    rng = np.random.default_rng(seed)
    truth = np.transpose([rng.choice(k, n_rows, p=rng.dirichlet([8] * k)) for k in counts])
    means = [4.0 * rng.permutation(k)[z] for k, z in zip(counts, truth.T, strict=True) for _ in range(4)]
    X = np.transpose(means + [np.zeros(n_rows)] * 5)
    X = np.exp((X + rng.normal(size=X.shape)) / 3)
    return np.where(rng.random(X.shape) < 0.02, np.nan, X), truth


@pytest.mark.parametrize("seed", range(3))
def test_finds_views_with_their_columns_and_ranks_them(seed):
    X, truth = planted(seed=seed)
    method = fit(X)
    assert kinds(method) == ["gaps"] * 3
    assert min(matches(truth, method)) > 0.95
    columns = {frozenset(j for c in view.clusters for j in c.columns) for view in method.model_.views}
    assert columns == {frozenset(f"x{j}" for j in range(start, start + 4)) for start in (0, 4, 8)}
    bits = [view.info["bits"] for view in method.model_.views]
    assert bits == sorted(bits, reverse=True)


def test_bits_are_those_of_the_planted_structure():
    # One fair coin that shows in four columns saves four bits a row, and costs one.
    rng = np.random.default_rng(0)
    X = 20.0 * rng.integers(2, size=(6000, 1)) + rng.normal(size=(6000, 4))
    for size in (None, 2000):
        (view,) = fit(X, sample_size=size).model_.views
        assert view.info["bits"] == pytest.approx(3 * len(X), rel=0.05)


def test_a_sample_is_searched_and_all_rows_are_assigned():
    X, truth = planted(20_000, (3, 2))
    method = fit(X, sample_size=1000)
    assert min(matches(truth, method)) > 0.95
    assert method.model_.assign(X) == method.assignment_


def test_given_labels_or_a_model_leave_only_what_is_new():
    X, truth = planted()
    method = fit(X, truth[:, 1])
    assert len(method.model_.views) == 2
    assert np.round(matches(truth, method), 1).tolist() == [1, 0, 1]
    assert not mc.discover(X, fit(X).model_).clusters


def test_given_pockets_are_not_found_again():
    X, truth = make_subspace_clusters(1000, 12, 3, 4, noise=0.3)
    known, *others = truth.clusters
    method = fit(X, mc.Assignment.from_clusters([(known.rows, known.dims)], len(X)))
    assert {c.dims for c in method.assignment_.clusters} == {c.dims for c in others}


def test_caps():
    X, _ = planted()
    method = fit(X, max_views=2, max_clusters=3)
    assert [len(view.clusters) <= 3 for view in method.model_.views] == [True, True]
    assert any("max_views" in note for note in method.notes_)


def test_a_continuum_is_called_a_gradient():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(2000, 1))
    method = fit(np.exp(factor + 0.4 * rng.normal(size=(2000, 5))))
    assert kinds(method) == ["gradient"]
    assert matches(factor > 0, method)[0] > 0.7


def test_copies_of_a_column_are_no_grouping():
    rng = np.random.default_rng(0)
    x, other = rng.normal(size=(2, 2000))
    assert not fit(np.c_[x, np.exp(x), 0.02 * rng.normal(size=2000) - x, other]).model_.clusters


@pytest.mark.parametrize("size", [(2000, 10), (40, 200)])
@pytest.mark.parametrize("law", ["lognormal", "poisson"])
def test_independent_columns_hold_nothing(law, size):
    assert not fit(getattr(np.random.default_rng(0), law)(1, size=size)).model_.clusters


def test_shuffling_leaves_nothing():
    assert not fit(np.random.default_rng(0).permuted(planted()[0], axis=0)).model_.clusters


def test_finds_skewed_pockets():
    X, truth = make_subspace_clusters(2000, 25, 5, (3, 8), noise=0.3, imbalance=3, skew=3)
    method = fit(X)
    assert set(kinds(method)) == {"pockets"}
    assert e4sc(truth, method.assignment_) > 0.95


def test_finds_nested_and_overlapping_pockets():
    X, truth = opensubspace.load("D15")
    assert e4sc(truth, fit(X).assignment_) > 0.97


def test_a_partition_and_pockets_share_a_table():
    X, truth = planted(counts=(3,))
    more, pockets = make_subspace_clusters(len(X), 10, 2, 4, noise=0.7)
    method = fit(np.c_[more, X])
    assert kinds(method) == ["gaps", "pockets"]
    assert matches(truth, method)[0] > 0.95
    assert {c.dims for c in method.assignment_.clusters[3:]} == {c.dims for c in pockets.clusters}


def test_classes_with_columns_of_their_own_are_one_view():
    rng = np.random.default_rng(0)
    z = rng.integers(4, size=1200)
    method = fit(6 * np.eye(4)[z].repeat(3, axis=1) + rng.normal(size=(1200, 12)))
    assert len(method.model_.views) == 1
    assert matches(z[:, None], method)[0] > 0.95


def test_categories_alone():
    rng = np.random.default_rng(0)
    z = rng.integers(3, size=1000)
    seen = np.where(rng.random((1000, 6)) < 0.15, rng.integers(3, size=(1000, 6)), z[:, None])
    method = fit(pd.DataFrame(np.array(["red", "green", "blue"])[seen], columns=list("abcdef")))
    assert matches(z[:, None], method)[0] > 0.95
    typical = sorted(sorted(set(c.info["typical"].values())) for c in method.model_.clusters)
    assert typical == [["blue"], ["green"], ["red"]]


def test_views_that_share_columns_are_told_apart():
    table = pd.read_csv(shared("multilabel/stickfigures.csv.gz"))
    truth = table.filter(like="label_")
    assert min(matches(truth.to_numpy(), fit(table.drop(columns=truth.columns)))) > 0.95


def test_stability_tells_firm_clusters_from_an_arbitrary_cut():
    table, _ = make_customers(1000)
    assert min(cluster.info["stability"] for cluster in mc.discover(table).clusters) > 0.95
    rng = np.random.default_rng(0)
    weak = mc.discover(rng.normal(size=(300, 1)) + 1.2 * rng.normal(size=(300, 4)))
    assert max(cluster.info["stability"] for cluster in weak.clusters) < 0.95


@pytest.mark.parametrize("name", ["subspace-overlapping-3-4d.ascii", "subspace-overlapping-4-5d.ascii"])
def test_a_dense_cluster_does_not_split_one_that_is_even_in_its_column(name):
    X, labels = elki_table(name)
    assert mc.metrics.labelings_score(labels, Discover(n_resamples=0).fit(X).assignment_) > 0.9


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_none_is_told_from_little_at_any_seed(seed):
    cards = pd.read_csv(shared("real/CC GENERAL.csv")).select_dtypes("number")
    style = 2 * (cards.ONEOFF_PURCHASES > 0) + (cards.INSTALLMENTS_PURCHASES > 0)
    counts = pd.crosstab(fit(cards, random_state=seed).assignment_.labels[:, 0], style)
    assert counts.max(axis=1).sum() > 0.97 * len(cards)
