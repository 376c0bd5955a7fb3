"""Reads the Output element."""

from collections.abc import Mapping

from multiclust.model import Output
from multiclust.model.expressions import references
from multiclust.model.inputs import DataType
from multiclust.model.outputs import Feature
from multiclust.pmml import markup
from multiclust.pmml.markup import Element
from multiclust.pmml.reader.expressions import Transformations, declared_type

_FEATURES: dict[str, Feature] = {
    **dict.fromkeys(("predictedValue", "entityId", "clusterId"), "entityId"),
    "predictedDisplayValue": "predictedDisplayValue",
    **dict.fromkeys(("affinity", "clusterAffinity", "entityAffinity"), "affinity"),
    **dict.fromkeys(("transformedValue", "decision"), "transformedValue"),
}


def _feature(element: Element) -> Feature:
    return _FEATURES[markup.choice(element, "feature", tuple(_FEATURES), "predictedValue")]


def _dtype(element: Element) -> DataType:
    return declared_type(element) or ("double" if _feature(element) == "affinity" else "string")


def read_outputs(model: Element, transformations: Transformations, idle: Mapping[str, bool]) -> list[Output]:
    """The output fields. Of two with one name, the later counts."""
    elements = {markup.required(e, "name"): e for e in markup.listed(model, "Output", "OutputField")}
    types = transformations.types
    own = {name for name in elements if name not in types or name in idle}
    types.update({name: _dtype(elements[name]) for name in own})
    fields = []
    for name, element in elements.items():
        markup.choice(element, "rankOrder", ("descending",), "descending")
        markup.choice(element, "isMultiValued", ("0", "false"), "0")
        feature, dtype, expression = _feature(element), _dtype(element), None
        if feature == "transformedValue":
            *helpers, last = transformations.read(name, element)
            fields += [
                Output(h.name, feature, h.dtype, expression=h.expression, final=False) for h in helpers
            ]
            dtype, expression = last.dtype, last.expression
            types.update({name: dtype} if name in own else {})
        field = markup.located(
            element,
            Output,
            name,
            feature,
            dtype,
            rank=markup.integer(element, "rank", 1),
            cluster=element.get("value") if feature == "affinity" else None,
            expression=expression,
            final=markup.flag(element, "isFinalResult", True),
        )
        fields.append(field)
    # In an expression, a target field stands for the id of the row's cluster.
    used = {name for field in fields if field.expression for name in references(field.expression)}
    targets = [name for name, is_target in idle.items() if is_target and name in used and name not in own]
    return [*(Output(name, dtype=types[name], final=False) for name in targets), *fields]
