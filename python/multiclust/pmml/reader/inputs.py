"""Reads the DataDictionary and the MiningSchema."""

import math
from collections.abc import Iterable
from typing import get_args

from multiclust.model import Input, Interval
from multiclust.model.inputs import Closure, DataType, InvalidTreatment, Outliers
from multiclust.pmml import markup
from multiclust.pmml.markup import Element

_TARGETS = ("predicted", "target")
_USAGES = ("active", *_TARGETS, "supplementary", "group", "order", "frequencyWeight", "analysisWeight")


def by_name(elements: Iterable[Element], attribute: str = "name") -> dict[str, Element]:
    """Elements by an attribute, whose values must differ."""
    found: dict[str, Element] = {}
    for element in elements:
        if found.setdefault(name := markup.required(element, attribute), element) is not element:
            raise element.error(f"repeats the name {name[:60]!r}")
    return found


def read_interval(element: Element) -> Interval:
    """An Interval."""
    low, high = (
        markup.number(element, "leftMargin", -math.inf),
        markup.number(element, "rightMargin", math.inf),
    )
    return markup.located(element, Interval, low, high, markup.choice(element, "closure", Closure))


def read_values(field: Element, kind: str) -> list[str]:
    """The values that a field lists as "valid", "invalid" or "missing"."""
    return [
        markup.required(value, "value")
        for value in field.children("Value")
        if markup.choice(value, "property", ("valid", "invalid", "missing"), "valid") == kind
    ]


def _data_type(field: Element) -> str:
    """PMML 3.0 may give only the operational type."""
    return field.get("dataType") or ("double" if field.get("optype") in ("continuous", None) else "string")


class Schema:
    """A model's columns, and the fields of the dictionary that it does not take."""

    def __init__(self, root: Element, model: Element) -> None:
        markup.child(root, "DataDictionary")
        markup.child(model, "MiningSchema")
        self.data_fields = by_name(markup.listed(root, "DataDictionary", "DataField", "Taxonomy"))
        self.inputs: list[Input] = []
        #: The fields that are not active, and whether each is a target.
        self.idle = dict.fromkeys(self.data_fields, False)
        for name, field in by_name(markup.listed(model, "MiningSchema", "MiningField")).items():
            usage = markup.choice(field, "usageType", _USAGES, "active")
            if usage != "active":
                self.idle[name] = usage in _TARGETS
            elif name not in self.data_fields:
                raise field.error(f"names {name[:60]!r}, which is not in the DataDictionary")
            else:
                self.inputs.append(_read_input(name, self.data_fields[name], field))
                del self.idle[name]
        self.types: dict[str, DataType] = dict.fromkeys(self.idle, "string")
        for name, field in self.data_fields.items():
            if _data_type(field) in get_args(DataType):
                self.types[name] = markup.choice(field, "dataType", DataType, _data_type(field))


def _read_input(name: str, data: Element, mining: Element) -> Input:
    data.expect("Extension", "Interval", "Value")
    mining.expect("Extension")
    return markup.located(
        mining,
        Input,
        name,
        markup.choice(data, "dataType", DataType, _data_type(data)),
        missing=read_values(data, "missing"),
        invalid=read_values(data, "invalid"),
        values=read_values(data, "valid"),
        intervals=[read_interval(interval) for interval in data.children("Interval")],
        required=mining.get("missingValueTreatment") == "returnInvalid",
        if_missing=mining.get("missingValueReplacement"),
        on_invalid=markup.choice(mining, "invalidValueTreatment", InvalidTreatment, "returnInvalid"),
        if_invalid=mining.get("invalidValueReplacement"),
        outliers=markup.choice(mining, "outliers", Outliers, "asIs"),
        low=markup.number(mining, "lowValue", -math.inf),
        high=markup.number(mining, "highValue", math.inf),
    )
