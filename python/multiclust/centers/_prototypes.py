"""Centres placed so that the nearest one has the row's label (robust soft LVQ; Seo and Obermayer, 2003)."""

import numpy as np
from scipy.optimize import minimize

from multiclust._types import Floats, Labels
from multiclust.centers._engines import kmeans

#: The pull back to a centre's start, which keeps it among its rows.
ANCHOR = 1e-4
#: A soft boundary finds its place, and a sharp one then follows the labels closely.
SHARPNESS = (1.0, 8.0)
MAX_ITER = 40


def prototypes(X: Floats, labels: Labels, per_cluster: int, seed: int) -> tuple[Floats, Labels]:
    """Centres, and the label of each in rising order: k-means in each cluster, then tuned."""
    present = np.unique(labels)
    parts = [kmeans(X[labels == label], per_cluster, seed=seed) for label in present]
    owners = np.repeat(present, [len(part.centers) for part in parts])
    centers = np.concatenate([part.centers for part in parts])
    # The unit is the rows' spread about their centres, in one column.
    origin, unit = X.mean(axis=0), np.sqrt(sum(part.inertia for part in parts) / X.size)
    if not unit:
        return centers, owners
    rows, start = np.ascontiguousarray((X - origin).T / unit), (centers - origin) / unit
    foreign = np.where(owners[:, None] == labels, 0.0, -np.inf)

    def loss(flat: Floats, sharpness: float) -> tuple[float, Floats]:
        """The mean of -ln P(the row's label), where centres share a row by exp(-distance²)."""
        points = flat.reshape(start.shape)
        logits = sharpness * (points @ rows - 0.5 * (points**2).sum(axis=1, keepdims=True))
        (every, total), (own, kept) = _softmax(logits), _softmax(logits + foreign)
        pull, drift = (every - own) * (sharpness / len(X)), points - start
        gradient = pull @ rows.T - pull.sum(axis=1, keepdims=True) * points + 2 * ANCHOR * drift
        return float((total - kept).mean() + ANCHOR * (drift**2).sum()), gradient.ravel()

    flat = start.ravel()
    for sharpness in SHARPNESS:
        flat = minimize(loss, flat, (sharpness,), "L-BFGS-B", jac=True, options={"maxiter": MAX_ITER}).x
    return origin + unit * flat.reshape(start.shape), owners


def _softmax(logits: Floats) -> tuple[Floats, Floats]:
    """Each column's shares, and the logarithm of its sum."""
    top = logits.max(axis=0)
    shares = np.exp(np.maximum(logits - top, -60.0))
    total = shares.sum(axis=0)
    return shares / total, top + np.log(total)
