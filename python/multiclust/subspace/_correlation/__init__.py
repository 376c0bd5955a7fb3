"""Density methods that judge each row's own neighbourhood, or each column alone."""

from multiclust.subspace._correlation.densest import DensEst
from multiclust.subspace._correlation.fires import FIRES
from multiclust.subspace._correlation.fourc import FourC
from multiclust.subspace._correlation.predecon import PreDeCon

__all__ = ["FIRES", "DensEst", "FourC", "PreDeCon"]
