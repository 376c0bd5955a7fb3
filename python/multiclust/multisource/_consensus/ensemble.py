"""What the ensembles share: they are fitted on a sample, and then label every row by a rule."""

from collections.abc import Callable

import numpy as np

from multiclust._types import Floats, Labels
from multiclust.centers import surrogate
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Features, Found
from multiclust.multisource._consensus.votes import row_blocks


def draw(features: Features, size: int, rng: np.random.Generator) -> Features:
    """At most this many rows, with a note if that is not all."""
    if features.n_rows <= size:
        return features
    features.notes.append(f"The ensemble was fitted on {size:,} rows; the others joined its clusters.")
    return features.take(np.sort(rng.choice(features.n_rows, size, replace=False)))


def label_all(features: Features, rule: Callable[[Floats], Labels], width: int) -> Labels:
    """Apply a rule, which needs this many numbers per row, to blocks of rows."""
    rows = np.arange(features.n_rows)
    blocks = row_blocks(features.n_rows, max(width, features.n_features))
    return np.concatenate([rule(features.matrix(rows[block])) for block in blocks])


def as_found(features: Features, labels: Labels, n_clusters: int | None, seed: int) -> Found:
    """The consensus labels, with a model that approximates them."""
    found = surrogate(features, labels, seed=seed)
    note_shortfall(features, len(found.rows), n_clusters or 0)
    return found
