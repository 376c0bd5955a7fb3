"""DOC, MineClus, MrCC and StatPC: their definitions, and what they recover."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from multiclust import read_table
from multiclust.datasets import make_subspace_clusters
from multiclust.metrics import ce, e4sc
from multiclust.subspace import DOC, MineClus, MrCC, StatPC
from tests import opensubspace
from tests.reference.boxes import best_quality, quality
from tests.shared import elki_table, pair_f_measure, shared

seeds = st.integers(0, 2**32)
trade_offs = st.sampled_from([0.1, 0.25, 0.45, 0.8])
searching = pytest.mark.parametrize("method", [DOC, MineClus, StatPC])


def rounded(seed, n_rows, n_columns):
    """One-decimal values, so that many rows lie on a box's edge, and a few gaps."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 7, (n_rows, n_columns)) / 10 + 0.05
    X[rng.random(X.shape) < 0.03] = np.nan
    X[:2] = [[0.05], [0.65]]
    return X


def steps(method, X):
    """For each box: the rows that could be its seed, its quality, and the rows that were left for it."""
    for label, (box, cluster) in enumerate(
        zip(method.model_.clusters, method.assignment_.clusters, strict=True)
    ):
        left = X[(method.labels_ >= label) | (method.labels_ < 0)]
        candidates = left[(left[:, cluster.dims] == box.centers[0]).all(axis=1)]
        yield candidates, quality((method.labels_ == label).sum(), len(box.dims), method.trade_off_), left


def score(method, X, truth):
    return adjusted_rand_score(truth.labels[:, 0], method.fit(X).labels_)


@given(seeds, st.integers(1, 8), trade_offs)
def test_mineclus_takes_the_best_of_all_boxes_when_every_row_is_a_seed(seed, n_columns, trade_off):
    X = rounded(seed, 32, n_columns)
    method = MineClus(3, 0.2, 2 / 32, trade_off, refine=False, max_branches=10**6).fit(X)
    assert method.n_clusters_
    for _, found, left in steps(method, X):
        assert found == pytest.approx(max(best_quality(left, row, 0.2, 2, trade_off) for row in left))


@given(seeds, st.integers(2, 11), st.sampled_from([0.05, 0.15, 0.3]), trade_offs)
def test_mineclus_takes_the_best_columns_for_its_seed(seed, n_columns, fraction, trade_off):
    X = np.random.default_rng(seed).random((200, n_columns))
    method = MineClus(2, 0.35, fraction, trade_off, refine=False, max_branches=10**6).fit(X)
    assert method.n_clusters_
    for (row,), found, left in steps(method, X):
        assert found == pytest.approx(best_quality(left, row, 0.35, round(200 * fraction), trade_off))


@given(seeds, st.integers(1, 8), trade_offs, st.booleans())
def test_doc_gives_large_enough_boxes_around_rows(seed, n_columns, trade_off, fast):
    X = rounded(seed, 100, n_columns)
    method = DOC(4, 0.2, 0.07, trade_off, max_trials=64, fast=fast).fit(X)
    assert method.n_clusters_
    assert method.model_.assign(X) == method.assignment_
    assert np.bincount(method.labels_ + 1)[1:].min() >= 7
    assert all((box.deviations == 0.2).all() for box in method.model_.clusters)
    for rows, found, left in steps(method, X):
        assert found <= max(best_quality(left, row, 0.2, 7, trade_off) for row in rows) + 1e-9


def test_a_fraction_is_not_rounded_up_by_its_binary_form():
    X = np.r_[np.full(7, 0.5), np.arange(93) + 10.25][:, None]
    assert [c.size for c in MineClus(1, 0.1, 0.07).fit(X).model_.clusters] == [7]


@searching
@pytest.mark.parametrize(
    "shape",
    [
        {"n_rows": 600, "n_columns": 10},
        {"n_rows": 12_000, "n_columns": 20, "n_clusters": 9},
        {"n_rows": 2000, "n_columns": 300},
        {"n_rows": 2000, "n_columns": 10, "noise": 0.6},
    ],
    ids=str,
)
def test_recovers_planted_clusters_in_any_units_with_no_arguments(method, shape):
    X, truth = make_subspace_clusters(**shape, random_state=11)
    found = method()
    assert score(found, X * 10.0 ** (np.arange(X.shape[1]) % 5) - 3, truth) > 0.9
    assert {c.dims for c in found.assignment_.clusters} == {c.dims for c in truth.clusters}


@searching
def test_skew_unrelated_categories_and_an_outlier_split_no_cluster(method):
    X, truth = make_subspace_clusters(2000, 10, skew=1.0, random_state=4)
    X[0] = 1e6 + np.arange(10)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(X).rename(columns=str)
    frame = frame.assign(sex=rng.choice(["f", "m"], 2000), paid=rng.choice(["y", "n"], 2000, p=[0.7, 0.3]))
    assert score(method(), frame, truth) > 0.9


@pytest.mark.parametrize("method", [DOC, MineClus, MrCC, StatPC])
@pytest.mark.parametrize("shape", [(300, 5), (20_000, 2), (2000, 20)])
def test_finds_nothing_in_even_noise_and_says_so(method, shape):
    found = method().fit(np.random.default_rng(0).random(shape))
    assert not found.model_.clusters
    assert found.notes_


