"""Methods on several groups of columns, or on several sites."""

from multiclust.multisource._sources.dbdc import DBDC
from multiclust.multisource._sources.dbscan import MultiViewDBSCAN

__all__ = ["DBDC", "MultiViewDBSCAN"]
