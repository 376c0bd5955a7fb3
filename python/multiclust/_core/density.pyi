from typing import TypeAlias

from multiclust._core import RowSets, Table
from multiclust._types import Floats

_Regions: TypeAlias = tuple[RowSets, list[tuple[list[int], Floats, Floats]]]

def dbscan(table: Table, eps: float, min_samples: int) -> _Regions: ...
