from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import RowSets, Table

_Floats: TypeAlias = NDArray[np.float64]
_Regions: TypeAlias = tuple[RowSets, list[tuple[list[int], _Floats, _Floats]]]
_Base: TypeAlias = tuple[Sequence[float], int, float, float]
_Shaped: TypeAlias = tuple[_Regions, list[tuple[_Floats, NDArray[np.uint64]]], int]
_Given: TypeAlias = tuple[float, int, int, bool, bool]

def predecon(table: Table, given: _Given, max_variance: float, penalty: float) -> _Shaped: ...
def try_predecon(table: Table, given: _Given, max_variance: float, penalty: float) -> list[list[int]]: ...
def fourc(table: Table, given: _Given, min_strength: float, penalty: float) -> _Shaped: ...
def try_fourc(table: Table, given: _Given, min_strength: float, penalty: float) -> list[list[int]]: ...
def fires(
    table: Table,
    base: _Base,
    graph: tuple[int, int, int] | None,
    eps: float | None,
    min_samples: int,
) -> tuple[_Regions, int]: ...
def merged_subspaces(table: Table, base: _Base) -> list[list[int]]: ...
def pair_histograms(table: Table, cuts: Sequence[Sequence[float]]) -> NDArray[np.uint32]: ...
