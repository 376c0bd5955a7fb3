"""The methods on several sources, straight from their definitions."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def density_clusters(near, min_samples):
    """DBSCAN on a matrix that says which rows are neighbours: the cores, and the clusters' rows."""
    core = near.sum(axis=1) >= min_samples
    count, labels = connected_components(near[core][:, core])
    reached = (near[core][labels == label].any(axis=0) for label in range(count))
    return core, sorted(np.flatnonzero(rows).tolist() for rows in reached)


def multi_view_dbscan(sources, radii, min_samples, combine):
    near = np.array([cdist(X, X) <= eps for X, eps in zip(sources, radii, strict=True)])
    return density_clusters(near.any(axis=0) if combine == "union" else near.all(axis=0), min_samples)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def bipartite_embedding(first, second, count):
    product = first @ second
    left, values, right = np.linalg.svd(product / np.sqrt(np.outer(product.sum(1), product.sum(0))))
    return (unit(left[:, :count]) + unit(right[:count].T)) / 2, values


def walk_embedding(graphs, weights, count):
    """Zhou and Burges's mixture of walks, without the short cut for undirected graphs."""
    stays = [weight * graph.sum(1) / graph.sum() for graph, weight in zip(graphs, weights, strict=True)]
    stationary = sum(stays)
    walk = sum((s / stationary / g.sum(1))[:, None] * g for s, g in zip(stays, graphs, strict=True))
    flows = stationary[:, None] * walk
    values, vectors = np.linalg.eigh((flows + flows.T) / 2 / np.sqrt(np.outer(stationary, stationary)))
    return unit(vectors[:, ::-1][:, :count]), values[::-1]


def fuzzy_c_means_step(X, centers, fuzzifier):
    shares = cdist(X, centers, "sqeuclidean") ** (-1 / (fuzzifier - 1))
    pulls = (shares / shares.sum(axis=1, keepdims=True)) ** fuzzifier
    return pulls.T @ X / pulls.sum(axis=0)[:, None]


def documents(rng, n_rows=150):
    """Word counts of three topics in two vocabularies, in texts of very different lengths."""
    topics = np.arange(n_rows) % 3
    rates = [rng.dirichlet(np.full(width, 0.1), 3)[topics] for width in (80, 120)]
    return [csr_array(rng.poisson(r * rng.uniform(5, 40, (n_rows, 1))).astype(float)) for r in rates], topics
