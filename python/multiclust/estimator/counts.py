"""Recognises a table of counts, such as words in documents, whose rows are alike by their proportions."""

import numpy as np

from multiclust._sampling import spread_rows
from multiclust._types import Floats
from multiclust.estimator.features import Features

#: The rows that decide.
PROBE = 200
#: A few columns are measurements, whatever their values.
FEWEST_COLUMNS = 10
#: The share of zeros beyond which bits are words, and that for columns with other values.
SPARSE_BITS, SPARSE = 0.75, 0.5
#: Counts have long tails: under this share exceed half of their column's greatest. Pixels and ratings do not.
LARGE = 0.15


def like_counts(rows: Floats) -> bool:
    """Whether some rows of a table are counts, or weights such as tf-idf. Gaps count as 0."""
    if not len(rows) or rows.shape[1] < FEWEST_COLUMNS or (rows < 0).any():
        return False
    rows = np.nan_to_num(rows)
    # Indicators of categories are mostly 0 too, so the columns beside them decide.
    graded = rows[:, ((rows > 0) & (rows != 1)).any(axis=0)]
    if not graded.size:
        return bool((rows == 0).mean() > SPARSE_BITS)
    if _led_by_measurements(rows):
        return False
    if (graded == 0).mean() > SPARSE:
        return True
    from_zero = (graded == np.floor(graded)).all() and np.median(graded.min(axis=0)) == 0
    return bool(from_zero and (graded > graded.max(axis=0) / 2).mean() < LARGE)


def _led_by_measurements(rows: Floats) -> bool:
    """Whether most of the total is in columns such as an income, which would decide every share.

    These are never 0, and are either one column or hold fractions.
    """
    sums, never_zero = (rows / rows.max()).sum(axis=0), (rows > 0).all(axis=0)
    fractional = never_zero & (rows != np.floor(rows)).any(axis=0)
    return bool(max(sums[never_zero].max(initial=0), sums[fractional].sum()) > sums.sum() / 2)


def probe(features: Features) -> Floats:
    """A few rows, spread over the table."""
    return features.matrix(spread_rows(features.n_rows, PROBE))


def holds_counts(features: Features) -> bool:
    """Whether the features are `like_counts`, with no negative value in any row."""
    return like_counts(probe(features)) and not any(low < 0 for _, low, _, _ in features.summary)
