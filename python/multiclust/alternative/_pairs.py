"""Removes the margins from tables of pairs: of rows under a kernel, or of two clusterings' labels."""

import numpy as np

from multiclust._types import Floats

#: Added to every cell of a contingency table.
SMOOTHING = 1e-6


def double_center(matrix: Floats) -> Floats:
    """Make the rows and columns of a symmetric matrix sum to 0, in place."""
    means = matrix.mean(axis=0)
    shifts = means - means.mean() / 2
    matrix -= shifts
    matrix -= shifts[:, None]
    return matrix


def pointwise_information(table: Floats) -> Floats:
    """ln p(i, j) / (p(i) p(j)) for a contingency table."""
    table = table + SMOOTHING
    return np.asarray(np.log(table * table.sum() / np.outer(table.sum(axis=1), table.sum(axis=0))))
