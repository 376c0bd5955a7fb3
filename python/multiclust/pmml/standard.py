"""Writes any model as a plain PMML 4.4 ClusteringModel whose output fields are its labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiclust._types import Floats, TableLike
from multiclust.export.regions import check_view_names
from multiclust.model import Expression, Field, MapValues, Measure, Model, Output
from multiclust.pmml.lowering import Lowering, call
from multiclust.pmml.markup import Node
from multiclust.pmml.verification import write_verification
from multiclust.pmml.writer import parts
from multiclust.pmml.writer.expressions import derived_fields, output
from multiclust.pmml.writer.subspace import original

#: Each centre value becomes hundreds of bytes of expressions, which an engine walks for every row.
MAX_VALUES = 200_000


class _Content(NamedTuple):
    """The ClusteringModel: its measure and fields, an id, a name and a centre per Cluster, and outputs."""

    measure: Measure
    fields: list[Field]
    ids: Sequence[str]
    names: Sequence[str]
    centers: Floats
    outputs: list[Output]


def to_standard(model: Model, verify: TableLike) -> str:
    """The file in the standard dialect."""
    check_view_names(model)
    lowering = Lowering(model)
    content = _native(model, lowering) if _is_native(model) else _lowered(model, lowering)
    compiler = model._scoring.pipeline.compiler
    derived = [field for field in model.derived if field.name in compiler.terms] + lowering.derived
    inputs = [column for column in model.inputs if column.name in compiler.terms]
    rows = zip(content.ids, content.names, content.centers, strict=True)
    element = Node(
        "ClusteringModel",
        parts.mining_schema(inputs),
        output(content.outputs),
        parts.local_transformations(
            derived_fields(derived, [*model.columns, *(o.name for o in content.outputs)])
        ),
        parts.comparison_measure(content.measure),
        *parts.clustering_fields(content.fields),
        *(Node("Cluster", parts.array(center), id=id_, name=name) for id_, name, center in rows),
        write_verification(model, verify),
        functionName="clustering",
        modelClass="centerBased",
        numberOfClusters=len(content.ids),
    )
    return parts.document(inputs, element, original(model))


def _label_output(name: str, label: Expression) -> Output:
    return Output(name, "transformedValue", "integer", expression=label)


def _is_native(model: Model) -> bool:
    """Whether an engine's own nearest-centre search gives the labels."""
    view, measure = model.views[0], model.measure
    if len(model.views) > 1 or view.assignment != "best" or view.bounded or not view.clusters:
        return False
    dims, used = view.clusters[0].dims, set(view.clusters[0].dims)
    return (
        measure.kind == "distance"
        and not measure.pair_weights
        and all(cluster.dims == dims for cluster in view.clusters)
        and all(
            f.compare == "absDiff" and 1e-6 <= f.gap_weight <= 1e6 for f in model.fields if f.name in used
        )
    )


def _native(model: Model, lowering: Lowering) -> _Content:
    """A Cluster per centre. The normalisation is the same for all, so it changes no label."""
    view, dims = model.views[0], model.clusters[0].dims
    labels = [label for label, cluster in enumerate(view.clusters) for _ in cluster.centers]
    ids = [view.clusters[label].id for label in labels]
    if len(set(ids)) < len(ids):
        ids = [str(position) for position in range(1, len(ids) + 1)]
    # With every field missing an engine fails the row. This field is never missing and moves no distance.
    known = lowering.add("known", lowering.anything_known(dims))
    fields = [*(lowering.fields[dim] for dim in dims), Field(known.field, weight=0, gap_weight=1e-200)]
    centers = np.concatenate([cluster.centers for cluster in view.clusters])
    centers = np.c_[centers, np.zeros(len(centers))]
    winner = Output(lowering.fresh("cluster id"), final=False)
    position = MapValues(
        [winner.name], [([id_], float(label)) for id_, label in zip(ids, labels, strict=True)]
    )
    label = _label_output(view.name, call("if", call("equal", known, 1), position, -1))
    return _Content(
        model.measure, fields, ids, [view.clusters[j].name for j in labels], centers, [winner, label]
    )


def _lowered(model: Model, lowering: Lowering) -> _Content:
    """Derived fields do the work, and the clusters only repeat the first view's label."""
    if (values := sum(cluster.centers.size for cluster in model.clusters)) > MAX_VALUES:
        raise ValueError(
            f"the model is too large for plain PMML: its {values:,} centre values would each become an "
            f"expression, and the limit is {MAX_VALUES:,}; use dialect='subspace'"
        )
    lowered = [lowering.view(view) for view in model.views]
    outputs = [_label_output(view.name, label) for view, (label, _) in zip(model.views, lowered, strict=True)]
    for view, (_, insides) in zip(model.views, lowered, strict=True):
        for cluster, inside in zip(view.clusters, insides, strict=False):
            outputs.append(_label_output(lowering.fresh(f"{view.name}: {cluster.name}"), inside))
    names = ["no cluster", *(cluster.name for cluster in model.views[0].clusters)]
    positions = np.arange(-1, len(names) - 1)
    fields = [Field(lowered[0][0].field)]
    return _Content(
        Measure("cityBlock"),
        fields,
        list(map(str, positions)),
        names,
        np.c_[positions].astype(float),
        outputs,
    )
