"""The definitions behind the methods that take a known clustering, against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from multiclust import _core
from multiclust.alternative import (
    COALA,
    MAXIMUS,
    NACI,
    AlternativeTransform,
    CondEns,
    InverseMetric,
    MinCEntropy,
)
from multiclust.alternative._given.bernoulli import BitCost
from multiclust.alternative._given.bits import cuts
from multiclust.alternative._given.conditional import squared_cost, word_cost
from multiclust.alternative._given.known import Known, renumbered
from multiclust.alternative._given.soft import Problem
from multiclust.alternative._given.transforms import flipped
from multiclust.alternative._given.words import WordCost
from multiclust.centers import KMeans
from multiclust.metrics import adco
from tests.reference import given as reference

quick = settings(max_examples=20, deadline=None)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def table(rng, n_rows=30, n_classes=3):
    return rng.normal(size=(n_rows, 3)), rng.permutation(np.arange(n_rows, dtype=np.int32) % n_classes)


def words(rng):
    rows = rng.poisson(2, (30, 6)) + np.eye(6)[rng.integers(6, size=30)]
    return WordCost(csr_array(rows / rows.sum(axis=1, keepdims=True)), smoothing=1e-12)


def memberships(rng):
    return rng.dirichlet(np.ones(3), 30).T


@quick
@given(generators, st.integers(1, 14), st.integers(1, 4), st.floats(0, 1), st.integers(1, 2))
def test_coala_follows_its_merge_rule(rng, n_rows, k, threshold, n_labelings):
    X, labelings = rng.normal(size=(n_rows, 2)), rng.integers(-1, 4, (n_labelings, n_rows), np.int32)
    [(_, labels)] = _core.given.coala(cdist(X, X), labelings, [threshold], k)
    np.testing.assert_array_equal(labels, reference.coala(cdist(X, X), labelings, threshold, k))


@quick
@given(generators)
def test_coala_without_constraints_is_average_linkage(rng):
    X, y = table(rng)
    for method in (COALA(quality_threshold=1).fit(X, y), COALA().fit(X, np.arange(30))):
        np.testing.assert_allclose(method.linkage_, linkage(X, "average"))


@quick
@given(generators, st.sampled_from([COALA, NACI, MinCEntropy]), st.sampled_from([2.0**-20, 8.0]))
def test_the_unit_of_length_changes_nothing(rng, kind, unit):
    X, y = table(rng)
    np.testing.assert_array_equal(kind().fit_predict(X * unit, y), kind().fit_predict(X, y))


@quick
@given(generators, st.integers(1, 14), st.integers(1, 4))
def test_merging_by_gain_equals_recomputed_sums(rng, n_rows, k):
    gains = rng.normal(size=(n_rows, n_rows))
    gains += gains.T
    np.testing.assert_array_equal(_core.given.merge_by_gain(gains, k), reference.merge_by_gain(gains, k))


@quick
@given(generators)
def test_climbing_ends_where_no_move_helps(rng):
    matrix, start = rng.normal(size=(15, 15)), table(rng, 15)[1]
    matrix += matrix.T
    [(objective, labels)] = _core.given.climb(matrix, start[None])
    assert objective == pytest.approx(reference.within(matrix, labels))
    assert objective >= reference.within(matrix, start) - 1e-9
    assert set(labels) == {0, 1, 2}
    for row in np.flatnonzero(np.bincount(labels)[labels] > 1):
        for label in range(3):
            moved = np.where(np.arange(15) == row, label, labels)
            assert reference.within(matrix, moved) <= objective + 1e-6


@quick
@given(generators, st.integers(1, 3))
def test_naci_without_novelty_gives_the_quadratic_information_per_member(rng, k):
    X, y = table(rng)
    method = NACI(k, novelty=0, bandwidth=0.7).fit(X, y)
    centered = np.eye(k)[method.labels_] - np.bincount(method.labels_, minlength=k) / 30
    centered /= np.sqrt(np.bincount(method.labels_, minlength=k))
    information = np.trace(centered.T @ np.exp(-cdist(X, X, "sqeuclidean") / (4 * 0.7**2)) @ centered)
    assert method.objective_ == pytest.approx(information, abs=1e-9)
    assert method.objective_ > -1e-9


@quick
@given(generators, st.sampled_from(["plain", "conditional", "squared"]), st.floats(0.1, 30), st.floats(0, 1))
def test_a_bottleneck_step_never_raises_the_objective(rng, form, beta, coordination):
    X, y = table(rng)
    costs = {
        "plain": words(rng),
        "conditional": word_cost(words(rng), y, coordination),
        "squared": squared_cost(X, y, coordination),
    }
    problem, shares = Problem(costs[form], beta, Known([y])), memberships(rng)
    for _ in range(5):
        before, shares = problem.objective(shares), problem.descend(shares, 1)[0]
        assert problem.objective(shares) <= before + 1e-7


@quick
@given(generators)
def test_a_vanishing_beta_leaves_only_the_prior(rng):
    start = memberships(rng)
    shares, _ = Problem(words(rng), 1e-12, Known([table(rng)[1]]), 0.3).descend(start, 3)
    np.testing.assert_allclose(shares, np.tile(start.mean(axis=1, keepdims=True), 30))


@quick
@given(generators)
def test_one_given_class_makes_the_conditional_bottleneck_plain(rng):
    plain, shares = words(rng), memberships(rng)
    np.testing.assert_allclose(word_cost(plain, np.zeros(30, np.int32), 0)(shares), plain(shares))


@quick
@given(generators)
def test_the_bernoulli_mixture_without_novelty_is_em_and_ignores_flips(rng):
    X, known, start = rng.random((30, 5)) < 0.4, Known([table(rng)[1]]), memberships(rng)

    def run(bits, novelty, steps):
        return Problem(BitCost(csr_array(bits, dtype=float)), 1, known, novelty).descend(start, steps)[0]

    np.testing.assert_allclose(run(X, 0, 1), reference.bernoulli_step(X, start))
    np.testing.assert_allclose(run(X ^ (rng.random(5) < 0.5), 3, 4), run(X, 3, 4))


@quick
@given(generators, st.integers(2, 5))
def test_a_column_is_cut_between_its_groups(rng, count):
    groups = np.arange(500) % count
    values = groups + rng.normal(0, 0.03, 500)
    np.testing.assert_array_equal(np.searchsorted(cuts(values[:, None])[0][0], values), groups)
    assert len(cuts(rng.normal(size=(500, 1)))[0][0]) == 1


@quick
@given(generators)
def test_condens_with_one_given_class_is_its_clusterer(rng):
    X, _ = table(rng)
    labels = CondEns(3, clusterer=KMeans(3)).fit_predict(X, np.zeros(30))
    np.testing.assert_array_equal(renumbered(labels), renumbered(KMeans(3).fit_predict(X)))


@quick
@given(generators)
def test_maximus_reports_the_adco_of_its_result(rng):
    X, y = table(rng)
    method = MAXIMUS(3, n_candidates=4).fit(X, y)
    assert method.similarity_ == pytest.approx(adco(y, method.labels_, X))


@quick
@given(generators)
def test_flipping_is_the_inverse_transpose(rng):
    learned = rng.normal(size=(3, 3)) + 5 * np.eye(3)
    np.testing.assert_allclose(flipped(learned) @ learned.T, np.eye(3), atol=1e-9)
    np.testing.assert_allclose(flipped(flipped(learned)), learned, atol=1e-9)
    X, y = table(rng)
    matrix = InverseMetric().fit(X, y).matrix_
    np.testing.assert_allclose(matrix @ matrix, sum(np.cov(X[y == c].T, bias=True) for c in range(3)) / 3)


@quick
@given(generators, st.sets(st.integers(0, 3)))
def test_the_alternative_transform_whitens_the_scatter_about_other_means(rng, keep):
    X, y = table(rng, 40, 5)
    matrix = AlternativeTransform(keep=list(keep), noise_floor=0).fit(X, y - 1).matrix_
    np.testing.assert_allclose(
        matrix @ reference.foreign_scatter(X, y - 1, keep) @ matrix, np.eye(3), atol=1e-9
    )
    np.testing.assert_allclose(AlternativeTransform(strength=0).fit(X, y).matrix_, np.eye(3), atol=1e-12)
