from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import RowSets

def overlaps(
    left: RowSets, right: RowSets
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]: ...
def shared_cells(
    left: RowSets, right: RowSets, columns: Sequence[tuple[Sequence[int], Sequence[int]]]
) -> list[int]: ...
def unions(rows: RowSets, groups: Sequence[Sequence[int]]) -> RowSets: ...
