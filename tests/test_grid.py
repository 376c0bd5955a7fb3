"""CLIQUE, MAFIA and SCHISM against their definitions, and with no arguments."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import multiclust as mc
from multiclust import _core
from multiclust.datasets import make_subspace_clusters
from multiclust.estimator import Found
from multiclust.model import Measure
from multiclust.subspace import CLIQUE, MAFIA, SCHISM
from multiclust.subspace._grid.source import LocalSource
from tests.reference import grid as reference
from tests.shared import elki_golden, shared
from tests.strategies import seeds

searches = pytest.mark.parametrize("method", [CLIQUE, MAFIA, SCHISM])
thresholds = st.sampled_from([0.0, 0.02, 0.05, 0.07, 0.1, 0.2, 0.5])


@st.composite
def tables(draw):
    """Few columns with ties, values on edges, a cluster and gaps."""
    rng = np.random.default_rng(draw(seeds))
    X = rng.random((draw(st.sampled_from([20, 100, 300])), draw(st.integers(1, 4))))
    X[: len(X) // 3] = rng.normal(rng.random(X.shape[1]), 0.05, X[: len(X) // 3].shape)
    X = X.round(draw(st.sampled_from([1, 2, 15])))
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0.1]))] = np.nan
    X[-2:] = [[-0.2], [1.2]]
    return X * draw(st.sampled_from([1, 10.5, -1e-5])) + draw(st.sampled_from([0, 1000.25]))


def as_set(method):
    return {(c.dims, tuple(c.rows.tolist())) for c in method.assignment_.clusters}


def boxes(cluster):
    """The units of each box, in bin numbers."""
    ends = zip(cluster.centers - cluster.deviations, cluster.centers + cluster.deviations, strict=True)
    return [set(product(*map(range, low.astype(int), high.astype(int) + 1))) for low, high in ends]


@pytest.mark.parametrize("name", ["simple", "3-4d", "3-4d-low-tau", "4-5d"])
def test_clique_equals_the_golden_answers(name):
    golden, X = elki_golden(f"clique-{name}")
    found = CLIQUE(golden["params"]["xi"], golden["params"]["tau"]).fit(X)
    assert as_set(found) == {(tuple(c["dims"]), tuple(c["rows"])) for c in golden["clusters"]}


@given(tables(), st.sampled_from([1, 2, 5, 7, 14, 70]), thresholds, st.booleans(), st.sampled_from([None, 2]))
def test_clique_equals_its_definition(X, n_bins, threshold, prune, max_dims):
    found = CLIQUE(n_bins, threshold, prune, max_dims=max_dims).fit(X)
    codes = reference.even_codes(X, n_bins)
    units = reference.clique_units(codes, threshold, prune, max_dims)
    assert as_set(found) == reference.clusters(codes, reference.components(units))
    assert found.model_.assign(X) == found.assignment_
    pairs = zip(found.assignment_.clusters, found.model_.clusters, strict=True)
    order = [(-len(a.dims), -a.size, a.dims, min(c.centers.tolist())) for a, c in pairs]
    assert order == sorted(order)


@given(tables(), st.integers(3, 7), st.sampled_from([0.0, 0.02]))
def test_boxes_are_maximal_and_none_is_redundant(X, n_bins, threshold):
    for cluster in CLIQUE(n_bins, threshold).fit(X).model_.clusters:
        cover = boxes(cluster)
        for box in cover:
            assert not box <= set().union(*(other for other in cover if other is not box))
            for axis, step in product(range(len(cluster.dims)), (-1, 1)):
                moved = {(*unit[:axis], unit[axis] + step, *unit[axis + 1 :]) for unit in box}
                assert not moved <= set().union(*cover)


@given(tables(), st.sampled_from([0.3, 1.1, 1.7]), st.sampled_from([0.0, 0.25, 0.6]))
def test_mafia_reports_the_connected_terminal_units(X, factor, tolerance):
    found = MAFIA(factor, tolerance).fit(X)
    assert [(e[0], e[-1]) for e in found.edges_] == list(zip(np.nanmin(X, 0), np.nanmax(X, 0), strict=True))
    codes = reference.codes_of(X, found.edges_)
    needs = [factor * len(X) * np.diff(edges) / np.ptp(edges) * (1 - 1e-12) for edges in found.edges_]
    dense = {u for u, rows in reference.supports(codes).items() if rows >= max(needs[j][b] for j, b in u)}
    assert as_set(found) == reference.clusters(codes, reference.components(reference.maximal(dense)))
    assert found.model_.assign(X) == found.assignment_


def test_mafia_fits_its_windows_to_a_flat_cluster():
    X = np.random.default_rng(0).random((200_000, 4))
    X[:100_000, :3] = 0.3 + 0.1 * X[:100_000, :3]
    found = MAFIA(1.5, 0.4).fit(X)
    assert [c.dims for c in found.assignment_.clusters] == [(0, 1, 2)]
    np.testing.assert_allclose(found.edges_[0], [0, 0.3, 0.4, 1], atol=0.011)
    np.testing.assert_allclose(found.edges_[3], np.linspace(0, 1, 6), atol=0.001)


@given(tables(), st.integers(2, 8), st.sampled_from([0.02, 0.1, 0.3]), st.sampled_from([0.001, 0.5, 0.9]))
def test_schism_equals_the_depth_first_search(X, n_bins, cap, significance):
    found = SCHISM(n_bins, cap, significance).fit(X)
    codes = reference.even_codes(X, n_bins)
    units = reference.schism_units(codes, n_bins, cap, significance)
    assert as_set(found) == reference.clusters(codes, [{unit} for unit in units])


@given(seeds, st.sampled_from([2, 10, 1000]), st.sampled_from([0.0, 1.7e9]))
def test_values_next_to_a_cut_fall_in_the_right_bin(seed, n_bins, offset):
    cuts = offset + np.linspace(*np.sort(np.random.default_rng(seed).normal(size=2)), n_bins + 1)
    cuts = np.unique(cuts)
    x = np.r_[cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf), np.nan, 1e308, -1e308]
    (counts,) = _core.grid.histograms(_core.Table(x[:, None]), [cuts])
    np.testing.assert_array_equal(counts, ((cuts[:-1, None] <= x) & (x < cuts[1:, None])).sum(axis=1))


def test_counts_are_right_across_blocks_and_for_rare_prefixes():
    X = np.random.default_rng(0).random((140_001, 3))
    cells = [(0, 0.0, 0.001), (0, 0.2, 0.9), (1, 0.0, 0.5), *((2, b / 10, b / 10 + 0.1) for b in range(10))]
    inside = np.array([(low <= X[:, j]) & (X[:, j] < beyond) for j, low, beyond in cells])
    units = np.array(list(product([0, 1], [2], range(3, 13))), np.uint32)
    counts = _core.grid.Index(_core.Table(X), cells).count(units)
    np.testing.assert_array_equal(counts, inside[units].all(axis=1).sum(axis=1))


def test_categories_border_on_nothing():
    frame = pd.DataFrame({"kind": list("aabbc") * 20, "level": [0.5, 0.5, 1.5, 1.5, 2.5] * 20})
    found = CLIQUE(3, 0.3).fit(frame)
    sizes = [(c.columns, c.size) for c in found.assignment_.clusters]
    assert sizes == [(("kind", "level"), 40)] * 2 + [(("level",), 80)] + [(("kind",), 40)] * 2


def test_an_exploding_lattice_names_the_setting():
    X = np.repeat([[0.5] * 40, [1.5] * 40], 50, axis=0)
    with pytest.raises(ValueError, match=r"density_threshold.*max_dims"):
        CLIQUE(10, 0.1).fit(X)
    assert len(CLIQUE(10, 0.1, max_dims=2).fit(X).model_.clusters) == 2 * (40 + 780)


@searches
def test_a_concise_answer_reaches_clusters_of_many_columns(method):
    X = np.repeat([[0.5] * 40, [1.5] * 40], 50, axis=0)
    assert [(len(c.dims), c.size) for c in method().fit(X).assignment_.clusters] == [(40, 50)] * 2
    assert {len(c.dims) for c in method(max_dims=7).fit(X).assignment_.clusters} == {7}


@searches
def test_a_concise_answer_comes_for_a_wide_table(method):
    X, truth = make_subspace_clusters(2000, 300)
    assert mc.metrics.e4sc(truth, method().fit(X).assignment_) > 0.6


@searches
def test_no_arguments_find_the_planted_clusters_and_none_in_noise(method):
    scores = []
    for seed in range(3):
        X, truth = make_subspace_clusters(10_000, 15, random_state=seed)
        found = method().fit(X)
        scores.append(adjusted_rand_score(truth.labels[:, 0], found.labels_))
        assert len(found.model_.clusters) <= 10
    assert np.median(scores) > (0.4 if method is SCHISM else 0.7)
    for shape in ((100, 2), (100, 8), (2000, 8)):
        assert not method().fit(np.random.default_rng(0).random(shape)).model_.clusters


def test_a_concise_answer_is_part_of_the_full_one_and_its_settings_repeat_it():
    X, _ = make_subspace_clusters(3000, 8, 3, 3)
    found = CLIQUE().fit(X)
    assert as_set(found) < as_set(CLIQUE(10, found.density_threshold_).fit(X))
    assert CLIQUE(**found.model_.info["parameters"]).fit(X).assignment_ == found.assignment_


@pytest.mark.parametrize("method", [CLIQUE, MAFIA])
def test_one_cluster_with_most_rows_keeps_all_its_columns(method):
    X = np.random.default_rng(0).random((20_000, 6))
    X[:17_000, :4] = 0.32 + 0.06 * X[:17_000, :4]
    assert [c.dims for c in method().fit(X).assignment_.clusters] == [(0, 1, 2, 3)]


@searches
def test_skewed_card_holders_include_those_who_never_buy(method):
    frame = pd.read_csv(shared("real/CC GENERAL.csv"))
    found = method().fit(frame)
    assert 3 <= len(found.model_.clusters) <= 20
    never = frame["PURCHASES"].to_numpy() == 0
    assert any(never[c.rows].mean() > 0.95 and c.size > 0.6 * never.sum() for c in found.assignment_.clusters)
    assert found.model_.assign(frame) == found.assignment_


@searches
def test_row_order_and_powers_of_two_change_nothing(method):
    X, _ = make_subspace_clusters(2000, 8, 3, 3)
    X[:, 0] = np.exp(12 * X[:, 0])
    order = np.random.default_rng(0).permutation(len(X))
    found = method().fit(X)
    assert method().fit(X[order]).model_ == found.model_
    assert method().fit(X * 2.0 ** np.arange(-4, 4)).assignment_ == found.assignment_


class Partitions(LocalSource):
    """Adds up the answers of three parts of the rows."""

    def __init__(self, features):
        super().__init__(features)
        self.parts = [LocalSource(features.take(rows)) for rows in np.array_split(range(self.n_rows), 3)]

    def histograms(self, features, cuts):
        return [
            sum(own) for own in zip(*(part.histograms(features, cuts) for part in self.parts), strict=True)
        ]

    def counter(self, cells):
        indexes = [part.counter(cells) for part in self.parts]
        return lambda units: sum(index.count(units) for index in indexes)


def on_source(method, source):
    def fit(self, features):
        view = self._search(source(features)).view(features)
        return Found([view], features.score([view], Measure()), Measure())

    return type(method.__name__, (method,), {"_fit": fit})


@searches
@pytest.mark.parametrize("concise", [True, False])
def test_summed_counts_of_partitions_give_the_same_model(method, concise):
    X, _ = make_subspace_clusters(1500, 6, 3, 3)
    X[:, 0] = np.exp(12 * X[:, 0])
    assert (
        on_source(method, Partitions)(concise=concise).fit(X).model_ == method(concise=concise).fit(X).model_
    )


def test_the_error_of_a_counter_reaches_the_caller():
    class Broken(LocalSource):
        def counter(self, cells):
            return lambda units: 1 / 0

    with pytest.raises(ZeroDivisionError):
        on_source(CLIQUE, Broken)().fit(make_subspace_clusters(300)[0])


@pytest.mark.parametrize("method", [CLIQUE, MAFIA])
def test_a_few_stray_rows_do_not_spoil_the_default_bins(method):
    X, truth = mc.datasets.make_subspace_clusters(3000)
    clean = mc.metrics.e4sc(truth, method().fit(X).assignment_)
    X[0], X[1, :4] = 1000, -50
    assert mc.metrics.e4sc(truth, method().fit(X).assignment_) > clean - 0.1
