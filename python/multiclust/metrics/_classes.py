"""The measures that read the truth as one class per row.

In each true view a row's class is the first cluster that holds it, and noise is one more class.
"""

import math
import warnings

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from multiclust import _core
from multiclust._types import Floats, Indices, Labels
from multiclust.assignment import Assignment
from multiclust.metrics._tables import Clustering, as_pair, overlaps

_FOLDS = 10


def _classes(true: Assignment) -> list[Labels]:
    if not any(cluster.size for cluster in true.clusters):
        raise ValueError("the truth holds no cluster")
    return [labels + 1 for labels in true.labels.T if labels.max() >= 0]


def entropy(true: Clustering, found: Clustering) -> float:
    """How mixed the found clusters are in true classes, from 0 (pure) to 1; NaN with no cluster.

    Clusters are weighted by size. Each is judged by the true view in which it is purest.
    """
    true, found = as_pair(true, found)
    sizes = np.array(found._rows.sizes(), float)

    def mixedness(classes: Labels) -> Floats:
        counts = np.bincount(classes)
        table = overlaps(_core.RowSets.from_labels(classes, len(counts)), found._rows).tocoo()
        terms = entr(table.data / sizes[table.col]) / math.log(max(2, len(counts.nonzero()[0])))
        return np.bincount(table.col, terms, len(sizes)).astype(float)

    least = np.min([mixedness(classes) for classes in _classes(true)], axis=0)
    return min(1.0, float(least @ sizes / sizes.sum())) if sizes.any() else math.nan


def accuracy(true: Clustering, found: Clustering, *, sample_size: int = 10_000) -> float:
    """How well a decision tree tells the true class from a row's found memberships.

    It is the accuracy of a stratified 10-fold cross-validation, averaged over the true views, and
    NaN for a single row. A table of more than ``sample_size`` rows is judged on a fixed random sample.
    """
    true, found = as_pair(true, found)
    views = _classes(true)
    if sample_size < 2:
        raise ValueError(f"sample_size must be at least 2, not {sample_size}")
    if true.n_rows < 2:
        return math.nan
    rng = np.random.default_rng(0)
    keys = rng.integers(2**40, size=len(found.clusters))
    if true.n_rows > sample_size:
        sample = rng.choice(true.n_rows, sample_size, replace=False)
        found, views = found.take(sample), [classes[sample] for classes in views]
    patterns = found.membership @ keys
    return float(np.mean([_cross_validate(found, patterns, classes) for classes in views]))


def _cross_validate(found: Assignment, patterns: Indices, classes: Labels) -> float:
    """Rows of one class and pattern are one weighted example, dealt evenly among the folds."""
    _, first, counts = np.unique(np.c_[classes, patterns], axis=0, return_index=True, return_counts=True)
    bits = found.take(first).membership
    predict = _by_tree if (np.diff(bits.indptr) > 1).any() else _by_majority
    targets, ends = classes[first], np.cumsum(counts)
    right = 0
    for fold in range(min(_FOLDS, len(classes))):
        held_out = np.diff((ends + _FOLDS - 1 - fold) // _FOLDS, prepend=0)
        right += held_out @ (predict(bits, targets, counts - held_out) == targets)
    return float(right / len(classes))


def _by_tree(bits: csr_array, targets: Labels, weights: Indices) -> Labels:
    """Each example's class by a tree in which, as in C4.5, a leaf holds at least two rows."""
    from sklearn.tree import DecisionTreeClassifier

    least = min(0.5, 1.5 / weights.sum())
    tree = DecisionTreeClassifier(criterion="entropy", min_weight_fraction_leaf=least, random_state=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return np.asarray(tree.fit(bits, targets, sample_weight=weights).predict(bits))


def _by_majority(bits: csr_array, targets: Labels, weights: Indices) -> Labels:
    """The same for disjoint clusters, where the tree has a leaf for each and one for the rest."""
    leaves = bits @ np.arange(1, bits.shape[1] + 1)
    leaves[np.bincount(leaves, weights)[leaves] < 2] = 0
    votes = csr_array((weights, (leaves, targets))).tocoo()
    order = np.lexsort((votes.col, -votes.data, votes.row))
    return np.asarray(votes.col[order][np.searchsorted(votes.row[order], leaves)])
