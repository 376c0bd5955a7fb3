"""Clusters, as centres with deviations in a subspace, and the views that group them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from multiclust._messages import check_choice, counted, listing
from multiclust._types import Floats
from multiclust.model.frozen import NO_INFO, Part, as_floats, as_info
from multiclust.model.measure import Field, Measure

AssignmentRule: TypeAlias = Literal["best", "region"]


@dataclass(frozen=True, eq=False)
class Outside(Part):
    """What a file holds for a cluster's centres in fields outside its subspace. Never scored."""

    fields: Sequence[str]
    centers: Floats
    deviations: Floats

    def __post_init__(self) -> None:
        self._set(
            fields=tuple(self.fields),
            centers=as_floats(self.centers, 2),
            deviations=as_floats(self.deviations, 2),
        )
        if not self.centers.shape == self.deviations.shape == (len(self.centers), len(self.fields)):
            raise ValueError("values outside a subspace need a row per centre and a column per field")

    def _settled(self, fields: Mapping[str, tuple[int, Field]]) -> "Outside | None":
        """In field order, and without fields that hold only the zeros that a file is filled with."""
        held = (self.centers.view(np.uint64) | self.deviations.view(np.uint64)).any(axis=0)
        slots = sorted(np.flatnonzero(held).tolist(), key=lambda slot: fields[self.fields[slot]][0])
        names = [self.fields[slot] for slot in slots]
        return Outside(names, self.centers[:, slots], self.deviations[:, slots]) if slots else None


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Cluster(Part):
    """One cluster: its subspace, and one or more centres there, each with its own region.

    Parameters
    ----------
    dims : sequence of str
        The relevant fields: columns or derived fields. Integers are positions in the model's
        ``fields`` or, if those are not given, in its columns.
    centers : array of shape (n_centers, n_dims) or (n_dims,)
    deviations : array that broadcasts to the centres, optional
        Univariate deviations: how far a row may be from the centre in each field.
    radii : float or array of shape (n_centers,), optional
        Multivariate deviations: the worst score that a row may have.
    name, id : str, optional
        By default ``cluster_<label>``, and the position in the view from 1.
    columns : sequence of str, optional
        The columns declared relevant. By default all that the dims depend on.
    size : int, optional
        The number of training rows.
    info : mapping, optional
        Descriptive data, saved with the model.
    """

    dims: Sequence[str]
    centers: Floats
    deviations: Floats | None
    radii: Floats | None
    name: str
    id: str
    columns: Sequence[str] | None
    size: int | None
    outside: Outside | None
    info: Mapping[str, Any]

    def __init__(
        self,
        dims: Iterable[str | int],
        centers: ArrayLike,
        deviations: ArrayLike | None = None,
        radii: ArrayLike | None = None,
        *,
        name: str = "",
        id: str = "",
        columns: Iterable[str] | None = None,
        size: int | None = None,
        outside: Outside | None = None,
        info: Mapping[str, Any] = NO_INFO,
    ) -> None:
        dims = (dims,) if isinstance(dims, str) else tuple(dims)
        centers = as_floats(centers, 2)
        if not dims or len(set(dims)) < len(dims):
            raise ValueError(f"a cluster needs one or more distinct dims, not ({listing(dims)})")
        if centers.shape != (len(centers), len(dims)) or not len(centers):
            raise ValueError(
                f"centers must have shape (n_centers, {len(dims)}) for these dims, not {centers.shape}"
            )
        if not np.isfinite(centers).all():
            raise ValueError(f"centers must be finite, in ({listing(dims)})")
        if outside and len(outside.centers) != len(centers):
            raise ValueError("values outside a subspace need a row per centre")
        if outside and len({*dims, *outside.fields}) < len(dims) + len(outside.fields):
            raise ValueError(f"values outside a subspace need distinct fields other than {listing(dims)}")
        self._set(
            dims=dims,
            centers=centers,
            deviations=_limits("deviations", deviations, centers.shape),
            radii=_limits("radii", radii, centers.shape[:1]),
            name=str(name),
            id=str(id),
            columns=None if columns is None else tuple(columns),
            size=None if size is None else int(size),
            outside=outside,
            info=as_info(info),
        )

    def __repr__(self) -> str:
        return f"<Cluster {self.name!r} in {listing(self.dims, 6)}: {counted(len(self.centers), 'centre')}>"

    def _settled(self, label: int, fields: Mapping[str, tuple[int, Field]], measure: Measure) -> "Cluster":
        """The one form that a model keeps: named, in field order, with no limit that limits nothing."""
        places = [fields[dim][0] for dim in self.dims]
        dims, centers, deviations, radii = self.dims, self.centers, self.deviations, self.radii
        if places != sorted(places):
            order = np.argsort(places)
            dims, centers = tuple(dims[slot] for slot in order), as_floats(centers[:, order], 2)
            deviations = None if deviations is None else as_floats(deviations[:, order], 2)
        if (
            deviations is not None
            and abs(deviations[0, 0]) == np.inf
            and (deviations == [fields[dim][1].no_limit(measure) for dim in dims]).all()
        ):
            deviations = None
        if radii is not None and (radii == measure.no_limit).all():
            radii = None
        return self._with(
            dims=dims,
            centers=centers,
            deviations=deviations,
            radii=radii,
            name=self.name or f"cluster_{label}",
            id=self.id or str(label + 1),
            outside=self.outside and self.outside._settled(fields),
        )


def _limits(what: str, values: ArrayLike | None, shape: tuple[int, ...]) -> Floats | None:
    if values is None:
        return None
    limits = as_floats(values, len(shape))
    if limits.shape != shape:
        try:
            limits = as_floats(np.broadcast_to(limits, shape), len(shape))
        except ValueError:
            raise ValueError(
                f"{what} must have shape {shape}, like the centres, not {limits.shape}"
            ) from None
    if np.isnan(limits).any():
        raise ValueError(f"{what} must not be NaN; infinity means no limit")
    return limits


@dataclass(frozen=True, eq=False, repr=False)
class View(Part):
    """One clustering.

    Parameters
    ----------
    clusters : sequence of Cluster
    assignment : {"best", "region"}
        A row joins the cluster with the best centre, or every cluster with a region that holds it.
    name : str, optional
        By default ``view_1``, ``view_2`` and so on.
    bounded : {"any", "own"}, optional
        For "best": the row is noise unless some centre's region holds it, or the winner's does.
    info : mapping, optional
        Descriptive data, saved with the model.
    """

    clusters: Sequence[Cluster]
    assignment: AssignmentRule = "best"
    _: KW_ONLY
    name: str = ""
    bounded: Literal["any", "own"] | None = None
    info: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._set(clusters=tuple(self.clusters), name=str(self.name), info=as_info(self.info))
        self._check_choices(assignment=AssignmentRule)
        check_choice(
            f"bounded, in a {self.assignment} view,",
            self.bounded,
            (None, "any", "own") if self.assignment == "best" else (None,),
        )
        if not all(isinstance(cluster, Cluster) for cluster in self.clusters):
            raise TypeError("a view holds Cluster objects")

    def __repr__(self) -> str:
        return f"<View {self.name!r}, {self.assignment}: {counted(len(self.clusters), 'cluster')}>"
