"""The measures that read the truth as one class per row.

In each true view a row's class is the first cluster that holds it, and noise is one more class.
"""

import math

import numpy as np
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


def accuracy(true: Clustering, found: Clustering, *, max_rows: int = 10_000) -> float:
    """How well a decision tree tells the true class from a row's found memberships.

    It is the accuracy of a stratified 10-fold cross-validation, averaged over the true views, and
    NaN for a single row. A table of more than ``max_rows`` rows is judged on a fixed random sample.
    """
    true, found = as_pair(true, found)
    views = _classes(true)
    if max_rows < 2:
        raise ValueError(f"max_rows must be at least 2, not {max_rows}")
    if true.n_rows < 2:
        return math.nan
    rng = np.random.default_rng(0)
    keys = rng.integers(2**40, size=len(found.clusters))
    if true.n_rows > max_rows:
        sample = rng.choice(true.n_rows, max_rows, replace=False)
        found, views = found.take(sample), [classes[sample] for classes in views]
    patterns = found.membership @ keys
    return float(np.mean([_cross_validate(found, patterns, classes) for classes in views]))


def _cross_validate(found: Assignment, patterns: Indices, classes: Labels) -> float:
    """Rows of one class and pattern are one weighted example, dealt evenly among the folds."""
    from scipy.sparse import csr_array
    from sklearn.tree import DecisionTreeClassifier

    _, first, counts = np.unique(np.c_[classes, patterns], axis=0, return_index=True, return_counts=True)
    bits = found.take(first).membership if found.clusters else csr_array((len(first), 1))
    targets, ends = classes[first], np.cumsum(counts)
    right = 0
    for fold in range(min(_FOLDS, len(classes))):
        held_out = np.diff((ends + _FOLDS - 1 - fold) // _FOLDS, prepend=0)
        weights = counts - held_out
        # As in C4.5, a leaf holds at least two rows.
        tree = DecisionTreeClassifier(
            criterion="entropy", min_weight_fraction_leaf=min(0.5, 1.5 / weights.sum()), random_state=0
        )
        right += held_out @ (tree.fit(bits, targets, sample_weight=weights).predict(bits) == targets)
    return float(right / len(classes))
