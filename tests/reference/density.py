"""Density-based clustering straight from the definitions, on a full matrix of distances."""

import itertools
import math

import numpy as np
from scipy.sparse.csgraph import connected_components


def distances(queries, X):
    """The defined distance: squares added in column order. NaN where a row has a gap."""
    total = np.zeros((len(queries), len(X)))
    for column in range(X.shape[1]):
        total += (queries[:, None, column] - X[None, :, column]) ** 2
    return np.sqrt(total)


def components(near, is_core):
    """The rows of each connected set of cores."""
    cores = np.flatnonzero(is_core)
    count, labels = connected_components(near[np.ix_(cores, cores)])
    return [cores[labels == label] for label in range(count)]


def dbscan(X, eps, min_samples):
    """Each cluster's core rows, and all its rows."""
    near = distances(X, X) <= eps
    found = components(near, near.sum(axis=1) >= min_samples)
    return [(cores, np.flatnonzero(near[cores].any(axis=0))) for cores in found]


def subspaces(n_columns):
    """Every subspace, the largest first."""
    for size in range(n_columns, 0, -1):
        yield from itertools.combinations(range(n_columns), size)


def subclu(X, eps, min_samples):
    """The sorted (dims, rows) of every cluster of every subspace."""
    return sorted(
        (dims, rows.tolist())
        for dims in subspaces(X.shape[1])
        for _, rows in dbscan(X[:, dims], eps, min_samples)
    )


def dusc(X, eps, density_factor, min_samples, min_size, redundancy, kernel):
    """The sorted (dims, rows) of the clusters that are not redundant."""
    found, ranges = [], np.nanmax(X, axis=0) - np.nanmin(X, axis=0)
    for dims in subspaces(X.shape[1]):
        size, apart = len(dims), distances(X[:, dims], X[:, dims])
        near = apart <= eps
        weights, mean = (1, 1) if kernel == "rectangular" else (1 - (apart / eps) ** 2, 2 / (size + 2))
        ball = math.pi ** (size / 2) / math.gamma(size / 2 + 1)
        expected = len(X) * ball * np.prod(eps / np.maximum(ranges[list(dims)], eps))
        density = np.where(near, weights, 0).sum(axis=1)
        for rows in components(near, density >= mean * max(density_factor * expected, min_samples)):
            repeats = redundancy is not None and any(
                set(dims) < set(more) and set(fewer) <= set(rows) and len(fewer) / len(rows) >= redundancy
                for more, fewer in found
            )
            if len(rows) >= min_size and not repeats:
                found.append((dims, rows.tolist()))
    return sorted(found)
