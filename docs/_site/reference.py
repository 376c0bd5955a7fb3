"""Griffe extensions for the API reference."""

import inspect
import re
from itertools import takewhile
from typing import Any

import griffe

from multiclust.estimator import Estimator
from multiclust.methods import all_methods

COMMON = inspect.signature(Estimator).parameters
SEE_COMMON = "`**common` and the fitted attributes are those of [Estimator][multiclust.estimator.Estimator]."


def _plain_choices(text: str) -> str:
    """Choices without their braces, in which Griffe would take the first for the default."""
    return re.sub(r"(?<= : )\{(.*?)\}", lambda choices: choices[1].replace(", ", " or "), text)


class Choices(griffe.Extension):
    """Leaves the default of a choice to the signature."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = _plain_choices(obj.docstring.value)


class Attributes(griffe.Extension):
    """Reads ``#:`` comments as docstrings, and drops an attribute that only repeats a parameter."""

    def on_attribute(self, *, attr: griffe.Attribute, **_: Any) -> None:
        above = reversed(attr.module.lines[: (attr.lineno or 1) - 1])
        comment = [line.strip()[2:] for line in takewhile(lambda line: line.strip().startswith("#:"), above)]
        if comment:
            attr.docstring = griffe.Docstring("\n".join(reversed(comment)), parent=attr)
        elif (
            isinstance(attr.parent, griffe.Class)
            and not attr.docstring
            and attr.name in attr.parent.parameters
        ):
            attr.parent.members.pop(attr.name, None)


class Estimators(griffe.Extension):
    """Gives each method its signature and public calls, which its source does not show.

    What all methods share is described once, on the base class.
    """

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for method in [Estimator, *all_methods().values()]:
            entry = pkg.modules_collection[f"{method.__module__}.{method.__name__}"]
            text = _plain_choices(method.__doc__ or "")
            if method is not Estimator:
                own = text.partition("\nOther Parameters\n")[0]
                # The link ends the description, before the first section.
                text = re.sub(r"(?=^.+\n---)|\Z", f"\n{SEE_COMMON}\n\n", own, count=1, flags=re.M)
            entry.docstring = griffe.Docstring(text, parent=entry, parser="numpy")
            for name in list(entry.attributes):
                entry.members.pop(name, None)
            entry.set_member("__init__", griffe.Function("__init__", parameters=_parameters(method)))
            for name, call in entry.inherited_members.items():
                if call.is_function and not hasattr(Estimator, name):
                    entry.set_member(name, griffe.Alias(name, call.final_target))


def _parameters(method: type[Estimator]) -> griffe.Parameters:
    """The method's own parameters, and the common ones for which it has another default."""
    shown = [
        griffe.Parameter(p.name, kind=griffe.ParameterKind[p.kind.name.lower()], default=repr(p.default))
        for p in inspect.signature(method).parameters.values()
        if method is Estimator or p != COMMON.get(p.name)
    ]
    rest = [] if method is Estimator else [griffe.Parameter("common", kind=griffe.ParameterKind.var_keyword)]
    return griffe.Parameters(
        griffe.Parameter("self", kind=griffe.ParameterKind.positional_or_keyword), *shown, *rest
    )
