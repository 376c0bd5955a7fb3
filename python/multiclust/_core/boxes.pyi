from collections.abc import Sequence
from typing import TypeAlias

from multiclust.subspace._boxes.regions import Boxes
from multiclust.subspace._boxes.seeded import Settings
from multiclust.subspace._boxes.statpc import Settings as StatPCSettings

from . import RowSets, Table

_Seeded: TypeAlias = tuple[list[Boxes], RowSets, list[float], float, bool, bool]

def doc(table: Table, settings: Settings, max_trials: int, enough_dims: int | None) -> _Seeded: ...
def mineclus(table: Table, settings: Settings, max_branches: int) -> _Seeded: ...
def mrcc(
    table: Table, axes: Sequence[tuple[Sequence[float], Sequence[float]]], n_levels: int, significance: float
) -> tuple[list[Boxes], RowSets]: ...
def statpc(table: Table, settings: StatPCSettings) -> tuple[list[Boxes], RowSets, bool]: ...
