"""OSCLU: the clusters that each add rows to those of similar subspaces."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from multiclust import _core
from multiclust.assignment import Assignment
from multiclust.estimator import Bounds
from multiclust.subspace._selection.base import Selector, preference, widths

Fraction: TypeAlias = Annotated[float, Bounds(0, 1, "(]")]


class OSCLU(Selector):
    """Use it to drop redundant clusters, yet keep every different view of the same rows.

    A cluster is kept if enough of its rows are in no kept cluster of a similar subspace.
    Candidates are tried by falling interest: their rows times a power of their number of
    columns. Günnemann, Müller, Färber and Seidl, 2009.

    Parameters
    ----------
    candidates : estimator, optional
        The method, ours or scikit-learn's, whose clusters are chosen from. By default FIRES.
    min_new_rows : float
        The paper's α: the least share of a cluster's rows that must be new.
    min_shared_dims : float
        The paper's β: a subspace is similar to a cluster's if it has this share of its columns.
    dims_exponent : float
        How much a cluster with more columns is preferred.
    """

    min_new_rows: Fraction = 0.5
    min_shared_dims: Fraction = 0.5
    dims_exponent: Annotated[float, Bounds(0, 20, "[]")] = 2.0

    def _choose(self, candidates: Assignment, known: Assignment | None) -> Sequence[int]:
        known = Assignment.from_clusters([], candidates.n_rows) if known is None else known
        sizes = np.array(candidates._rows.sizes())
        order = preference(candidates, sizes * widths(candidates) ** self.dims_exponent)
        # Clusters whose columns are not known share one subspace.
        dims = [candidates.clusters[index].dims or (0,) for index in order]
        picks = _core.selection.orthogonal(
            candidates._rows.select(order),
            dims,
            known._rows,
            [cluster.dims for cluster in known.clusters],
            self.min_new_rows,
            self.min_shared_dims,
        )
        return [order[index] for index in picks]
