"""Labels for the rows of a distributed table."""

import pickle
from functools import lru_cache, partial
from typing import Any

import numpy as np

from multiclust._frame import as_frame
from multiclust._messages import listing
from multiclust._types import Indices, Labels, TableLike
from multiclust.distributed._engine import Part, Spread, engine_of
from multiclust.model import Model


def score(model: Model, frame: Any) -> Any:
    """The table with a label column for each view, computed when the engine needs it.

    Parameters
    ----------
    model : Model
    frame : Dask DataFrame, 2-D Dask array or Spark DataFrame
        A DataFrame is matched by name. An array has exactly ``model.columns``.

    Returns
    -------
    Dask or Spark DataFrame
        The input's columns and then, named as each view, the int32 labels of ``model.labels``.
        An array gives a Dask DataFrame whose first columns are named as the model's.
    """
    if not isinstance(model, Model):
        raise TypeError(f"expected a Model, such as an estimator's model_, not {type(model).__name__}")
    engine = engine_of(frame)
    columns, views = as_frame(engine.empty), [view.name for view in model.views]
    columns.locate(model.required_columns, model.columns)
    if taken := [name for name in views if name in (columns.names if columns.named else model.columns)]:
        raise ValueError(f"the table already has a column named as the view {listing(taken)}; rename it")
    return engine.with_labels(_labels, pickle.dumps(model), model.columns, views)


@lru_cache(maxsize=4)
def compiled(model: bytes) -> Model:
    """The pickled model, which a worker process compiles once."""
    result: Model = pickle.loads(model)
    return result


def _labels(rows: TableLike, model: bytes) -> Labels:
    return compiled(model).labels(rows, n_jobs=1)


def count_members(model: Model, parts: Spread[Part]) -> list[int]:
    """The number of rows in each cluster."""
    sizes: list[int] = np.sum(parts.map(partial(_sizes, pickle.dumps(model))).collect(), axis=0).tolist()
    return sizes


def _sizes(model: bytes, part: Part) -> Indices:
    return np.array([cluster.size for cluster in compiled(model).assign(part.rows).clusters], np.int64)
