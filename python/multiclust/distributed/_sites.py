"""DBDC with the parts of a table as its sites."""

from functools import partial

import numpy as np

from multiclust import _core
from multiclust._frame import as_frame
from multiclust._messages import counted
from multiclust._types import Floats
from multiclust.distributed._engine import Engine, Spread
from multiclust.distributed._models import empty_model, model_of
from multiclust.distributed._scoring import count_members
from multiclust.distributed._table import Partitioned
from multiclust.estimator import Features
from multiclust.model import Model
from multiclust.model.schema import Schema
from multiclust.multisource import DBDC
from multiclust.multisource._sources.sites import (
    LocalModel,
    Representatives,
    global_radius,
    local_step,
    merge,
    nearest_ball_view,
    site_radius,
)
from multiclust.subspace._density.radius import check_eps, default_min_samples
from multiclust.subspace._density.regions import EUCLIDEAN


def fit_sites(estimator: DBDC, engine: Engine, sample_size: int) -> Model:
    """The model of the balls that the sites send. The largest cluster comes first."""
    if estimator.n_sites is not None or estimator.site_column is not None:
        raise ValueError("the partitions are the sites; leave out n_sites and site_column, and repartition")
    if estimator.global_eps is not None:
        check_eps(estimator.global_eps)
    table = Partitioned(engine)
    features = estimator._features(as_frame(table.sample(sample_size, estimator._seed())))
    if not features.n_features:
        return empty_model(estimator, features, table.n_rows)
    features = estimator._comparable(features, estimator.eps or estimator.global_eps)
    with table.values_of(features).kept() as matrices:
        sent = _run_sites(estimator, matrices, [size for size in table.sizes if size])
    estimator.global_eps_ = estimator.global_eps or global_radius(sent, estimator.eps_)
    note = f"The sites were {counted(estimator.n_sites_, 'partition')}."
    if features.n_rows < table.n_rows:
        note += f" Column roles and scales come from a uniform sample of {counted(features.n_rows, 'row')}."
    features.notes.append(note)
    view = nearest_ball_view(features, merge(sent, estimator.global_eps_))
    sizes = count_members(model_of(estimator, features, table.n_rows, view, EUCLIDEAN), table.parts)
    order = np.argsort(np.negative(sizes), kind="stable").tolist()
    view = view._with(clusters=tuple(view.clusters[index]._with(size=sizes[index]) for index in order))
    return model_of(estimator, features, table.n_rows, view, EUCLIDEAN)


def _run_sites(estimator: DBDC, matrices: Spread[Floats], sizes: list[int]) -> list[Representatives]:
    """Choose the settings that were not given, and run the local step."""
    estimator.n_sites_ = len(sizes)
    min_samples = estimator.min_samples or default_min_samples(sum(sizes) // len(sizes))
    if (eps := estimator.eps) is None:
        radii = matrices.map(partial(_radius, max(sizes), min_samples, estimator._seed())).collect()
        eps = next(radius for radius in radii if radius is not None)
    estimator.eps_, estimator.min_samples_ = eps, min_samples
    return matrices.map(partial(_local, eps, min_samples, estimator.local_model)).collect()


def _radius(largest: int, min_samples: int, seed: int, matrix: Floats) -> float | None:
    if len(matrix) < largest:
        return None
    names = tuple(map(str, range(matrix.shape[1])))
    return site_radius(
        Features(Schema([]), names, _core.Table(matrix), (None,) * len(names)), min_samples, seed
    )


def _local(eps: float, min_samples: int, local_model: LocalModel, matrix: Floats) -> Representatives:
    return local_step(_core.Table(matrix), eps, min_samples, local_model)
