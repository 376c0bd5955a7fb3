"""Cuts each feature into bins and counts their rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, TypeAlias

import numpy as np

from multiclust._types import Floats, Indices
from multiclust.estimator import Bounds
from multiclust.model import Discretize, Interval
from multiclust.subspace._grid.source import Extent, Source

BinCount: TypeAlias = Annotated[int, Bounds(1, 10_000, "[]")]

#: A feature has a long tail if this share of its rows at either end takes up half of its range.
TAIL = 0.02
#: At most this share of a feature's rows can be strays, far from all the others.
STRAYS = 0.01
#: Quantiles are found by cutting each crowded bin into so many, so many times over.
SPLIT, ROUNDS = 32, 5


@dataclass(frozen=True)
class Axis:
    """The bins of one feature. Each runs from its edge up to the next, and the last includes that."""

    edges: Floats
    counts: Indices
    #: Each bin is a category, and borders on no other.
    categorical: bool = False
    #: The widths of the bins say how many rows to expect in them.
    even: bool = True

    @property
    def widths(self) -> Floats:
        """Each bin's share of the range."""
        # In units of a power of two, no difference overflows or vanishes.
        edges = np.ldexp(self.edges, -np.frexp(np.abs(self.edges).max())[1])
        shares: Floats = np.diff(edges) / (edges[-1] - edges[0])
        return shares

    @property
    def chance(self) -> Floats:
        """The share of the binned rows that each bin would hold in a table without clusters."""
        shares: Floats = self.widths if self.even else self.counts / max(self.counts.sum(), 1)
        return shares

    def merged(self, starts: Sequence[int], even: bool) -> "Axis":
        """The coarser axis whose bins start at these bins."""
        return Axis(self.edges[[*starts, -1]], np.add.reduceat(self.counts, starts), even=even)

    def discretize(self, field: str) -> Discretize:
        """The number of a value's bin; missing outside all bins."""
        ranges = list(pairwise(self.edges.tolist()))
        bins = [Interval(*ends) for ends in ranges[:-1]] + [Interval(*ranges[-1], "closedClosed")]
        return Discretize(field, [(interval, float(number)) for number, interval in enumerate(bins)])


def as_cuts(edges: Floats) -> Floats:
    """The edges for the core, where the last bin too ends before its cut."""
    return np.append(edges[:-1], math.nextafter(edges[-1], math.inf))


def even_edges(low: float, high: float, n_bins: int) -> Floats:
    """Edges at equal distances, but for any that rounding makes coincide."""
    if not low < high:
        return np.array([low, math.nextafter(low, math.inf)]) if low == high else np.array([0.0, 1.0])
    unit = 2.0**32 if max(-low, high) > 1e290 else 1.0
    inner = (low / unit + (high / unit - low / unit) * np.arange(1, n_bins) / n_bins) * unit
    return np.unique(np.concatenate([[low], inner.clip(low, high), [high]]))


def whole_edges(extent: Extent, n_bins: int) -> Floats:
    """At most so many even bins. Whole numbers get equally many values in each, lest some bins
    look like peaks."""
    values = extent.high - extent.low + 1
    if not (extent.whole and max(-extent.low, extent.high) < 2**50 and 0 < values < 100 * n_bins):
        return even_edges(extent.low, extent.high, n_bins)
    step = math.ceil(values / n_bins)
    return np.append(np.arange(extent.low - 0.5, extent.high, step), extent.high + 0.5)


def count_axes(source: Source, edges: Mapping[int, Floats]) -> dict[int, Axis]:
    """The axes of some features with these edges; categories get a bin each instead."""
    kinds = {feature: source.extents[feature].n_categories for feature in edges}
    edges = {j: np.arange(kinds[j] + 1.0) if kinds[j] else values for j, values in edges.items()}
    counts = source.histograms(list(edges), [as_cuts(values) for values in edges.values()]) if edges else []
    return {
        j: Axis(values, found.astype(np.int64), bool(kinds[j]), not kinds[j])
        for (j, values), found in zip(edges.items(), counts, strict=True)
    }


def even_axes(source: Source, n_bins: int) -> list[Axis]:
    """So many bins of equal width over each feature's range."""
    edges = [even_edges(extent.low, extent.high, n_bins) for extent in source.extents]
    return list(count_axes(source, dict(enumerate(edges))).values())


def whole_axes(source: Source, n_bins: int) -> list[Axis]:
    """As `even_axes`, with edges that suit whole numbers."""
    edges = [whole_edges(extent, n_bins) for extent in source.extents]
    return list(count_axes(source, dict(enumerate(edges))).values())


