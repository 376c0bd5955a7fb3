"""Methods on a grid of bins."""

from multiclust.subspace._grid.clique import CLIQUE
from multiclust.subspace._grid.enclus import ENCLUS
from multiclust.subspace._grid.mafia import MAFIA
from multiclust.subspace._grid.p3c import P3C
from multiclust.subspace._grid.schism import SCHISM

__all__ = ["CLIQUE", "ENCLUS", "MAFIA", "P3C", "SCHISM"]
