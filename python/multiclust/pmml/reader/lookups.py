"""Reads the expressions that hold no other expression."""

from collections.abc import Callable, Iterable

from multiclust.model import expressions as ex
from multiclust.model.inputs import DataType, Outliers, to_number
from multiclust.pmml import markup
from multiclust.pmml.markup import Element
from multiclust.pmml.reader.inputs import read_interval

#: Gives the field that an element's attribute ``field`` stands for.
Resolver = Callable[[Element], str]


def read_leaf(element: Element, field: Resolver, wanted: DataType | None) -> ex.Expression:
    """Any expression but Apply. ``wanted`` is the type that its result is cast to, if known."""
    if_missing = element.get("mapMissingTo")
    match element.tag:
        case "Constant":
            return _constant(element)
        case "FieldRef":
            element.expect("Extension")
            return ex.Ref(field(element), if_missing)
        case "NormDiscrete":
            element.expect("Extension")
            return ex.NormDiscrete(field(element), markup.required(element, "value"), if_missing)
        case "NormContinuous":
            element.expect("Extension", "LinearNorm")
            knots = element.children("LinearNorm")
            origins, norms = ([markup.number(knot, name) for knot in knots] for name in ("orig", "norm"))
            outliers = markup.choice(element, "outliers", Outliers, "asIs")
            return markup.located(
                element, ex.NormContinuous, field(element), origins, norms, outliers, if_missing
            )
        case "Discretize":
            element.expect("Extension", "DiscretizeBin")
            bins = [
                (read_interval(markup.child(bin_, "Interval")), markup.required(bin_, "binValue"))
                for bin_ in element.children("DiscretizeBin")
            ]
            dtype = _lookup_type(element, (value for _, value in bins), wanted)
            return ex.Discretize(field(element), bins, element.get("defaultValue"), if_missing, dtype)
        case "MapValues":
            return _map_values(element, field, wanted)
    raise element.error("is not a supported expression")


def _constant(element: Element) -> ex.Constant:
    element.expect()
    text = element.text
    number = to_number(text)
    guess = "string" if number is None else "integer" if text.strip().lstrip("+-").isdigit() else "double"
    dtype = markup.choice(element, "dataType", DataType, guess if text else "double")
    if markup.flag(element, "missing", False) or (dtype != "string" and not text.strip()):
        return ex.Constant(None, dtype)
    if dtype != "string" and to_number(text := text.strip(), dtype) is None:
        raise element.error(f"holds {text[:60]!r}, which is not a value of type {dtype}")
    return ex.Constant(text, dtype)


def _lookup_type(element: Element, values: Iterable[str | None], wanted: DataType | None) -> DataType:
    """The type of a lookup's results: as declared or wanted, and else as they are spelled."""
    texts = [text for text in (*values, element.get("defaultValue"), element.get("mapMissingTo")) if text]
    dtype: DataType = markup.choice(element, "dataType", DataType, wanted or "double")
    fits = dtype == "string" or all(to_number(text, dtype) is not None for text in texts)
    is_binding = wanted not in ("string", None) and element.get("dataType") is not None
    return dtype if fits or is_binding else "string"


def _map_values(element: Element, field: Resolver, wanted: DataType | None) -> ex.MapValues:
    element.expect("Extension", "FieldColumnPair", "InlineTable")
    pairs = element.children("FieldColumnPair")
    keys = [markup.column_name(markup.required(pair, "column")) for pair in pairs]
    result = markup.column_name(markup.required(element, "outputColumn"))
    table = markup.table_rows(element)
    if len(set(keys)) < len(keys):
        raise element.error("pairs one column with two fields")
    for position, row in enumerate(table, 1):
        if absent := [key for key in keys if key not in row]:
            raise element.error(f"has no <{absent[0][:60]}> in row {position} of its table")
    dtype = _lookup_type(element, (row.get(result) for row in table), wanted)
    rows = [
        ([row[key] for key in keys], row.get(result) if dtype == "string" else row.get(result) or None)
        for row in table
    ]
    fallbacks = element.get("defaultValue"), element.get("mapMissingTo")
    return markup.located(element, ex.MapValues, [field(pair) for pair in pairs], rows, *fallbacks, dtype)
