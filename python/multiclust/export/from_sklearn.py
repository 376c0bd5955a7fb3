"""Fitted scikit-learn clusterers, and the scalers and PCA before them, as a Model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import cluster, decomposition, mixture, preprocessing
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from multiclust import _core
from multiclust._frame import default_names
from multiclust.centers import center_view, mapped_view
from multiclust.estimator import Features
from multiclust.model import (
    Apply,
    Cluster,
    Constant,
    Expression,
    Input,
    Measure,
    Model,
    Ref,
    View,
)
from multiclust.model.schema import Schema

#: scikit-learn's metrics, as Minkowski exponents.
_EXPONENTS = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1, "chebyshev": np.inf}
_MEASURES = {2: Measure("euclidean"), 1: Measure("cityBlock"), np.inf: Measure("chebychev")}


def from_sklearn(estimator: Any) -> Model:
    """See ``Model.from_sklearn``."""
    steps = list(_steps(estimator))
    if not steps:
        raise ValueError("the pipeline has no step")
    for step in steps:
        check_is_fitted(step)
    columns = tuple(getattr(steps[0], "feature_names_in_", default_names(steps[0].n_features_in_)))
    schema = Schema([Input(name) for name in columns])
    features = Features(schema, columns, _core.Table(np.empty((0, len(columns)))), (None,) * len(columns))
    for step in steps[:-1]:
        features = features.evaluate(_transformed(features, step))
    view, measure = _view(features, steps[-1])
    fields = schema.fields([view])
    derived = schema.needed(field.name for field in fields)
    info = {"method": f"scikit-learn {type(steps[-1]).__name__}"}
    return Model([view], columns, measure, derived=derived, fields=fields, info=info)


def _steps(estimator: Any) -> Iterator[Any]:
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _steps(step)
    elif estimator is not None and estimator != "passthrough":
        yield estimator


def _transformed(features: Features, step: Any) -> list[str]:
    """Define the step's outputs as derived fields."""
    if isinstance(step, decomposition.PCA | decomposition.IncrementalPCA):
        matrix = step.components_.astype(np.float64)
        if step.whiten:
            matrix /= np.maximum(np.sqrt(step.explained_variance_), np.finfo(np.float64).eps)[:, None]
        return features.add_linear("component", matrix, step.mean_.astype(np.float64))
    if isinstance(step, preprocessing.StandardScaler):
        operations = [("-", step.mean_ if step.with_mean else None), ("/", step.scale_)]
    elif isinstance(step, preprocessing.RobustScaler):
        operations = [("-", step.center_), ("/", step.scale_)]
    elif isinstance(step, preprocessing.MinMaxScaler):
        operations = [("*", step.scale_), ("+", step.min_)]
    elif isinstance(step, preprocessing.MaxAbsScaler):
        operations = [("/", step.scale_)]
    else:
        raise ValueError(
            f"cannot convert the step {type(step).__name__}: only StandardScaler, MinMaxScaler, "
            "MaxAbsScaler, RobustScaler, PCA and IncrementalPCA may precede the clusterer"
        )
    names = []
    for position, name in enumerate(features.names):
        value: Expression = Ref(name)
        for function, constants in operations:
            if constants is not None:
                value = Apply(function, [value, Constant(float(constants[position]))])
        name = features.add(f"{name} (scaled)", value)
        if getattr(step, "clip", False):
            low, high = getattr(step, "feature_range", (-1, 1))
            below, above = (
                Apply(test, [Ref(name), Constant(end)])
                for test, end in (("lessThan", low), ("greaterThan", high))
            )
            inner = Apply("if", [above, Constant(high), Ref(name)])
            name = features.add(f"{name} (clipped)", Apply("if", [below, Constant(low), inner]))
        names.append(name)
    return names


def _view(features: Features, step: Any) -> tuple[View, Measure]:
    if isinstance(step, cluster.KMeans | cluster.MiniBatchKMeans):
        return center_view(features, step.cluster_centers_), Measure()
    if isinstance(step, mixture.GaussianMixture):
        factors, count = step.precisions_cholesky_.astype(np.float64), len(step.weights_)
        if step.covariance_type in ("full", "tied"):
            maps = np.broadcast_to(factors.swapaxes(-1, -2), (count, *factors.shape[-2:]))
        else:
            maps = factors.reshape(count, -1, 1) * np.eye(features.n_features)
        heights = np.log(step.weights_) + np.log(np.diagonal(maps, axis1=1, axis2=2)).sum(axis=1)
        return mapped_view(
            features, step.means_.astype(np.float64), maps, name="whitened", offsets=-2 * heights
        ), Measure()
    if isinstance(step, cluster.DBSCAN):
        labels = step.labels_[step.core_sample_indices_]
        cores = step.components_.toarray() if hasattr(step.components_, "toarray") else step.components_
        measure = _dbscan_measure(step)
        clusters = [
            Cluster(features.names, cores[labels == label], radii=step.eps) for label in np.unique(labels)
        ]
        return View(clusters, "region"), measure
    raise ValueError(
        f"cannot convert {type(step).__name__}: the last step must be "
        "KMeans, MiniBatchKMeans, GaussianMixture or DBSCAN"
    )


def _dbscan_measure(step: Any) -> Measure:
    extra = dict(step.metric_params or {})
    p = extra.pop("p", step.p or 2) if step.metric == "minkowski" else _EXPONENTS.get(step.metric)
    if p is None or extra:
        raise ValueError(
            f"cannot convert DBSCAN with metric={step.metric!r} and metric_params={step.metric_params}"
        )
    return _MEASURES.get(p) or Measure("minkowski", p=p)
