"""Find the several clusterings that a table holds, save them as PMML, and assign new rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from multiclust.assignment import Assignment
from multiclust.model import Cluster, InvalidRowsWarning, Measure, Model, View

if TYPE_CHECKING:
    from multiclust.pmml import read_pmml
    from multiclust.subspace._discover import discover
    from multiclust.tables import read_table

__all__ = [
    "Assignment",
    "Cluster",
    "InvalidRowsWarning",
    "Measure",
    "Model",
    "View",
    "discover",
    "read_pmml",
    "read_table",
]

# Imported on first use, so that scoring needs neither scikit-learn nor pyarrow.
_HOMES = {"discover": "subspace._discover", "read_pmml": "pmml", "read_table": "tables"}
_MODULES = (
    "alternative",
    "centers",
    "datasets",
    "distributed",
    "metrics",
    "multisource",
    "neighbors",
    "subspace",
)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"multiclust.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"multiclust.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("multiclust")
    raise AttributeError(f"module 'multiclust' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_MODULES})
