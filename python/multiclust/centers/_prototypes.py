"""Centres placed so that the nearest one has the row's label (robust soft LVQ; Seo and Obermayer, 2003)."""

from collections.abc import Callable
from itertools import accumulate, pairwise, starmap

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from multiclust._types import Floats, Labels
from multiclust.centers._engines import kmeans

#: The pull back to a centre's start, which keeps it among its rows.
ANCHOR = 1e-3
#: A soft boundary finds its place, and a sharp one then follows the labels closely.
SHARPNESS = (1.0, 8.0, 64.0)
MAX_ITER = 25
#: Up to this many columns the search takes its steps in whitened ones, and needs far fewer.
MOST_WHITENED = 200


def prototypes(X: Floats, labels: Labels, per_cluster: int, seed: int) -> tuple[Floats, Labels]:
    """Centres, and the label of each in rising order: k-means in each cluster, then tuned."""
    present, sizes = np.unique(labels, return_counts=True)
    X = X[np.argsort(labels, kind="stable")]
    parts = [kmeans(own, per_cluster, max_iter=10, seed=seed) for own in np.split(X, sizes.cumsum()[:-1])]
    counts = [len(part.centers) for part in parts]
    owners, centers = np.repeat(present, counts), np.concatenate([part.centers for part in parts])
    # The unit is the rows' spread about their centres in one column, if single precision can hold that.
    origin = X.mean(axis=0)
    X -= origin
    unit = max(np.sqrt(sum(part.inertia for part in parts) / X.size), np.abs(X).max() / 1e3)
    if not unit:
        return centers, owners
    rows, start = np.ascontiguousarray(X.T / unit, np.float32), (centers - origin) / unit
    spans = (starmap(slice, pairwise(accumulate(lengths, initial=0))) for lengths in (counts, sizes))
    own_blocks = list(zip(*spans, strict=True))
    step = _whitening(rows)

    def loss(flat: Floats, sharpness: float) -> tuple[float, Floats]:
        """The mean of -ln P(the row's label), where centres share a row by exp(-distance²)."""
        drift = step(flat.reshape(start.shape))
        points = start + drift
        pull = (sharpness * points).astype(np.float32) @ rows
        pull -= (0.5 * sharpness * (points**2).sum(axis=1, keepdims=True)).astype(np.float32)
        own = [pull[block].copy() for block in own_blocks]
        total = _to_shares(pull) - sum(map(_to_shares, own))
        for block, shares in zip(own_blocks, own, strict=True):
            pull[block] -= shares
        gradient = (pull @ rows.T - pull.sum(axis=1, keepdims=True) * points) * (sharpness / len(X))
        return total / len(X) + ANCHOR * (drift**2).sum(), step(gradient + 2 * ANCHOR * drift).ravel()

    flat = np.zeros(start.size)
    for sharpness in SHARPNESS:
        flat = minimize(loss, flat, (sharpness,), "L-BFGS-B", jac=True, options={"maxiter": MAX_ITER}).x
    return origin + unit * (start + step(flat.reshape(start.shape))), owners


def _whitening(rows: NDArray[np.float32]) -> Callable[[Floats], Floats]:
    """The symmetric map that evens out the spread of centred rows, which are this array's columns."""
    if len(rows) > MOST_WHITENED:
        return lambda points: points
    variances, axes = np.linalg.eigh((rows @ rows.T).astype(np.float64))
    matrix = axes / np.sqrt(variances / variances.mean() + 0.01) @ axes.T
    return lambda points: points @ matrix


def _to_shares(logits: NDArray[np.float32]) -> float:
    """Turn each column into its softmax, and give the sum of the logarithms of the columns' sums."""
    top = logits.max(axis=0)
    logits -= top
    total = np.exp(np.maximum(logits, -30, out=logits), out=logits).sum(axis=0)
    logits /= total
    return float((top + np.log(total)).sum(dtype=np.float64))
