"""PreDeCon, 4C and FIRES from their definitions, with a table of all distances."""

from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components


def expand(close, min_samples, allowed=True):
    """The clusters as sets of rows. A border row is in each cluster that reaches it."""
    cores = np.flatnonzero((close.sum(axis=1) >= min_samples) & allowed)
    count, labels = connected_components(close[np.ix_(cores, cores)])
    return [set(np.flatnonzero(close[cores[labels == c]].any(axis=0) & allowed)) for c in range(count)]


def _weighted(X, eps, min_samples, max_dims, learn):
    squared, dims = np.zeros((len(X), len(X))), np.zeros(len(X))
    for row, offsets in enumerate(X - X[:, None]):
        axes, weights, dims[row] = learn(offsets[np.sqrt((offsets**2).sum(axis=1)) <= eps])
        squared[row] = (offsets @ axes) ** 2 @ weights
    return expand(np.sqrt(np.maximum(squared, squared.T)) <= eps, min_samples, dims <= max_dims)


def predecon(X, eps, min_samples, max_dims, max_variance, penalty):
    def learn(offsets):
        preferred = (offsets**2).mean(axis=0) <= max_variance
        return np.eye(X.shape[1]), np.where(preferred, penalty, 1), preferred.sum()

    return _weighted(X, eps, min_samples, max_dims, learn)


def fourc(X, eps, min_samples, max_dims, min_strength, penalty):
    def learn(offsets):
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(offsets.T, bias=True)))
        strong = variances >= min_strength * variances[-1]
        return axes, np.where(strong, 1, penalty), strong.sum()

    return _weighted(X, eps, min_samples, max_dims, learn)


def _dbscan(X, eps, min_samples):
    return expand(np.linalg.norm(X - X[:, None], axis=2) <= eps, min_samples)


def fires(X, eps, min_samples, base_eps, base_min_samples, n_similar, min_shared):
    """The distinct clusters, as (rows, dims)."""
    bases = [
        (dim, rows)
        for dim in range(X.shape[1])
        for rows in sorted(
            _dbscan(X[:, [dim]], base_eps, base_min_samples), key=lambda r: sorted(X[list(r), dim])
        )
    ]
    mean = np.mean([len(rows) for _, rows in bases] or [0])
    bases = [base for base in bases if len(base[1]) >= 0.25 * mean]

    def common(*members):
        return set.intersection(*(bases[member][1] for member in members))

    def similar(own):
        others = [other for other in range(len(bases)) if other != own]
        return sorted(others, key=lambda other: (-len(common(own, other)), len(common(other))))

    count = 1
    while count < len(bases):
        count = len(bases)
        for own, (dim, rows) in enumerate(bases[:]):
            inside = common(own, similar(own)[0])
            if min(len(inside), len(rows - inside)) >= 2 / 3 * mean:
                bases[own] = (dim, inside)
                bases.append((dim, rows - inside))

    nearest = [set(similar(own)[:n_similar]) for own in range(len(bases))]
    partners = [
        {x for x, k in enumerate(nearest) if x != c and len(k & own) >= min_shared}
        for c, own in enumerate(nearest)
    ]

    def score(merger):
        return len(common(*merger)) * len(merger) ** 2

    clusters = set()
    for a, b in combinations(range(len(bases)), 2):
        if a in partners[b]:
            merger = partners[a] | partners[b]
            while len(merger) > 1:
                worst = max(sorted(merger), key=lambda member: score(merger - {member}))
                if not score(merger - {worst}):
                    worst = min(sorted(merger), key=lambda m: sum(len(common(m, x)) for x in merger - {m}))
                elif score(merger - {worst}) <= score(merger):
                    break
                merger = merger - {worst}
            dims = sorted({bases[member][0] for member in merger})
            rows = np.array(sorted(set.union(*(bases[member][1] for member in merger))))
            found = _dbscan(X[np.ix_(rows, dims)], eps * len(X) / len(X) ** (1 / len(dims)), min_samples)
            clusters |= {(frozenset(rows[list(members)]), tuple(dims)) for members in found}
    return clusters
