import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multiclust import datasets, metrics
from multiclust.subspace import DBSCAN, FIRES, DensEst, FourC, PreDeCon
from tests import opensubspace
from tests.reference import correlation as reference
from tests.shared import elki_golden
from tests.strategies import seeds


def as_lists(clusters):
    return sorted(map(sorted, clusters))


def lawful_rows(method, X):
    method.fit(X)
    assert method.model_.assign(X) == method.assignment_
    return as_lists(cluster.rows.tolist() for cluster in method.assignment_.clusters)


@pytest.mark.parametrize(
    "name", ["predecon-simple", "predecon-3-4d", "predecon-6d", "4c-3d2d1d", "4c-overlap"]
)
def test_equal_the_golden_answers(name):
    golden, X = elki_golden(name)
    p = golden["params"]
    kind, delta = (FourC, "min_strength") if name.startswith("4c") else (PreDeCon, "max_variance")
    method = kind(p["eps"], p["min_pts"], max_dims=p["lambda"], penalty=p["kappa"], **{delta: p["delta"]})
    expected = [set(c["rows"]) - set(c.get("rows_over_lambda", ())) for c in golden["clusters"]]
    assert lawful_rows(method, X) == as_lists(expected)
    assert lawful_rows(method.set_params(any_border=True), X) == as_lists(
        c["rows"] for c in golden["clusters"]
    )


@given(seeds, st.integers(1, 3), st.sampled_from([1, 2, 3]), st.integers(1, 8), st.integers(0, 3))
def test_predecon_equals_brute_force_with_ties_and_duplicates(seed, width, eps, min_samples, max_dims):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [30, 6, 3][:width], (120, width)).astype(float)
    options = {"max_dims": max_dims, "max_variance": rng.choice([0, 0.25, 1]), "penalty": rng.choice([4, 9])}
    expected = reference.predecon(X, eps, min_samples, **options)
    assert lawful_rows(PreDeCon(eps, min_samples, **options), X) == as_lists(expected)


@given(seeds, st.integers(2, 4), st.integers(1, 8), st.integers(1, 4))
def test_fourc_equals_brute_force_and_ignores_rotation(seed, width, min_samples, max_dims):
    rng = np.random.default_rng(seed)
    lines = [
        rng.random((40, 1)) * rng.normal(size=width) + rng.normal(0, 0.02, (40, width)) for _ in range(2)
    ]
    X = np.vstack([*lines, rng.uniform(-1, 1, (20, width))])[rng.integers(100, size=130)]
    options = {"max_dims": max_dims, "min_strength": 0.2, "penalty": 20}
    expected = as_lists(reference.fourc(X, 0.3, min_samples, **options))
    for table in (X, X @ np.linalg.qr(rng.normal(size=(width, width)))[0] + 5):
        assert lawful_rows(FourC(0.3, min_samples, **options), table) == expected


@pytest.mark.parametrize(("width", "rank"), [(11, 3), (20, 14), (70, 16)])
def test_many_columns_equal_brute_force(width, rank):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(90, rank)) @ rng.normal(size=(rank, width)) for _ in range(2)])
    X = (X + rng.normal(0, 0.2, X.shape))[rng.integers(180, size=220)]
    eps = np.quantile(np.linalg.norm(X - X[:, None], axis=2), 0.15) * 1.0001
    for kind, definition, options in [
        (FourC, reference.fourc, {"min_strength": 0.1}),
        (PreDeCon, reference.predecon, {"max_variance": 0.3 * eps**2 / width}),
    ]:
        options |= {"max_dims": rank, "penalty": 4}
        expected = as_lists(definition(X, eps, 6, **options))
        assert 0 < sum(map(len, expected)) != len(X)
        assert lawful_rows(kind(eps, 6, **options), X) == expected


@pytest.mark.parametrize("kind", [PreDeCon, FourC])
def test_no_penalty_is_dbscan_and_row_order_changes_nothing(kind):
    X = np.random.default_rng(0).integers(0, 25, (400, 2)).astype(float)
    assert lawful_rows(kind(2, 9, penalty=1), X) == lawful_rows(DBSCAN(2, 9), X)
    assert kind(3, 8).fit(X).model_ == kind(3, 8).fit(X[::-1]).model_


def test_neighborhoods_too_large_to_keep_are_searched_again():
    X = np.random.default_rng(0).random((8500, 1)) + np.repeat([0, 5], 4250)[:, None]
    assert lawful_rows(PreDeCon(1.0, 1000, max_variance=0), X) == [list(range(4250)), list(range(4250, 8500))]