@searching
def test_a_cluster_keeps_more_columns_than_are_screened(method):
    X, truth = make_subspace_clusters(400, 200, 2, 150, spread=0.005, shape="flat")
    assert e4sc(truth, method().fit(X).assignment_) > 0.9


def test_a_continuum_gets_a_short_answer_and_separate_clusters_do_not():
    frame = read_table(shared("real/Data_Cortex_Nuclear.csv"))
    for method, advice in [(MineClus(), "n_clusters"), (StatPC(), "concise=False")]:
        assert len(method.fit(frame).model_.clusters) <= 30
        assert any(advice in note for note in method.notes_)
    assert len(StatPC(concise=False).fit(frame).model_.clusters) > 30
    X, _ = make_subspace_clusters(3000, 20, 25, 8)
    assert [len(method().fit(X).model_.clusters) for method in (MineClus, StatPC)] == [25, 25]


def test_fastdoc_recovers_large_clusters():
    X, truth = make_subspace_clusters(2000, 10, random_state=3)
    assert score(DOC(5, 0.08, 0.1, 0.25, fast=True), X, truth) > 0.9


def test_mineclus_merges_the_closest_boxes_down_to_the_number_asked():
    rng = np.random.default_rng(0)
    X = rng.random((900, 5))
    X[:, :3] = np.repeat([0.1, 0.3, 0.9], 300)[:, None] + rng.normal(0, 0.01, (900, 3))
    labels = MineClus(2, 0.05).fit(X).labels_
    assert adjusted_rand_score(np.repeat([0, 0, 1], 300), labels) > 0.99


def test_mineclus_tells_when_a_search_was_cut_short():
    X = np.random.default_rng(0).random((300, 14))
    for max_branches, cut in [(1, True), (10**6, False)]:
        notes = MineClus(1, 0.4, 0.1, refine=False, max_branches=max_branches).fit(X).notes_
        assert any("max_branches" in note for note in notes) == cut


def test_settings_that_do_not_fit_are_refused():
    X = np.random.default_rng(0).random((50, 3))
    with pytest.raises(ValueError, match="width has 2 values"):
        MineClus(width=[0.1, 0.2]).fit(X)
    with pytest.raises(ValueError, match="fast=True"):
        DOC(enough_dims=2).fit(X)


@pytest.mark.parametrize(("name", "peer"), [("D10", 0.84), ("D50", 0.68), ("N50", 0.90)])
def test_mineclus_is_level_with_opensubspace(name, peer):
    X, truth = opensubspace.load(name)
    assert 1 - ce(truth, MineClus(10, 30, 0.02, 0.25).fit(X).assignment_) >= peer


def test_doc_reaches_the_f_measures_of_elki():
    X, labels = elki_table("subspace-simple.csv")
    assert pair_f_measure(labels, DOC(None, 0.05, 0.4, 0.85).fit_predict(X)) == 1
    X, labels = elki_table("subspace-overlapping-3-4d.ascii")
    assert pair_f_measure(labels, DOC(fast=True).fit_predict(X)) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_statpc_boxes_pass_both_tests_of_the_definition(seed):
    X, _ = make_subspace_clusters(1500, 8, 4, (2, 5), random_state=seed)
    method = StatPC().fit(X)
    assert method.model_.clusters
    for box, cluster in zip(method.model_.clusters, method.assignment_.clusters, strict=True):
        level = 1e-10 / math.comb(8, len(box.dims))
        assert stats.binom.sf(cluster.size - 1, len(X), np.prod(2 * box.deviations)) < level
        assert all(stats.kstest(X[cluster.rows, dim], "uniform").pvalue < 1e-3 for dim in cluster.dims)


def test_statpc_keeps_a_nested_cluster_and_drops_projections():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 8))
    X[:800, :3] = rng.normal(0.3, 0.02, (800, 3))
    X[:300, 3:6] = rng.normal(0.7, 0.02, (300, 3))
    clusters = StatPC().fit(X).assignment_.clusters
    assert [c.dims for c in clusters] == [(0, 1, 2, 3, 4, 5), (0, 1, 2)]
    assert [c.size for c in clusters] == pytest.approx([300, 800], rel=0.03)


@pytest.mark.parametrize(("n_columns", "n_dims"), [(10, 8), (20, 17), (20, 4), (70, 68)])
def test_mrcc_recovers_clusters_that_are_tight_in_few_or_most_columns(n_columns, n_dims):
    spread = 0.02 if n_columns < 64 else 0.005
    tables = (
        make_subspace_clusters(5000, n_columns, 5, n_dims, spread=spread, random_state=s) for s in range(5)
    )
    assert np.median([score(MrCC(), X, truth) for X, truth in tables]) >= 0.8


def test_mrcc_does_not_report_the_bulk_of_a_skewed_table():
    frame = read_table(shared("real/Wholesale customers data.csv"))
    sizes = [c.size for c in MrCC().fit(frame).assignment_.clusters]
    assert len(sizes) > 1 and max(sizes) < len(frame) / 2


@given(seeds)
def test_mrcc_ignores_row_order_and_powers_of_two(seed):
    X = make_subspace_clusters(1000, 6, 3, 5, random_state=seed)[0].round(2)
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(X))
    method = MrCC().fit(X)
    assert method.model_.assign(X) == method.assignment_
    assert MrCC().fit(X[order] * 2.0 ** rng.integers(-9, 9, 6)).assignment_ == method.assignment_.take(order)
