"""What every alternative method does with counts, and with columns in unlike units."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import multiclust as mc
from benches.alternative_several import best_matches, crossed
from multiclust.alternative import AlternativeTransform, MinCEntropy, NrKMeans, _base

RNG = np.random.default_rng(0)
TOPICS = RNG.integers(2, size=(300, 2))
WORDS = RNG.dirichlet(np.full(80, 0.1), (2, 2))
#: The documents differ far more in length than in topic.
DOCUMENTS = RNG.multinomial(
    (30 * np.exp(RNG.exponential(1, 300))).astype(int), (WORDS[0, TOPICS[:, 0]] + WORDS[1, TOPICS[:, 1]]) / 2
).astype(float)
DOCUMENTS[7] = 0
methods = pytest.mark.parametrize("kind", [AlternativeTransform, MinCEntropy, NrKMeans])


@methods
def test_documents_are_grouped_by_topic_whatever_their_length(kind):
    method = kind().fit(DOCUMENTS, TOPICS[:, 0])
    assert method.counts_
    assert best_matches(TOPICS, method.assignment_)[1] > 0.9
    labels = mc.read_pmml(method.model_.to_pmml()).labels(DOCUMENTS)
    assert (labels == method.assignment_.labels).all(axis=1).mean() == method.agreement_
    assert not kind(counts=False).fit(DOCUMENTS, TOPICS[:, 0]).counts_


def test_counts_that_stay_sparse_give_the_same_model(monkeypatch):
    weights = DOCUMENTS * np.linspace(0.1, 2, 80)
    expected = NrKMeans().fit(weights).model_
    monkeypatch.setattr(_base, "MOST_DENSE", 0)
    assert NrKMeans().fit(csr_array(weights)).model_ == expected


@methods
def test_one_column_in_large_units_does_not_decide_everything(kind):
    X, truth = crossed(2, 0)
    income = np.random.default_rng(1).normal(50_000, 20_000, len(X))
    method = kind().fit(np.c_[X, X, income], truth[:, 0])
    assert method.scale_ == "standard"
    assert best_matches(truth, method.assignment_)[1] > 0.9
    assert kind().fit(X * [1, 10], truth[:, 0]).scale_ is None
