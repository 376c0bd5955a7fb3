"""Runs a ``clusterer=`` inside another method, and joins results into one with several views."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from sklearn.base import clone

from multiclust import _core
from multiclust.centers import KMeans, center_view, nearest, surrogate
from multiclust.centers._views import in_scoring_order
from multiclust.estimator.base import Estimator, Found
from multiclust.estimator.features import Features
from multiclust.estimator.prepare import Scale, scaling
from multiclust.model import Apply, Constant, Measure, NormDiscrete, Ref


def run_clusterer(clusterer: Any, features: Features, *, seed: int = 0, n_views: int = 1) -> Found:
    """Cluster the features with a copy of one of our estimators, or of a scikit-learn clusterer.

    ``None`` is `KMeans`. ``seed`` serves a clusterer that has none of its own. ``n_views`` is the
    number of results that will be joined, which share the 1% of rows that a model may get wrong.
    """
    if clusterer is None:
        clusterer = KMeans(random_state=seed)
    if isinstance(clusterer, type) or not (
        hasattr(clusterer, "fit_predict") and hasattr(clusterer, "get_params")
    ):
        raise ValueError(
            f"clusterer must be an estimator with fit_predict, such as KMeans(3), not {clusterer!r}"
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

    known = features.select([j for j, (count, *_) in enumerate(features.summary) if count])
    if not known.n_features:
        return Found.nothing(features.n_rows)
    fill = not ours or copy._gaps == "fill"
    adapted = adapt(
        known, onehot=not ours or copy._categories == "onehot", fill=fill, scale=copy.scale if ours else None
    )
    kept = np.arange(features.n_rows)
    if fill and adapted is not known:
        # Only a row with nothing known still has gaps, and it is in no cluster.
        kept = np.flatnonzero(~np.isnan(adapted.table.select([0]).gather()))
    whole = len(kept) == features.n_rows
    adapted = in_scoring_order(adapted if whole else adapted.take(kept))
    found = copy._fit(adapted) if ours else _run_foreign(copy, adapted, 1 - 0.01 / n_views, seed)
    return found if whole else replace(found, rows=found.rows.renumber(kept, features.n_rows))


def adapt(
    features: Features, *, onehot: bool = False, fill: bool = False, scale: Scale | None = None
) -> Features:
    """The features as a method would have prepared them; the same object if they already are."""
    gaps = [count < features.n_rows for count, *_ in features.summary]
    if not (scale or (fill and any(gaps)) or (onehot and any(features.categories))):
        return features
    anything = ""
    if fill and any(gaps):
        tests = [Apply("isNotMissing", [Ref(name)]) for name in features.names]
        anything = features.schema.add(
            "anything known", Apply("or", tests) if len(tests) > 1 else tests[0], "boolean"
        )
        features.schema.sources[anything] = frozenset()

    def filled(name: str, value: float) -> str:
        typical = Apply("if", [Ref(anything), Constant(float(value))])
        return features.add(
            f"{name} (filled)", Apply("if", [Apply("isMissing", [Ref(name)]), typical, Ref(name)])
        )

    names, categories = [], []
    for position, (name, levels) in enumerate(zip(features.names, features.categories, strict=True)):
        values = features.table.select([position]).gather()[:, 0]
        values = values[~np.isnan(values)]
        if levels and onehot:
            parts = [
                (features.add(f"{name}={level}", NormDiscrete(name, float(code))), np.mean(values == code))
                for code, level in enumerate(levels)
            ]
        elif levels:
            parts = [(name, np.bincount(values.astype(np.int64)).argmax())]
        else:
            parts = [(name, np.quantile(values, 0.5, method="lower"))]
        for part, typical in parts:
            part = filled(part, typical) if anything and gaps[position] else part
            if scale and not _is_category(features, name) and values.min() < values.max():
                part = features.add(f"{name} (scaled)", scaling(part, values, scale))
            names.append(part)
            categories.append(None if onehot else levels)
    return replace(features.evaluate(names), categories=tuple(categories))


def _is_category(features: Features, name: str) -> bool:
    return all(features.schema.inputs[source].values for source in features.schema.sources[name])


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
