from collections.abc import Sequence

from multiclust._core import Table
from multiclust._core.density import _Regions

def specific_cores(table: Table, eps: float, min_samples: int) -> _Regions: ...
def dbscan(
    table: Table,
    sources: Sequence[tuple[int, int, float]],
    min_samples: int,
    unite: bool,
    space: Table,
    radius: float,
) -> tuple[_Regions, int]: ...
