"""The views of centres and Gaussians, the surrogate, and clusterers inside other methods."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import chi2
from sklearn import cluster, datasets

from multiclust import centers
from multiclust.estimator import Estimator
from multiclust.estimator.wrapping import join, run_clusterer
from tests.reference.centers import squared_distances


class Custom(Estimator):
    """Fits by a given function, on features with gaps and category codes."""

    _gaps = "keep"
    _categories = "codes"
    method: Any = None

    def _fit(self, features):
        return self.method(features)


def fit(X, method):
    return Custom(method).fit(X)


BLOBS, TRUTH = datasets.make_blobs(600, 3, centers=3, cluster_std=[1, 2, 3], random_state=2)


def test_offsets_add_to_the_distances():
    points, offsets = BLOBS[:4], np.array([-30.0, 5.0, 0.0, 60.0])
    method = fit(BLOBS, lambda f: centers.scored(f, [centers.center_view(f, points, offsets=offsets)]))
    assert_array_equal(method.predict(BLOBS), (squared_distances(BLOBS, points) + offsets).argmin(axis=1))


@pytest.mark.parametrize("covariance", ["full", "diagonal", "tied"])
@pytest.mark.parametrize("level", [None, 0.05])
def test_gaussians_give_the_most_probable_component_within_its_quantile(covariance, level):
    X = BLOBS + 1.7e9
    mixture, labels, *_ = centers.fit_mixture(X, TRUTH, 4, covariance=covariance)
    method = fit(X, lambda f: centers.scored(f, [centers.gaussian_view(f, mixture, outlier_level=level)]))
    if level:
        matrices = (
            mixture.covariances[:, None] * np.eye(3) if covariance == "diagonal" else mixture.covariances
        )
        gaps = X - mixture.means[labels]
        distances = np.einsum("ni,nij,nj->n", gaps, np.linalg.inv(matrices)[labels], gaps)
        labels = np.where(distances > chi2.isf(level, 3), -1, labels)
        assert (labels < 0).any()
    assert_array_equal(method.labels_, labels)
    assert_array_equal(method.predict(X), labels)


def labelled(case):
    rng = np.random.default_rng(0)
    X, labels = datasets.make_moons(2000, noise=0.06, random_state=0)
    if case == "noise":
        X = np.r_[X, rng.uniform(-2, 3, (400, 2))]
        return X, cluster.DBSCAN(0.1, min_samples=10).fit_predict(X)
    if case == "random":
        return X[:300], rng.integers(-1, 3, 300)
    if case == "ties":
        X = rng.integers(12, size=(2000, 2))
        return 1.0 * X, (X[:, 0] * X[:, 1]) % 4 - 1
    return X, labels


@pytest.mark.parametrize(("case", "most"), [("moons", 40), ("noise", 200), ("random", 300), ("ties", 150)])
def test_the_surrogate_agrees_with_few_centres(case, most):
    X, labels = labelled(case)
    method = fit(X, lambda features: centers.surrogate(features, labels))
    assert_array_equal(method.labels_, labels)
    assert (method.predict(X) == labels).mean() == method.agreement_ >= 0.99
    assert sum(len(c.centers) for c in method.model_.clusters) <= most
    assert (method.predict([[1e3, 1e3]])[0] < 0) == (labels < 0).any()


def test_the_surrogate_stops_where_equal_rows_differ():
    X, labels = np.repeat([[0.0], [1.0]], 10, axis=0), np.arange(20) % 2
    assert fit(X, lambda features: centers.surrogate(features, labels)).agreement_ == 0.5


def two_views(clusterer):
    def method(features):
        parts = [features.select(part) for part in ([1, 0], [2, 3])]
        return join([run_clusterer(clusterer, part, n_views=2) for part in parts], features.n_rows)

    return method


@pytest.mark.parametrize(
    ("clusterer", "exact"),
    [
        (None, True),
        (centers.KMeans(3, scale="standard"), True),
        (cluster.KMeans(3), True),
        (cluster.AgglomerativeClustering(3), False),
        (cluster.DBSCAN(0.8), False),
    ],
)
def test_any_clusterer_gives_a_view_per_subspace(clusterer, exact):
    frame = pd.DataFrame(BLOBS, columns=["a", "b", "c"]).assign(d=np.array(["u", "v", "w"])[TRUTH])
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    method = fit(frame, two_views(clusterer))
    assert [
        {c.columns for c in method.assignment_.clusters if c.view == v} for v in ("view_1", "view_2")
    ] == [
        {("a", "b")},
        {("c", "d")},
    ]
    blank = frame[["a", "b"]].isna().all(axis=1)
    assert blank.any()
    assert (method.labels_[blank] == -1).all()
    assert method.agreement_ >= 0.99
    if exact:
        assert method.model_.assign(frame) == method.assignment_


def test_a_wrapped_estimator_clusters_as_it_does_alone():
    X = np.where(np.random.default_rng(0).random(BLOBS.shape) < 0.1, np.nan, BLOBS * [1, 100, 1])
    inner = centers.KMeans(3, scale="robust")
    assert_array_equal(fit(X, lambda features: run_clusterer(inner, features)).labels_, inner.fit_predict(X))


@pytest.mark.parametrize(
    ("clusterer", "message"),
    [("kmeans", "fit_predict"), (centers.KMeans(0), "n_clusters"), (centers.KMeans(columns=[0]), "outer")],
)
def test_a_bad_clusterer_is_refused(clusterer, message):
    with pytest.raises(ValueError, match=message):
        fit(BLOBS, lambda features: run_clusterer(clusterer, features))


def test_the_surrogate_of_a_large_table_tunes_a_few_centres():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 10)) @ rng.normal(size=(10, 10))
    labels = (X @ rng.normal(size=(10, 3))).argmax(axis=1)
    method = fit(X, lambda features: centers.surrogate(features, labels))
    assert method.agreement_ >= 0.99
    assert sum(len(c.centers) for c in method.model_.clusters) <= 12


def test_the_surrogate_frees_a_row_that_another_cluster_has_its_mean_on():
    X, labels = np.repeat([[-1.0], [0.0], [1.0]], 10, axis=0), np.repeat([0, 1, 0], 10)
    assert fit(X, lambda features: centers.surrogate(features, labels)).agreement_ == 1


def extended(X, labels, size):
    return fit(X, lambda features: centers.extend(features, features.take(np.arange(size)), labels[:size]))


def test_a_sample_with_noisy_labels_extends_by_few_centres():
    X, truth = datasets.make_blobs(20_000, 6, centers=3, random_state=0)
    rng = np.random.default_rng(0)
    method = extended(X, np.where(rng.random(len(X)) < 0.2, rng.integers(3, size=len(X)), truth), 2000)
    assert sum(len(c.centers) for c in method.model_.clusters) == 3
    assert (method.labels_ == truth).mean() > 0.995
    assert method.model_.assign(X) == method.assignment_


def test_a_sample_of_curved_clusters_extends_by_enough_centres():
    X, truth = datasets.make_circles(20_000, noise=0.04, factor=0.6, random_state=0)
    assert (extended(X, truth, 2000).labels_ == truth).mean() > 0.99
