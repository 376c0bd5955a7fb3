"""Writes a SubspaceClusteringModel (Günnemann, Kremer and Seidl, 2011)."""

import math

import numpy as np

from multiclust import _core
from multiclust._types import TableLike
from multiclust.model import Cluster, Model, View
from multiclust.pmml.markup import EXTENDER, PLACEHOLDER, Node, extension, json_extension, optional_extension
from multiclust.pmml.verification import write_verification
from multiclust.pmml.writer import parts
from multiclust.pmml.writer.expressions import derived_field, derived_fields, fresh_name, output, unless


def to_subspace(model: Model, verify: TableLike) -> str:
    """The file in the subspace dialect."""
    return parts.document(model.inputs, _model(model, verify))


def original(model: Model) -> Node:
    """The root Extension in which a standard file carries the model that it was made from."""
    # As text: JPMML refuses elements in any other namespace, and would interpret those in PMML's.
    return Node("Extension", text=to_subspace(model, None), extender=EXTENDER, name="original")


def _model(model: Model, verify: TableLike) -> Node:
    cells = len(model.fields) * sum(len(cluster.centers) for cluster in model.clusters)
    _core.check_memory(48.0 * cells, "the file, where each centre spans all fields,", "use fewer centres")
    derived, fields = derived_fields(model.derived, model.columns), parts.clustering_fields(model.fields)
    if not fields:
        name = fresh_name("(no field)", set(model._types))
        zero = Node("Constant", text=0, dataType="double")
        derived.append(derived_field(name, "double", extension(PLACEHOLDER), zero))
        fields.append(Node("ClusteringField", extension(PLACEHOLDER), field=name))
    measure = parts.comparison_measure(model.measure)
    method = model.info.get("method")
    return Node(
        "SubspaceClusteringModel",
        json_extension("info", model.info or None),
        parts.mining_schema(model.inputs),
        output(model.output_fields),
        parts.local_transformations(derived),
        Node("SubspaceComparisonMeasure", measure, subspaceNormalization=model.measure.normalization),
        *fields,
        *map(_Views(model).view, model.views),
        write_verification(model, verify),
        functionName="clustering",
        algorithmName=method if isinstance(method, str) else None,
        numberOfViews=len(model.views),
    )


class _Views:
    def __init__(self, model: Model) -> None:
        self._measure = model.measure
        self._slots = {field.name: slot for slot, field in enumerate(model.fields)}
        self._no_limits = np.array([field.no_limit(model.measure) for field in model.fields])

    def view(self, view: View) -> Node:
        clusters = [self._cluster(cluster, label) for label, cluster in enumerate(view.clusters)]
        return Node(
            "SubspaceView",
            None if clusters else extension("empty", value=view.assignment),
            optional_extension("bounded", view.bounded),
            json_extension("info", view.info or None),
            *clusters or [self._unreachable()],
            name=view.name,
            numberOfClusters=len(clusters) or 1,
            assignmentMethod=view.assignment if clusters else "region",
        )

    def _unreachable(self) -> Node:
        """The cluster of an empty view: the schema wants one, and no row can enter this."""
        mask = np.eye(1, max(1, len(self._slots)))
        radius = math.inf if self._measure.kind == "similarity" else -1
        center = Node("CenterVector", parts.array(0 * mask), multivariateDeviation=radius)
        return Node("SubspaceCluster", parts.array(mask, "int"), center, numberOfCenters=1)

    def _cluster(self, cluster: Cluster, label: int) -> Node:
        inside = [self._slots[name] for name in cluster.dims]
        shape = (len(cluster.centers), len(self._slots))
        mask, centers, deviations = np.zeros(shape[1]), np.zeros(shape), np.zeros(shape)
        mask[inside], centers[:, inside] = 1, cluster.centers
        if cluster.outside:
            outside = [self._slots[name] for name in cluster.outside.fields]
            centers[:, outside], deviations[:, outside] = cluster.outside.centers, cluster.outside.deviations
        limited = cluster.deviations is not None or deviations.view(np.uint64).any()
        if limited:
            deviations[:, inside] = (
                self._no_limits[inside] if cluster.deviations is None else cluster.deviations
            )
        arrays = (parts.array(centers), parts.array(deviations) if limited else None)
        return Node(
            "SubspaceCluster",
            optional_extension("id", unless(cluster.id, str(label + 1))),
            optional_extension("size", cluster.size),
            json_extension("columns", cluster.columns),
            json_extension("info", cluster.info or None),
            parts.array(mask, "int"),
            Node("CenterVector", *arrays, repeat=shape[0], multivariateDeviation=cluster.radii),
            name=cluster.name,
            numberOfCenters=shape[0],
        )
