"""Clusters that each live in their own columns."""

from multiclust.subspace import _boxes, _correlation, _density, _discover, _grid, _projected, _selection
from multiclust.subspace._boxes import *  # noqa: F403
from multiclust.subspace._correlation import *  # noqa: F403
from multiclust.subspace._density import *  # noqa: F403
from multiclust.subspace._discover import *  # noqa: F403
from multiclust.subspace._grid import *  # noqa: F403
from multiclust.subspace._projected import *  # noqa: F403
from multiclust.subspace._selection import *  # noqa: F403

__all__: list[str] = []
__all__ += _grid.__all__
__all__ += _boxes.__all__
__all__ += _projected.__all__
__all__ += _density.__all__
__all__ += _correlation.__all__
__all__ += _selection.__all__
__all__ += _discover.__all__
