"""Every grouping in a table, with no parameters."""

from multiclust.subspace._discover.estimator import Discover
from multiclust.subspace._discover.estimator import discover as discover

__all__ = ["Discover"]
