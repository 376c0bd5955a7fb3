"""Reads clusters and views."""

from collections.abc import Sequence
from itertools import accumulate, compress, pairwise, starmap

import numpy as np

from multiclust._types import Floats
from multiclust.model import Cluster, Field, Measure, Outside, View
from multiclust.model.clusters import AssignmentRule
from multiclust.model.frozen import as_info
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
            self._clusters(clusters),
            assignment,
            name=element.get("name") or "",
            bounded=markup.choice(marks["bounded"], "value", ("any", "own")) if "bounded" in marks else None,
            info=markup.json_in(marks.get("info"), dict) or {},
        )

    def _clusters(self, elements: Sequence[Element]) -> list[Cluster]:
        by_mask: dict[bytes, list[int]] = {}
        for position, element in enumerate(elements):
            element.expect("Extension", "Array", "CenterVector")
            by_mask.setdefault(markup.child(element, "Array").numbers("n").tobytes(), []).append(position)
        clusters: dict[int, Cluster] = {}
        for positions in by_mask.values():
            alike = [elements[position] for position in positions]
            try:
                clusters.update(zip(positions, self._of_one_subspace(alike), strict=True))
            except ValueError:
                for element in alike:  # alone, the one at fault gives its own line
                    self._of_one_subspace([element])
                raise
        return [clusters[position] for position in range(len(elements))]

    def _of_one_subspace(self, elements: Sequence[Element]) -> list[Cluster]:
        """Checked once, as the centres of one cluster, and then dealt out."""
        array = markup.child(elements[0], "Array")
        mask = array.numbers("n")
        inside = mask == 1
        if len(mask) != len(self._names) or not inside.any() or mask[~inside].any():
            raise array.error(
                f"must hold a 0 or a 1 for each of the {len(self._names)} fields, and at least one 1"
            )
        sizes, centers, deviations = self._vectors(elements, inside)
        radii = np.concatenate(
            [e.column("CenterVector", "multivariateDeviation", self._no_radius) for e in elements]
        )
        whole = markup.located(
            elements[0],
            Cluster,
            list(compress(self._names, inside)),
            centers[:, inside],
            None if deviations is None else deviations[:, inside],
            None if (radii == self._no_radius).all() else radii,
        )
        others, spare_centers = list(compress(self._names, ~inside)), centers[:, ~inside]
        spare_deviations = np.zeros_like(spare_centers) if deviations is None else deviations[:, ~inside]
        has_spare = spare_centers.view(np.uint64).any() or spare_deviations.view(np.uint64).any()

        def cluster(element: Element, rows: slice) -> Cluster:
            marks = markup.extensions(element)
            columns = markup.json_in(marks.get("columns"), list)
            return whole._with(
                centers=whole.centers[rows],
                deviations=None if whole.deviations is None else whole.deviations[rows],
                radii=None if whole.radii is None else whole.radii[rows],
                name=element.get("name") or "",
                id=markup.required(marks["id"], "value") if "id" in marks else "",
                columns=None if columns is None else tuple(map(str, columns)),
                size=markup.integer(marks["size"], "value") if "size" in marks else None,
                outside=Outside(others, spare_centers[rows], spare_deviations[rows]) if has_spare else None,
                info=markup.located(element, as_info, markup.json_in(marks.get("info"), dict) or {}),
            )

        return list(map(cluster, elements, starmap(slice, pairwise(accumulate(sizes, initial=0)))))

    def _vectors(
        self, clusters: Sequence[Element], inside: np.ndarray
    ) -> tuple[list[int], Floats, Floats | None]:
        """Each cluster's number of centres, then the centres and any deviations, over all fields."""
        found = [
            cluster.lists("CenterVector", "Array", "n", len(inside), ["Extension"]) for cluster in clusters
        ]
        sizes = [len(counts) for counts, _ in found]
        for cluster, size in zip(clusters, sizes, strict=True):
            if not size:
                raise cluster.error("lacks <CenterVector>")
            markup.check_count(cluster, "numberOfCenters", size)
        counts, numbers = map(np.concatenate, zip(*found, strict=True))
        if (wrong := (counts < 1) | (counts > 2)).any():
            vectors = [vector for cluster in clusters for vector in cluster.children("CenterVector")]
            raise vectors[np.argmax(wrong)].error("must hold one or two Arrays")
        rows = numbers.reshape(-1, len(inside))
        if len(rows) == len(counts):
            return sizes, rows, None
        starts, limited = np.cumsum(counts) - counts, counts == 2
        deviations = np.tile(np.where(inside, self._no_limits, 0.0), (len(counts), 1))
        deviations[limited] = rows[starts[limited] + 1]
        return sizes, rows[starts], deviations