def level_tails(source: Source, axes: Sequence[Axis], n_bins: int) -> list[Axis]:
    """Gives bins of about equal counts to features where even bins would crowd most rows in one.

    Features with few whole values keep their bins, but no even spread is expected of them.
    Where only a few strays crowd the rest, the bins stay even and leave those out.
    """
    result = list(axes)
    crowded = {}
    for j, (axis, extent) in enumerate(zip(axes, source.extents, strict=True)):
        if axis.categorical or not extent.known:
            continue
        if extent.whole and extent.high - extent.low < n_bins:
            result[j] = Axis(axis.edges, axis.counts, even=False)
        elif _fullest_share(axis, max(1 / n_bins, 0.1)) > 0.5:
            crowded[j] = even_edges(extent.low, extent.high, SPLIT)
    fine = {j: axis for j, axis in count_axes(source, crowded).items() if _has_long_tail(axis)}
    for _ in range(ROUNDS):
        fine = count_axes(source, {j: _refined(axis, n_bins) for j, axis in fine.items()})
    evened = _even_without_strays(source, fine, axes)
    for j, axis in fine.items():
        result[j] = evened.get(j) or axis.merged(_even_count_starts(axis.counts, n_bins), even=False)
    return result


def _even_without_strays(source: Source, fine: Mapping[int, Axis], axes: Sequence[Axis]) -> dict[int, Axis]:
    """For each feature whose long tail is only strays, as many even bins as before over the other rows."""
    bulks = {j: bulk for j, axis in fine.items() if (bulk := _without_strays(axis))}
    close_up = {j: even_edges(bulk.edges[0], bulk.edges[-1], SPLIT * SPLIT) for j, bulk in bulks.items()}
    edges = {}
    for j, axis in count_axes(source, close_up).items():
        first, last = np.flatnonzero(axis.counts)[[0, -1]]
        if not _has_long_tail(Axis(axis.edges[first : last + 2], axis.counts[first : last + 1])):
            edges[j] = even_edges(axis.edges[first], axis.edges[last + 1], len(axes[j].counts))
    return count_axes(source, edges)


def _without_strays(axis: Axis) -> Axis | None:
    """The bins of the bulk, if a few rows lie farther from it than it is wide."""
    filled, ends = np.flatnonzero(axis.counts), np.r_[0, axis.widths.cumsum()]
    shares = axis.counts[filled].cumsum() / axis.counts.sum()
    first, last = np.searchsorted(shares, [STRAYS, 1 - STRAYS])
    gaps = ends[filled[1:]] - ends[filled[:-1] + 1]
    cuts = np.flatnonzero(gaps > ends[filled[last] + 1] - ends[filled[first]])
    start, stop = (
        filled[max(cuts[cuts < first] + 1, default=0)],
        filled[min(cuts[cuts >= last], default=-1)] + 1,
    )
    is_spread = len(cuts) and axis.counts.max() < 0.5 * axis.counts.sum()
    return Axis(axis.edges[start : stop + 1], axis.counts[start:stop]) if is_spread else None


def _fullest_share(axis: Axis, width: float) -> float:
    """The largest share of the rows in consecutive bins that take up this share of the range."""
    run = max(1, round(width * len(axis.counts)))
    return float(np.convolve(axis.counts, np.ones(run), "valid").max() / axis.counts.sum())


def _has_long_tail(axis: Axis) -> bool:
    first, last = np.searchsorted(axis.counts.cumsum() / axis.counts.sum(), [TAIL, 1 - TAIL])
    return bool(axis.widths[first : last + 1].sum() <= 0.5)


def _refined(axis: Axis, n_bins: int) -> Floats:
    crowded = np.flatnonzero(axis.counts * 4 * n_bins > axis.counts.sum())
    parts = [even_edges(axis.edges[b], axis.edges[b + 1], SPLIT) for b in crowded]
    return np.unique(np.concatenate([axis.edges, *parts]))


def _even_count_starts(counts: Indices, n_bins: int) -> list[int]:
    """Groups fine bins by quantile. One that holds a whole bin's worth, a tied value, stands alone."""
    filled = np.flatnonzero(counts)
    counts, share = counts[filled], counts.sum() / n_bins
    quantile = (counts.cumsum() - counts / 2) // share
    tied = counts >= share
    changes = (np.diff(quantile) > 0) | tied[1:] | tied[:-1]
    return [0, *filled[1:][changes].tolist()]
