"""The linear algebra that several families of methods need, on dense or sparse rows."""

from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse

from multiclust._types import Floats

#: A 2-D array, a sparse matrix or a linear operator.
Rows: TypeAlias = Any

#: A variance below this share of the largest is rounding error.
NEGLIGIBLE = 1e-13


def principal_axes(
    rows: Rows, count: int, rng: np.random.Generator, rounds: int = 2
) -> tuple[Floats, Floats]:
    """At most ``count`` leading axes of rows about 0, one per row of the result, and their variances.

    A few axes of a wide table come from subspace iteration (Halko, Martinsson and Tropp, 2011).
    """
    frame: Any = None if isinstance(rows, np.ndarray) else np.eye(min(rows.shape[1], 3 * (count + 4)))
    if rows.shape[1] > 3 * (count + 4):
        frame = rng.standard_normal((rows.shape[1], count + 4))
        for _ in range(rounds):
            frame = np.linalg.qr(((rows @ frame).T @ rows).T)[0]
    if frame is not None:
        rows = rows @ frame
    variances, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
    kept = np.arange(len(variances))[::-1][:count]
    kept = kept[: max(1, np.count_nonzero(variances > NEGLIGIBLE * variances[-1]))]
    return (vectors[:, kept] if frame is None else frame @ vectors[:, kept]).T, variances[kept]


def span(vectors: Floats) -> Floats:
    """Orthonormal axes for the rows' span, widest first."""
    _, lengths, axes = np.linalg.svd(vectors, full_matrices=False)
    return np.asarray(axes[lengths**2 > NEGLIGIBLE * lengths[0] ** 2])


def row_squares(X: Any) -> Floats:
    """The squared length of each row of an array or a sparse matrix."""
    squares: Floats = X.multiply(X).sum(axis=1) if issparse(X) else np.einsum("ij,ij->i", X, X)
    return squares


def unit_rows(X: Any) -> Any:
    """The rows at length 1. A row of zeros stays."""
    lengths = np.sqrt(row_squares(X))
    lengths[lengths == 0] = 1
    return csr_array(diags_array(1 / lengths) @ X) if issparse(X) else X / lengths[:, None]
