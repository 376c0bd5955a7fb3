"""A model of a distributed table: exact where a method only counts rows, else from a sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from multiclust import _core
from multiclust._frame import Frame, as_frame
from multiclust._messages import counted
from multiclust._runtime import running
from multiclust.distributed._counting import SpreadSource
from multiclust.distributed._digest import digest
from multiclust.distributed._engine import engine_of
from multiclust.distributed._scoring import count_members
from multiclust.distributed._table import Partitioned
from multiclust.estimator import Count, Estimator, Features, Found
from multiclust.estimator.base import _build_model, _left_out, logger
from multiclust.estimator.parameters import check_value
from multiclust.estimator.prepare import prepare
from multiclust.estimator.roles import assign_roles
from multiclust.model import Measure, Model, View
from multiclust.model.frozen import as_info
from multiclust.subspace._grid.search import GridSearch


def fit(
    estimator: Estimator, frame: Any, given: Model | str | None = None, *, sample_size: int = 100_000
) -> Model:
    """Find the clusters of a table that a Dask or Spark cluster holds.

    CLIQUE, MAFIA and SCHISM count on the workers, and give the model that one machine would.
    Every other method fits a uniform sample and says so in ``model.info["notes"]``. The clusters'
    sizes are always those among all rows.

    Parameters
    ----------
    estimator : Estimator
        Any of multiclust's methods. It is not changed.
    frame : Dask DataFrame, 2-D Dask array or Spark DataFrame
        It is read several times, so persist one that is costly to compute.
    given : Model or str, optional
        The known clustering, for a method that takes one: a model, or the name of a label column.
    sample_size : int
        The most rows that are brought to this process. ``random_state`` picks them.
    """
    if not isinstance(estimator, Estimator):
        raise TypeError(f"expected one of multiclust's estimators, such as CLIQUE(), not {estimator!r}")
    estimator, engine = clone(estimator), engine_of(frame)
    estimator._check_parameters()
    check_value("sample_size", Count, sample_size)
    if given is not None:
        _check_given(estimator, given, as_frame(engine.empty))
    if isinstance(estimator, GridSearch) and estimator.scale not in (None, "minmax"):
        raise ValueError(
            f"scale={estimator.scale!r} cannot be exact over partitions; leave it out, as "
            f"{type(estimator).__name__} cuts each column's own range into bins, or use scale='minmax'"
        )
    table = Partitioned(engine)
    if isinstance(estimator, GridSearch):
        return _fit_by_counts(estimator, table)
    return _fit_sample(estimator, table, given, sample_size)


def _check_given(estimator: Estimator, given: Model | str, header: Frame) -> None:
    if not estimator._takes_given:
        raise ValueError(f"{type(estimator).__name__} takes no given clustering")
    if not (isinstance(given, Model) or (isinstance(given, str) and given in header.names)):
        raise ValueError(f"given must be a Model or the name of one of the table's columns, not {given!r}")


def _fit_by_counts(estimator: GridSearch, table: Partitioned) -> Model:
    features = _features(estimator, digest(table))
    if not features.n_features:
        features.notes.append("No column is left to cluster on.")
        return _model(estimator, features, View((), "region"), Measure(), table.n_rows)
    with table.values_of(features).kept() as matrices, running(estimator.n_jobs):
        view = estimator._search(SpreadSource(matrices, table.n_parts, features)).view(features)
    if not view.clusters:
        setting = estimator._setting
        features.notes.append(f"No cluster was found at {setting}={getattr(estimator, f'{setting}_')}.")
    return _model(estimator, features, view, Measure(), table.n_rows)


def _fit_sample(estimator: Estimator, table: Partitioned, given: Model | str | None, size: int) -> Model:
    sample = as_frame(table.sample(size, estimator._seed()))
    known: Any = given
    if isinstance(given, str):
        known = {given: sample.column(sample.names.index(given))}
        estimator.ignore = [*(() if estimator.ignore is None else estimator.ignore), given]
    model = estimator.fit(sample, known).model_
    if sample.n_rows == table.n_rows:
        return model
    note = (
        f"Fitted on a uniform sample of {sample.n_rows:,} of {counted(table.n_rows, 'row')}. "
        "The sizes count all rows; every other figure is the sample's."
    )
    logger.info(note)
    info = {**model.info, "n_rows": table.n_rows, "notes": [note, *estimator.notes_]}
    return _with_sizes(model._with(info=as_info(info)), count_members(model, table.parts))


def _features(estimator: Estimator, frame: Frame) -> Features:
    """The features that the estimator's own fit would make of these rows."""
    ignore, categorical = ([] if v is None else list(v) for v in (estimator.ignore, estimator.categorical))
    roles, notes = assign_roles(frame, estimator.columns, ignore, categorical, estimator.missing)
    features = prepare(frame, roles, estimator.scale, estimator._gaps, estimator._categories)
    features.notes.extend([*_left_out(roles), *notes])
    return features


def _model(estimator: Estimator, features: Features, view: View, measure: Measure, n_rows: int) -> Model:
    """The model of a view whose rows are not here, with the sizes that its clusters state."""
    notes = list(dict.fromkeys(features.notes))
    for note in notes:
        logger.info(note)
    info = {"method": type(estimator).__name__, "parameters": estimator._settings(), "n_rows": n_rows}
    found = Found([view], _core.RowSets(0, [np.empty(0, np.int64)] * len(view.clusters)), measure)
    model = _build_model(found, features, {**info, "agreement": 1.0, "notes": notes})
    return _with_sizes(model, [cluster.size for cluster in view.clusters])


def _with_sizes(model: Model, sizes: Sequence[int | None]) -> Model:
    rest = iter(sizes)
    views = [
        view._with(clusters=tuple(c._with(size=next(rest)) for c in view.clusters)) for view in model.views
    ]
    return replace(model, views=tuple(views))
