"""The default consensus: the mixture where its assumption holds, and else the best normalised cut.

Runs of one algorithm err together: they split a large cluster in similar ways. The mixture takes
such a split for a cluster, and pays for it by joining small ones.
"""

import numpy as np

from multiclust._types import Labels
from multiclust.multisource._consensus.cuts import spectral_labels
from multiclust.multisource._consensus.groupings import agreements
from multiclust.multisource._consensus.linkage import MOST_LINKED, linked
from multiclust.multisource._consensus.mixture import Tally, mixture
from multiclust.multisource._consensus.votes import Votes

#: Independent errors give a `dependence` near 0, and runs of k-means one of 0.1 or more.
MOST_DEPENDENCE = 0.03
#: It is measured in the largest clusters, on this many rows of each.
CHECKED_CLUSTERS, CHECKED_ROWS = 10, 2000


def dependence(votes: Votes, labels: Labels, seed: int) -> float:
    """The mean adjusted Rand index of two clusterings inside a cluster of the consensus."""
    rng, sizes = np.random.default_rng(seed), np.bincount(labels, votes.weights)
    pairs = ~np.eye(len(votes.counts), dtype=bool)
    largest = np.argsort(-sizes, kind="stable")[: min(CHECKED_CLUSTERS, np.count_nonzero(sizes))]
    means = []
    for cluster in largest:
        rows = np.flatnonzero(labels == cluster)
        inside = votes.take(rows)
        if len(rows) > CHECKED_ROWS:
            drawn = rng.choice(rows, CHECKED_ROWS, p=inside.weights / sizes[cluster])
            inside = Votes(votes.codes[drawn], votes.counts, np.ones(CHECKED_ROWS))
        means.append(agreements(inside)[pairs].mean())
    return float(np.average(means, weights=sizes[largest]))


def cohesion(votes: Votes, labels: Labels) -> float:
    """The share of each cluster's similarity that stays inside it, summed: k less the normalised cut."""
    shared, sizes = Tally.of(votes, labels)
    return float(((shared * shared).sum(axis=0)[sizes > 0] / (votes.sizes @ shared)[sizes > 0]).sum())


def automatic(votes: Votes, n_clusters: int, seed: int) -> Labels:
    labels = mixture(votes, n_clusters, seed)
    if len(votes.counts) == 1 or dependence(votes, labels, seed) <= MOST_DEPENDENCE:
        return labels
    rivals = [spectral_labels, linked] if len(votes.owners) <= MOST_LINKED else [spectral_labels]
    results = [labels, *(solve(votes, n_clusters, seed) for solve in rivals)]
    return max(results, key=lambda result: cohesion(votes, result))
