from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from . import Table

@final
class Group:
    @property
    def columns(self) -> list[int]: ...
    @property
    def stability(self) -> float | None: ...
    @property
    def prior(self) -> float: ...
    @property
    def tables(self) -> list[tuple[int, list[float], list[float]]]: ...
    @property
    def typical(self) -> list[tuple[int, float]]: ...
    @property
    def sides(self) -> list[tuple[int, list[float]]]: ...

def search(
    table: Table,
    sample_size: int,
    given: Sequence[NDArray[np.int32]],
    categorical: Sequence[bool],
    max_clusters: int,
    n_resamples: int,
    seed: int,
) -> list[tuple[str, float, list[Group]]]: ...
