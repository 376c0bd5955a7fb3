"""P3C's quality, and the tests that its cores must pass."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import poisson
from sklearn.metrics import adjusted_rand_score

from multiclust.datasets import make_subspace_clusters
from multiclust.subspace import P3C
from tests.shared import elki_table, pair_f_measure
from tests.strategies import seeds


@pytest.mark.parametrize("shape", [(1000, 10), (5000, 30), (40_000, 20)])
def test_finds_the_planted_clusters_at_any_size(shape):
    scores = []
    for seed in range(3):
        X, truth = make_subspace_clusters(*shape, random_state=seed)
        scores.append(adjusted_rand_score(truth.labels[:, 0], P3C().fit(X).labels_))
    assert np.median(scores) > 0.9


@pytest.mark.parametrize(
    ("name", "significance", "goal"),
    [("subspace-simple.csv", 0.001, 0.99800), ("subspace-overlapping-3-4d.ascii", 0.01, 0.99596)],
)
def test_reaches_the_f_measure_of_elki(name, significance, goal):
    X, labels = elki_table(name)
    assert pair_f_measure(labels, P3C(significance).fit(X).labels_) >= goal


@settings(max_examples=15)
@given(seeds)
def test_each_interval_of_a_core_extends_the_others(seed):
    X, _ = make_subspace_clusters(800, 6, 3, 3, random_state=seed)
    cores = P3C().fit(X).cores_
    assert cores
    for core in cores:
        columns, (low, beyond) = X[:, [int(name[1:]) for name in core]], np.array(list(core.values())).T
        inside, widths = (low <= columns) & (columns < beyond), (beyond - low) / np.ptp(columns, axis=0)
        for axis, width in enumerate(widths):
            count, expected = inside.all(axis=1).sum(), np.delete(inside, axis, 1).all(axis=1).sum() * width
            assert count > 1.35 * expected and poisson.pmf(count, expected) < 1e-4


def test_uniform_rows_are_noise():
    assert not any(P3C().fit(np.random.default_rng(s).random((1000, 10))).cores_ for s in range(5))


def test_a_column_that_is_uniform_overall_can_be_relevant():
    X = np.random.default_rng(0).random((4000, 4))
    X[:, :2] = np.where(X[:, 2:3] < 0.5, 0.2, 0.8) + 0.05 * X[:, :2]
    assert [c.dims for c in P3C().fit(X).assignment_.clusters] == [(0, 1, 2)] * 2


def test_cores_of_many_columns_grow_greedily():
    X, truth = make_subspace_clusters(3000, 40, 2, 30)
    found = P3C().fit(X)
    assert {c.dims for c in found.assignment_.clusters} == {c.dims for c in truth.clusters}
    assert any("greedily" in note for note in found.notes_)


def test_values_too_small_to_square_are_refused():
    with pytest.raises(ValueError, match="squared"):
        P3C().fit(make_subspace_clusters()[0] * 2.0**-990)
