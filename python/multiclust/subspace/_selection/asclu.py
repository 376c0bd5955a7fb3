"""ASCLU: OSCLU's clusters that are also new beside a known clustering."""

from collections.abc import Sequence

import numpy as np

from multiclust.assignment import Assignment, Group
from multiclust.metrics._tables import overlaps
from multiclust.subspace._selection.osclu import OSCLU

#: A candidate lends its columns to a known cluster if their memberships correlate this much,
_LEAST_CORRELATION = 0.3
#: and if that is this share of the best candidate's correlation.
_NEAR_BEST = 0.85


class ASCLU(OSCLU):
    """Use it to find the subspace clusters that a known clustering, ``y``, does not explain.

    It is OSCLU over the candidates that have enough rows outside the known clusters of similar
    subspaces. ``y`` is an Assignment, a Model or labels. Labels name no columns, so each of
    their clusters takes those of the candidates that match it best; see ``known_``. Without
    ``y`` it is OSCLU. Günnemann, Färber, Müller and Seidl, 2010.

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

    _takes_given = True

    def _choose(self, candidates: Assignment, known: Assignment | None) -> Sequence[int]:
        self.known_ = None if known is None else _with_dims(known, candidates)
        return super()._choose(candidates, self.known_)


def _with_dims(known: Assignment, candidates: Assignment) -> Assignment:
    """The known clusters, with their columns as positions among those of the candidates."""
    position = {name: index for index, name in enumerate(candidates._columns)}
    common = overlaps(known._rows, candidates._rows) / known.n_rows
    shares = np.array(candidates._rows.sizes()) / known.n_rows
    groups: dict[str, list[Group]] = {view: [] for view in known.views}
    for index, cluster in enumerate(known.clusters):
        dims = set(cluster.dims)
        if known._columns and position.keys() >= set(cluster.columns):
            dims = {position[name] for name in cluster.columns}
        if position and max(dims, default=0) >= len(position):
            raise ValueError(
                f"y has a cluster in column {max(dims)}, but the table has {len(position)} columns"
            )
        if not dims:
            share = cluster.size / known.n_rows
            spread = np.sqrt(share * (1 - share) * shares * (1 - shares))
            correlation = (common[[index]].toarray()[0] - share * shares) / np.where(spread, spread, np.inf)
            least = max(_LEAST_CORRELATION, _NEAR_BEST * correlation.max(initial=0))
            matches = np.flatnonzero(correlation >= least)
            dims = {dim for match in matches for dim in candidates.clusters[match].dims or (0,)}
        groups[cluster.view].append(Group(cluster.name, tuple(sorted(dims))))
    return Assignment(known._rows, groups, candidates._columns)
