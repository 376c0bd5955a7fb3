"""Any table as counts of words, through derived fields that the model keeps."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from multiclust._linalg import Rows
from multiclust._types import Floats
from multiclust.alternative._given.base import Sample
from multiclust.model import Constant, NormContinuous


def word_shares(sample: Sample) -> Rows:
    """Each sampled row's counts as shares of their sum; sparse."""
    rows = sample.features.sparse()[sample.rows]
    totals = rows.sum(axis=1)
    return csr_array(diags_array(1 / np.where(totals > 0, totals, 1)) @ rows)


def as_places(sample: Sample) -> tuple[list[str], Floats]:
    """Fields for each value's place between its column's 1st and 99th percentiles, and the sample in them."""
    features, names = sample.features, []
    features.notes.append("The columns are no counts, so each became the words 'high' and 'low'.")
    part = features.take(sample.rows)
    ordered = np.sort(part.matrix().T.copy())
    cut = (part.n_rows - 1) // 100
    for name, (low, high), whole in zip(
        part.names, ordered[:, [cut, -1 - cut]], features.summary, strict=True
    ):
        ends = (low, high) if low < high else whole[1:3]
        place = NormContinuous(name, ends, (0, 1), "asExtremeValues") if ends[0] < ends[1] else Constant(0.5)
        names.append(features.add(f"{name} (high)", place))
    return names, part.evaluate(names).matrix()


class WordCost:
    """The cross-entropy of each row's words under each cluster's.

    ``smoothing`` is the number of average rows that each cluster holds besides its own.
    """

    def __init__(self, rows: Rows, smoothing: float = 1.0) -> None:
        self.rows, self.smoothing = rows, smoothing
        totals = np.ones((1, rows.shape[0])) @ rows + 1 / rows.shape[1]
        self.overall = totals.T / totals.sum()

    def distributions(self, shares: Floats) -> Floats:
        """A column per cluster."""
        # Rows that are only approximated may sum to less than 0.
        sums = (shares @ self.rows).T.clip(0) + self.smoothing * self.overall
        return np.asarray(sums / sums.sum(axis=0))

    def __call__(self, shares: Floats) -> Floats:
        return np.ascontiguousarray((self.rows @ -np.log(self.distributions(shares))).T)

    def weights(self, shares: Floats, beta: float) -> Floats:
        """The update without the given labels. Times a row's length, it is linear in the counts."""
        priors = np.log(shares.mean(axis=1, keepdims=True).clip(np.finfo(float).tiny))
        return np.asarray(np.log(self.distributions(shares)).T + priors / beta)
