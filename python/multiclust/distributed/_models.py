"""The first and last steps of a fit whose rows are not in this process."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from multiclust import _core
from multiclust._frame import Frame
from multiclust.estimator import Estimator, Features, Found
from multiclust.estimator.base import _build_model, _left_out
from multiclust.estimator.prepare import prepare
from multiclust.estimator.roles import assign_roles
from multiclust.model import Measure, Model, View


def features_of(estimator: Estimator, frame: Frame) -> Features:
    """The features that the estimator's own fit would make of these rows."""
    categorical = [] if estimator.categorical is None else list(estimator.categorical)
    ignore = estimator._ignored(frame)
    roles, notes = assign_roles(frame, estimator.columns, ignore, categorical, estimator.missing)
    features = prepare(frame, roles, estimator.scale, estimator._gaps, estimator._categories)
    features.notes.extend([*_left_out(roles), *notes])
    if not features.n_features:
        features.notes.append("No column is left to cluster on.")
    return features


def model_of(estimator: Estimator, features: Features, n_rows: int, view: View, measure: Measure) -> Model:
    """The model of one view, with the sizes that its clusters state."""
    notes = list(dict.fromkeys(features.notes))
    info = {"method": type(estimator).__name__, "parameters": estimator._settings(), "n_rows": n_rows}
    found = Found([view], _core.RowSets(0, [np.empty(0, np.int64)] * len(view.clusters)), measure)
    model = _build_model(found, features, {**info, "agreement": 1.0, "notes": notes})
    return with_sizes(model, [cluster.size for cluster in view.clusters])


def empty_model(estimator: Estimator, features: Features, n_rows: int) -> Model:
    """The model with no cluster."""
    return model_of(estimator, features, n_rows, View((), "region"), Measure())


def with_sizes(model: Model, sizes: Sequence[int | None]) -> Model:
    """The model with these sizes for its clusters, in order."""
    rest = iter(sizes)
    views = [
        view._with(clusters=tuple(c._with(size=next(rest)) for c in view.clusters)) for view in model.views
    ]
    return replace(model, views=tuple(views))
