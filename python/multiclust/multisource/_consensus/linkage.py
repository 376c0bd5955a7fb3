"""Evidence accumulation (Fred and Jain, 2005), merging the base clusters in place of the rows."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

from multiclust import _core
from multiclust._types import Floats, Indices, Labels
from multiclust.multisource._consensus.cuts import strongest
from multiclust.multisource._consensus.votes import Votes

#: With more base clusters than this, linkage runs only when it is asked for by name.
MOST_LINKED = 3000


def cut_after(tree: Floats, n_clusters: int) -> Indices:
    """The clusters of a linkage tree by the order of its merges, since their heights may tie."""
    ranked = np.c_[tree[:, :2], np.arange(len(tree)), tree[:, 3]]
    return np.asarray(fcluster(ranked, len(tree) - n_clusters + 0.5, "distance") - 1, np.int64)


def linked(votes: Votes, n_clusters: int, seed: int) -> Labels:
    """Average linkage by the cosine of two base clusters' mean votes; rows then join groups as in MCLA."""
    if (count := len(votes.owners)) == 1:
        return np.zeros(len(votes), np.int32)
    _core.check_memory(32.0 * count**2, f"linking {count:,} base clusters", "choose another method")
    profiles = normalize(votes.overlaps())
    distances = np.maximum(1 - squareform((profiles @ profiles.T).toarray(), checks=False), 0)
    return strongest(votes, cut_after(linkage(distances, "average"), n_clusters))
