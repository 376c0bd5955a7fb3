"""Any table as counts of words or as bits, through derived fields that the model keeps."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from multiclust._messages import listing
from multiclust._types import Floats
from multiclust.alternative._given.base import Sample, finish, highest_score
from multiclust.alternative._given.known import Rows
from multiclust.centers import kmeans
from multiclust.estimator import Features, Found
from multiclust.model import Discretize, Interval, Linear, NormContinuous

#: The rows that are looked at to see if a table is mostly zeros.
PROBE = 200
#: Bits and fractions pass as counts of words with more than this share of zeros.
SPARSE = 0.75
#: The values that decide a column's cuts, the most cuts, and how tight more than two groups must be.
CUT_ROWS, MOST_CUTS, CLEAR = 2000, 4, 0.6


def _zeros(features: Features) -> float:
    """About what share of the values is 0."""
    rows = np.linspace(0, features.n_rows - 1, min(PROBE, features.n_rows)).astype(int)
    return float((features.matrix(rows) == 0).mean())


def holds_counts(features: Features, declared: bool | None) -> bool:
    """Whether the rows are counts or weights of words, if the user has not said so."""
    _, lows, highs, whole = np.array(features.summary).T
    if declared and lows.min() < 0:
        negative = listing(features.columns(np.flatnonzero(lows < 0).tolist()))
        raise ValueError(f"counts cannot be negative, as in {negative}; set counts=False, or no scale")
    if declared is not None or lows.min() < 0 or features.n_features < 2:
        return bool(declared)
    if whole.all() and highs.max() > 1:
        return bool(np.median(lows) == 0)
    # Indicators of categories beside measurements are mostly 0 too.
    return bool((whole.all() or whole.mean() < 0.5) and _zeros(features) > SPARSE)


def as_words(sample: Sample, counts: bool) -> tuple[list[str], Rows]:
    """Fields that count words, and each sampled row's distribution over them.

    A column that is no count becomes two words, "high" and "low", that share one occurrence by
    the value's place between the column's 1st and 99th percentiles.
    """
    features = sample.features
    if counts:
        names, rows = list(features.names), features.sparse()[sample.rows]
    else:
        features.notes.append("The columns are no counts, so each became the words 'high' and 'low'.")
        names, part = [], features.take(sample.rows)
        for name, (low, high) in zip(
            part.names, np.quantile(part.matrix(), [0.01, 0.99], axis=0).T, strict=True
        ):
            ends = (low, high) if low < high else features.summary[features.names.index(name)][1:3]
            if ends[0] < ends[1]:
                up = features.add(f"{name} (high)", NormContinuous(name, ends, (0, 1), "asExtremeValues"))
                names += [up, features.add(f"{name} (low)", Linear([up], [-1.0], 1.0))]
        rows = csr_array(part.evaluate(names).matrix())
    totals = rows.sum(axis=1)
    return names, csr_array(diags_array(1 / np.where(totals > 0, totals, 1)) @ rows)


def as_bits(sample: Sample, counts: bool) -> tuple[list[str], Rows]:
    """0/1 fields, and the sampled rows in them.

    Counts that are mostly 0 become "above 0", and other columns "above" each of their `cuts`.
    """
    features, names = sample.features, []
    plain = [whole and low >= 0 and high <= 1 for _, low, high, whole in features.summary]
    if all(plain) or (counts and _zeros(features) > 0.5):
        places, rows = [np.zeros(1)] * len(plain), features.sparse()[sample.rows] > 0
    else:
        columns = features.matrix(sample.rows).T
        places = [np.zeros(1) if bit else cuts(column) for column, bit in zip(columns, plain, strict=True)]
        rows = np.hstack([column[:, None] > at for column, at in zip(columns, places, strict=True)])
    if not all(plain):
        features.notes.append("Each column that is not 0/1 was cut into bits.")
    for name, bit, at in zip(features.names, plain, places, strict=True):
        for cut in at.tolist():
            above = Discretize(name, [(Interval(cut, np.inf, "openOpen"), 1.0)], 0.0)
            names.append(name if bit else features.add(f"{name} above {cut:.4g}", above))
    return names, csr_array(rows, dtype=float)


def cuts(values: Floats) -> Floats:
    """The borders of k-means in one column: of two groups, unless more are clearly there."""
    values = np.sort(values)[:: 1 + len(values) // CUT_ROWS, None]
    total = values.var() * len(values)
    if not total:
        return values[:1, 0]
    fits = [kmeans(values, count, n_init=2) for count in range(2, MOST_CUTS + 2)]
    # Evenly spread values would leave 1 / count² of their variance.
    excess = [fit.inertia / total * len(fit.centers) ** 2 for fit in fits]
    centers = np.sort(fits[int(np.argmin(excess)) if min(excess) < CLEAR else 0].centers[:, 0])
    return np.asarray(centers[:-1] + np.diff(centers) / 2)


class WordCost:
    """The cross-entropy of each row's words under each cluster's.

    ``smoothing`` is the number of average rows that each cluster holds besides its own.
    """

    def __init__(self, rows: Rows, smoothing: float = 1.0) -> None:
        self.rows, self.columns, self.smoothing = rows, csr_array(rows.T), smoothing
        totals = rows.sum(axis=0) + 1 / rows.shape[1]
        self.overall = totals[:, None] / totals.sum()

    def distributions(self, shares: Floats) -> Floats:
        """A column per cluster."""
        sums = self.columns @ shares.T + self.smoothing * self.overall
        return np.asarray(sums / sums.sum(axis=0))

    def __call__(self, shares: Floats) -> Floats:
        return np.ascontiguousarray((self.rows @ -np.log(self.distributions(shares))).T)

    def result(self, features: Features, names: list[str], shares: Floats, beta: float) -> Found:
        """The update without the given labels. Times a row's length, it is linear in the counts."""
        priors = np.log(shares.mean(axis=1, keepdims=True).clip(np.finfo(float).tiny))
        weights = np.log(self.distributions(shares)).T + priors / beta
        return finish(features, highest_score(features, names, weights, np.zeros(len(shares))), len(shares))
