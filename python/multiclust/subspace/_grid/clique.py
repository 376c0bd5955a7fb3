"""CLIQUE: dense units of an even grid, in every subspace."""

import math
from typing import ClassVar

from multiclust.estimator import Share
from multiclust.subspace._grid.cells import Cells
from multiclust.subspace._grid.search import EvenGridSearch, Fixed, as_decimal

LADDER = (0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.035, 0.025, 0.015, 0.01, 0.007, 0.005)


class CLIQUE(EvenGridSearch):
    """Finds dense regions of any shape in every subspace, and describes each by a few boxes.

    Each column is cut into bins. A unit, one bin from each column of a subspace, is dense if it
    holds enough rows, and a cluster is a set of dense units connected through their faces. A
    missing value is in no bin, and each category is a bin that borders on no other.

    Parameters
    ----------
    n_bins : int
        Bins of equal width per column (ξ).
    density_threshold : float, optional
        A unit is dense if it holds more than this share of all rows (τ). By default the
        threshold that gives the best concise answer, shown as ``density_threshold_``.
    prune : bool
        From two dimensions on, keep only the subspaces that cover many rows, cut by minimum
        description length. It is faster, but can lose clusters.
    max_dims : int, optional
        The most columns in a cluster.
    concise : bool, optional
        Search only promising subspaces, report at most 20 clusters, in which every column matters
        and which repeat no stronger one, and give long-tailed columns bins of equal counts. By
        default only if no threshold is given.

    References
    ----------
    Agrawal, Gehrke, Gunopulos and Raghavan (1998). Automatic subspace clustering of high
    dimensional data for data mining applications.
    """

    _setting: ClassVar[str] = "density_threshold"

    density_threshold: Share | None = None
    prune: bool = False

    def _ladder(self, n_rows: int) -> list[float]:
        # Thresholds that come to the same number of rows are tried once.
        return list({math.floor(as_decimal(share) * n_rows): share for share in LADDER}.values())

    def _least(self, value: float, cells: Cells, n_rows: int) -> int:
        return math.floor(as_decimal(value) * n_rows) + 1

    def _threshold(self, value: float, cells: Cells, n_rows: int) -> Fixed:
        return Fixed(self._least(value, cells, n_rows), bool(self.prune))
