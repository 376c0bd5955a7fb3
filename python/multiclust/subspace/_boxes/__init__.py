"""Methods that place boxes freely."""

from multiclust.subspace._boxes.doc import DOC
from multiclust.subspace._boxes.mineclus import MineClus
from multiclust.subspace._boxes.mrcc import MrCC
from multiclust.subspace._boxes.statpc import StatPC

__all__ = ["DOC", "MineClus", "MrCC", "StatPC"]
