"""Methods with a centre and a subspace per cluster."""

from multiclust.subspace._projected.lac import LAC
from multiclust.subspace._projected.orclus import ORCLUS
from multiclust.subspace._projected.proclus import PROCLUS

__all__ = ["LAC", "ORCLUS", "PROCLUS"]
