"""Runs a ``clusterer=`` inside another method, and joins results into one with several views."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from sklearn.base import clone

from multiclust import _core
from multiclust.centers import KMeans, center_view, nearest, surrogate
from multiclust.centers._views import in_scoring_order
from multiclust.estimator.base import Estimator, Found, without_blank_rows
from multiclust.estimator.features import Features
from multiclust.estimator.prepare import adapt
from multiclust.model import Measure


def run_clusterer(
    clusterer: Any, features: Features, *, seed: int = 0, n_views: int = 1, parameter: str = "clusterer"
) -> Found:
    """Cluster the features with a copy of one of our estimators, or of a scikit-learn clusterer.

    ``None`` is `KMeans`. ``seed`` serves a clusterer that has none of its own. ``n_views`` is the
    number of results that will be joined, which share the 1% of rows that a model may get wrong.
    ``parameter`` is what the user knows the clusterer as.
    """
    if clusterer is None:
        clusterer = KMeans(random_state=seed)
    if isinstance(clusterer, type) or not (
        hasattr(clusterer, "fit_predict") and hasattr(clusterer, "get_params")
    ):
        raise ValueError(
            f"{parameter} must be an estimator with fit_predict, such as KMeans(3), not {clusterer!r}"
        )
    copy = clone(clusterer)
    unseeded = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    copy.set_params(**dict.fromkeys(unseeded, seed % 2**32))
    ours = isinstance(copy, Estimator)
    if ours:
        copy._check_parameters()
        for name in ("columns", "ignore", "categorical", "missing"):
            if getattr(copy, name) is not None:
                raise ValueError(f"set {name} on the outer method, not on its clusterer")
        if features.units_settled and copy.scale is None:
            copy.scale = "none"

    known = features.select([j for j, (count, *_) in enumerate(features.summary) if count])
    if not known.n_features:
        return Found.nothing(features.n_rows)
    fill = not ours or copy._gaps == "fill"
    adapted = adapt(
        known, onehot=not ours or copy._categories == "onehot", fill=fill, scale=copy.scale if ours else None
    )

    def fit(rows: Features) -> Found:
        rows = in_scoring_order(rows)
        return copy._fit(rows) if ours else _run_foreign(copy, rows, 1 - 0.01 / n_views, seed)

    return without_blank_rows(adapted, fit) if fill else fit(adapted)


def _run_foreign(clusterer: Any, features: Features, agreement: float, seed: int) -> Found:
    labels = np.asarray(clusterer.fit_predict(features.matrix()))
    centers = getattr(clusterer, "cluster_centers_", None)
    if centers is not None and len(centers) and np.shape(centers)[1:] == (features.n_features,):
        own = nearest(features.table, centers)
        if np.array_equal(own, labels):
            return Found(
                [center_view(features, centers)], _core.RowSets.from_labels(own, len(centers)), Measure()
            )
    return surrogate(features, labels, agreement=agreement, seed=seed)


def join(results: Sequence[Found], n_rows: int) -> Found:
    """One result with the views of all, in order. Those with clusters must share their measure."""
    if not results:
        return Found.nothing(n_rows)
    measures = {found.measure for found in results if len(found.rows)} or {Measure()}
    fields = {field for found in results for field in found.fields}
    if len(measures) > 1 or len({field.name for field in fields}) < len(fields):
        raise ValueError("the views compare rows in different ways, which one model cannot; change clusterer")
    return Found(
        [view for found in results for view in found.views],
        reduce(add, (found.rows for found in results)),
        measures.pop(),
        sorted(fields, key=lambda field: field.name),
        any(found.approximate for found in results),
    )
