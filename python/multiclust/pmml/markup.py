"""What reading and writing share: the Extension elements of this package, and checked attributes."""

import json
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from multiclust._core import xml
from multiclust._messages import listing
from multiclust.model.inputs import to_number

if TYPE_CHECKING:
    from multiclust._core.xml import Element, Node
else:  # the extension's submodules are attributes, not importable modules
    Element, Node = xml.Element, xml.Node

__all__ = ["Element", "Node"]

P = ParamSpec("P")
T = TypeVar("T")

EXTENDER = "multiclust"
#: Rises when an older reader would misread the Extension elements.
FORMAT_VERSION = 1
#: Marks an element that is there only because the schema needs one, and that the reader drops.
PLACEHOLDER = "placeholder"
#: The parameters of binarySimilarity, in the order of ``Measure.coefficients``.
COEFFICIENTS = tuple(f"{side}{pair}-parameter" for side in "cd" for pair in ("00", "01", "10", "11"))


def extension(name: str, *children: Node, value: object = None) -> Node:
    """One of this package's Extension elements."""
    return Node("Extension", *children, extender=EXTENDER, name=name, value=value)


def optional_extension(name: str, value: object) -> Node | None:
    """An Extension with this value, unless that is ``None``."""
    return None if value is None else extension(name, value=value)


def json_extension(name: str, data: object) -> Node | None:
    """An Extension with the data as JSON text, unless that is ``None``."""
    return None if data is None else Node("Extension", text=json.dumps(data), extender=EXTENDER, name=name)


def extensions(element: Element) -> dict[str | None, Element]:
    """This package's Extension elements among the children, by name."""
    return {e.get("name"): e for e in element.children("Extension") if e.get("extender") == EXTENDER}


def is_placeholder(element: Element) -> bool:
    """Whether the element stands in for nothing."""
    return PLACEHOLDER in extensions(element)


def real_children(element: Element, tag: str) -> list[Element]:
    """The children with this tag, less placeholders."""
    return [child for child in element.children(tag) if not is_placeholder(child)]


def json_in(element: Element | None, kind: type[T]) -> T | None:
    """The data of a `json_extension`."""
    if element is None:
        return None
    data = located(element, json.loads, element.text)
    if not isinstance(data, kind):
        raise element.error(f"must hold a {kind.__name__} as JSON")
    return data


def located(element: Element, build: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Build something from an element, and say where in the file any fault lies."""
    try:
        return build(*args, **kwargs)
    except ValueError as error:
        raise element.error(f"is not valid: {error}") from None
    except RecursionError:
        raise element.error("holds data that nests too deeply") from None


def optional_child(element: Element, tag: str) -> Element | None:
    """The one child with this tag, if there is one."""
    found = element.children(tag)
    if len(found) > 1:
        raise found[1].error(f"appears twice inside <{element.tag}>")
    return found[0] if found else None


def child(element: Element, tag: str) -> Element:
    """The one child with this tag."""
    if (found := optional_child(element, tag)) is None:
        raise element.error(f"lacks <{tag}>")
    return found


def listed(parent: Element, holder: str, tag: str, *others: str) -> list[Element]:
    """The ``tag`` elements in an optional child ``holder``, which may also hold ``others``."""
    if (element := optional_child(parent, holder)) is None:
        return []
    element.expect("Extension", tag, *others)
    return real_children(element, tag)


def required(element: Element, name: str) -> str:
    """An attribute that must be there."""
    if (text := element.get(name)) is None:
        raise element.error(f"lacks the attribute {name}")
    return text


def choice(element: Element, name: str, choices: Any, default: str | None = None) -> Any:
    """An attribute that must be among the values of a tuple or of a ``Literal`` type."""
    text = required(element, name) if default is None else element.get(name) or default
    if text not in (allowed := getattr(choices, "__args__", choices)):
        raise element.error(f"has {name}={text[:60]!r}, which is not supported; it takes {listing(allowed)}")
    return text


def flag(element: Element, name: str, default: bool) -> bool:
    """A boolean attribute."""
    return choice(element, name, ("true", "false", "1", "0"), str(int(default))) in ("true", "1")


def number(element: Element, name: str, default: float | None = None) -> float:
    """A numeric attribute, which must be there unless it has a default."""
    if default is not None and element.get(name) is None:
        return default
    value = to_number(text := required(element, name))
    if value is None or math.isnan(value):
        raise element.error(f"has {name}={text[:60]!r}, which is not a number")
    return value


@overload
def integer(element: Element, name: str, default: int) -> int: ...
@overload
def integer(element: Element, name: str) -> int | None: ...
def integer(element: Element, name: str, default: int | None = None) -> int | None:
    """An optional attribute that is a whole number."""
    if (text := element.get(name)) is None:
        return default
    if len(text) < 16 and text.isascii() and text.isdigit():
        return int(text)
    if not (value := number(element, name)).is_integer():
        raise element.error(f"has {name}={value}, which is not a whole number")
    return int(value)


def check_count(element: Element, name: str, found: int) -> None:
    """Refuse a count that is given and wrong: it is the sign of a damaged file."""
    if integer(element, name, found) != found:
        raise element.error(f'says {name}="{required(element, name)[:30]}", but holds {found:,}')


def table_rows(parent: Element) -> list[dict[str, str]]:
    """The cells of the parent's InlineTable, by column name without any prefix."""
    return [{cell.tag: cell.text for cell in row.children()} for row in listed(parent, "InlineTable", "row")]


def column_name(text: str) -> str:
    """The key in `table_rows` of the column that an attribute names."""
    return text.rpartition(":")[2]


def inline_table(columns: list[str], rows: Any) -> Node:
    """An InlineTable. A cell that is ``None`` is left out."""

    def row(values: Any) -> Node:
        cells = [Node(name, text=v) for name, v in zip(columns, values, strict=True) if v is not None]
        # The schema wants two cells in a row.
        return Node("row", *cells, *[Node("blank")] * (2 - len(cells)))

    return Node("InlineTable", *map(row, rows))
