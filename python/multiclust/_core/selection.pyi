from collections.abc import Sequence

from . import RowSets

def relevant(rows: RowSets, weights: Sequence[float], min_gain: float) -> list[tuple[int, float]]: ...
def orthogonal(
    rows: RowSets,
    dims: Sequence[Sequence[int]],
    known: RowSets,
    known_dims: Sequence[Sequence[int]],
    min_new_rows: float,
    min_shared_dims: float,
) -> list[int]: ...
