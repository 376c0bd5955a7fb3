"""Given one grouping, find another; or find several at once."""

from multiclust.alternative import _given, _several
from multiclust.alternative._given import *  # noqa: F403
from multiclust.alternative._several import *  # noqa: F403

__all__: list[str] = []
__all__ += _given.__all__
__all__ += _several.__all__
