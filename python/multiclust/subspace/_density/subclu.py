"""SUBCLU."""

from multiclust.estimator import Features, Found
from multiclust.subspace._density.search import SubspaceSearch


class SUBCLU(SubspaceSearch):
    """Clusters of any shape in every subspace, where one density suits them all.

    The result is DBSCAN's in each set of columns (Kailing, Kriegel and Kröger, 2004), so a cluster
    in s columns recurs in 2^s - 1 subspaces.

    Parameters
    ----------
    eps : float, optional
        The Euclidean radius, the same in all subspaces. By default the one whose condensed clusters
        describe a sample best, shown as ``eps_``. Columns in unlike units are then standardised,
        and a long table is searched on a sample, whose regions the other rows join.
    min_samples : int, optional
        The rows within ``eps`` that make a row core, itself included (minPts). By default 3% of
        the rows, and at least 5.
    max_dims : int, optional
        The most columns of a cluster. Without ``eps``, a search that grows too large ends after a
        whole level, which ``max_dims_`` and a note show. Beyond it, only the subspaces in which
        `FIRES` would merge base clusters are searched.
    max_subspaces : int
        A search that would visit more is refused.
    condense : bool, optional
        Report at most 20 clusters, without their projections and slices. By default only if
        ``eps`` is not given.
    """

    condense: bool | None = None

    def _fit(self, features: Features) -> Found:
        return self._cluster(features, self.condense)
