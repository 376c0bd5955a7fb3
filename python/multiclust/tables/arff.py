"""Weka's ARFF, with dense or sparse rows."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from multiclust._frame import check_distinct
from multiclust.tables.stream import CLASS

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_CLASS_NAME = re.compile(r"(?i)class(es|_?label)?|label|target")


class _Attribute(NamedTuple):
    name: str
    numeric: bool
    #: The levels of a nominal attribute.
    levels: list[str | None]


def read_arff(text: str) -> Any:
    """The table. Nominal attributes are dictionary columns, so that their numbers stay categories."""
    numbered = ((number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1))
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = _read_header(lines)
    names = [attribute.name for attribute in attributes]
    check_distinct(names)
    # A sparse row leaves out zeros, and the first level of a nominal attribute.
    zeros = ["0" if one.numeric else next(iter(one.levels), None) for one in attributes]
    rows = [_read_row(line, number, zeros) for number, line in lines]
    columns = [_column(attribute, [row[j] for row in rows]) for j, attribute in enumerate(attributes)]
    # Weka takes the last attribute for the class, unless it is told another.
    classes = [name for name in names if _CLASS_NAME.fullmatch(name)] or names[-1:] * bool(
        attributes[-1].levels
    )
    fields = (
        pa.field(name, column.type, metadata=CLASS if name in classes else None)
        for name, column in zip(names, columns, strict=True)
    )
    return pa.table(columns, schema=pa.schema(fields))


def _read_header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes = []
    for number, line in lines:
        if match := _ATTRIBUTE.fullmatch(line):
            kind, *rest = _tokens(match[2]) or [""]
            if kind.lower() not in ("{", "numeric", "real", "integer", "string", "date"):
                raise ValueError(f"line {number}: attributes of the type {kind!r} are not supported")
            levels = [_value(token) for token in rest[:-1]] if kind == "{" else []
            numeric = kind.lower() in ("numeric", "real", "integer")
            attributes.append(_Attribute(_value(match[1]) or "?", numeric, levels))
        elif line.lower().startswith("@data") and attributes:
            return attributes
        elif not line.lower().startswith("@relation"):
            raise ValueError(f"line {number}: expected @attribute, not {line[:40]!r}")
    raise ValueError("the ARFF file has no @data section")


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _value(token: str) -> str | None:
    if token[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
    return None if token == "?" else token


def _read_row(line: str, number: int, zeros: list[str | None]) -> list[str | None]:
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{":
        del tokens[-3:]  # the row's weight
    if tokens[:1] != ["{"]:
        if len(tokens) != len(zeros):
            raise ValueError(f"line {number} has {len(tokens)} values, but there are {len(zeros)} attributes")
        return list(map(_value, tokens))
    row, places, values = zeros.copy(), tokens[1:-1:2], tokens[2:-1:2]
    if len(places) != len(values) or not all(at.isdecimal() and int(at) < len(row) for at in places):
        raise ValueError(
            f"line {number}: a sparse row holds pairs of a position below {len(row)} and a value"
        )
    for place, token in zip(places, values, strict=True):
        row[int(place)] = _value(token)
    return row


def _column(attribute: _Attribute, cells: list[str | None]) -> Any:
    column = pa.array(cells, pa.string())
    if not attribute.numeric:
        return column.dictionary_encode() if attribute.levels else column
    try:
        return column.cast(pa.float64())
    except pa.ArrowInvalid as error:
        raise ValueError(f"in the numeric attribute {attribute.name!r}: {error}") from None
