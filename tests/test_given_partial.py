"""Given labels that cover few rows, and votes that do."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import normalized_mutual_info_score

from multiclust.alternative import NACI, CondEns, MinCEntropy, SideInformationBottleneck

RNG = np.random.default_rng(0)
GIVEN, HIDDEN = RNG.integers(3, size=(2, 600))
X = np.c_[8 * GIVEN, 8 * GIVEN, 5 * HIDDEN, 5 * HIDDEN] + RNG.normal(0, 0.5, (600, 4))


@pytest.mark.parametrize("method", [MinCEntropy, NACI, SideInformationBottleneck])
def test_a_few_given_labels_are_enough(method):
    few = np.where(np.arange(600) < 30, GIVEN, -1)
    assert normalized_mutual_info_score(HIDDEN, method(3).fit_predict(X, few)) > 0.9


def test_condens_takes_a_clusterer_with_noise():
    found = CondEns(3, clusterer=DBSCAN(0.8)).fit_predict(X, GIVEN)
    assert normalized_mutual_info_score(HIDDEN, found) > 0.9


def test_a_class_without_labels_does_not_join_another():
    found = NACI(3).fit_predict(X, GIVEN - 1)
    assert normalized_mutual_info_score(HIDDEN, found) > 0.9
