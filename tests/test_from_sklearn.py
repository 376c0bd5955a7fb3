"""Models made from scikit-learn's estimators label as they do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

import multiclust as mc

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    RNG.normal(size=(600, 4)) @ RNG.normal(size=(4, 4)) + 3 * RNG.integers(3, size=(600, 1)),
    columns=list("abcd"),
)
FRONTS = [
    ["passthrough"],
    [StandardScaler(with_mean=False)],
    [MinMaxScaler((1, 9), clip=True)],
    [RobustScaler(), PCA(3, whiten=True)],
    [make_pipeline(MaxAbsScaler(), PCA(2)), StandardScaler()],
]
CLUSTERERS = [
    KMeans(5, random_state=0),
    MiniBatchKMeans(3, random_state=0),
    *(
        GaussianMixture(4, covariance_type=kind, random_state=0)
        for kind in ("full", "tied", "diag", "spherical")
    ),
]


@pytest.mark.parametrize("front", FRONTS, ids=str)
@pytest.mark.parametrize("last", CLUSTERERS, ids=str)
def test_new_rows_get_the_labels_of_predict(front, last):
    pipeline = clone(make_pipeline(*front, last)).fit(X[:300])
    model, new = mc.Model.from_sklearn(pipeline), 1.5 * X[300:]
    assert model.columns == tuple("abcd")
    np.testing.assert_array_equal(model.labels(new)[:, 0], pipeline.predict(new))


@pytest.mark.parametrize(
    "metric", [{}, {"metric": "manhattan"}, {"metric": "chebyshev"}, {"metric": "minkowski", "p": 3}]
)
def test_dbscan_keeps_its_labels_and_its_noise(metric):
    pipeline = make_pipeline(StandardScaler(), DBSCAN(0.3, **metric)).fit(X.to_numpy())
    assert {-1, 0} <= set(pipeline[-1].labels_)
    np.testing.assert_array_equal(
        mc.Model.from_sklearn(pipeline).labels(X.to_numpy())[:, 0], pipeline[-1].labels_
    )


def test_anything_else_is_refused_by_name():
    for estimator, name in [
        (AgglomerativeClustering(), "AgglomerativeClustering"),
        (make_pipeline(Normalizer(), KMeans(2)), "Normalizer"),
        (DBSCAN(metric="cosine"), "cosine"),
    ]:
        with pytest.raises(ValueError, match=name):
            mc.Model.from_sklearn(estimator.fit(X))
    with pytest.raises(NotFittedError):
        mc.Model.from_sklearn(KMeans())
