"""MAFIA: dense units of a grid whose bins follow each column's histogram."""

import math
from typing import ClassVar

import numpy as np

from multiclust._types import Floats, Indices
from multiclust.estimator import Positive, Share
from multiclust.subspace._grid.axes import Axis, BinCount, level_tails, whole_axes
from multiclust.subspace._grid.cells import Cells
from multiclust.subspace._grid.search import GridSearch, PerCell
from multiclust.subspace._grid.source import Source

LADDER = (3.0, 2.0, 1.5, 1.0, 0.7, 0.5, 0.35, 0.25, 0.15)
#: Fine bins per initial window, and the windows of a column that merges into one.
FINE_BINS, UNIFORM_WINDOWS = 10, 5
#: Counts vary by about 10% at this size, well below the usual tolerance of a merge.
ROWS_PER_FINE_BIN = 100
#: In a concise answer, a peak is this much above the median height, which counts as at least this
#: share of an even spread's.
PEAK_MARGIN, LEAST_BACKGROUND = 0.25, 0.1


class MAFIA(GridSearch):
    """Finds dense boxes in subspaces of very large tables, with bins that fit each column.

    Neighbouring windows of a column's histogram merge if they are about equally high. A unit is
    dense if it holds more rows than an even spread would put in the widest of its windows, by some
    factor. Clusters are connected dense units that are no projection of another dense unit.

    Parameters
    ----------
    density_factor : float, optional
        That factor (α; the paper uses 1.5). By default the one that gives the best concise
        answer, shown as ``density_factor_``.
    merge_tolerance : float
        Windows merge if the lower is within this share of the higher (β).
    n_windows : int, optional
        The windows of each column before merging. By default 10 to 100, by the number of rows.
    max_dims : int, optional
        The most columns in a cluster.
    concise : bool, optional
        Search only promising subspaces, and report at most 20 clusters, in which every column
        matters and which repeat no stronger one. Each peak of a histogram then is one window, and
        long-tailed columns get windows of equal counts. By default only if no factor is given.

    References
    ----------
    Goil, Nagesh and Choudhary (1999). MAFIA: efficient and scalable subspace clustering for very
    large data sets.
    """

    _setting: ClassVar[str] = "density_factor"

    density_factor: Positive | None = None
    merge_tolerance: Share = 0.25
    n_windows: BinCount | None = None

    def _axes(self, source: Source, concise: bool) -> list[Axis]:
        affordable = source.n_rows // ROWS_PER_FINE_BIN
        self.n_windows_ = self.n_windows or int(np.clip(math.isqrt(source.n_rows) // 3, 10, 100))
        fine = int(np.clip(affordable // self.n_windows_, 1, FINE_BINS))
        axes = whole_axes(source, self.n_windows_ * fine)
        if concise:
            axes = level_tails(source, axes, 2 * UNIFORM_WINDOWS)
        return [self._windows(axis, concise) if axis.even else axis for axis in axes]

    def _windows(self, axis: Axis, concise: bool) -> Axis:
        bounds = _split(len(axis.counts), self.n_windows_)
        heights = np.maximum.reduceat(axis.counts, bounds[:-1]).astype(np.float64)
        if concise:
            heights = _flattened(axis.merged(bounds[:-1], even=True))
        starts, height = [0], heights[0]
        for start, peak in zip(bounds[1:-1], heights[1:].tolist(), strict=True):
            if abs(peak - height) <= self.merge_tolerance * max(peak, height):
                height = max(peak, height)
            else:
                starts.append(start)
                height = peak
        return axis.merged(starts if len(starts) > 1 else _split(bounds[-1], UNIFORM_WINDOWS)[:-1], even=True)

    def _ladder(self, n_rows: int) -> tuple[float, ...]:
        return LADDER

    def _least(self, value: float, cells: Cells, n_rows: int) -> Indices:
        even = np.array([axis.even for axis in cells.axes])[cells.features]
        shares = np.where(even, cells.widths, [1 / len(cells.axes[j].counts) for j in cells.features])
        # The slack keeps a product that is whole but for rounding from needing one more row.
        least: Indices = np.ceil(np.minimum(value * shares, 2) * n_rows * (1 - 1e-12)).astype(np.int64)
        return least.clip(1)

    def _threshold(self, value: float, cells: Cells, n_rows: int) -> PerCell:
        return PerCell(self._least(value, cells, n_rows).tolist())


def _flattened(windows: Axis) -> Floats:
    """Heights with every peak level, so that its flanks do not fall into many thin windows."""
    heights = windows.counts / windows.widths / max(windows.counts.sum(), 1)
    background = max(float(np.median(heights)), LEAST_BACKGROUND)
    # Three standard deviations of a count, or a fixed share where that is less.
    margin = max(PEAK_MARGIN, 3 * math.sqrt(len(heights) / background / max(windows.counts.sum(), 1)))
    return (heights > min(background * (1 + margin), 1 + PEAK_MARGIN)).astype(np.float64)


def _split(count: int, parts: int) -> list[int]:
    """The bounds of at most so many nearly equal runs."""
    return sorted({count * part // parts for part in range(parts + 1)})
