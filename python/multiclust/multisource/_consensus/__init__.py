"""Consensus of clusterings, and the ensembles built on it."""

from multiclust.multisource._consensus.combine import Consensuses, consensus, consensus_per_grouping
from multiclust.multisource._consensus.groupings import Grouping, group_clusterings
from multiclust.multisource._consensus.mapping import MappingConsensus
from multiclust.multisource._consensus.projections import RandomProjectionEnsemble
from multiclust.multisource._consensus.weighted import WeightedEnsemble

__all__ = [
    "Consensuses",
    "Grouping",
    "MappingConsensus",
    "RandomProjectionEnsemble",
    "WeightedEnsemble",
    "consensus",
    "consensus_per_grouping",
    "group_clusterings",
]
