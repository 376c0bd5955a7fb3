from typing import TypeAlias

from multiclust._core import RowSets, Table
from multiclust._types import Floats

_Regions: TypeAlias = tuple[RowSets, list[tuple[list[int], Floats, Floats]]]
_Searched: TypeAlias = tuple[_Regions, int | None, float]
_Limits: TypeAlias = tuple[int, int, bool, list[list[int]]]

def dbscan(table: Table, eps: float, min_samples: int) -> _Regions: ...
def subclu(table: Table, eps: float, min_samples: int, limits: _Limits, condense: bool) -> _Searched: ...
def dusc(
    table: Table,
    eps: float,
    min_samples: int,
    rule: tuple[bool, float, int, float | None],
    limits: _Limits,
    condense: bool,
) -> _Searched: ...
def rank_subspaces(
    table: Table, eps: float, min_samples: int, limits: _Limits
) -> tuple[list[tuple[list[int], float, bool]], int | None]: ...
