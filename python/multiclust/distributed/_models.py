"""The first and last steps of a fit whose rows are not in this process."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from multiclust import _core
from multiclust.estimator import Estimator, Features, Found
from multiclust.model import Measure, Model, View


def model_of(estimator: Estimator, features: Features, n_rows: int, view: View, measure: Measure) -> Model:
    """The model of one view, with the sizes that its clusters state."""
    found = Found([view], _core.RowSets(0, [np.empty(0, np.int64)] * len(view.clusters)), measure)
    model = estimator._model(found, features, n_rows)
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
