"""The steps of the methods that find several clusterings, against their definitions."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.stats import ortho_group

from multiclust import _core, centers
from multiclust.alternative import DecorrelatedKMeans, NrKMeans, OrthogonalClustering
from multiclust.alternative._several import cami, decorrelated, subspaces
from multiclust.alternative._several.autonr_search import Search
from multiclust.alternative._several.coding import Coder, resolution_of
from multiclust.alternative._several.disparate import Objective
from multiclust.alternative._several.kernels import Kernel, penalty_weights
from multiclust.alternative._several.subspaces import Subspace
from multiclust.datasets import make_views
from multiclust.metrics import labelings_score
from tests.strategies import seeds

some = settings(max_examples=12, deadline=None)
view_counts = st.lists(st.integers(2, 4), min_size=2, max_size=3)


def table(seed, counts, n_rows=120, separation=4.0):
    X, truth = make_views(n_rows, counts, 3, separation=separation, rotate=True, random_state=seed)
    return X - X.mean(axis=0), truth.labels


def means_of(X, labels):
    return np.array([X[labels == label].mean(axis=0) for label in range(labels.max() + 1)])


@some
@given(seeds, view_counts)
def test_nrkmeans_keeps_orthonormal_axes_and_never_raises_the_papers_cost(seed, counts):
    X, _ = table(seed, counts)
    blocks = np.array_split(ortho_group.rvs(X.shape[1], random_state=seed % 2**32), len(counts))
    rng, core = np.random.default_rng(seed), _core.Table(X)
    starts = [Subspace.of(core, rng.integers(k, size=len(X)), b) for k, b in zip(counts, blocks, strict=True)]
    before = np.inf
    for views in islice(subspaces.rounds(core, starts), 8):
        axes = np.concatenate([view.axes for view in views])
        np.testing.assert_allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-8)
        assert all(len(view.axes) < count for view, count in zip(views, counts, strict=True))
        cost = ((X - X @ axes.T @ axes) ** 2).sum()
        cost += sum((((X - means_of(X, v.labels)[v.labels]) @ v.axes.T) ** 2).sum() for v in views)
        assert cost == pytest.approx((X**2).sum() - len(X) * subspaces.explained(views))
        assert cost <= before * (1 + 1e-9)
        before = cost


@some
@given(seeds, st.integers(2, 4))
def test_one_view_or_no_penalty_is_kmeans(seed, count):
    X, _ = table(seed, [count], separation=8.0)
    plain = centers.kmeans(X, count, n_init=10).labels
    for method in (NrKMeans([count]), DecorrelatedKMeans(count, penalty=0)):
        assert labelings_score(plain, method.fit(X).assignment_, "min") == pytest.approx(1)


@some
@given(seeds, view_counts, st.floats(0, 10))
def test_representatives_solve_their_equations_and_give_the_papers_cost(seed, counts, penalty):
    X, truth = table(seed, counts)
    views = [Subspace.of(_core.Table(X), labels) for labels in truth.T]
    state, cost = decorrelated.represent(views, penalty / len(X)), 0
    for view, points in zip(views, state.representatives, strict=True):
        others = np.concatenate([other.means for other in views if other is not view])
        for size, mean, point in zip(view.sizes, view.means, points, strict=True):
            np.testing.assert_allclose(point + penalty / size * others.T @ others @ point, mean, atol=1e-7)
            assert point @ point <= mean @ mean + 1e-9
        cost += ((X - points[view.labels]) ** 2).sum() + penalty * ((others @ points.T) ** 2).sum()
    assert cost == pytest.approx(len(counts) * (X**2).sum() + len(X) * state.cost)


@some
@given(seeds)
def test_decorrelated_views_ignore_rotation_and_translation(seed):
    X, _ = table(seed, [2, 3], separation=8.0)
    moved = 100 + X @ ortho_group.rvs(6, random_state=seed % 2**32)
    one, other = (DecorrelatedKMeans((2, 3)).fit(rows).assignment_ for rows in (X, moved))
    assert labelings_score(one, other) == pytest.approx(1)


@some
@given(seeds, st.sampled_from([0.0, 2.0]))
def test_cami_keeps_covariances_definite_and_without_penalty_is_em(seed, penalty):
    X, _ = table(seed, [2, 2])
    shares = list(np.random.default_rng(seed).dirichlet([1, 1], (2, len(X))))
    steps = [cami.fit_mixtures(_core.Table(X), shares, penalty, "full", n)[0] for n in range(1, 5)]
    assert all(np.linalg.eigvalsh(mixture.covariances).min() > 0 for step in steps for mixture in step)
    if not penalty:
        likelihoods = [[centers.expect(X, mixture)[1] for mixture in step] for step in steps]
        assert (np.diff(likelihoods, axis=0) > -1e-7).all()


@some
@given(seeds, st.sampled_from([1, -1]))
def test_contingency_gradient_matches_finite_differences(seed, sign):
    rng = np.random.default_rng(seed)
    sides = [rng.random((2, 40)), rng.random((3, 40))]
    objective = Objective(sides, [rng.dirichlet([5] * 3), rng.dirichlet([5] * 2)], 4.0, sign, 2.0)
    flat = rng.random(12)
    first, second = map(np.exp, map(objective.log_memberships, objective.unpack(flat), sides))
    assert (first @ second.T).sum() == pytest.approx(40)
    np.testing.assert_allclose(objective(flat)[1], approx_fprime(flat, lambda x: objective(x)[0]), atol=1e-5)


@some
@given(seeds)
def test_spectral_turns_follow_the_gradient_and_never_lower_the_objective(seed):
    X, _ = table(seed, [2, 2], 40)
    frame = ortho_group.rvs(6, random_state=seed % 2**32)
    kernel, others = Kernel(X, frame[:2], 2.0, 2), penalty_weights([Kernel(X, frame[2:4], 2.0, 2)], 10)
    slopes = approx_fprime(frame[:2].ravel(), lambda w: Kernel(X, w.reshape(2, 6), 2.0, 2).objective(others))
    np.testing.assert_allclose(kernel.gradient(others).ravel(), slopes, atol=1e-4)
    turned = kernel.climb(others, 0.05)
    np.testing.assert_allclose(turned.axes @ turned.axes.T, np.eye(2), atol=1e-12)
    assert kernel.objective(others) <= turned.objective(others)
    assert turned.objective(0.0) <= 2


@some
@given(seeds, view_counts, st.sampled_from([1, 2]))
def test_orthogonal_views_are_kmeans_on_the_papers_residuals(seed, counts, variant):
    X, _ = table(seed, counts, separation=8.0)
    method = OrthogonalClustering(counts, variant=variant, explained_variance=1).fit(X + 5)
    axes, rest = np.linalg.lstsq(X, method.transform(X + 5))[0].T, X
    if variant == 2:
        np.testing.assert_allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-8)
    names = method.get_feature_names_out()
    for number, labels in enumerate(method.assignment_.labels.T, 1):
        means = means_of(rest, labels)
        assert (centers.nearest(rest, means) == labels).mean() > 0.97
        if variant == 1:
            units = (means / np.linalg.norm(means, axis=1, keepdims=True))[centers.nearest(rest, means)]
            rest = rest - (rest * units).sum(axis=1, keepdims=True) * units
        else:
            own = axes[[name.startswith(f"view_{number} ") for name in names]]
            rest = rest - rest @ own.T @ own
            assert (means_of(rest, labels)[labels] ** 2).sum() <= 0.05 * (rest**2).sum() + 1e-9


@some
@given(seeds, view_counts)
def test_autonr_accepts_only_shorter_descriptions(seed, counts):
    X, _ = table(seed, counts, 300, 10.0)
    coder = Coder.of(X, resolution_of(X), True)
    search = Search(coder, 8, 20, 2, np.random.default_rng(seed))
    views = search.run()
    assert (np.diff(search.history) < 0).all()
    assert search.history[-1] == coder.total(views)
    axes = np.concatenate([view.axes for view in views])
    np.testing.assert_allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-8)
    assert all(0 < len(view.axes) < len(view.sizes) for view in views)
