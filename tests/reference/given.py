"""Plain twins of the methods that take a known clustering."""

from itertools import combinations

import numpy as np


def labels_of(groups, n_rows):
    labels = np.empty(n_rows, int)
    for label, rows in enumerate(sorted(groups, key=min)):
        labels[rows] = label
    return labels


def agglomerate(n_rows, n_clusters, choose):
    groups = [[row] for row in range(n_rows)]
    while len(groups) > n_clusters:
        one, other = choose(list(combinations(groups, 2)))
        groups = [group for group in groups if group not in (one, other)] + [one + other]
    return labels_of(groups, n_rows)


def coala(distances, labelings, threshold, n_clusters):
    def linkage(pair):
        return distances[np.ix_(*pair)].mean()

    def allowed(pair):
        return all(set(z[pair[0]]) & set(z[pair[1]]) <= {-1} for z in labelings)

    def choose(pairs):
        closest, novel = min(pairs, key=linkage), min(filter(allowed, pairs), key=linkage, default=None)
        return closest if novel is None or linkage(closest) < threshold * linkage(novel) else novel

    return agglomerate(len(distances), n_clusters, choose)


def merge_by_gain(gains, n_clusters):
    return agglomerate(
        len(gains), n_clusters, lambda pairs: max(pairs, key=lambda p: gains[np.ix_(*p)].sum())
    )


def within(matrix, labels):
    masks = [labels == label for label in np.unique(labels)]
    return sum(matrix[np.ix_(mask, mask)].sum() / mask.sum() for mask in masks)


def foreign_scatter(X, given, keep=()):
    """Qi and Davidson's matrix, row by row."""
    means = {label: X[given == label].mean(axis=0) for label in set(given) - {-1}}
    total = np.zeros((X.shape[1],) * 2)
    for x, own in zip(X[given >= 0], given[given >= 0], strict=True):
        for label in [own] if own in keep else set(means) - {own, *keep}:
            total += np.outer(x - means[label], x - means[label])
    return total / (given >= 0).sum()


def bernoulli_step(X, shares):
    chances = (shares @ X + 1) / (shares.sum(axis=1, keepdims=True) + 2)
    joint = shares.mean(axis=1)[:, None] * np.where(X, chances[:, None], 1 - chances[:, None]).prod(axis=2)
    return joint / joint.sum(axis=0)
