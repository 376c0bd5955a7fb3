"""What a method is built from: the base class, its view of the table, and parameter types."""

from multiclust.estimator.base import Estimator, Found
from multiclust.estimator.features import Features
from multiclust.estimator.parameters import Bounds, Count, NonNegative, Positive, Probability, Runs, Share

__all__ = [
    "Bounds",
    "Count",
    "Estimator",
    "Features",
    "Found",
    "NonNegative",
    "Positive",
    "Probability",
    "Runs",
    "Share",
]
