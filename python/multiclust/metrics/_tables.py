"""What the measures share: their inputs, the table of common rows, and the best matching."""

from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from multiclust import _core
from multiclust.assignment import Assignment

#: An Assignment, labels of shape (n_rows,) or (n_rows, n_views), or a table of label columns.
Clustering: TypeAlias = Any


def as_assignment(clustering: Clustering) -> Assignment:
    if isinstance(clustering, Assignment):
        return clustering
    if hasattr(clustering, "assign") and hasattr(clustering, "views"):
        raise TypeError("a Model holds no rows; pass model.assign(X)")
    if hasattr(clustering, "fit"):
        raise TypeError("pass the fitted estimator's assignment_ or labels_")
    return Assignment.from_labels(clustering)


def as_pair(true: Clustering, found: Clustering) -> tuple[Assignment, Assignment]:
    true, found = as_assignment(true), as_assignment(found)
    if true.n_rows != found.n_rows:
        raise ValueError(f"the truth has {true.n_rows:,} rows, but the result has {found.n_rows:,}")
    if not true.n_rows:
        raise ValueError("there are no rows to compare")
    return true, found


def overlaps(left: _core.RowSets, right: _core.RowSets) -> Any:
    """The rows that each pair of sets shares, as a sparse array."""
    return csr_array(_core.metrics.overlaps(left, right), shape=(len(left), len(right)))


def best_matching(weights: Any) -> float:
    """The greatest total weight of a one-to-one matching in a sparse table of counts."""
    if not weights.nnz:
        return 0.0
    weights = csr_array(
        weights if weights.shape[0] <= weights.shape[1] else weights.T, dtype=float, copy=True
    )
    # The solver matches every row, so each gets a spare partner; stored weights must not be zero.
    weights.data += 1
    padded = hstack([weights, eye_array(weights.shape[0])], format="csr")
    padded.indices, padded.indptr = padded.indices.astype(np.int32), padded.indptr.astype(np.int32)
    rows, columns = min_weight_full_bipartite_matching(padded, maximize=True)
    return float(padded[rows, columns].sum() - len(rows))
