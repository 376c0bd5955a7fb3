"""Methods that find several clusterings at once."""

from multiclust.alternative._several.autonr import AutoNR
from multiclust.alternative._several.cami import CAMI
from multiclust.alternative._several.decorrelated import DecorrelatedKMeans
from multiclust.alternative._several.disparate import DisparateClustering
from multiclust.alternative._several.meta import MetaClustering
from multiclust.alternative._several.nrkmeans import NrKMeans
from multiclust.alternative._several.orthogonal import OrthogonalClustering
from multiclust.alternative._several.spectral import MultipleSpectral

__all__ = [
    "CAMI",
    "AutoNR",
    "DecorrelatedKMeans",
    "DisparateClustering",
    "MetaClustering",
    "MultipleSpectral",
    "NrKMeans",
    "OrthogonalClustering",
]
