"""The defaults of the density methods: the rows that are searched, and a radius that parts clusters.

The bend in the neighbour distances parts clusters from noise. In many columns, or where clusters
touch, that radius also joins all clusters into one.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from multiclust._linalg import row_squares
from multiclust._sampling import draw_rows
from multiclust._types import Floats
from multiclust.estimator import Features
from multiclust.estimator.counts import holds_counts
from multiclust.multisource._spaces import draw, topics
from multiclust.subspace._density.radius import default_min_samples

#: The rows that decide, and the fewest neighbours of a core among them.
TRIED_ROWS, FEWEST_NEIGHBORS = 1500, 5
#: The radii that make these shares of the rows cores are tried.
CORE_SHARES = np.linspace(0.9, 0.1, 9)
#: A cluster counts if some row's neighbours exceed ``min_samples`` by this many Poisson deviations.
PEAK = 4.0
#: A smaller radius must part this many times as many rows from the largest cluster.
GAIN = 1.5
#: In more columns than this a search takes quadratic time, so it gets at most this many rows.
FEW_COLUMNS, SEARCHED_ROWS = 5, 20_000
#: The fewest neighbours of a core in that sample.
FEWEST_SEARCHED = 20


def searched(parts: list[Features], seed: int) -> tuple[list[Features], int | None]:
    """The rows to search where the user set nothing, and the ``min_samples`` if they are a sample."""
    n_rows = parts[0].n_rows
    if n_rows <= SEARCHED_ROWS or sum(part.n_features for part in parts) <= FEW_COLUMNS:
        return parts, None
    count = max(FEWEST_SEARCHED, default_min_samples(n_rows) * SEARCHED_ROWS // n_rows)
    return draw(parts, SEARCHED_ROWS, np.random.default_rng(seed)), count


def without_counts(part: Features, seed: int) -> Features:
    """The source; but its topics if it is counts with no gap, since no radius suits those."""
    if not holds_counts(part) or any(known < part.n_rows for known, *_ in part.summary):
        return part
    part.notes.append("Counts are compared by their leading topics.")
    return topics(part, 0, np.random.default_rng(seed))


def _squares(X: Floats) -> Floats:
    """The squared distances of all pairs of rows. A row with a gap is far from all."""
    known = np.asarray(np.isfinite(X).all(axis=1))
    X = np.where(known[:, None], X - (np.median(X[known], axis=0) if known.any() else 0), 0).clip(
        -1e100, 1e100
    )
    lengths = np.where(known, row_squares(X), 1e300)
    squares: Floats = (-2 * X) @ X.T + lengths + lengths[:, None]
    return np.maximum(squares, 0, out=squares)


def parting_factor(
    parts: Sequence[Features], radii: Sequence[float], min_samples: int, seed: int, *, unite: bool = False
) -> float:
    """The factor on the radii, at most 1, that puts the most rows in clusters besides the largest."""
    n_rows = parts[0].n_rows
    rows = draw_rows(n_rows, TRIED_ROWS, np.random.default_rng(seed))
    count = max(round(min_samples * len(rows) / n_rows), min(min_samples, FEWEST_NEIGHBORS))
    peak = int(count + PEAK * count**0.5)
    if len(rows) <= 2 * peak:
        return 1.0
    each = (_squares(part.matrix(rows) / radius) for part, radius in zip(parts, radii, strict=True))
    squares = reduce(np.minimum if unite else np.maximum, each)
    closest = np.sort(np.partition(squares, peak)[:, : peak + 1])
    cores, peaks = closest[:, count - 1], closest[:, peak]
    # Single linkage on this distance is DBSCAN at every radius (Campello, Moulavi and Sander, 2013).
    np.maximum(np.maximum(squares, cores, out=squares), cores[:, None], out=squares)
    tree = linkage(squareform(squares, checks=False), "single")

    def parted(limit: float) -> int:
        labels = fcluster(tree, limit, "distance")
        sizes = np.bincount(labels)[np.unique(labels[peaks <= limit])]
        return int(sizes.sum() - sizes.max(initial=0))

    best, most = 1.0, GAIN * parted(1.0)
    for limit in np.quantile(cores, CORE_SHARES):
        if 1e-6 < limit < 1 and (size := parted(limit)) > most:
            best, most = limit, size
    return float(np.sqrt(best))
