"""The list of all methods."""

from importlib import import_module

from multiclust.estimator import Estimator

#: The modules that export estimators.
FAMILIES = ("subspace", "alternative", "multisource", "centers")


def all_methods() -> dict[str, type[Estimator]]:
    """Every estimator by name, family by family."""
    modules = [import_module(f"multiclust.{family}") for family in FAMILIES]
    exported = [getattr(module, name) for module in modules for name in (*module.__all__, *vars(module))]
    return {
        kind.__name__: kind for kind in exported if isinstance(kind, type) and issubclass(kind, Estimator)
    }
