"""One clustering from several sources, or from many clusterings."""

from multiclust.multisource import _consensus, _sources
from multiclust.multisource._consensus import *  # noqa: F403
from multiclust.multisource._sources import *  # noqa: F403

__all__: list[str] = []
__all__ += _consensus.__all__
__all__ += _sources.__all__
