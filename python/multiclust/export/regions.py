"""What an export needs to know about a model in order to spell out its tests."""

from collections.abc import Mapping
from typing import NamedTuple

from multiclust._messages import listing
from multiclust.model import Cluster, Field, Model


class Limit(NamedTuple):
    """A bound on a comparison or a score."""

    value: float
    #: True for "at least", False for "at most".
    is_floor: bool


class Region(NamedTuple):
    """The tests that a row must pass to lie in one centre's region."""

    #: Each limited field, with the centre's value there.
    sides: list[tuple[Field, float, Limit]]
    #: The limit on the score. It also demands that every dim be known.
    radius: Limit | None
    #: Whether a row inside all sides could still have an undefined score.
    needs_score: bool


def region_of(model: Model, fields: Mapping[str, Field], cluster: Cluster, index: int) -> Region:
    """The region of one of a cluster's centres."""
    measure, own, sides = model.measure, [fields[dim] for dim in cluster.dims], []
    if cluster.deviations is not None:
        for field, y, limit in zip(
            own, cluster.centers[index].tolist(), cluster.deviations[index].tolist(), strict=True
        ):
            if limit != field.no_limit(measure):
                sides.append((field, y, Limit(limit, field.no_limit(measure) < 0)))
    radius = measure.no_limit if cluster.radii is None else float(cluster.radii[index])
    always_defined = (
        len(sides) == len(own)
        and not measure.pair_weights
        and any(field.gap_weight for field in own)
        and any(model.sources(field.name) for field in own)
    )
    return Region(
        sides, None if radius == measure.no_limit else Limit(radius, measure.no_limit < 0), not always_defined
    )


def check_view_names(model: Model) -> None:
    """A label column is named as its view, so no input may have that name."""
    columns = {name.lower() for name in model.columns}
    if clashes := [view.name for view in model.views if view.name.lower() in columns]:
        raise ValueError(
            f"the table already has a column named as the view {listing(clashes)}; rename the view"
        )
