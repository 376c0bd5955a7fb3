"""Sorting the clusters of a result into views by their subspaces."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from multiclust import _core
from multiclust.assignment import Assignment
from multiclust.estimator import Share
from multiclust.estimator.parameters import check_value
from multiclust.model import View
from multiclust.subspace._selection.subsets import (
    Result,
    check_model,
    renumbered,
    sub_assignment,
    unnumbered,
    with_views,
)


def group_views(result: Result, min_similarity: float = 0.5) -> Result:
    """The same clusters, with a view for each group of similar subspaces.

    Groups are joined while the mean Jaccard similarity of their subspaces is at least
    ``min_similarity``; 1 gives a view per subspace. The "best" views of a Model stay as they
    are, after the new ones, because their clusters bound each other.
    """
    check_value("min_similarity", Share, min_similarity)
    if isinstance(result, Assignment):
        groups = _group([cluster.dims for cluster in result.clusters], min_similarity)
        return sub_assignment(result, {f"view_{number}": group for number, group in enumerate(groups, 1)})
    check_model(result)
    loose = with_views(result, [view for view in result.views if view.assignment == "region"])
    clusters = renumbered(loose.views)
    dims = [group.dims for groups in loose._groups.values() for group in groups]
    views = [View([clusters[index] for index in group], "region") for group in _group(dims, min_similarity)]
    views += [unnumbered(view) for view in result.views if view.assignment == "best"]
    return with_views(result, views)


def _group(dims: Sequence[tuple[int, ...]], min_similarity: float) -> list[list[int]]:
    """The positions in each group, in the order of their first cluster."""
    subspaces = sorted(set(dims))
    labels = [0] * len(subspaces)
    if len(subspaces) > 1:
        _core.check_memory(
            8.0 * len(subspaces) ** 2, "comparing all subspaces", "select fewer clusters first"
        )
        flags = np.zeros((len(subspaces), 1 + max(map(max, filter(None, subspaces)))), bool)
        for index, subspace in enumerate(subspaces):
            flags[index, list(subspace)] = True
        labels = fcluster(linkage(flags, "average", "jaccard"), 1 - min_similarity + 1e-12, "distance")
    label_of = dict(zip(subspaces, labels, strict=True))
    groups: dict[int, list[int]] = {}
    for index, subspace in enumerate(dims):
        groups.setdefault(label_of[subspace], []).append(index)
    return list(groups.values())
