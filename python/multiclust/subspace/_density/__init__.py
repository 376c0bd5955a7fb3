"""Methods on ε-neighbourhoods."""

from multiclust.subspace._density.dbscan import DBSCAN

__all__ = ["DBSCAN"]
