"""All measures at once."""

from multiclust.metrics._classes import accuracy, entropy
from multiclust.metrics._subspace import Comparison, coverage
from multiclust.metrics._tables import Clustering, as_pair


def evaluate(true: Clustering, found: Clustering) -> dict[str, float]:
    """The subspace measures by name. For ``ce``, ``rnia`` and ``entropy`` 0 is best, else 1."""
    true, found = as_pair(true, found)
    comparison = Comparison(true, found)
    return {
        "e4sc": comparison.e4sc(),
        "f1": comparison.f1(),
        "f1_recall": comparison.f1_recall(),
        "f1_precision": comparison.f1_precision(),
        "accuracy": accuracy(true, found),
        "coverage": coverage(true, found),
        "ce": comparison.ce(),
        "rnia": comparison.rnia(),
        "entropy": entropy(true, found),
    }
