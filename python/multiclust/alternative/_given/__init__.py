"""Methods that take a known clustering."""

from multiclust.alternative._given.bernoulli import ConstrainedBernoulliMixture
from multiclust.alternative._given.coala import COALA
from multiclust.alternative._given.condens import CondEns
from multiclust.alternative._given.conditional import ConditionalBottleneck
from multiclust.alternative._given.kernels import NACI, MinCEntropy
from multiclust.alternative._given.maximus import MAXIMUS
from multiclust.alternative._given.side_information import SideInformationBottleneck
from multiclust.alternative._given.transforms import AlternativeTransform, InverseMetric

__all__ = [
    "COALA",
    "MAXIMUS",
    "NACI",
    "AlternativeTransform",
    "CondEns",
    "ConditionalBottleneck",
    "ConstrainedBernoulliMixture",
    "InverseMetric",
    "MinCEntropy",
    "SideInformationBottleneck",
]
