from collections.abc import Callable, Sequence
from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from . import RowSets, Table

MIN_LIFT: float

_Counts: TypeAlias = NDArray[np.uint64]
_Units: TypeAlias = NDArray[np.uint32]

def histograms(table: Table, cuts: Sequence[NDArray[np.float64]]) -> list[_Counts]: ...
def low_entropy_subspaces(
    table: Table,
    cuts: Sequence[NDArray[np.float64]],
    max_entropy: float,
    min_interest: float | None,
    minimal: bool,
    max_dims: int | None,
) -> list[tuple[list[int], float, float, float]]: ...

@final
class Index:
    def __new__(cls, table: Table, cells: Sequence[tuple[int, float, float]]) -> Index: ...
    def count(self, units: _Units) -> _Counts: ...
    def rows(self, clusters: Clusters, advice: str) -> RowSets: ...

@final
class Lattice:
    def __new__(
        cls,
        columns: Sequence[int],
        borders_next: Sequence[bool],
        supports: Sequence[int],
        counter: Index | Callable[[_Units], _Counts],
        max_dims: int | None,
        advice: str,
    ) -> Lattice: ...
    def clusters(self, threshold: object) -> Clusters: ...
    def concise(
        self, ladder: Sequence[object], n_rows: float, shares: Sequence[float]
    ) -> tuple[int, Clusters]: ...
    def cores(
        self, widths: Sequence[float], threshold: float, min_effect: float
    ) -> tuple[list[list[int]], RowSets, int | None]: ...

@final
class Clusters:
    def shapes(self) -> list[tuple[int, int, int]]: ...
    def sides(self) -> _Units: ...
