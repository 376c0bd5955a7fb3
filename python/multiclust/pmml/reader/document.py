"""Finds the model in a document, and puts its parts together."""

from multiclust._core import xml
from multiclust.model import Derived, Model
from multiclust.model.expressions import in_order, needed_for, references
from multiclust.pmml import markup
from multiclust.pmml.markup import Element
from multiclust.pmml.reader import clusters, measure
from multiclust.pmml.reader.expressions import Transformations
from multiclust.pmml.reader.inputs import Schema
from multiclust.pmml.reader.outputs import read_outputs
from multiclust.pmml.verification import check_verification

_BESIDE_MODELS = ("Header", "MiningBuildTask", "DataDictionary", "TransformationDictionary", "Extension")
_SHARED = (
    *("Extension", "MiningSchema", "Output", "ModelStats", "ModelExplanation", "LocalTransformations"),
    *("ClusteringField", "MissingValueWeights", "ModelVerification"),
)
_CHILDREN = {
    "ClusteringModel": (*_SHARED, "ComparisonMeasure", "CenterFields", "Cluster"),
    "SubspaceClusteringModel": (*_SHARED, "SubspaceComparisonMeasure", "SubspaceView"),
}


def read_document(root: Element) -> Model:
    """The first scorable model, checked against its ModelVerification."""
    if root.tag != "PMML":
        raise root.error("is not the root of a PMML file")
    if _is_ours(root):
        root = root.restoring()
    element = _first_model(root)
    if original := markup.extensions(root).get("original"):
        model, idle = markup.located(original, _read_original, original.text)
    else:
        model, idle = _read_model(root, element)
    check_verification(model, element, idle)
    return model


def _read_original(text: str) -> tuple[Model, dict[str, bool]]:
    root = xml.parse(text).restoring()
    return _read_model(root, _first_model(root))


def _is_ours(root: Element) -> bool:
    header = markup.optional_child(root, "Header")
    if not (mark := header and markup.extensions(header).get("formatVersion")):
        return False
    if (version := markup.integer(mark, "value", 0)) > markup.FORMAT_VERSION:
        raise mark.error(
            f"gives format version {version}, but this multiclust reads up to {markup.FORMAT_VERSION}; "
            "upgrade it to load the file"
        )
    return True


def _first_model(root: Element) -> Element:
    models = [child for child in root.children() if child.tag not in _BESIDE_MODELS]
    element = next((model for model in models if markup.flag(model, "isScorable", True)), None)
    if element is None:
        raise models[0].error('is marked isScorable="false"') if models else root.error("holds no model")
    if element.tag not in _CHILDREN:
        raise element.error(
            "is not supported: the model must be a ClusteringModel or SubspaceClusteringModel"
        )
    element.expect(*_CHILDREN[element.tag])
    markup.choice(element, "functionName", ("clustering",), "clustering")
    markup.choice(element, "modelClass", ("centerBased",), "centerBased")
    return element


def _read_model(root: Element, element: Element) -> tuple[Model, dict[str, bool]]:
    schema = Schema(root, element)
    transformations = Transformations(root, element, schema.types)
    derived = transformations.derived_fields()
    comparison, compare = measure.read_measure(element)
    fields = measure.read_fields(element, schema, transformations, derived, compare)
    outputs = read_outputs(element, transformations, schema.idle)
    if element.tag == "ClusteringModel":
        views = [clusters.read_standard_view(element, fields)]
    else:
        views = clusters.read_views(element, fields, comparison)

    used = [field.name for field in fields]
    used += [name for field in outputs if field.expression for name in references(field.expression)]
    idle = schema.idle.keys() - {field.name for field in outputs}
    if stranded := needed_for(used, {field.name: field for field in derived}).intersection(idle):
        raise element.error(f"uses {min(stranded)!r}, which is not an active field of its MiningSchema")
    derived = _reachable(markup.located(element, in_order, derived, schema.types), set(schema.idle))

    names = {"model_name": element.get("modelName"), "algorithm": element.get("algorithmName")}
    info = markup.json_in(markup.extensions(element).get("info"), dict)
    info = {key: name for key, name in names.items() if name} if info is None else info
    model = markup.located(
        element,
        Model,
        views,
        schema.inputs,
        comparison,
        derived=derived,
        fields=fields,
        output_fields=outputs,
        info=info,
    )
    return model, schema.idle


def _reachable(derived: tuple[Derived, ...], absent: set[str]) -> list[Derived]:
    """A shared dictionary may derive fields from columns that this model lacks. They are dropped."""
    for field in derived if absent else ():
        if not absent.isdisjoint(references(field.expression)):
            absent.add(field.name)
    return [field for field in derived if field.name not in absent]
