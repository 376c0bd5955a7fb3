from collections.abc import Sequence
from typing import TypeAlias

from multiclust.subspace._boxes.regions import Boxes
from multiclust.subspace._boxes.seeded import Settings

from . import RowSets, Table

_Seeded: TypeAlias = tuple[list[Boxes], RowSets, list[float], float, bool]

def doc(table: Table, settings: Settings, max_trials: int, enough_dims: int | None) -> _Seeded: ...
def mineclus(table: Table, settings: Settings, max_branches: int) -> _Seeded: ...
def mrcc(table: Table, n_levels: int, significance: float) -> tuple[list[Boxes], RowSets]: ...
def statpc(
    table: Table,
    levels: tuple[float, float],
    n_anchors: int,
    max_samples: int,
    categorical: Sequence[bool],
    seed: int,
) -> tuple[list[Boxes], RowSets]: ...
