"""What the figures and the report show: a bounded number of views, clusters and columns."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from multiclust._types import Floats, Indices, TableLike
from multiclust.describe.rules import Rule, rule_for
from multiclust.describe.sample import Column, Sample
from multiclust.describe.summary import MAX_CLUSTERS, MAX_VIEWS
from multiclust.describe.units import number
from multiclust.model import Cluster, Model, View

MAX_COLUMNS = 6
BARS = 24
POINTS = 1500
COLOURS = (
    *("#2f6db5", "#e8802a", "#3a9a52", "#d13f45", "#8a5cb8", "#17a5b4"),
    *("#c9a400", "#d760a6", "#80543f", "#7fa12b", "#203f73", "#f08f83"),
)
BACKGROUND = "#c4c9d0"


@dataclass(frozen=True)
class Axis:
    """One column laid out from 0 to 1, on a scale that shows its bulk."""

    name: str
    #: Each sampled row's place; NaN for a gap.
    places: Floats
    bars: int
    #: What to write at some places.
    ticks: list[tuple[float, str]]
    logarithmic: bool = False

    def codes(self, bars: int) -> Indices:
        """Each row's bar; one more for a gap."""
        return np.where(np.isnan(self.places), bars, np.minimum(self.places * bars, bars - 1)).astype(
            np.int64
        )

    def heights(self, rows: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        """A histogram whose tallest bar is 1."""
        counts = np.bincount(self.codes(self.bars)[rows], minlength=self.bars + 1)[: self.bars]
        return counts / max(1, counts.max())


def _axis(column: Column) -> Axis:
    known, values = column.known, column.values
    distinct = np.unique(known)
    if column.levels or len(distinct) <= 12:
        count = max(1, len(distinct))
        places = np.where(np.isnan(values), np.nan, (np.searchsorted(distinct, values) + 0.5) / count)
        words = column.levels or [
            number(value, float(distinct[-1]) - float(distinct[0])) for value in distinct
        ]
        ticks = [((index + 0.5) / count, word) for index, word in enumerate(words)]
        return Axis(column.name, places, count, ticks if count <= 4 else [ticks[0], ticks[-1]])
    low, middle, high = np.quantile(known, [0.002, 0.5, 0.998], method="nearest")
    low, high = (low, high) if low < high else (known[0], known[-1])
    places = np.clip((values / 2 - low / 2) / (high / 2 - low / 2), 0, 1)
    span = float(high) - float(low)
    ticks = [(0.0, number(low, span)), (1.0, number(high, span))]
    if low >= 0 and middle - low < 0.12 * span:
        knee = max(float(np.quantile(places[places > 0], 0.2)), 1e-4)
        return Axis(column.name, np.log1p(places / knee) / np.log1p(1 / knee), BARS, ticks, logarithmic=True)
    # Whole numbers get equally many values per bar, or false peaks would show.
    steps = int(span) + 1 if span < 200 and (known == known.round()).all() else 0
    if not steps:
        return Axis(column.name, places, BARS, ticks)
    width = -(-steps // BARS)
    bars = -(-steps // width)
    return Axis(column.name, (places * (steps - 1) + 0.5) / (bars * width), bars, ticks)


def _table(a: Indices, b: Indices) -> Indices:
    width = int(b.max()) + 1
    return np.bincount(a * width + b, minlength=(int(a.max()) + 1) * width).reshape(-1, width)


def _entropy(counts: Indices) -> float:
    return float(np.log(counts.sum()) - xlogy(counts, counts).sum() / counts.sum())


def _information(table: Indices) -> float:
    return _entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1)) - _entropy(table)


@dataclass(frozen=True)
class Shown:
    """One cluster."""

    label: int
    cluster: Cluster
    size: int
    rule: Rule
    colour: str
    members: NDArray[np.bool_]
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Panel:
    """One view."""

    view: View
    clusters: list[Shown]
    #: Each sampled row's first cluster among those shown; one more for none of them.
    labels: Indices
    #: All the view's columns, the most telling first, and the first few as axes.
    columns: list[str]
    axes: list[Axis]
    #: The two axes that show the clusters best together, if there are two.
    pair: tuple[Axis, Axis] | None

    def points(self) -> tuple[Floats, Floats, list[str]]:
        """Some rows' places on the pair of axes, and their colours; rows of no cluster first."""
        assert self.pair
        rng = np.random.default_rng(0)
        rows = rng.permutation(np.flatnonzero(~np.isnan(self.pair[0].places + self.pair[1].places)))[:POINTS]
        rows = rows[np.argsort(self.labels[rows] < len(self.clusters), kind="stable")]
        # Repeated values are spread within their bar, or they would be one dot.
        x, y = (
            a.places[rows] + (a.bars != BARS) * rng.uniform(-0.35, 0.35, len(rows)) / a.bars
            for a in self.pair
        )
        colours = [*(shown.colour for shown in self.clusters), BACKGROUND]
        return x, y, [colours[label] for label in self.labels[rows]]


@dataclass(frozen=True)
class Crossing:
    """How the rows of one view's clusters spread over another's."""

    first: Panel
    second: Panel
    counts: Indices
    #: Normalised mutual information: 0 if the views are independent, 1 if they are the same.
    overlap: float


class Overview:
    """A model's clusters against the rest of a table."""

    def __init__(self, model: Model, X: TableLike) -> None:
        self.sample = Sample(model, X)
        self._axes: dict[str, Axis] = {}
        starts = np.cumsum([0, *(len(view.clusters) for view in model.views)]).tolist()
        views = [(view, start) for view, start in zip(model.views, starts, strict=False) if view.clusters]
        self.panels = [self._panel(view, start) for view, start in views[:MAX_VIEWS]]
        self.hidden_views = len(views) - len(self.panels)

    def _panel(self, view: View, start: int) -> Panel:
        sample, found = self.sample, self.sample.whole.clusters[start : start + len(view.clusters)]
        largest = sorted(sorted(range(len(found)), key=lambda label: -found[label].size)[:MAX_CLUSTERS])
        clusters = [
            Shown(
                j,
                view.clusters[j],
                found[j].size,
                rule_for(sample, start + j),
                colour,
                sample.members(start + j),
                found[j].columns,
            )
            for j, colour in zip(largest, COLOURS, strict=False)
        ]
        labels = np.argmax(
            [*(shown.members for shown in clusters), np.ones(sample.assignment.n_rows)], axis=0
        )
        names = [
            name
            for name in dict.fromkeys(name for shown in clusters for name in shown.columns)
            if name in sample.columns
        ]
        self._axes.update((name, _axis(sample.columns[name])) for name in names if name not in self._axes)
        in_rules = [condition.column for shown in clusters for condition in shown.rule.conditions]
        names.sort(
            key=lambda name: (name not in in_rules, -_information(_table(labels, self._axes[name].codes(12))))
        )
        axes = [self._axes[name] for name in names[:MAX_COLUMNS]]
        pair = max(
            combinations(axes, 2),
            key=lambda two: (
                _information(_table(labels, two[0].codes(8) * 9 + two[1].codes(8)))
                * min(1, (two[0].bars + two[1].bars) / 30) ** 0.25
            ),
            default=None,
        )
        return Panel(view, clusters, labels, names, axes, pair)

    def crossings(self) -> list[Crossing]:
        """Every pair of views."""
        crossings = []
        for first, second in combinations(self.panels, 2):
            counts = _table(first.labels, second.labels)
            mean = (_entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1))) / 2
            crossings.append(
                Crossing(first, second, counts, max(0.0, _information(counts)) / mean if mean > 1e-9 else 0.0)
            )
        return crossings
