"""A model of a distributed table: from counts, from sites, or from a sample."""

from typing import Any

from sklearn.base import clone

from multiclust._frame import Frame, as_frame
from multiclust._messages import counted
from multiclust.distributed._counting import fit_by_counts
from multiclust.distributed._engine import engine_of
from multiclust.distributed._models import with_sizes
from multiclust.distributed._scoring import count_members
from multiclust.distributed._sites import fit_sites
from multiclust.distributed._table import Partitioned
from multiclust.estimator import Count, Estimator
from multiclust.estimator.base import logger
from multiclust.estimator.parameters import check_value
from multiclust.model import Model
from multiclust.model.frozen import as_info
from multiclust.multisource import DBDC
from multiclust.subspace._grid.search import GridSearch


def fit(
    estimator: Estimator, frame: Any, given: Model | str | None = None, *, sample_size: int = 100_000
) -> Model:
    """Find the clusters of a table that a Dask or Spark cluster holds.

    CLIQUE, MAFIA and SCHISM count on the workers, and give the model that one machine would. DBDC
    takes the partitions as its sites. Every other method fits a uniform sample and says so in
    ``model.info["notes"]``. The clusters' sizes are always those among all rows.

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
    if isinstance(estimator, GridSearch):
        model = fit_by_counts(estimator, engine)
    elif isinstance(estimator, DBDC):
        model = fit_sites(estimator, engine, sample_size)
    else:
        return _fit_sample(estimator, Partitioned(engine), given, sample_size)
    for note in model.info["notes"]:
        logger.info(note)
    return model


def _check_given(estimator: Estimator, given: Model | str, header: Frame) -> None:
    if not estimator._takes_given:
        raise ValueError(f"{type(estimator).__name__} takes no given clustering")
    if not (isinstance(given, Model) or (isinstance(given, str) and given in header.names)):
        raise ValueError(f"given must be a Model or the name of one of the table's columns, not {given!r}")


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
    return with_sizes(model._with(info=as_info(info)), count_members(model, table.parts))
