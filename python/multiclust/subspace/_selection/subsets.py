"""Models and assignments made of some clusters of another, with the same rows in each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Indices, TableLike
from multiclust.assignment import AssignedCluster, Assignment, Group
from multiclust.model import Cluster, Model, View
from multiclust.model.expressions import needed_for

Result = TypeVar("Result", Model, Assignment)
#: Gives the positions of the clusters to keep.
Choose = Callable[[Assignment], Sequence[int]]


class Selected(NamedTuple):
    views: list[View]
    rows: _core.RowSets
    notes: list[str]


class Scorer(NamedTuple):
    """Applies other views, over the fields of a model, to one table."""

    model: Model
    #: Gives the table; called only if there is something to score.
    table: Callable[[], TableLike]

    def rows(self, views: Sequence[View]) -> _core.RowSets:
        return self._model(views).assign(self.table())._rows

    def distances(self, view: View) -> Floats:
        return self._model([view]).distances(self.table())

    def _model(self, views: Sequence[View]) -> Model:
        return with_views(self.model, undeclared(views))


def undeclared(views: Sequence[View]) -> list[View]:
    """The views without their declared columns, which play no part in scoring."""
    return [view._with(clusters=tuple(c._with(columns=None) for c in view.clusters)) for view in views]


def check_model(result: object) -> None:
    if not isinstance(result, Model):
        raise TypeError(f"pass a fitted estimator's model_ or assignment_, not {type(result).__name__}")


def spans(assignment: Assignment) -> dict[str, range]:
    """The positions of each view's clusters."""
    ends = accumulate(map(len, assignment._groups.values()), initial=0)
    return {name: range(*span) for name, span in zip(assignment.views, pairwise(ends), strict=True)}


def sub_assignment(assignment: Assignment, views: Mapping[str, Sequence[int]]) -> Assignment:
    """The views, given as positions of clusters."""
    clusters = assignment.clusters
    groups = {name: [Group(clusters[i].name, clusters[i].dims) for i in kept] for name, kept in views.items()}
    rows = assignment._rows.select([index for kept in views.values() for index in kept])
    return Assignment(rows, groups or {"view_1": []}, assignment._columns)


def kept_by_view(assignment: Assignment, chosen: Sequence[int]) -> dict[str, list[int]]:
    """The views that keep a cluster, each with those that it keeps, in their old order."""
    wanted = set(chosen)
    views = {name: [i for i in span if i in wanted] for name, span in spans(assignment).items()}
    return {name: kept for name, kept in views.items() if kept}


def unnumbered(view: View) -> View:
    """The view, without a name that only stated its position."""
    return view._with(name="") if view.name.removeprefix("view_").isdigit() else view


def renumbered(views: Sequence[View]) -> list[Cluster]:
    """All clusters, without the names and ids that only stated their positions."""
    return [
        c._with(name="" if c.name == f"cluster_{i}" else c.name, id="" if c.id == str(i + 1) else c.id)
        for view in views
        for i, c in enumerate(view.clusters)
    ]


def with_views(model: Model, views: Sequence[View]) -> Model:
    """The model with other views, and only the fields that these need."""
    used = {dim for view in views for cluster in view.clusters for dim in cluster.dims}
    needed = needed_for(used, {field.name: field for field in model.derived})
    return replace(
        model,
        views=tuple(views),
        fields=tuple(field for field in model.fields if field.name in used),
        derived=tuple(field for field in model.derived if field.name in needed),
    )


def select(views: Sequence[View], assignment: Assignment, scorer: Scorer, choose: Choose) -> Selected:
    """The clusters that ``choose`` keeps, in their own views.

    A cluster of a "best" view is bounded by its rivals, and would grow without them. So a view
    that would lose some of its clusters is first turned into regions, and the choice is made again.
    """
    views, notes, places = list(views), [], spans(assignment)
    while True:
        kept = kept_by_view(assignment, choose(assignment))
        broken = [
            (index, name)
            for index, (view, name) in enumerate(zip(views, places, strict=True))
            if view.assignment == "best" and 0 < len(kept.get(name, ())) < len(view.clusters)
        ]
        if not broken:
            break
        for index, name in broken:
            views[index] = _as_regions(views[index], scorer, [assignment.clusters[i] for i in places[name]])
            notes.append(f"The candidates of {name!r} were each given a radius, so as to stand alone.")
        assignment = Assignment(scorer.rows(views), assignment._groups, assignment._columns)

    clusters = renumbered(views)
    chosen = [
        unnumbered(view)._with(
            clusters=tuple(clusters[i]._with(size=assignment.clusters[i].size) for i in kept[name])
        )
        for view, name in zip(views, places, strict=True)
        if name in kept
    ]
    return Selected(chosen, sub_assignment(assignment, kept)._rows, notes)


def _as_regions(view: View, scorer: Scorer, members: Sequence[AssignedCluster]) -> View:
    sign = -1 if scorer.model.measure.kind == "similarity" else 1
    clusters = [
        replace(cluster, deviations=None, radii=np.array(sign * _radius(sign * scores, own.rows)))
        for cluster, scores, own in zip(view.clusters, scorer.distances(view).T, members, strict=True)
    ]
    return replace(view, clusters=clusters, assignment="region", bounded=None)


def _radius(scores: Floats, members: Indices) -> float:
    """The limit on the score that misplaces the fewest rows."""
    inside = np.sort(scores[members])
    inside = inside[~np.isnan(inside)]
    if not len(inside):
        return 0.0
    others = np.sort(np.delete(scores, members))
    surplus = np.searchsorted(inside, inside, "right") - np.searchsorted(others, inside, "right")
    return float(inside[surplus.argmax()])
