"""A best view for labels that no small model gives exactly.

It starts from each cluster's mean or, on a large table where that does better, from a few tuned
centres per cluster. Each round then adds rows as centres where most rows are labelled wrongly.
If the labels have noise, each centre gets the radius that best parts its members from it.

For a method that was fitted on a sample, `extend` keeps the smallest such view that predicts the
sample's labels well, so that its size does not grow with the table.
"""

from collections.abc import Callable
from functools import partial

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
#: Centres are tuned if the wrong rows are this many, or hold this many numbers.
MANY_WRONG, MANY_NUMBERS = 500, 20_000
#: Tuning takes at most this many rows, centres, and rows times centres times features.
TUNING_ROWS, MOST_TUNED, TUNING_OPERATIONS = 20_000, 128, 1e8
#: `extend` holds out one row in this many, and looks no further once this share of them is right.
HOLD_OUT, ENOUGH = 4, 0.995
#: It adds no more rows as centres once there are this many more than clusters.
MOST_ADDED = 300


class _Cells:
    """Centres, the label that each stands for, and each row's nearest one."""

    def __init__(self, table: _core.Table, labels: Labels, centers: Floats, owners: Labels) -> None:
        self.table, self.labels, self.centers = table, labels, centers
        self.bounded = bool((labels < 0).any())
        self.owners = owners
        self.cell = nearest(table, centers)
        self.distance = own_distances(table, centers, self.cell)

    @classmethod
    def of_means(cls, table: _core.Table, labels: Labels) -> "_Cells":
        sizes, means, _ = moments(table, labels, diagonal=True)
        cells = cls(table, labels, means[sizes > 0], np.flatnonzero(sizes).astype(np.int32))
        # No later centre could win a row from a mean that lies on it, so a member stands in for that mean.
        if len(taken := np.unique(cells.cell[(cells.distance == 0) & (cells.owners[cells.cell] != labels)])):
            members = [np.argmax(labels == owner) for owner in cells.owners[taken]]
            cells.centers[taken] = table.gather(np.array(members, np.uint32))
            return cls(table, labels, cells.centers, cells.owners)
        return cells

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

    def grow(self, agreement: float, most: float, rng: np.random.Generator) -> bool:
        """Repair until this share of the rows agrees, or none can. False if it takes too many centres."""
        while (~(wrong := self.wrong(self.radii()))).mean() < agreement:
            if not len(rows := self.repairs(wrong, rng)):
                break
            if len(self.centers) > most:
                return False
            self.add(rows)
        return True

    def view(self, features: Features) -> View:
        radii, owned = self.radii(), (self.owners == label for label in np.unique(self.owners))
        clusters = [Cluster(features.names, self.centers[own], radii=radii[own]) for own in owned]
        return View(clusters, bounded="own" if self.bounded else None)


def _best_of_each(groups: Labels, merit: Floats | Indices, count: int) -> Indices:
    """For each group that occurs, the first position of its greatest merit."""
    best = np.full(count, merit.min(initial=0))
    np.maximum.at(best, groups, merit)
    places = np.flatnonzero(merit == best[groups])
    return places[np.unique(groups[places], return_index=True)[1]]


def _tunings(table: _core.Table, labels: Labels) -> list[int]:
    """The numbers of centres per cluster that can be afforded."""
    most = min(MOST_TUNED, TUNING_OPERATIONS / (min(table.n_rows, TUNING_ROWS) * table.n_columns))
    return [per_cluster for per_cluster in (1, 4, 16) if per_cluster * (labels.max() + 1) <= most]


def _tuned(per_cluster: int, rng: np.random.Generator, table: _core.Table, labels: Labels) -> _Cells:
    drawn = rng.choice(len(labels), min(len(labels), TUNING_ROWS), replace=False)
    rows = np.union1d(drawn, np.unique(labels, return_index=True)[1]).astype(np.uint32)
    tuned = prototypes(table.gather(rows), labels[rows], per_cluster, int(rng.integers(2**63)))
    return _Cells(table, labels, *tuned)


def _grown(rng: np.random.Generator, table: _core.Table, labels: Labels) -> _Cells:
    cells = _Cells.of_means(table, labels)
    cells.grow(1.0, len(cells.centers) + MOST_ADDED, rng)
    return cells


def _start(table: _core.Table, labels: Labels, agreement: float, rng: np.random.Generator) -> _Cells:
    """The means, or tuned centres. Those may leave their rows, so they do not suit radii."""
    best = _Cells.of_means(table, labels)
    for per_cluster in [] if best.bounded else _tunings(table, labels):
        excess = (agreement - best.agreement()) * table.n_rows
        if excess < min(MANY_WRONG, MANY_NUMBERS / table.n_columns):
            break
        best = max(best, _tuned(per_cluster, rng, table, labels), key=_Cells.agreement)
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
    cells = _start(features.table, codes, agreement, rng)
    if not cells.grow(agreement, MOST_OPERATIONS / (features.n_rows * features.n_features), rng):
        raise ValueError(
            f"the clusters are so interwoven that {len(cells.centers):,} centres describe only "
            f"{cells.agreement():.1%} of the rows; fit a sample of the rows, or choose fewer columns"
        )
    rows = _core.RowSets.from_labels(codes, len(values))
    return Found([cells.view(features)], rows, Measure(), approximate=True)


def _predictive(sample: Features, labels: Labels, rng: np.random.Generator) -> tuple[_Cells, float]:
    """The fewest centres that label held-out rows about as well as any, and the share that they get right."""
    held = rng.permutation(len(labels)) % HOLD_OUT == 1
    known, unseen = (sample.take(np.flatnonzero(rows)).table for rows in (~held, held))
    makers: list[Callable[[_core.Table, Labels], _Cells]] = [_Cells.of_means, partial(_grown, rng)]
    makers += [partial(_tuned, per_cluster, rng) for per_cluster in _tunings(sample.table, labels)]
    sizes, hits = [], []
    for make in makers:
        cells = make(known, labels[~held])
        sizes.append(len(cells.centers))
        hits.append(cells.owners[nearest(unseen, cells.centers)] == labels[held])
        # More tuned centres are tried only while they help.
        if hits[-1].mean() >= ENOUGH or (len(hits) > 3 and not _beats(hits[-1], hits[-2])):
            break
    best = max(hits, key=np.sum)
    chosen = min((j for j, own in enumerate(hits) if not _beats(best, own)), key=sizes.__getitem__)
    return makers[chosen](sample.table, labels), float(hits[chosen].mean())


def _beats(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> bool:
    """Whether the first is right more often than chance explains (McNemar's test, at two deviations)."""
    return bool(first.sum() - second.sum() > 2 * np.sqrt((first != second).sum()))


def extend(features: Features, sample: Features, labels: Labels, *, seed: int = 0) -> Found:
    """The result for all rows, from the labels of a sample of them, which may be in derived fields.

    If the sample is the whole table, this is its `surrogate`. Otherwise the labels must have no
    noise, and every row takes the model's label: a few centres cannot follow a ragged boundary,
    and centres that did would follow it no better in other rows.
    """
    if sample.n_rows == features.n_rows:
        return surrogate(sample, labels, seed=seed)
    if labels.min() == labels.max():
        cells = _Cells.of_means(sample.table, labels)
    else:
        cells, share = _predictive(sample, labels, np.random.default_rng(seed))
        features.notes.append(f"The model predicts the method's label for {share:.0%} of held-out rows.")
    view = cells.view(sample)
    rows = features.score([view], Measure())
    kept = np.flatnonzero(rows.sizes()).tolist()
    return Found([View([view.clusters[index] for index in kept])], rows.select(kept), Measure())
