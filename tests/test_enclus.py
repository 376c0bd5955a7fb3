"""ENCLUS's scores against brute force, and its views."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from multiclust.subspace import ENCLUS
from tests.reference import grid as reference
from tests.test_grid import tables


def scores_of(method):
    return {tuple(int(name[1:]) for name in found.columns): found[1:] for found in method.subspaces_}


@given(
    tables(), st.sampled_from([2, 5, 200]), st.sampled_from([3.1, 5.3, 20]), st.sampled_from([0.013, 0.37])
)
@pytest.mark.parametrize("criterion", ["gain", "minimal"])
def test_reports_the_subspaces_of_the_definition(criterion, X, n_bins, max_entropy, least):
    found = scores_of(ENCLUS(n_bins, max_entropy, least, criterion, max_views=1).fit(X))
    scores = reference.enclus_scores(reference.even_codes(X, n_bins))
    measure = 2 if criterion == "gain" else 1
    expected = {dims for dims, own in scores.items() if own[0] < max_entropy and own[measure] > least}
    if criterion == "minimal":
        expected = {dims for dims in expected if not any(set(other) < set(dims) for other in expected)}
    assert found.keys() == expected
    for dims, own in found.items():
        np.testing.assert_allclose(own, scores[dims], atol=1e-6)


def test_exclusive_or_is_interesting_only_as_a_triple():
    X = np.array([[a, b, a ^ b] for a, b in product([0, 1], repeat=2)] * 25, float)
    assert scores_of(ENCLUS(2, min_interest=0.5).fit(X)) == {(0, 1, 2): pytest.approx((2, 1, 1))}


@pytest.mark.parametrize("clusterer", [None, KMeans(3, n_init=3)])
def test_independent_groupings_get_a_view_each(clusterer):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=(3000, 2))
    X = np.c_[labels[:, [0, 0, 0, 1, 1]] + rng.normal(0, 0.05, (3000, 5)), rng.random((3000, 3))]
    found = ENCLUS(clusterer=clusterer).fit(X)
    assert [view.info["columns"] for view in found.model_.views] == [["x0", "x1", "x2"], ["x3", "x4"]]
    assert min(map(adjusted_rand_score, labels.T, found.assignment_.labels.T)) > 0.8
    assert found.model_.assign(X) == found.assignment_


def test_independent_columns_give_no_subspace():
    assert not ENCLUS().fit(np.random.default_rng(0).random((500, 10))).subspaces_
