"""Consensus of clusterings, and the ensembles built on it."""

from multiclust.multisource._consensus.groupings import Grouping, group_clusterings

__all__ = ["Grouping", "group_clusterings"]
