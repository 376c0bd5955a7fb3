"""The random-projection ensemble: Gaussian mixtures in many random subspaces, merged by linkage."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from multiclust import _core
from multiclust._sampling import draw_rows
from multiclust._types import Floats, Labels
from multiclust.centers import Mixture, expect, fit_mixture, kmeans, moments
from multiclust.estimator import Bounds, Count, Estimator, Features, Found, Runs
from multiclust.multisource._consensus.linkage import cut_after
from multiclust.multisource._spaces import as_found, comparable, draw, ensemble_rows

#: The most rows that are linked. The others join clusters as the held-out ones do.
LINKED_ROWS = 2000
#: The components of each mixture when the number of clusters is not given.
DEFAULT_COMPONENTS = 8


class Run(NamedTuple):
    """A projection, with a column for each dimension, and the mixture that was fitted in it."""

    projection: Floats
    mixture: Mixture


def posteriors(runs: list[Run], centred: Floats) -> Floats:
    """Z such that Z Zᵀ is the chance that two rows share a component, averaged over the runs."""
    projected = centred @ np.hstack([run.projection for run in runs])
    parts = zip(np.hsplit(projected, len(runs)), runs, strict=True)
    return np.asarray(np.hstack([expect(part, run.mixture)[0] for part, run in parts]) / np.sqrt(len(runs)))


def link(factors: Floats, n_clusters: int | None, linkage: str, held_out: float) -> Labels:
    """Merge rows by their similarity Z Zᵀ. Those least like any other are held out, with label -1."""
    similarity = factors @ factors.T
    np.fill_diagonal(similarity, 0)
    count = max(len(factors) - int(held_out * len(factors)), n_clusters or 1)
    kept = np.sort(np.argsort(-similarity.max(axis=1), kind="stable")[:count])
    labels = np.full(len(factors), -1, np.int32)
    labels[kept] = 0
    if len(kept) > 1:
        distances = np.maximum(1 - squareform(similarity[np.ix_(kept, kept)], checks=False), 0)
        tree = hierarchy.linkage(distances, linkage)
        if n_clusters is None:
            n_clusters = len(tree) + 1 - int(np.diff(tree[:, 2], prepend=tree[0, 2]).argmax())
        labels[kept] = cut_after(tree, min(n_clusters, len(np.unique(factors[kept], axis=0))))
    return labels


class RandomProjectionEnsemble(Estimator):
    """Use for many columns, where one mixture cannot be fitted and one projection is a lottery.

    Fern and Brodley (2003). Each run fits a Gaussian mixture in a random projection. Two rows are
    as similar as they are likely to share a component, and linkage merges them. The model is a
    surrogate, and a long table is fitted on a sample.

    Parameters
    ----------
    n_clusters : int, optional
        Also the components of each mixture. With None these are 8, and merging stops before the
        sharpest drop in similarity; ``n_clusters_`` shows the result.
    n_runs : int
    n_dims : int
        The dimensions of a projection; at most the number of columns.
    linkage : {"average", "complete"}
        The paper's is "complete", whose last merges are arbitrary when many similarities are near 0.
    held_out : float
        The share of the rows, those least like any other, that is not merged. Each then joins
        the cluster to which its mean similarity is highest.
    """

    n_clusters: Count | None = 8
    n_runs: Runs = 30
    n_dims: Count = 5
    linkage: Literal["average", "complete"] = "average"
    held_out: Annotated[float, Bounds(0, 1)] = 0.1

    def _run(self, centred: Floats, rng: np.random.Generator) -> Run:
        projection = rng.standard_normal((centred.shape[1], min(self.n_dims, centred.shape[1])))
        projection /= np.linalg.norm(projection, axis=0)
        projected = centred @ projection
        start = kmeans(projected, self.n_clusters or DEFAULT_COMPONENTS, seed=int(rng.integers(2**63)))
        return Run(projection, fit_mixture(projected, start.labels).mixture)

    def _fit(self, features: Features) -> Found:
        seed = self._seed()
        rng = np.random.default_rng(seed)
        count = self.n_clusters or DEFAULT_COMPONENTS
        [sample] = draw([features], ensemble_rows(count), rng)
        if self.scale is None:
            [sample] = comparable([sample], count, rng)
        centred = sample.matrix()
        centred -= centred.mean(axis=0)
        _core.check_memory(
            24.0 * len(centred) * min(count, len(centred)) * self.n_runs, "the ensemble", "lower n_clusters"
        )
        factors = posteriors([self._run(centred, rng) for _ in range(self.n_runs)], centred)
        labels = np.full(len(factors), -1, np.int32)
        rows = draw_rows(len(factors), max(LINKED_ROWS, 2 * count), rng)
        labels[rows] = link(factors[rows], self.n_clusters, self.linkage, self.held_out)
        closest = (factors @ moments(factors, labels, diagonal=True).means.T).argmax(axis=1)
        labels[labels < 0] = closest[labels < 0]
        found = as_found(features, sample, labels, self.n_clusters, seed)
        self.n_clusters_ = len(found.rows)
        return found
