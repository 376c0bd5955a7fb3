"""Scoring and fitting on Dask and Spark. Neither is imported until one of its frames is passed."""

from typing import TYPE_CHECKING, Any

from multiclust.distributed._scoring import score

if TYPE_CHECKING:
    from multiclust.distributed._fitting import fit

__all__ = ["fit", "score"]


def __getattr__(name: str) -> Any:
    if name == "fit":  # imported on first use, so that a worker that scores needs no scikit-learn
        from multiclust.distributed._fitting import fit

        return fit
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
