"""Any table as bits, through derived fields that the model keeps."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from multiclust._linalg import Rows
from multiclust._messages import listing
from multiclust._types import Floats
from multiclust.alternative._given.base import Sample
from multiclust.alternative._given.known import Residual
from multiclust.estimator.counts import SPARSE, probe
from multiclust.model import Discretize, Interval

#: The rows that decide the cuts, the bins in which they are counted, and the most groups of a column.
CUT_ROWS, BINS, MOST_GROUPS = 2000, 32, 5
#: Groups are clear if they leave this share of the variance that they would leave of evenly spread values.
CLEAR = 0.6
#: Beside columns with clear groups, one with none and with under this share of their variance is noise.
FAINT = 1 / 16


def as_bits(sample: Sample, counts: bool) -> tuple[list[str], Rows]:
    """0/1 fields, and the sampled rows in them.

    Counts that are mostly 0 become "above 0", and other columns "above" each of their `cuts`.
    """
    features, names = sample.features, []
    plain = np.array([whole and low >= 0 and high <= 1 for _, low, high, whole in features.summary])
    if plain.all() or (counts and (probe(features) == 0).mean() > SPARSE):
        places, rows = [[0.0]] * len(plain), csr_array(features.sparse()[sample.rows] > 0, dtype=float)
    else:
        X = features.matrix(sample.rows)
        places, clear = cuts(X[:: 1 + (len(X) - 1) // CUT_ROWS])
        noise = _noise(Residual(X, sample.known), clear & ~plain)
        places = [
            [0.0] if bit else [] if out else at for at, bit, out in zip(places, plain, noise, strict=True)
        ]
        if left_out := np.flatnonzero(noise & ~plain).tolist():
            features.notes.append(f"Left out (faint, with no groups): {listing(features.columns(left_out))}.")
        owners = np.repeat(np.arange(len(places)), list(map(len, places)))
        rows = (X.take(owners, axis=1) > np.concatenate(places)).astype(float)
    if not plain.all():
        features.notes.append("Each column that is not 0/1 was cut into bits.")
    for name, bit, at in zip(features.names, plain, places, strict=True):
        for cut in at:
            above = Discretize(name, [(Interval(cut, np.inf, "openOpen"), 1.0)], 0.0)
            names.append(name if bit else features.add(f"{name} above {cut:.4g}", above))
    return names, rows


def _noise(residual: Residual, clear: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The columns whose bits would drown out clear groups that the given classes do not explain."""
    between = (residual.between**2).sum(axis=0)
    total, new = residual.within + between, clear & (residual.within > between)
    return np.asarray(~clear & (total < FAINT * np.median(total[new])) if new.any() else new)


def cuts(X: Floats) -> tuple[list[list[float]], NDArray[np.bool_]]:
    """Each column's borders between its groups of values, and whether those are clear; if not, there are two.

    The groups are those of k-means on the column's bins, which dynamic programming solves exactly.
    """
    low, ranges, width = X.min(axis=0), np.ptp(X, axis=0), X.shape[1]
    values = (X - low) / np.where(ranges > 0, ranges, 1)
    cells = ((values * BINS).astype(np.intp).clip(max=BINS - 1) + 1) * width + np.arange(width)
    sizes, sums = (
        np.bincount(cells.ravel(), weights, (BINS + 1) * width).reshape(-1, width).cumsum(axis=0)
        for weights in (None, values.ravel())
    )
    # By groups less 1, and by bin: the most that such groups take from the squares of the values below it.
    best, starts = (
        np.full((MOST_GROUPS, BINS + 1, width), -np.inf),
        np.zeros((MOST_GROUPS, BINS + 1, width), int),
    )
    best[0] = np.where(sizes > 0, sums**2 / sizes.clip(1), -np.inf)
    for end in range(1, BINS + 1):
        held = sizes[end] - sizes[:end]
        options = best[:-1, :end] + np.where(held > 0, (sums[end] - sums[:end]) ** 2 / held.clip(1), -np.inf)
        best[1:, end], starts[1:, end] = options.max(axis=1), options.argmax(axis=1)
    left = np.einsum("ij,ij->j", values, values) - best[:, -1]
    # Evenly spread values would leave 1 / count² of their variance.
    excess = left[1:] / np.where(left[0] > 0, left[0], 1) * np.arange(2, MOST_GROUPS + 1)[:, None] ** 2
    clear, places = excess.min(axis=0) < CLEAR, []
    for column, count in enumerate(np.where(clear, excess.argmin(axis=0) + 1, ranges > 0)):
        ends = [BINS]
        for level in range(count, -1, -1):
            ends.insert(0, starts[level, ends[0], column])
        centers = np.diff(sums[ends, column]) / np.diff(sizes[ends, column])
        borders = (centers[:-1] + centers[1:]) / 2 if count else centers
        places.append((low[column] + ranges[column] * borders).tolist())
    return places, clear
