"""Methods that choose among, or merge, candidate clusters."""

from multiclust.subspace._selection.asclu import ASCLU
from multiclust.subspace._selection.grouping import group_views
from multiclust.subspace._selection.osclu import OSCLU
from multiclust.subspace._selection.rescu import RESCU
from multiclust.subspace._selection.results import select_orthogonal, select_relevant

__all__ = ["ASCLU", "OSCLU", "RESCU", "group_views", "select_orthogonal", "select_relevant"]
