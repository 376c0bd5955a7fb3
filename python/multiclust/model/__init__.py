"""The one description of every result: inputs, derived fields, a measure, and views of clusters."""

from multiclust.model.clusters import Cluster, Outside, View
from multiclust.model.expressions import (
    Apply,
    Constant,
    Derived,
    Discretize,
    Expression,
    Linear,
    MapValues,
    NormContinuous,
    NormDiscrete,
    Ref,
)
from multiclust.model.inputs import Input, Interval
from multiclust.model.measure import Field, Measure
from multiclust.model.model import Model
from multiclust.model.outputs import Output
from multiclust.model.scoring import InvalidRowsWarning

__all__ = [
    "Apply",
    "Cluster",
    "Constant",
    "Derived",
    "Discretize",
    "Expression",
    "Field",
    "Input",
    "Interval",
    "InvalidRowsWarning",
    "Linear",
    "MapValues",
    "Measure",
    "Model",
    "NormContinuous",
    "NormDiscrete",
    "Output",
    "Outside",
    "Ref",
    "View",
]
