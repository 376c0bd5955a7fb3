"""Methods on several groups of columns, or on several sites."""

from multiclust.multisource._sources.coem import CoEM
from multiclust.multisource._sources.dbdc import DBDC
from multiclust.multisource._sources.dbscan import MultiViewDBSCAN
from multiclust.multisource._sources.kmeans import MultiViewKMeans
from multiclust.multisource._sources.spectral import RandomWalkSpectral, TwoViewSpectral
from multiclust.multisource._sources.universes import ParallelUniverses

__all__ = [
    "DBDC",
    "CoEM",
    "MultiViewDBSCAN",
    "MultiViewKMeans",
    "ParallelUniverses",
    "RandomWalkSpectral",
    "TwoViewSpectral",
]
