"""The bins that take part in a walk, and the clusters that are boxes of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from multiclust import _core
from multiclust._types import Floats, Indices
from multiclust.estimator import Features
from multiclust.model import Cluster, View
from multiclust.subspace._grid.axes import Axis, as_cuts
from multiclust.subspace._grid.source import Counter, Span


@dataclass(frozen=True)
class Cells:
    """Bins of all features, in order, with an entry for each in every array."""

    axes: Sequence[Axis]
    features: Indices
    bins: Indices
    supports: Indices
    #: Each one's share of its feature's range.
    widths: Floats

    @classmethod
    def of(cls, axes: Sequence[Axis]) -> "Cells":
        """Every bin of the axes."""
        return cls(
            axes,
            np.repeat(np.arange(len(axes)), [len(axis.counts) for axis in axes]),
            np.concatenate([np.arange(len(axis.counts)) for axis in axes]),
            np.concatenate([axis.counts for axis in axes]),
            np.concatenate([axis.widths for axis in axes]),
        )

    def where(self, keep: NDArray[np.bool_]) -> "Cells":
        """Some of the cells."""
        return Cells(self.axes, self.features[keep], self.bins[keep], self.supports[keep], self.widths[keep])

    def chance(self, n_rows: int) -> Floats:
        """The share of the rows that each cell would hold in a table without clusters."""
        expected = [axis.chance * axis.counts.sum() for axis in self.axes]
        starts = np.cumsum([0, *map(len, expected)])
        shares: Floats = np.concatenate(expected)[starts[self.features] + self.bins] / n_rows
        return shares

    def spans(self) -> list[Span]:
        """The values that each cell holds."""
        cuts = [as_cuts(axis.edges).tolist() for axis in self.axes]
        places = zip(self.features.tolist(), self.bins.tolist(), strict=True)
        return [(j, cuts[j][b], cuts[j][b + 1]) for j, b in places]

    def lattice(self, counter: Counter, max_dims: int | None, advice: str) -> _core.grid.Lattice:
        """The units of these cells. ``advice`` says which setting makes them fewer."""
        ordered = np.array([not axis.categorical for axis in self.axes])[self.features]
        borders = ordered & (np.diff(self.features, append=-1) == 0) & (np.diff(self.bins, append=-1) == 1)
        return _core.grid.Lattice(
            self.features.tolist(), borders.tolist(), self.supports.tolist(), counter, max_dims, advice
        )

    def view(self, clusters: _core.grid.Clusters, features: Features) -> View:
        """The clusters as boxes in bin numbers, which are exact where a midpoint would round."""
        sides = clusters.sides()
        first, last = self.bins[sides].T
        centers, deviations, owners = (first + last) / 2, (last - first) / 2, self.features[sides[:, 0]]
        fields = {j: self._field(j, features) for j in np.unique(owners).tolist()}
        dims = [fields[j] for j in owners.tolist()]
        found, start = [], 0
        for n_boxes, n_dims, size in clusters.shapes():
            part, shape = slice(start, start + n_boxes * n_dims), (n_boxes, n_dims)
            boxes = centers[part].reshape(shape), deviations[part].reshape(shape)
            found.append(Cluster(dims[start : start + n_dims], *boxes, size=size))
            start = part.stop
        return View(found, "region")

    def _field(self, feature: int, features: Features) -> str:
        name, axis = features.names[feature], self.axes[feature]
        return name if axis.categorical else features.add(f"{name} (bin)", axis.discretize(name))
