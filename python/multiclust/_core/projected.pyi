from typing import TypeAlias

from multiclust._core import Table
from multiclust._types import Floats, Labels

_Search: TypeAlias = tuple[int, int, int]

def proclus(
    table: Table, search: _Search, avg_dims: float
) -> tuple[list[tuple[list[int], list[float], list[float]]], Labels]: ...
def orclus(table: Table, search: _Search, n_dims: int, n_seeds: int) -> tuple[Floats, Floats]: ...
def lac(
    table: Table, search: _Search, bandwidth: float, max_iter: int
) -> tuple[Floats, Floats, Labels, int]: ...
