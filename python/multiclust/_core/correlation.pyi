from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import RowSets, Table

_Floats: TypeAlias = NDArray[np.float64]
_Regions: TypeAlias = tuple[RowSets, list[tuple[list[int], _Floats, _Floats]]]
_Shaped: TypeAlias = tuple[_Regions, list[tuple[_Floats, NDArray[np.uint64]]]]
_Base: TypeAlias = tuple[Sequence[float], int, float, float]

def predecon(
    table: Table, eps: float, min_samples: int, limit: tuple[int, bool], max_variance: float, penalty: float
) -> _Shaped: ...
def fourc(
    table: Table, eps: float, min_samples: int, limit: tuple[int, bool], min_strength: float, penalty: float
) -> _Shaped: ...
def fires(
    table: Table,
    base: _Base,
    graph: tuple[int, int, int] | None,
    eps: float | None,
    min_samples: int,
) -> tuple[_Regions, int]: ...
def merged_subspaces(table: Table, base: _Base) -> list[list[int]]: ...
def pair_histograms(table: Table, cuts: Sequence[Sequence[float]]) -> NDArray[np.uint32]: ...
