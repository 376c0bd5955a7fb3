"""Orthogonal clustering: cluster, remove what the clusters explain, and cluster what is left."""

from dataclasses import replace
from operator import itemgetter
from typing import Annotated, Any, Literal

import numpy as np

from multiclust import _core
from multiclust._linalg import NEGLIGIBLE, principal_axes
from multiclust._types import Floats
from multiclust.alternative._axes import SEARCH_AXES, add_axes
from multiclust.alternative._sampling import draw_seed
from multiclust.alternative._several.base import SeveralViews, ViewCount, gather
from multiclust.alternative._several.dependence import independent_blocks
from multiclust.alternative._several.residual import Residual
from multiclust.alternative._several.sample import Sample, search_rows
from multiclust.alternative._several.subspaces import Subspace
from multiclust.alternative._transform import Transforming
from multiclust.centers import kmeans
from multiclust.estimator import Bounds, Features, Found, Runs
from multiclust.estimator.wrapping import run_clusterer

#: The most rounds of k-means on all rows, after those on the sample.
FINISHING_ROUNDS = 20
#: It has settled when the centres' squared moves sum to this share of their squared lengths.
SETTLED = 1e-2
FEWEST_AXES = 8
#: How many groups of components are tried, and on how many rows for each cluster at most.
GROUPS, START_ROWS = 4, 250
#: Clusters in all components may mix views, so they count with this share of the bits that they save.
MIXED = 0.5
#: Clusters that save this many bits per row need no second look.
CLEAR = 1.0
MOST_VIEWS = 32
#: The bits per row that a further view must save. Slices of an even spread save none.
LEAST_SAVING = 0.1


