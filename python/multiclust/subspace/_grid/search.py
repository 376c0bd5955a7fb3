"""What CLIQUE, MAFIA and SCHISM share: bins, then dense units by counting, then a model of boxes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from fractions import Fraction
from typing import ClassVar, NamedTuple, TypeAlias

from multiclust import _core
from multiclust._types import Indices
from multiclust.estimator import Count, Estimator, Features, Found
from multiclust.estimator.prepare import Categories, Gaps
from multiclust.model import Measure, View
from multiclust.subspace._grid.axes import Axis, BinCount, even_axes, level_tails
from multiclust.subspace._grid.cells import Cells
from multiclust.subspace._grid.source import Counter, LocalSource, Source


class Fixed(NamedTuple):
    """Every unit needs ``least`` rows. ``prune`` keeps only the subspaces that MDL selects."""

    least: int
    prune: bool


class PerCell(NamedTuple):
    """A unit needs as many rows as the most demanding of its cells."""

    per_cell: list[int]


class PerLevel(NamedTuple):
    """The rows needed in 1, 2, ... dimensions; the last count holds from there on."""

    per_level: list[int]


Threshold: TypeAlias = Fixed | PerCell | PerLevel


class Boxes(NamedTuple):
    """The result of a search, before it is put in terms of a model's fields."""

    cells: Cells
    clusters: _core.grid.Clusters
    counter: Counter

    def view(self, features: Features) -> View:
        """The clusters, with their sizes. Only the features' names and schema are used."""
        return self.cells.view(self.clusters, features)


def as_decimal(share: float) -> Fraction:
    """The number as it was written, so that 0.07 of 100 rows is 7 and no more."""
    return Fraction(repr(float(share)))


class GridSearch(Estimator):
    """A method that needs nothing of the rows but counts: see `_search`."""

    _gaps: ClassVar[Gaps] = "keep"
    _categories: ClassVar[Categories] = "codes"
    #: The parameter that says how dense a unit must be.
    _setting: ClassVar[str]

    _: KW_ONLY
    max_dims: Count | None = None
    concise: bool | None = None

    def _axes(self, source: Source, concise: bool) -> list[Axis]:
        """The bins of each feature."""
        raise NotImplementedError

    def _ladder(self, n_rows: int) -> Sequence[float]:
        """The falling values of the setting that are tried if none is given."""
        raise NotImplementedError

    def _least(self, value: float, cells: Cells, n_rows: int) -> Indices | int:
        """The rows that each cell needs by itself, at this value of the setting."""
        raise NotImplementedError

    def _threshold(self, value: float, cells: Cells, n_rows: int) -> Threshold:
        """The rows that units of these cells need."""
        raise NotImplementedError

    def _search(self, source: Source) -> Boxes:
        """Find the clusters, and set the attributes that tell what was chosen."""
        given, n_rows = getattr(self, self._setting), source.n_rows
        self.concise_ = given is None if self.concise is None else bool(self.concise)
        ladder = self._ladder(n_rows) if given is None else [given]
        cells = Cells.of(self._axes(source, self.concise_))
        cells = cells.where(cells.supports >= self._least(ladder[-1], cells, n_rows))
        if self.concise_:
            # A cell with nearly all rows, as expected, is in no cluster but doubles the lattice.
            cells = cells.where(cells.chance(n_rows) * _core.grid.MIN_LIFT <= 1)
        counter = source.counter(cells.spans())
        lattice = cells.lattice(counter, self.max_dims, f"raise {self._setting}")
        thresholds = [self._threshold(value, cells, n_rows) for value in ladder]
        rung = 0
        if self.concise_ or given is None:
            rung, clusters = lattice.concise(thresholds, n_rows, cells.chance(n_rows).tolist())
        if not self.concise_:
            clusters = lattice.clusters(thresholds[rung])
        setattr(self, f"{self._setting}_", ladder[rung])
        self.edges_ = [axis.edges for axis in cells.axes]
        return Boxes(cells, clusters, counter)

    def _fit(self, features: Features) -> Found:
        boxes = self._search(LocalSource(features))
        assert isinstance(boxes.counter, _core.grid.Index)
        rows = boxes.counter.rows(boxes.clusters, f"raise {self._setting}, or set max_dims")
        if not len(rows):
            features.notes.append(
                f"No cluster was found at {self._setting}={getattr(self, f'{self._setting}_')}."
            )
        return Found([boxes.view(features)], rows, Measure())


class EvenGridSearch(GridSearch):
    """A search on bins of equal width."""

    n_bins: BinCount = 10

    def _axes(self, source: Source, concise: bool) -> list[Axis]:
        axes = even_axes(source, self.n_bins)
        return level_tails(source, axes, self.n_bins) if concise else axes
