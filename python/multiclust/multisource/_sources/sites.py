"""DBDC's two steps: a site sums up its rows, and a server merges the summaries."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from multiclust import _core
from multiclust._types import Floats, Indices
from multiclust.centers import kmeans, own_distances
from multiclust.estimator import Features, Found
from multiclust.model import View
from multiclust.multisource._sources.radii import parting_factor
from multiclust.subspace._density.radius import knee_radius
from multiclust.subspace._density.regions import EUCLIDEAN, Balls, region_view

LocalModel: TypeAlias = Literal["cores", "kmeans"]

#: A cluster with this share of a site's balls is no fragment.
LARGE_SHARE = 0.05


class Representatives(NamedTuple):
    """All that a site sends: balls that cover its clusters."""

    centers: Floats
    radii: Floats
    #: For each ball, its cluster at the site: 0, 1, ...
    clusters: Indices


def site_radius(site: Features, min_samples: int, seed: int) -> float:
    """The default ``eps``, from one site's rows."""
    radius = knee_radius(site, min_samples, seed)
    return radius * parting_factor([site], [radius], min_samples, seed)


def local_step(
    table: _core.Table, eps: float, min_samples: int, local_model: LocalModel = "cores"
) -> Representatives:
    """Run DBSCAN on one site's rows. Without rows or clusters there is no representative."""
    rows, balls = _core.sources.specific_cores(table, eps, min_samples)
    covers = [(centers, radii) for _, centers, radii in balls]
    if local_model == "kmeans":
        members = (table.gather(rows.rows(index).astype(np.uint32)) for index in range(len(rows)))
        covers = [_centroids(X, centers) for X, (centers, _) in zip(members, covers, strict=True)]
    return Representatives(
        np.concatenate([np.empty((0, table.n_columns)), *(centers for centers, _ in covers)]),
        np.concatenate([np.empty(0), *(radii for _, radii in covers)]),
        np.repeat(np.arange(len(covers)), [len(radii) for _, radii in covers]),
    )


def _centroids(X: Floats, cores: Floats) -> tuple[Floats, Floats]:
    """k-means from the cores, with each centroid's distance to its farthest row."""
    centers, labels, _, _ = kmeans(X, cores)
    farthest = np.zeros(len(centers))
    np.maximum.at(farthest, labels, own_distances(X, centers, labels))
    return centers, np.sqrt(farthest)


def global_radius(sites: Sequence[Representatives], eps: float) -> float:
    """The paper's, which is near twice the local ``eps``; but ``eps`` if that would undo a site's own work.

    In many columns, clusters that a site tells apart are often that close.
    """
    radius = max((float(site.radii.max(initial=eps)) for site in sites), default=eps)
    least = np.inf
    for centers, _, clusters in sites:
        large = np.flatnonzero(np.bincount(clusters) >= LARGE_SHARE * len(clusters))
        for cluster in large[1:]:
            tree = _core.neighbors.Tree(_core.Table(centers[np.isin(clusters, large[large < cluster])]))
            gap = tree.nearest(_core.Table(centers[clusters == cluster]), 1)[0].min()
            least = min(least, float(gap))
    return radius if radius < least else eps


def merge(sites: Sequence[Representatives], global_eps: float) -> list[Balls]:
    """The global clusters, by their smallest centre.

    Local clusters are merged if two of their representatives lie within ``global_eps``.
    """
    sites = [site for site in sites if len(site.radii)]
    if not sites:
        return []
    centers = np.concatenate([site.centers for site in sites])
    radii = np.concatenate([site.radii for site in sites])
    offsets = np.cumsum([0, *(site.clusters.max() + 1 for site in sites)])
    local = np.concatenate([site.clusters + offset for site, offset in zip(sites, offsets, strict=False)])
    chains = _core.density.dbscan(_core.Table(centers), global_eps, 1)[0]
    # Each representative links its local cluster with its chain of close representatives.
    size = offsets[-1] + len(chains)
    links = coo_array((np.ones(len(local)), (local, offsets[-1] + chains.labels())), shape=(size, size))
    labels = connected_components(links, directed=False)[1][local]
    order = np.lexsort((radii, *centers.T[::-1], labels))
    clusters = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    clusters.sort(key=lambda members: centers[members[0]].tolist())
    return [(list(range(centers.shape[1])), centers[members], radii[members]) for members in clusters]


def nearest_ball_view(features: Features, balls: Sequence[Balls]) -> View:
    """A row in some ball joins the cluster of the nearest centre. In many columns, most balls overlap."""
    view = region_view(features, balls)
    return View(view.clusters, bounded="any") if balls else view


def global_step(features: Features, space: Features, balls: Sequence[Balls]) -> Found:
    """Label the rows of ``features`` by balls in the fields of ``space``. The largest cluster comes first."""
    if not balls:
        return Found.nothing(features.n_rows)
    sizes = space.score([nearest_ball_view(space, balls)], EUCLIDEAN).sizes()
    view = nearest_ball_view(space, [balls[index] for index in np.argsort(np.negative(sizes), kind="stable")])
    return Found([view], features.score([view], EUCLIDEAN), EUCLIDEAN)
