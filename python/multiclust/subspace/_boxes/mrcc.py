"""MrCC."""

from typing import Annotated, ClassVar

import numpy as np

from multiclust import _core
from multiclust.estimator import Bounds, Estimator, Features, Found, Probability
from multiclust.estimator.prepare import Categories
from multiclust.subspace._boxes.regions import most_specific_first
from multiclust.subspace._grid.axes import Axis, as_cuts, even_axes, level_tails
from multiclust.subspace._grid.source import Extent, LocalSource


class MrCC(Estimator):
    """Find box-shaped clusters and their number in linear time, with nothing random.

    Looks for significant peaks in grids of doubling resolution over all columns, and joins the
    boxes around them that overlap (Cordeiro, Traina, Faloutsos and Traina, 2010; also called Halite).
    The rows that are left are then split along one column at a time, which finds clusters that are
    tight in too few columns to fill a cell.

    Parameters
    ----------
    n_levels : int
        The finest grid has 2 ** n_levels cells along each column (H).
    significance : float
        The level at which a cell must be fuller than its surroundings (α).
    """

    _categories: ClassVar[Categories] = "codes"

    n_levels: Annotated[int, Bounds(2, 12, "[]")] = 4
    significance: Probability = 1e-10

    def _fit(self, features: Features) -> Found:
        source, n_bins = LocalSource(features), 2 ** (self.n_levels + 1)
        axes = level_tails(source, even_axes(source, n_bins), n_bins)
        bins = [_bins(axis, extent, n_bins) for axis, extent in zip(axes, source.extents, strict=True)]
        clusters, rows = _core.boxes.mrcc(features.table, bins, self.n_levels, self.significance)
        if not clusters:
            features.notes.append("No cell is significantly full. A higher significance may give some.")
        return most_specific_first(features, clusters, rows)


def _bins(axis: Axis, extent: Extent, n_bins: int) -> tuple[list[float], list[float]]:
    """The cuts of at most so many bins that hold all values, and the share of the rows expected in each."""
    if len(axis.counts) > n_bins:
        axis = axis.merged((np.arange(n_bins) * len(axis.counts) // n_bins).tolist(), axis.even)
    edges = np.array([min(axis.edges[0], extent.low), *axis.edges[1:-1], max(axis.edges[-1], extent.high)])
    return as_cuts(edges).tolist(), axis.chance.tolist()
