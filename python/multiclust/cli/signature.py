"""An estimator's annotations and docstring as command-line options and help."""

import dataclasses
import re
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

from multiclust.estimator import Estimator
from multiclust.estimator.parameters import hints_of
from multiclust.methods import all_methods

#: Parameters that name a table's columns or values. They are split when the table is known.
LISTS = ("columns", "ignore", "categorical", "missing", "sources")
#: Parameters that take another method.
_WRAPPED = ("clusterer", "candidates")
_SECTION = re.compile(r"^\w[\w ]*\n-{3,}$", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+(?:, \w+)*) ?:.*\n((?:    .*\n?)+)", re.MULTILINE)


def find_method(name: str) -> type[Estimator]:
    """The method of this name, whatever its case and hyphens."""
    from difflib import get_close_matches

    methods = {key.lower(): kind for key, kind in all_methods().items()}
    key = re.sub("[-_]", "", name.lower()).replace("4c", "fourc")
    if key not in methods:
        near = "".join(f" (did you mean {match}?)" for match in get_close_matches(key, methods, 1))
        raise click.UsageError(f"there is no method {name!r}{near}; `multiclust methods` lists them")
    return methods[key]


def parameters(method: type) -> dict[str, Any]:
    """The annotation of each of a method's parameters."""
    return hints_of(method)


def description(method: type[Estimator]) -> str:
    """The docstring before its first section."""
    return _SECTION.split(method.__doc__ or "")[0].strip().replace("``", "")


def _alternatives(hint: Any) -> list[Any]:
    """The types that a hint allows, without None and bounds."""
    if get_origin(hint) in (Union, UnionType):
        return [kind for option in get_args(hint) for kind in _alternatives(option)]
    if get_origin(hint) is Annotated:
        return _alternatives(get_args(hint)[0])
    return [] if hint is NoneType else [hint]


def _parse(text: str, hint: Any) -> Any:
    """The first reading of the text that the hint allows. The estimator checks ranges itself."""
    for kind in sorted(_alternatives(hint), key=lambda kind: {int: 0, float: 1, str: 3}.get(kind, 2)):
        try:
            if kind in (int, float, str):
                return kind(text)
            if get_origin(kind) is Literal:
                return {str(choice): choice for choice in get_args(kind)}[text]
            if get_origin(kind) is Sequence:
                (item,) = get_args(kind)
                nested = any(get_origin(inner) is Sequence for inner in _alternatives(item))
                return tuple(_parse(part.strip(), item) for part in text.split(";" if nested else ","))
        except (ValueError, KeyError):
            continue
    raise ValueError(text)


def _metavars(hint: Any) -> list[str]:
    shown: list[str] = []
    for kind in _alternatives(hint):
        if get_origin(kind) is Literal:
            shown += map(str, get_args(kind))
        elif get_origin(kind) is Sequence:
            shown += [f"{item},..." for item in _metavars(get_args(kind)[0])[:1]]
        elif kind in (int, float, str):
            shown.append({int: "INTEGER", float: "NUMBER", str: "TEXT"}[kind])
    return shown


def _option(name: str, hint: Any, default: Any, text: str) -> click.Option | None:
    flag = f"--{name.replace('_', '-')}"
    metavar = "METHOD" if name in _WRAPPED else "|".join(_metavars(hint))

    def convert(context: click.Context, option: click.Parameter, value: str | None) -> Any:
        if value is None:
            return None
        try:
            return find_method(value)() if name in _WRAPPED else _parse(value, hint)
        except ValueError:
            raise click.BadParameter(f"expected {metavar}, not {value!r}") from None

    if default not in (None, dataclasses.MISSING):
        text += f"  [default: {','.join(map(str, default)) if isinstance(default, tuple) else default}]"
    if name in LISTS:
        return click.Option([flag], multiple=True, metavar="A,B,...", help=text)
    if _alternatives(hint) == [bool]:
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=text)
    return click.Option([flag], metavar=metavar, callback=convert, help=text) if metavar else None


def options_of(method: type[Estimator]) -> list[click.Parameter]:
    """An option for each parameter that text can express: the method's own, then the common ones."""
    helps: dict[str, str] = {}
    for names, text in _ENTRY.findall(method.__doc__ or ""):
        for name in names.split(", "):
            helps.setdefault(name, " ".join(text.replace("``", "").split()))
    hints, common = parameters(method), parameters(Estimator)
    fields = sorted(dataclasses.fields(method), key=lambda field: field.name in common)
    options = (
        _option(f.name, hints[f.name], f.default, helps.get(f.name, ""))
        for f in fields
        if f.name != "progress"
    )
    return [option for option in options if option]
