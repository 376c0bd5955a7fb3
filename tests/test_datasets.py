import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import skew

from multiclust import datasets


def test_the_default_subspace_clusters_are_the_benchmarks_table():
    rng = np.random.default_rng(0)
    expected = rng.random((1000, 10))
    for cluster in range(5):
        dims = np.sort(rng.choice(10, 5, replace=False))
        values = rng.uniform(0.15, 0.85, 5) + 0.02 * rng.standard_normal((180, 5))
        expected[cluster * 180 : cluster * 180 + 180, dims] = values
    np.testing.assert_array_equal(datasets.make_subspace_clusters()[0], expected[rng.permutation(1000)])


@pytest.mark.parametrize(
    "options", [{}, {"shape": "flat"}, {"overlap": 0.3, "n_dims": (2, 6)}, {"overlap": 0.8}, {"imbalance": 4}]
)
def test_a_cluster_is_tight_in_exactly_its_columns(options):
    X, true = datasets.make_subspace_clusters(3000, **options)
    for cluster in true.clusters:
        assert tuple(np.flatnonzero(X[cluster.rows].std(axis=0) < 0.025)) == cluster.dims
    memberships = true.membership.sum(axis=1)
    assert (memberships == 0).mean() == pytest.approx(0.1, abs=0.002)
    assert (memberships > 1).mean() == pytest.approx(0.72 * options.get("overlap", 0), abs=0.002)


def test_sizes_and_skew():
    X, true = datasets.make_subspace_clusters(imbalance=4, skew=3)
    assert true.clusters[0].size / true.clusters[-1].size == pytest.approx(4, rel=0.02)
    assert skew(X).mean() > 0.8


@pytest.mark.parametrize("rotate", [False, True])
def test_views_are_separated_and_independent(rotate):
    X, true = datasets.make_views(6000, (3, 4), (2, 3), n_noise_columns=1, rotate=rotate)
    assert X.shape == (6000, 6)
    assert true.clusters[-1].dims == (tuple(range(6)) if rotate else (2, 3, 4))
    for labels in true.labels.T:
        centers = [X[labels == label].mean(axis=0) for label in np.unique(labels)]
        assert pdist(centers).min() == pytest.approx(8, abs=0.3)
    assert np.bincount(true.labels @ [4, 1]).min() > 430


def test_every_source_shows_the_clusters():
    sources, true = datasets.make_sources(3000, 3, (2, 5, 3))
    assert [X.shape[1] for X in sources] == [2, 5, 3]
    for X in sources:
        assert pdist([X[c.rows].mean(axis=0) for c in true.clusters]).min() == pytest.approx(4, abs=0.2)


def test_the_customers():
    table, true = datasets.make_customers(1000)
    assert table == datasets.demo_table(1000) != datasets.demo_table(1000, random_state=1)
    assert len(table["customer_id"].unique()) == 1000
    assert 0 < table["income_eur"].null_count < 30
    retired = next(cluster for cluster in true.clusters if cluster.name == "retired")
    assert retired.columns == ("age", "income_eur")
    assert table["age"].to_numpy()[retired.rows].min() > 55


@pytest.mark.parametrize("options", [{"n_dims": 11}, {"noise": 2}, {"n_rows": 3}, {"shape": "round"}])
def test_names_a_bad_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        datasets.make_subspace_clusters(**options)
