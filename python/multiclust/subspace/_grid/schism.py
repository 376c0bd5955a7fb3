"""SCHISM: units that are too full for chance, by a threshold that falls with their dimensionality."""

import math
from typing import ClassVar

from multiclust.estimator import Probability, Share
from multiclust.subspace._grid.cells import Cells
from multiclust.subspace._grid.search import EvenGridSearch, PerLevel, as_decimal


class SCHISM(EvenGridSearch):
    """Finds grid cells that are too full for chance, asking less of those with more columns.

    The threshold for a unit comes from the Chernoff-Hoeffding bound. Each unit that passes, and is
    no projection of another that does, is a cluster.

    Parameters
    ----------
    n_bins : int
        Bins of equal width per column (ξ).
    max_threshold : float, optional
        Caps the share of the rows that a unit of a few columns needs (u). By default the
        authors' 0.05, with a concise answer.
    significance : float, optional
        The probability that a unit passes by chance (τ). By default one over the number of rows.
    max_dims : int, optional
        The most columns in a cluster.
    concise : bool, optional
        Search only promising subspaces, join neighbouring units, report at most 20 clusters, in
        which every column matters and which repeat no stronger one, and give long-tailed columns
        bins of equal counts. By default only if ``max_threshold`` is not given.

    References
    ----------
    Sequeira and Zaki (2004). SCHISM: a new approach for interesting subspace mining.
    """

    _setting: ClassVar[str] = "max_threshold"
    _failed_checks: ClassVar[dict[str, str]] = {
        "check_clustering": "On 50 rows, the Hoeffding bound asks for more rows than a blob has in a unit."
    }

    max_threshold: Share | None = None
    significance: Probability | None = None

    def _ladder(self, n_rows: int) -> list[float]:
        return [0.05]

    def _least(self, value: float, cells: Cells, n_rows: int) -> int:
        return math.ceil(n_rows / self.n_bins)

    def _threshold(self, value: float, cells: Cells, n_rows: int) -> PerLevel:
        self.significance_ = self.significance or 1 / max(n_rows, 2)
        n_features, margin = len(cells.axes), -math.log(self.significance_) / (2 * n_rows)
        counts = [self._least(value, cells, n_rows)]
        for dims in range(2, n_features + 1):
            by_chance = float(self.n_bins) ** -dims
            if by_chance * n_rows > 1 + 1e-9:
                bound = by_chance + math.sqrt(margin * n_features / dims)
                needed = min(math.ceil(as_decimal(value) * n_rows), math.ceil(bound * n_rows))
            else:
                needed = math.ceil((by_chance + math.sqrt(margin)) * n_rows)
            counts.append(max(needed, 1))
        return PerLevel(counts)
