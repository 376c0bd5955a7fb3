"""A best view for labels that no small model gives exactly.

It starts from each cluster's mean or, on a large table where that does better, from a few tuned
centres per cluster. Each round then adds rows as centres where most rows are labelled wrongly.
If the labels have noise, each centre gets the radius that best parts its members from it.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiclust import _core
from multiclust._types import Floats, Indices, Labels
from multiclust.centers._engines import moments, nearest, own_distances
from multiclust.centers._prototypes import prototypes
from multiclust.centers._views import in_scoring_order
from multiclust.estimator import Features, Found
from multiclust.model import Cluster, Measure, View

#: Rows times centres times features: some minutes of scoring.
MOST_OPERATIONS = 4e12
#: A squared radius is at most this many times that of the farthest member inside it.
SLACK = 2.0
#: Centres are tuned from this many rows on; on how many rows; and how many centres at most.
FEW_ROWS, TUNING_ROWS, MOST_TUNED = 5_000, 30_000, 128


class _Cells:
    """Centres, the label that each stands for, and each row's nearest one."""

    def __init__(self, table: _core.Table, labels: Labels, centers: Floats, owners: Labels) -> None:
        self.table, self.labels, self.centers = table, labels, centers
        self.bounded = bool((labels < 0).any())
        self.owners = owners
        self.cell = nearest(table, centers)
        self.distance = own_distances(table, centers, self.cell)

    def add(self, rows: Indices) -> None:
        """Make centres of these rows. As in the scorer, a tie goes to the lower label."""
        rows = rows[np.argsort(self.labels[rows], kind="stable")]
        centers, owners = self.table.gather(rows.astype(np.uint32)), self.labels[rows]
        cell = nearest(self.table, centers)
        distance = own_distances(self.table, centers, cell)
        won = (distance < self.distance) | (
            (distance == self.distance) & (owners[cell] < self.owners[self.cell])
        )
        self.cell[won], self.distance[won] = cell[won] + len(self.centers), distance[won]
        self.centers, self.owners = np.r_[self.centers, centers], np.r_[self.owners, owners]

    def radii(self) -> Floats:
        """Per centre, the squared radius that holds the most members less noise rows."""
        radii = np.full(len(self.centers), 0.0 if self.bounded else np.inf)
        if not self.bounded:
            return radii
        rows = np.flatnonzero((self.labels < 0) | (self.labels == self.owners[self.cell]))
        rows = rows[np.argsort(self.distance[rows])]
        rows = rows[np.argsort(self.cell[rows], kind="stable")]
        cell, distance = self.cell[rows], self.distance[rows]
        gain = np.cumsum(np.where(self.labels[rows] < 0, -1, 1))
        last = np.r_[cell[1:] != cell[:-1], True]
        following = np.where(last, np.inf, np.roll(distance, -1))
        before = np.zeros(len(radii), np.int64)
        before[cell[1:][last[:-1]]] = gain[:-1][last[:-1]]
        # A radius cannot part rows at one distance.
        gain = np.where(following > distance, gain - before[cell], 0)
        cuts = _best_of_each(cell, gain, len(radii))
        cuts = cuts[gain[cuts] > 0]
        halfway = np.minimum((distance[cuts] + following[cuts]) / 2, np.nextafter(following[cuts], 0))
        radii[cell[cuts]] = np.minimum(halfway, SLACK * distance[cuts])
        return radii

    def wrong(self, radii: Floats) -> NDArray[np.bool_]:
        given = np.where(self.distance <= radii[self.cell], self.owners[self.cell], -1)
        return np.asarray(given != self.labels)

    def agreement(self) -> float:
        return float((~self.wrong(self.radii())).mean())

    def repairs(self, wrong: NDArray[np.bool_], rng: np.random.Generator) -> Indices:
        """New centres: in the worst cells, a row that is wrong, else the outermost member."""
        count = len(self.centers)
        errors = np.bincount(self.cell[wrong], minlength=count)
        rows = np.flatnonzero((errors[self.cell] > 0) & (self.labels >= 0) & (self.distance > 0))
        outermost = -1 / (1 + self.distance[rows] / self.distance.max())
        merit = np.where(wrong[rows], rng.random(len(rows)), outermost)
        rows = rows[_best_of_each(self.cell[rows], merit, count)]
        return rows[np.argsort(-errors[self.cell[rows]], kind="stable")[: 1 + count // 2]]


def _best_of_each(groups: Labels, merit: Floats | Indices, count: int) -> Indices:
    """For each group that occurs, the first position of its greatest merit."""
    best = np.full(count, merit.min(initial=0))
    np.maximum.at(best, groups, merit)
    places = np.flatnonzero(merit == best[groups])
    return places[np.unique(groups[places], return_index=True)[1]]


def _start(features: Features, labels: Labels, agreement: float, rng: np.random.Generator) -> _Cells:
    """The means, or tuned centres. Those may leave their rows, so they do not suit radii."""
    means = moments(features.table, labels, diagonal=True).means
    best = _Cells(features.table, labels, means, np.arange(len(means), dtype=np.int32))
    if best.bounded or features.n_rows < FEW_ROWS:
        return best
    drawn = rng.choice(features.n_rows, min(features.n_rows, TUNING_ROWS), replace=False)
    rows = np.union1d(drawn, np.unique(labels, return_index=True)[1])
    for per_cluster in (1, 4, 16):
        if best.agreement() >= agreement or per_cluster * len(means) > MOST_TUNED:
            break
        tuned = prototypes(features.matrix(rows), labels[rows], per_cluster, int(rng.integers(2**63)))
        best = max(best, _Cells(features.table, labels, *tuned), key=_Cells.agreement)
    return best


def surrogate(features: Features, labels: ArrayLike, *, agreement: float = 0.99, seed: int = 0) -> Found:
    """A result with these labels, and a view that gives them to this share of the rows.

    Negative labels are noise, and the others are renumbered in order without gaps. The share is
    missed only if too many equal rows have different labels.
    """
    given = np.asarray(labels)
    if given.shape != (features.n_rows,) or given.dtype.kind not in "iu":
        raise ValueError(
            f"labels must be {features.n_rows} integers, not {given.dtype} of shape {given.shape}"
        )
    values = np.unique(given[given >= 0])
    if not len(values):
        return Found.nothing(features.n_rows)
    codes = np.where(given < 0, -1, np.searchsorted(values, given)).astype(np.int32)
    features = in_scoring_order(features)
    rng = np.random.default_rng(seed)
    cells = _start(features, codes, agreement, rng)
    while True:
        radii = cells.radii()
        wrong = cells.wrong(radii)
        if (~wrong).mean() >= agreement or not len(rows := cells.repairs(wrong, rng)):
            break
        if features.n_rows * cells.centers.size > MOST_OPERATIONS:
            raise ValueError(
                f"the clusters are so interwoven that {len(cells.centers):,} centres describe only "
                f"{(~wrong).mean():.1%} of the rows; fit a sample of the rows, or choose fewer columns"
            )
        cells.add(rows)
    owned = (cells.owners == label for label in range(len(values)))
    clusters = [Cluster(features.names, cells.centers[own], radii=radii[own]) for own in owned]
    view = View(clusters, bounded="own" if cells.bounded else None)
    return Found([view], _core.RowSets.from_labels(codes, len(values)), Measure(), approximate=True)