def test_clusters_say_where_they_lie():
    rng = np.random.default_rng(0)
    along, noise = rng.random((400, 1)), rng.normal(0, 0.002, (400, 3))
    (line,) = FourC(0.1, 5, max_dims=1).fit(along * [0.6, 0.8, 0] + noise).model_.clusters
    np.testing.assert_allclose(line.info["axes"], [[0.6, 0.8, 0]], atol=0.01)
    method = PreDeCon(0.1, 5).fit(along * [0, 1, 0] + noise)
    assert [c.dims for c in method.assignment_.clusters] == [(0, 2)]
    assert method.predict([[0, 0.5, 0], [0.08, 0.5, 0]]).tolist() == [0, -1]


@pytest.mark.parametrize(("kind", "least"), [(PreDeCon, 0.75), (FourC, 0.65), (FIRES, 0.95)])
def test_defaults_find_the_benchmarks_clusters(kind, least):
    X, true = opensubspace.load("N30")
    assert metrics.e4sc(true, kind().fit(X).assignment_) > least


@given(seeds, st.integers(2, 4))
def test_fires_equals_the_papers_steps(seed, n_similar):
    X = datasets.make_subspace_clusters(150, 6, 3, 4, spread=0.01, random_state=seed)[0]
    options = {"base_eps": 0.01, "base_min_samples": 9, "n_similar": n_similar, "min_shared": n_similar - 1}
    method = FIRES(0.001, 4, **options)
    lawful_rows(method, X)
    found = {(frozenset(c.rows), c.dims) for c in method.assignment_.clusters}
    assert found == reference.fires(X, 0.001, 4, **options)


@pytest.mark.parametrize("flaw", ["outlier", "rounding"])
def test_fires_default_radius_survives(flaw):
    X, true = datasets.make_subspace_clusters(2000)
    if flaw == "outlier":
        X[0] = 1000 * X.max()
    else:
        X = np.round(30 * X / np.ptp(X))
    assert metrics.e4sc(true, FIRES().fit(X).assignment_) > 0.85


def test_fires_extends_a_sample_to_a_long_table():
    X, true = datasets.make_subspace_clusters(70_000, 6, 3, 3, imbalance=5)
    method = FIRES()
    lawful_rows(method, X)
    assert "sample of 30,000 rows" in method.notes_[-1]
    assert metrics.e4sc(true, method.assignment_) > 0.95


def test_fires_does_not_slice_clusters_by_a_whole_column():
    found = FIRES().fit(datasets.demo_table(20_000)).assignment_
    assert [cluster.columns for cluster in found.clusters].count(("age", "income_eur")) == 3


def test_fires_finds_overlapping_clusters_of_unlike_width():
    X, true = datasets.make_subspace_clusters(3000, 30, 5, (3, 12), overlap=0.2, imbalance=2)
    assert metrics.e4sc(true, FIRES().fit(X).assignment_) > 0.85


@given(seeds)
def test_densest_is_exact_in_two_columns(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 8, (200, 3)).astype(float)
    X[rng.random(X.shape) < 0.05] = np.nan
    (a, b), (c, d) = np.sort(rng.integers(-1, 9, (2, 2)))
    first, second, method = (a <= X[:, 2]) & (X[:, 2] <= b), (c <= X[:, 0]) & (X[:, 0] <= d), DensEst().fit(X)
    assert method.estimate({2: (a, b)}) == pytest.approx(first.sum())
    assert method.estimate({2: (a, b), "x0": (c, d)}) == pytest.approx((first & second).sum())


def test_densest_follows_a_chain_of_dependence():
    cells = {(1, 1, 1): 80, (1, 1, 0): 120, (0, 1, 1): 20, (0, 1, 0): 30, (0, 0, 0): 750}
    X = np.repeat(list(cells), list(cells.values()), axis=0)
    assert DensEst().fit(X).estimate(dict.fromkeys(range(3), (1, None))) == pytest.approx(80)


def test_densest_takes_names_and_categories():
    table = datasets.demo_table(5000)
    method, frame = DensEst(40).fit(table), table.to_pandas()
    region = {"visits_per_month": (None, 6), "basket_eur": (50, 100), "channel": ["web"], "age": (60, None)}
    actual = frame.query(
        "visits_per_month <= 6 and 50 <= basket_eur <= 100 and channel == 'web' and age >= 60"
    )
    assert method.estimate(region) == pytest.approx(len(actual), rel=0.08)
    for bad in ({"height": (1, 2)}, {"channel": "post"}, {"age": (9, 1)}, {"age": 3}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            method.estimate(bad)
