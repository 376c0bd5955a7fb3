"""MultiViewDBSCAN and DBDC against brute force."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from multiclust import _core
from multiclust.datasets import make_sources
from multiclust.multisource import DBDC, MultiViewDBSCAN
from multiclust.multisource._sources.sites import Representatives, local_step, merge
from multiclust.subspace import DBSCAN
from tests.reference import sources as reference
from tests.strategies import seeds

combinations = st.sampled_from(["union", "intersection"])


def lattice(rng, width, n_rows=70):
    """Small integers, so that there are duplicates and rows at exactly the radius."""
    return rng.integers(0, rng.choice([6, 15, 60]), (n_rows, width)).astype(float)


def rows_of(method):
    return sorted(cluster.rows.tolist() for cluster in method.assignment_.clusters)


@settings(max_examples=60)
@given(seeds, st.lists(st.integers(1, 3), min_size=1, max_size=3), st.integers(1, 8), combinations)
def test_dbscan_follows_the_definition(seed, widths, min_samples, combine):
    rng = np.random.default_rng(seed)
    sources, radii = [lattice(rng, width) for width in widths], rng.choice([0.5, 1, 2, 5], len(widths))
    method = MultiViewDBSCAN(radii, min_samples, combine).fit(sources)
    assert rows_of(method) == reference.multi_view_dbscan(sources, radii, min_samples, combine)[1]
    assert method.model_.assign(np.hstack(sources)) == method.assignment_


@settings(max_examples=15)
@given(seeds, combinations)
def test_a_rescaled_copy_of_a_source_changes_nothing(seed, combine):
    X = lattice(np.random.default_rng(seed), 2)
    assert rows_of(MultiViewDBSCAN([2, 16], 4, combine).fit([X, 8 * X])) == rows_of(DBSCAN(2, 4).fit(X))


@settings(max_examples=15)
@given(seeds, combinations)
def test_a_row_that_lacks_a_source_has_no_neighbours_there(seed, combine):
    rng = np.random.default_rng(seed)
    sources = [rng.random((80, 2)) for _ in range(2)]
    for X in sources:
        X[rng.random(80) < 0.2] = np.nan
    eps = 0.1 if combine == "union" else 0.35
    method = MultiViewDBSCAN(eps, 4, combine).fit(sources)
    assert rows_of(method) == reference.multi_view_dbscan(sources, [eps, eps], 4, combine)[1]
    assert method.model_.assign(np.hstack(sources)) == method.assignment_


@pytest.mark.parametrize("combine", ["union", "intersection"])
def test_default_radii_suit_each_source_and_new_rows(combine):
    (first, second), truth = make_sources(1600, 3, (2, 3), separation=10)
    true, method = truth.labels[:, 0], MultiViewDBSCAN(combine=combine)
    assert adjusted_rand_score(true[:800], method.fit_predict([first[:800], 1000 * second[:800]])) > 0.95
    assert adjusted_rand_score(true[800:], method.predict([first[800:], 1000 * second[800:]])) > 0.93


@settings(max_examples=50)
@given(seeds, st.integers(1, 3), st.sampled_from([1.0, 2.0, 5.0]), st.integers(1, 6))
def test_specific_cores_are_apart_and_cover_their_clusters(seed, width, eps, min_samples):
    X = lattice(np.random.default_rng(seed), width)
    core, clusters = reference.density_clusters(cdist(X, X) <= eps, min_samples)
    centers, radii, labels = local_step(_core.Table(X), eps, min_samples)
    assert len(set(labels)) == len(clusters)
    assert (pdist(centers) > eps).all()
    to_cores = cdist(centers, X[core])
    assert (to_cores == 0).any(axis=1).all()
    assert (to_cores <= eps).any(axis=0).all()
    np.testing.assert_allclose(radii, eps + to_cores.max(axis=1, where=to_cores <= eps, initial=0))
    for local_model in ("cores", "kmeans"):
        centers, radii, _ = local_step(_core.Table(X), eps, min_samples, local_model)
        covered = (cdist(centers, X) <= radii[:, None]).any(axis=0)
        assert all(covered[rows].all() for rows in clusters)


def test_merging_links_close_clusters_and_never_splits_one():
    def site(places, clusters):
        return Representatives(np.array(places, float)[:, None], np.ones(len(places)), np.array(clusters))

    empty = local_step(_core.Table(np.empty((0, 1))), 1.0, 2)
    merged = merge([site([0, 3, 20], [0, 0, 1]), empty, site([5, 10], [0, 1])], 2.0)
    assert [centers.ravel().tolist() for _, centers, _ in merged] == [[0, 3, 5], [10], [20]]
    assert merge([empty], 2.0) == []


@pytest.mark.parametrize("options", [{}, {"n_sites": 4}, {"n_sites": 4, "local_model": "kmeans"}])
def test_dbdc_finds_the_moons(options):
    X, true = make_moons(3000, noise=0.05, random_state=0)
    assert adjusted_rand_score(true, DBDC(**options).fit_predict(X)) > 0.95


def test_dbdc_joins_clusters_across_the_borders_of_sites():
    X, true = make_moons(3000, noise=0.05, random_state=1)
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "site": np.where(X[:, 0] < 0.3, "west", "east")})
    method = DBDC(0.08, 8, site_column="site").fit(table)
    assert (method.n_sites_, len(method.model_.clusters)) == (2, 2)
    assert adjusted_rand_score(true, method.predict(table[["x", "y"]])) > 0.98
    with pytest.raises(ValueError, match="site_column is 'place'"):
        DBDC(site_column="place").fit(table)


@pytest.mark.parametrize("method", [DBDC(), MultiViewDBSCAN(sources=2)], ids=repr)
def test_default_radii_part_touching_clusters_but_not_even_rows(method):
    X, true = load_digits(return_X_y=True)
    assert normalized_mutual_info_score(true, method.fit_predict(X)) > 0.4
    assert len(method.fit(np.random.default_rng(0).random((2000, 2))).model_.clusters) == 1
    sources, topics = reference.documents(np.random.default_rng(0), 300)
    assert adjusted_rand_score(topics, method.fit_predict(np.hstack([X.toarray() for X in sources]))) > 0.8


@pytest.mark.parametrize("method", [DBDC(), MultiViewDBSCAN(sources=2)], ids=repr)
def test_a_long_wide_table_is_searched_on_a_sample(method):
    sources, truth = make_sources(40_000, 4, (4, 4), separation=10)
    X = np.hstack(sources)
    assert adjusted_rand_score(truth.labels[:, 0], method.fit_predict(X)) > 0.95
    assert any("20,000 rows" in note for note in method.notes_)
    assert method.model_.assign(X) == method.assignment_
