"""Reads clusters and views."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from multiclust._types import Floats
from multiclust.model import Cluster, Field, Measure, Outside, View
from multiclust.model.clusters import AssignmentRule
from multiclust.pmml import markup
from multiclust.pmml.markup import Element


def read_standard_view(model: Element, fields: Sequence[Field]) -> View:
    """The clusters of a ClusteringModel."""
    elements, dims = model.children("Cluster"), tuple(field.name for field in fields)
    if not elements:
        raise model.error("lacks <Cluster>")
    markup.check_count(model, "numberOfClusters", len(elements))
    described = ["Extension", "KohonenMap", "Partition", "Covariances"]
    counts, centers = model.lists("Cluster", "Array", "n", len(dims), described)
    if (counts != 1).any():
        raise elements[np.argmax(counts != 1)].error("must hold one Array, its centre")

    # Checked once, as the centres of one cluster, and then dealt out.
    centers = centers.reshape(len(elements), len(dims))
    suspect = elements[np.argmin(np.isfinite(centers).all(axis=1))]
    whole = markup.located(suspect, Cluster, dims, centers)

    def cluster(element: Element, center: Floats) -> Cluster:
        name, id_, size = element.get("name") or "", element.get("id") or "", markup.integer(element, "size")
        return whole._with(centers=center, name=name, id=id_, size=size)

    return View(list(map(cluster, elements, whole.centers[:, np.newaxis])))


def read_views(model: Element, fields: Sequence[Field], measure: Measure) -> list[View]:
    """The views of a SubspaceClusteringModel."""
    if not (elements := model.children("SubspaceView")):
        raise model.error("lacks <SubspaceView>")
    markup.check_count(model, "numberOfViews", len(elements))
    return list(map(_Views(fields, measure).view, elements))


class _Views:
    def __init__(self, fields: Sequence[Field], measure: Measure) -> None:
        self._names = [field.name for field in fields]
        self._no_limits = np.array([field.no_limit(measure) for field in fields])
        self._no_radius = measure.no_limit

    def view(self, element: Element) -> View:
        element.expect("Extension", "SubspaceCluster")
        if not (clusters := element.children("SubspaceCluster")):
            raise element.error("lacks <SubspaceCluster>")
        # The paper's own example spells the attribute without its last letter.
        for name in ("numberOfClusters", "numberOfCluster"):
            markup.check_count(element, name, len(clusters))
        marks = markup.extensions(element)
        assignment = markup.choice(element, "assignmentMethod", AssignmentRule)
        if "empty" in marks:
            clusters, assignment = [], markup.choice(marks["empty"], "value", AssignmentRule)
        return markup.located(
            element,
            View,
            list(map(self._cluster, clusters)),
            assignment,
            name=element.get("name") or "",
            bounded=markup.choice(marks["bounded"], "value", ("any", "own")) if "bounded" in marks else None,
            info=markup.json_in(marks.get("info"), dict) or {},
        )

    def _cluster(self, element: Element) -> Cluster:
        element.expect("Extension", "Array", "CenterVector")
        array = markup.child(element, "Array")
        mask = array.numbers("n")
        inside = mask == 1
        if len(mask) != len(self._names) or not inside.any() or mask[~inside].any():
            raise array.error(
                f"must hold a 0 or a 1 for each of the {len(self._names)} fields, and at least one 1"
            )
        centers, deviations = self._vectors(element, inside)
        radii = element.column("CenterVector", "multivariateDeviation", self._no_radius)
        spare = (
            centers[:, ~inside],
            np.zeros_like(centers[:, ~inside]) if deviations is None else deviations[:, ~inside],
        )
        has_spare = any(values.view(np.uint64).any() for values in spare)
        marks = markup.extensions(element)
        columns = markup.json_in(marks.get("columns"), list)
        return markup.located(
            element,
            Cluster,
            list(compress(self._names, inside)),
            centers[:, inside],
            None if deviations is None else deviations[:, inside],
            radii,
            name=element.get("name") or "",
            id=markup.required(marks["id"], "value") if "id" in marks else "",
            columns=None if columns is None else list(map(str, columns)),
            size=markup.integer(marks["size"], "value") if "size" in marks else None,
            outside=Outside(list(compress(self._names, ~inside)), *spare) if has_spare else None,
            info=markup.json_in(marks.get("info"), dict) or {},
        )

    def _vectors(self, cluster: Element, inside: np.ndarray) -> tuple[Floats, Floats | None]:
        """The centres and any univariate deviations, over all fields."""
        counts, numbers = cluster.lists("CenterVector", "Array", "n", len(inside), ["Extension"])
        if not len(counts):
            raise cluster.error("lacks <CenterVector>")
        markup.check_count(cluster, "numberOfCenters", len(counts))
        if (wrong := (counts < 1) | (counts > 2)).any():
            raise cluster.children("CenterVector")[np.argmax(wrong)].error("must hold one or two Arrays")
        rows = numbers.reshape(-1, len(inside))
        if len(rows) == len(counts):
            return rows, None
        starts, limited = np.cumsum(counts) - counts, counts == 2
        deviations = np.tile(np.where(inside, self._no_limits, 0.0), (len(counts), 1))
        deviations[limited] = rows[starts[limited] + 1]
        return rows[starts], deviations
