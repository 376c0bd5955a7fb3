"""The neighbourhood engine: DBSCAN, the scorer's index, SUBCLU and INSCY."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from sklearn import cluster

import multiclust as mc
from benches.harness import Case, Timed
from benches.peers import elki
from multiclust._types import Floats
from multiclust.datasets import make_subspace_clusters
from multiclust.neighbors import Index
from multiclust.subspace import DBSCAN, INSCY, SUBCLU
from tests import opensubspace

#: What the authors of GPU-INSCY report for pendigits. It is not measured here.
PUBLISHED_GPU_SECONDS = 3.04


def blobs(n_rows: int, n_columns: int) -> Floats:
    """Twenty Gaussians in the unit cube, and a tenth of uniform noise."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.1, 0.9, (20, n_columns))[rng.integers(20, size=n_rows)]
    X += rng.normal(0, 0.02, X.shape)
    X[: n_rows // 10] = rng.random((n_rows // 10, n_columns))
    return rng.permutation(X)


def describe_labels(labels: Any) -> str:
    return f"{labels.max() + 1} clusters, {np.count_nonzero(labels < 0):,} noise rows"


def describe_clusters(method: Any) -> str:
    clusters = method.assignment_.clusters
    return f"{len(clusters):,} clusters, in up to {max((len(c.dims) for c in clusters), default=0)} columns"


def dbscan_case(n_rows: int, n_columns: int, eps: float) -> Case:
    X = blobs(n_rows, n_columns)

    def peer() -> Any:
        import dbscan

        return dbscan.DBSCAN(X, eps, 20)[0]

    name = f"DBSCAN, {n_rows:,} x {n_columns}"
    return Case(name, lambda: DBSCAN(eps, 20).fit(X).labels_, {"dbscan": peer}, 2, describe_labels)


def wide_case(n_rows: int, n_columns: int, planted: bool) -> Case:
    """With clusters in a few columns, boxes prune nothing. The radius then makes half the rows core."""
    X = make_subspace_clusters(n_rows, n_columns)[0] if planted else blobs(n_rows, n_columns)
    eps = float(np.median(Index(X).nearest(20, X[:200]).distances[:, -1])) * (1 if planted else 1.1)
    peers = {"scikit-learn": lambda: cluster.DBSCAN(eps, min_samples=20, n_jobs=-1).fit_predict(X)}
    name = f"DBSCAN, {n_rows:,} x {n_columns}, {'subspace clusters' if planted else 'blobs'}"
    return Case(name, lambda: DBSCAN(eps, 20).fit(X).labels_, peers, 2, describe_labels)


def duplicates_case(n_rows: int) -> Case:
    X = np.random.default_rng(0).random((n_rows, 1))
    X[: n_rows * 3 // 5] = 0.5
    name = f"DBSCAN, {n_rows:,} values of which 60% are equal"
    return Case(name, lambda: DBSCAN(1e-4, 20).fit(X).labels_, quality=describe_labels)


def region_case(n_rows: int, n_centers: int) -> Case:
    X, dims, radius = blobs(n_rows, 6), [0, 2, 5], 0.01
    centers = X[:n_centers, dims] + radius / 2
    labels = cKDTree(centers[:20]).query(centers)[1]
    clusters = [mc.Cluster(dims, centers[labels == label], radii=radius) for label in range(20)]
    model = mc.Model([mc.View(clusters, "region")], [f"x{column}" for column in range(6)], "euclidean")
    tree, queries = cKDTree(centers), X[:, dims]

    def peer() -> Any:
        return tree.query(queries, distance_upper_bound=radius, workers=-1)[0] <= radius

    return Case(
        f"regions of {n_centers:,} centres in 3 of 6 columns, {n_rows:,} rows",
        lambda: model.labels(X) >= 0,
        {"cKDTree.query": peer},
        3,
        lambda inside: f"{np.count_nonzero(inside):,} rows inside",
    )


def subclu_case(n_rows: int, with_peer: bool) -> Case:
    X, least = make_subspace_clusters(n_rows, 10)[0], n_rows // 20
    flags = f"-subclu.epsilon 0.02 -subclu.minpts {least}"
    peers = {"ELKI": lambda: elki.run(X, "subspace.SUBCLU", flags)} if with_peer else {}
    return Case(f"SUBCLU, {n_rows:,} x 10", lambda: SUBCLU(0.02, least).fit(X), peers, 200, describe_clusters)


def inscy_case(step: int) -> Case:
    X = opensubspace.load("pendigits")[0][:, ::step]
    method = INSCY(0.01, 8, density_factor=1, min_size=round(0.05 * len(X)), redundancy=1, scale="minmax")
    peers = {"GPU-INSCY (published)": lambda: Timed(PUBLISHED_GPU_SECONDS)}
    return Case(f"INSCY, pendigits, {X.shape[1]} columns", lambda: method.fit(X), peers, 1, describe_clusters)


def cases(quick: bool) -> Iterator[Case]:
    shrink = 50 if quick else 1
    yield dbscan_case(1_000_000 // shrink, 2, 0.002)
    yield dbscan_case(200_000 // shrink, 4, 0.015)
    yield dbscan_case(200_000 // shrink, 5, 0.025)
    for n_rows, n_columns in (50_000, 20), (30_000, 50), (20_000, 200):
        yield wide_case(n_rows // shrink, n_columns, planted=False)
        yield wide_case(n_rows // shrink, n_columns, planted=True)
    yield duplicates_case(1_000_000 // shrink)
    yield region_case(1_000_000 // shrink, 50_000 // shrink)
    yield subclu_case(500 if quick else 5000, with_peer=True)
    yield subclu_case(1_000_000 // shrink, with_peer=False)
    yield inscy_case(4 if quick else 1)