class OrthogonalClustering(SeveralViews, Transforming):
    """Use to peel views off one by one, from the strongest down, with any clusterer.

    By Cui, Fern and Dy (2007). Each view clusters the leading principal components of what the
    earlier ones left. ``transform`` gives, view after view, the coordinates in the span of each
    view's cluster means. ``n_views_`` is the number of views found.

    Parameters
    ----------
    n_clusters : int or list of int
        The clusters of each view, in the order in which they are found.
    n_views : int or "auto", optional
        The number of views, if ``n_clusters`` is an integer; by default two. With "auto", views
        are added until what is left shows no clusters, up to 32.
    variant : {2, 1}
        2 removes from all rows the span of the cluster means. 1 removes from each row only the
        direction of its own cluster's mean.
    clusterer : estimator, optional
        Clusters each view, with its own number of clusters. By default k-means.
    explained_variance : float, optional
        The share of the remaining variance that the components hold; the paper has 0.9. By
        default there is a component for each cluster of all views, and at least 8; k-means then
        takes only a group of dependent ones if its clusters are clearer there.
    n_init : int
        The starts of the default k-means in each view.
    """

    n_views: ViewCount | Literal["auto"] | None = None
    variant: Literal[2, 1] = 2
    clusterer: Any = None
    explained_variance: Annotated[float, Bounds(0, 1, "(]")] | None = None
    n_init: Runs = 10

    def _n_axes(self) -> int:
        return max(FEWEST_AXES, sum(self._counts()))

    def _components(self, rows: Floats, sample: Sample, rng: np.random.Generator) -> Floats:
        """The axes to cluster on; none if only rounding error is left."""
        least = NEGLIGIBLE * sample.variances[0]
        if self.explained_variance is None:
            axes, variances = principal_axes(rows @ sample.axes.T, self._n_axes(), rng)
            return np.asarray(axes[variances > least] @ sample.axes)
        axes, variances = principal_axes(rows, rows.shape[1], rng)
        count = np.searchsorted(np.cumsum(variances), self.explained_variance * variances.sum()) + 1
        return np.asarray(axes[:count][variances[:count] > least])

    def _start(self, scores: Floats, count: int, seed: int) -> tuple[list[int], Floats]:
        """The components to use, and k-means' centres in them.

        On all components, k-means mixes views that are about as strong as each other. So groups of
        dependent components are tried too, and one is taken if its clusters are clearer.
        """
        every = list(range(scores.shape[1]))
        if self.explained_variance is not None:
            return every, kmeans(scores, count, n_init=self.n_init, seed=seed).centers
        scores = np.asfortranarray(scores[:: 1 + len(scores) // (START_ROWS * count)])

        def run(group: list[int], n_init: int, seed: int) -> tuple[float, list[int], Floats]:
            own = _core.Table(scores, group)
            centers, labels, *_ = kmeans(own, count, n_init=n_init, tol=1e-2, seed=seed)
            _, bits = Subspace.of(own, labels, centers[:0]).telling(scores[:, group])
            return min(bits, bits * MIXED) if group == every else bits, group, centers

        blocks = [list(block) for block in independent_blocks(scores)[:GROUPS] if len(block) < len(every)]
        runs = [run(group, self.n_init if len(group) > 1 else 1, seed) for group in [every, *blocks]]
        bits, group, _ = max(runs, key=itemgetter(0))
        if bits < CLEAR and len(group) > 1:
            # The start with the least inertia need not be the clearest.
            runs += [run(group, 1, seed // 2 + trial) for trial in range(self.n_init)]
        return max(runs, key=itemgetter(0))[1:]

    def _kmeans(self, residual: Residual, axes: Floats, count: int, seed: int) -> tuple[Found, Subspace]:
        """The starts run on the sample, and the best goes on with all rows."""
        scores = residual.rows @ axes.T
        group, centers = self._start(scores, count, seed)
        axes = axes[group]
        centers = kmeans(_core.Table(scores, group), centers).centers @ axes
        for _ in range(FINISHING_ROUNDS):
            found = residual.view(centers)
            clusters = residual.clusters(found.rows.labels())
            before, centers = centers, clusters.means @ axes.T @ axes
            if len(before) == len(centers) and ((centers - before) ** 2).sum() <= SETTLED * (before**2).sum():
                break
        return found, clusters

    def _fit(self, features: Features) -> Found:
        rng, automatic = np.random.default_rng(self._seed()), self.n_views == "auto"
        counts = self._counts(None if self.n_views == "auto" else self.n_views)
        if automatic and not np.ndim(self.n_clusters):
            counts = counts[:1] * min(features.n_features, MOST_VIEWS)
        sample = Sample.draw(
            features, search_rows(self._counts()), min(2 * sum(counts), max(SEARCH_AXES, sum(counts))), rng
        )
        none = sample.axes[:0]
        residual = Residual(features, sample.mean, none.T, none, sample.centered)
        if self.clusterer is not None:
            whole = Subspace.of(features.table, np.zeros(features.n_rows, np.int32), none)
            residual = residual.moved(whole.origin - sample.mean)
        results, names = list[Found](), []
        for number, count in enumerate(counts, 1):
            name, axes = f"view_{number}", self._components(residual.rows, sample, rng)
            if not len(axes):
                break
            if self.clusterer is None:
                found, clusters = self._kmeans(residual, axes, count, draw_seed(rng))
                if not results:
                    # The first view's means give that of all rows, which spares a pass over them.
                    residual = residual.moved(clusters.origin)
                    clusters = replace(clusters, means=clusters.means - clusters.origin)
            else:
                inputs = add_axes(
                    residual.fields, f"{name} component", residual.weights(axes), residual.origin
                )
                space = residual.fields.evaluate(inputs)
                found = run_clusterer(self.clusterer, space, seed=draw_seed(rng), n_views=len(counts))
                if not any(found.rows.sizes()):
                    break
                clusters = residual.clusters(found.rows.labels())
            telling, bits = clusters.telling(residual.rows)
            if automatic and results and bits <= LEAST_SAVING:
                break
            results.append(found)
            names += add_axes(residual.fields, f"{name} axis", residual.weights(telling), residual.origin)
            if not len(telling) or number == len(counts):
                break
            residual = (
                residual.outside(telling)
                if self.variant == 2
                else residual.across(clusters.means, name, sample)
            )
        self.n_views_ = len(results)
        self._keep_space(features, names)
        if self.clusterer is not None:
            counts = [0] * len(counts)
        return gather(features, sample, results, () if automatic else counts)
