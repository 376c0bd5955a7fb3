"""Drawing rows, and carrying their labels to the other rows."""

import numpy as np

from multiclust._types import Indices, Labels
from multiclust.centers import extend, surrogate
from multiclust.estimator import Features, Found

#: A sample shows a cluster if it has this many rows for each.
ROWS_PER_CLUSTER = 200


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for one call of the core."""
    return int(rng.integers(2**63))


def extended(features: Features, rows: Indices, labels: Labels, seed: int, agreement: float = 0.99) -> Found:
    """The result for all rows, from the labels of some; ``agreement`` holds if those are all."""
    if len(rows) == features.n_rows:
        return surrogate(features, labels, agreement=agreement, seed=seed)
    return extend(features, features.take(rows), labels, seed=seed)
