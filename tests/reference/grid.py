"""The grid methods' definitions, evaluated over every subspace."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np


def even_codes(X, n_bins):
    """Each value's bin among equal ones over its column's range; -1 for a gap."""
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    edges = [[a + (b - a) * k / n_bins for k in range(n_bins)] + [b] for a, b in zip(low, high, strict=True)]
    return codes_of(X, edges)


def codes_of(X, edges):
    """Each value's bin: from an edge up to the next, and the last including its end."""
    codes = [(x[:, None] >= np.array(own[:-1])).sum(axis=1) - 1 for x, own in zip(X.T, edges, strict=True)]
    return np.array(codes).T


def supports(codes):
    """The rows in every unit that has any. A unit is a tuple of (column, bin) pairs."""
    found = Counter()
    for row in codes.tolist():
        known = [(j, b) for j, b in enumerate(row) if b >= 0]
        found.update(unit for size in range(1, len(known) + 1) for unit in combinations(known, size))
    return found


def subspace(unit):
    return tuple(j for j, _ in unit)


def code_length(values):
    mean = math.ceil(sum(values) / len(values)) if values else 0
    return sum(math.log2(max(abs(v), 1)) for v in [mean, *(v - mean for v in values)])


def mdl_selection(units, support):
    coverage = Counter()
    for unit in units:
        coverage[subspace(unit)] += support[unit]
    values = sorted(coverage.values(), reverse=True)
    lengths = {
        least: code_length([v for v in values if v >= least]) + code_length([v for v in values if v < least])
        for least in values
    }
    least = min(lengths, key=lambda v: (round(lengths[v], 9), v), default=0)
    return {unit for unit in units if coverage[subspace(unit)] >= least}


def clique_units(codes, threshold, prune=False, max_dims=None):
    support, found = supports(codes), set()
    for size in range(1, (max_dims or codes.shape[1]) + 1):
        level = {u for u in support if len(u) == size and support[u] > Fraction(str(threshold)) * len(codes)}
        if prune and size > 1:
            level = mdl_selection({u for u in level if found >= set(combinations(u, size - 1))}, support)
        found |= level
    return found


def maximal(units):
    return {unit for unit in units if not any(set(unit) < set(other) for other in units)}


def components(units):
    """Sets of units connected through faces."""
    left, found = set(units), []
    while left:
        members = [left.pop()]
        for unit in members:
            for axis, step in product(range(len(unit)), (-1, 1)):
                other = (*unit[:axis], (unit[axis][0], unit[axis][1] + step), *unit[axis + 1 :])
                if other in left:
                    left.remove(other)
                    members.append(other)
        found.append(frozenset(members))
    return found


def clusters(codes, groups):
    """Groups of units as a set of (dims, rows)."""

    def cluster(group):
        dims = subspace(next(iter(group)))
        inside = [tuple((j, row[j]) for j in dims) in group for row in codes.tolist()]
        return dims, tuple(np.flatnonzero(inside).tolist())

    return {cluster(group) for group in groups}


def schism_threshold(dims, n_rows, n_columns, n_bins, cap, significance):
    if dims == 1:
        return 1 / n_bins
    margin = math.log(1 / significance) / (2 * n_rows)
    if n_bins**dims < n_rows:
        return min(cap, n_bins**-dims + math.sqrt(margin * n_columns / dims))
    return n_bins**-dims + math.sqrt(margin)


def schism_units(codes, n_bins, cap, significance):
    """The authors' depth-first search."""
    support, found = supports(codes), set()

    def passes(*cells):
        needed = schism_threshold(len(cells), *codes.shape, n_bins, cap, significance)
        return support[tuple(sorted(cells))] >= needed * len(codes) - 1e-9

    def rank(cell):
        pairs = [support[tuple(sorted((cell, other)))] for other in cells if passes(cell, other)]
        return len(pairs), sum(pairs), support[cell,], cell

    def search(prefix, extensions):
        for place, cell in enumerate(extensions):
            found.add(tuple(sorted([*prefix, cell])))
            search(
                [*prefix, cell], [other for other in extensions[place + 1 :] if passes(*prefix, cell, other)]
            )

    cells = [unit[0] for unit in support if len(unit) == 1 and passes(*unit)]
    search([], sorted(cells, key=rank))
    return maximal(found)


def entropy(codes, dims):
    shares = np.unique(codes[:, list(dims)], axis=0, return_counts=True)[1] / len(codes)
    return float(-(shares * np.log2(shares)).sum())


def enclus_scores(codes):
    """Entropy, interest and gain of every subspace of two or more columns."""
    width = codes.shape[1]
    joint = {d: entropy(codes, d) for size in range(1, width + 1) for d in combinations(range(width), size)}
    interest = {dims: sum(joint[j,] for j in dims) - value for dims, value in joint.items()}
    return {
        dims: (joint[dims], value, value - max(interest[part] for part in combinations(dims, len(dims) - 1)))
        for dims, value in interest.items()
        if len(dims) > 1
    }
