from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from multiclust import metrics

TRUE = np.array([[0, 0, 0, 1, 1, 1], [0, 1, 0, 1, 0, 1]]).T
FOUND = np.array([[0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 0, 1]]).T
seeds = st.integers(0, 2**32)


def test_pair_counts_of_the_published_vector():
    assert metrics.pair_counts(TRUE, FOUND) == (8, 1, 2, 4)
    assert metrics.pair_counts(TRUE, FOUND).f1 == pytest.approx(0.842105)
    assert metrics.jaccard_dissimilarity(TRUE[:, 0], FOUND[:, 0]) == pytest.approx(5 / 7)
    assert metrics.rand_dissimilarity(TRUE[:, 0], FOUND[:, 0]) == pytest.approx(5 / 15)


@given(seeds, st.integers(1, 3), st.integers(1, 3))
def test_pair_counts_equal_a_loop_over_pairs(seed, n_true, n_found):
    rng = np.random.default_rng(seed)
    true, found = rng.integers(-1, 3, (14, n_true)), rng.integers(-1, 4, (14, n_found))
    pairs = [
        tuple(((side[i] == side[j]) & (side[i] >= 0)).any() for side in (true, found))
        for i, j in combinations(range(14), 2)
    ]
    assert metrics.pair_counts(true, found) == tuple(map(pairs.count, [(1, 1), (0, 1), (1, 0), (0, 0)]))


def test_the_matrix_of_labelings_and_its_aggregates():
    a, b = 0.515804, 0.081704
    np.testing.assert_allclose(
        metrics.labelings_matrix(TRUE, np.c_[FOUND, [0] * 6]), [[a, b], [0, 1]], atol=1e-6
    )
    halves = {"matching": a + 1, "worst_matching": b, "max": a + 1, "min": b, "mean": (a + b + 1) / 2}
    for aggregate, total in (halves | {"off_diagonal": b}).items():
        assert metrics.labelings_score(TRUE, FOUND, aggregate) == pytest.approx(total / 2, abs=1e-6)
    assert metrics.labelings_score(TRUE, FOUND[:, 1]) == pytest.approx(0.5)
    assert metrics.labelings_score(TRUE, [0] * 6) == 0


def test_cluster_counts():
    assert metrics.cluster_counts_match(TRUE[:, 0], FOUND)
    assert not metrics.cluster_counts_match(TRUE[:, 0], FOUND, exactly=True)
    assert not metrics.cluster_counts_match(TRUE, FOUND)


def test_anmi_of_the_papers_example():
    given = [[1, 1, 1, 2, 2, 3, 3], [2, 2, 2, 3, 3, 1, 1], [1, 1, 2, 2, 3, 3, 3], [1, 2, -1, 1, 2, -1, -1]]
    assert metrics.anmi(np.transpose(given), given[0]) == pytest.approx(0.717818, abs=1e-6)


@given(seeds)
def test_hsic_equals_the_trace_of_centred_kernels(seed):
    labels = np.random.default_rng(seed).integers(3, size=(2, 20))
    K, L = ((one[:, None] == one) @ (np.eye(20) - 1 / 20) for one in labels)
    assert metrics.hsic(*labels) == pytest.approx(np.trace(K @ L) / 19**2)


@given(seeds, st.integers(1, 4))
def test_dunn_equals_a_loop_over_pairs(seed, width):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 5, 120)
    X = (rng.standard_normal((120, width)) + 3 * labels[:, None]).round(1)
    distances, same = pdist(X[labels >= 0]), pdist(labels[labels >= 0, None]) == 0
    assert metrics.dunn(X, labels) == pytest.approx(distances[~same].min() / distances[same].max())


def test_dq_and_adco_on_the_corners_of_a_rectangle():
    X, left, low = np.array([[0, 0], [0, 1], [2, 0], [2, 1]]), [0, 0, 1, 1], [0, 1, 0, 1]
    assert metrics.dq(left, low, X) == pytest.approx(2 * 0.5 / 1.5)
    assert metrics.adco(left, low, X) == metrics.adco(low, left, np.c_[3 * X + 1, [7] * 4]) == 8 / 12
    assert metrics.adco(left, left, X, X[::-1]) == 1
    with pytest.raises(ValueError, match="two clusters"):
        metrics.dunn(X, [0] * 4)
