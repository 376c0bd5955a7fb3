"""DOC's quality of a box, and its optimum, over every set of columns."""

import numpy as np


def quality(n_rows, n_dims, trade_off):
    return np.log(n_rows) - n_dims * np.log(trade_off)


def best_quality(X, seed, width, min_rows, trade_off):
    """Of any box around the seed that holds enough rows; -inf if there is none."""
    n_columns = X.shape[1]
    supports = np.bincount(
        (np.abs(X - seed) <= width) @ (1 << np.arange(n_columns)), minlength=1 << n_columns
    )
    supports = supports.reshape((2,) * n_columns)
    for axis in range(n_columns):
        supports = np.flip(np.flip(supports, axis).cumsum(axis), axis)
    sizes = np.indices(supports.shape).sum(axis=0)
    allowed = (supports >= min_rows) & (sizes > 0)
    return quality(supports[allowed], sizes[allowed], trade_off).max(initial=-np.inf)
