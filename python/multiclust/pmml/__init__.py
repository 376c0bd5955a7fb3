"""PMML in and out: standard ClusteringModel files, and the subspace extension."""

from multiclust.pmml.reader import read_pmml

__all__ = ["read_pmml"]
