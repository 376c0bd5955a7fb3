"""Find the several clusterings that a table holds, save them as PMML, and assign new rows."""

from multiclust.assignment import Assignment
from multiclust.model import Cluster, InvalidRowsWarning, Measure, Model, View

__all__ = ["Assignment", "Cluster", "InvalidRowsWarning", "Measure", "Model", "View"]
