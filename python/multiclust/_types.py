"""Type names used throughout the package."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.int64]
#: A 2-D array, or a pandas, polars or pyarrow table.
TableLike: TypeAlias = Any
PathLike: TypeAlias = str | os.PathLike[str]
#: Of a column: the count of known values, the least, the greatest, and whether all are whole.
Summary: TypeAlias = tuple[int, float, float, bool]
