"""Measures of a clustering against the truth, each as ``f(true, found)``.

Either side is an Assignment, an array of labels, or a column of labels per view. A negative label
is noise, and noise is no cluster. If either side does not know its clusters' columns, as labels
do not, rows alone are compared. ``ce``, ``rnia`` and ``entropy`` are errors: 0 is best.
"""

from multiclust.metrics._classes import accuracy, entropy
from multiclust.metrics._evaluate import evaluate
from multiclust.metrics._geometry import adco, dq, dunn
from multiclust.metrics._labelings import anmi, cluster_counts_match, hsic, labelings_matrix, labelings_score
from multiclust.metrics._pairs import PairCounts, jaccard_dissimilarity, pair_counts, rand_dissimilarity
from multiclust.metrics._subspace import ce, coverage, e4sc, f1, f1_precision, f1_recall, rnia
from multiclust.metrics._truth import read_truth

__all__ = [
    "PairCounts",
    "accuracy",
    "adco",
    "anmi",
    "ce",
    "cluster_counts_match",
    "coverage",
    "dq",
    "dunn",
    "e4sc",
    "entropy",
    "evaluate",
    "f1",
    "f1_precision",
    "f1_recall",
    "hsic",
    "jaccard_dissimilarity",
    "labelings_matrix",
    "labelings_score",
    "pair_counts",
    "rand_dissimilarity",
    "read_truth",
    "rnia",
]
