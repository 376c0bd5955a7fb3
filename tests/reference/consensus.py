"""The objectives of the consensus methods, from their definitions, and labelings to try them on."""

from itertools import product

import numpy as np


def noisy_copies(truth, count, noise, gaps=0.0, seed=0):
    """Labelings that rename the clusters, and relabel a share of the rows at random."""
    rng, n_clusters = np.random.default_rng(seed), truth.max() + 1
    labels = np.empty((len(truth), count), np.int32)
    for column, share in zip(labels.T, np.broadcast_to(noise, count), strict=True):
        wrong = rng.random(len(truth)) < share
        column[:] = rng.permutation(n_clusters)[
            np.where(wrong, rng.integers(n_clusters, size=len(truth)), truth)
        ]
        column[rng.random(len(truth)) < gaps] = -1
    return labels


def incidence(labels):
    return np.column_stack([c == value for c in labels.T for value in np.unique(c[c >= 0])]).astype(float)


def edge_cut(weights, parts):
    return weights[parts[:, None] != parts].sum() / 2


def hyperedge_cut(edges, parts):
    return sum(len(set(parts[edge > 0])) > 1 for edge in edges.T)


def balanced_partitions(count, n_parts):
    for parts in map(np.array, product(range(n_parts), repeat=count)):
        if np.ptp(np.bincount(parts, minlength=n_parts)) <= 1:
            yield parts


def divergence(given, fitted):
    return (given * np.log(np.where(given > 0, given, 1) / fitted) - given + fitted).sum()
