"""Chooses some of a table's rows."""

import numpy as np

from multiclust._types import Indices


def draw_rows(n_rows: int, size: int, rng: np.random.Generator) -> Indices:
    """All rows, or ``size`` random ones in their order."""
    return np.sort(rng.choice(n_rows, size, replace=False)) if n_rows > size else np.arange(n_rows)


def spread_rows(n_rows: int, size: int) -> Indices:
    """All rows, or ``size`` evenly spaced ones from the first to the last."""
    return np.linspace(0, n_rows - 1, min(n_rows, size)).astype(np.int64)
