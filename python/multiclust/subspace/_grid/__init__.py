"""Methods on a grid of bins."""

from multiclust.subspace._grid.clique import CLIQUE
from multiclust.subspace._grid.mafia import MAFIA
from multiclust.subspace._grid.schism import SCHISM

__all__ = ["CLIQUE", "MAFIA", "SCHISM"]
