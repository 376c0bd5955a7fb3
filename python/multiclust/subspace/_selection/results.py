"""RESCU's and OSCLU's choice, on a result that is already there."""

from dataclasses import replace
from typing import Any

from multiclust._types import TableLike
from multiclust.assignment import Assignment
from multiclust.metrics._tables import as_assignment
from multiclust.model import Model
from multiclust.subspace._selection.asclu import ASCLU
from multiclust.subspace._selection.base import Selector
from multiclust.subspace._selection.osclu import OSCLU
from multiclust.subspace._selection.rescu import RESCU
from multiclust.subspace._selection.subsets import (
    Result,
    Scorer,
    check_model,
    kept_by_view,
    select,
    sub_assignment,
    with_views,
)


def select_relevant(result: Result, X: TableLike = None, **parameters: Any) -> Result:
    """The clusters that `RESCU`, with these parameters, keeps of an Assignment, or of a Model on ``X``."""
    return _select(RESCU(**parameters), result, X, None)


def select_orthogonal(result: Result, X: TableLike = None, *, known: Any = None, **parameters: Any) -> Result:
    """The clusters that `OSCLU`, with these parameters, keeps of an Assignment, or of a Model on ``X``.

    Given a ``known`` clustering, they are those that `ASCLU` keeps.
    """
    method = (OSCLU if known is None else ASCLU)(**parameters)
    return _select(method, result, X, known)


def _select(method: Selector, result: Result, X: TableLike, known: Any) -> Result:
    method._check_parameters()
    given = None if known is None else as_assignment(known)
    if isinstance(result, Assignment):
        return sub_assignment(result, kept_by_view(result, method._choose(result, given)))
    check_model(result)
    if X is None:
        raise ValueError("a Model holds no rows; pass the table X on which to compare its clusters")
    return _select_model(method, result, X, given)


def _select_model(method: Selector, model: Model, X: TableLike, known: Assignment | None) -> Model:
    scorer = Scorer(model, lambda: X)
    selected = select(model.views, model.assign(X), scorer, lambda found: method._choose(found, known))
    notes = [*model.info.get("notes", ()), *selected.notes, f"Selected by {type(method).__name__}."]
    return replace(with_views(model, selected.views), info={**model.info, "notes": notes})
