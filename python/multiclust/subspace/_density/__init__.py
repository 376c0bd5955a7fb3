"""Methods on ε-neighbourhoods."""

from multiclust.subspace._density.dbscan import DBSCAN
from multiclust.subspace._density.dusc import DUSC, INSCY
from multiclust.subspace._density.ris import RIS
from multiclust.subspace._density.subclu import SUBCLU

__all__ = ["DBSCAN", "DUSC", "INSCY", "RIS", "SUBCLU"]
