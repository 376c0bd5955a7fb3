"""A short rule for each cluster: the few conditions whose conjunction has the best F1."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from multiclust._types import Floats, TableLike
from multiclust.describe.sample import BINS, Column, Sample
from multiclust.describe.units import Levels, Range
from multiclust.model import Model

Mask = NDArray[np.bool_]

MAX_CONDITIONS = 4
#: A condition, or a second end of one, must raise F1 by this much.
WORTH_A_CONDITION = 0.015
WORTH_AN_END = 0.004
#: The search keeps to the columns that are best alone.
SHORTLIST = 10


@dataclass(frozen=True)
class Rule:
    """Conditions that all hold for most rows of a cluster and for few others. A gap meets none."""

    view: str
    cluster: str
    conditions: tuple[Range | Levels, ...]
    #: The share of the rule's rows that are in the cluster, and of the cluster's rows that meet the rule.
    precision: float
    recall: float

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions)) or ("every row" if self.recall else "no row")

    def __repr__(self) -> str:
        quality = f"precision {self.precision:.2f}, recall {self.recall:.2f}"
        return f"<{self.view}, {self.cluster}: {self} ({quality})>"


def find_rules(model: Model, X: TableLike) -> list[Rule]:
    """See ``Model.rules``."""
    sample = Sample(model, X)
    return [rule_for(sample, cluster) for cluster in range(len(model.clusters))]


def with_rules(model: Model, X: TableLike) -> Model:
    """The model with each cluster's rule, precision and recall in its ``info``."""
    rules = iter(find_rules(model, X))
    views = []
    for view in model.views:
        pairs = zip(view.clusters, rules, strict=False)
        facts = [
            (c, {"rule": str(r), "precision": round(r.precision, 3), "recall": round(r.recall, 3)})
            for c, r in pairs
        ]
        views.append(replace(view, clusters=[replace(c, info={**c.info, **more}) for c, more in facts]))
    return replace(model, views=tuple(views))


def rule_for(sample: Sample, cluster: int) -> Rule:
    """The rule of a cluster, counted through all views."""
    members, about = sample.members(cluster), sample.assignment.clusters[cluster]
    conditions, covered = [], np.full(len(members), members.any())
    for column, bins in _search(sample.relevant(cluster), members) if members.any() else ():
        condition, holds = _spelled(column, bins[column.codes])
        conditions.append(condition)
        covered &= holds
    hits = int((covered & members).sum())
    precision, recall = (hits / max(1, int(rows.sum())) for rows in (covered, members))
    return Rule(about.view, about.name, tuple(conditions), precision, recall)


def _search(columns: list[Column], members: Mask) -> list[tuple[Column, Mask]]:
    """Add the best condition while one pays, and each time fit the earlier ones again."""
    size = int(np.count_nonzero(members))
    chosen: dict[int, Mask] = {}

    def best_for(candidates: list[int], without: int | None = None) -> list[tuple[float, Mask]]:
        passes = np.ones(len(members), bool)
        for index, bins in chosen.items():
            if index != without:
                passes &= bins[columns[index].codes]
        rows, hits = np.flatnonzero(passes), np.flatnonzero(passes & members)
        return [_best_bins(columns[index], rows, hits, size) for index in candidates]

    score, candidates = 2 * size / (size + len(members)), list(range(len(columns)))
    while candidates and len(chosen) < MAX_CONDITIONS:
        ranked = sorted(zip(best_for(candidates), candidates, strict=True), key=lambda found: -found[0][0])
        (better, bins), index = ranked[0]
        if better < score + (WORTH_A_CONDITION if chosen else 1e-9):
            break
        chosen[index], candidates = bins, [index for _, index in ranked[1:SHORTLIST]]
        for index in chosen:
            [(score, chosen[index])] = best_for([index], index)
    return [(columns[index], bins) for index, bins in chosen.items()]


def _best_bins(
    column: Column, rows: NDArray[np.intp], hits: NDArray[np.intp], size: int
) -> tuple[float, Mask]:
    """The run of bins, or the set of categories, with the best F1 among these rows.

    F1 is a ratio, so Dinkelbach's iteration applies: maximise 2 hits - F1 * rows, and repeat.
    """
    total, inside = (np.bincount(column.codes[some], minlength=BINS + 1)[:BINS] for some in (rows, hits))
    best, score = np.arange(BINS + 1) < BINS, 2 * inside.sum() / (total.sum() + size)

    def f1(bins: Mask) -> float:
        return float(2 * (inside @ bins[:BINS]) / (total @ bins[:BINS] + size))

    for _ in range(20):
        gains, bins = 2 * inside - score * total, np.zeros(BINS + 1, bool)
        if column.levels:
            bins[:BINS] = gains > 0
        else:
            sums = np.concatenate([[0], gains.cumsum()])
            end = (sums - np.minimum.accumulate(sums)).argmax()
            bins[sums[: end + 1].argmin() : end] = True
        if f1(bins) <= score:
            break
        best, score = bins, f1(bins)
    if not column.levels:
        below, above = np.maximum.accumulate(best[::-1])[::-1], np.maximum.accumulate(best)
        above[BINS] = False
        if f1(open_ended := max(below, above, key=f1)) > score - WORTH_AN_END:
            best = open_ended
    return f1(best), best


def _spelled(column: Column, chosen: Mask) -> tuple[Range | Levels, Mask]:
    """The chosen rows as a condition in round numbers, and the rows that meet it."""
    values = column.values[chosen]
    if column.levels:
        inside = np.isin(range(len(column.levels)), values)
        negated = inside.sum() > max(2, 2 * (~inside).sum()) and not inside.all()
        named = tuple(level for level, flag in zip(column.levels, inside, strict=True) if flag != negated)
        return Levels(column.name, named, bool(negated)), chosen
    if not len(values):
        return Range(column.name, -math.inf, math.inf), ~np.isnan(column.values)
    low, high = float(values.min()), float(values.max())
    if low == high:
        return Range(column.name, low, high, exact=True), column.values == low
    mirrored, open_low = _round_end(-high, -low, -column.known[::-1], prefer_open=False)
    low, (high, open_high) = -mirrored, _round_end(low, high, column.known, prefer_open=True)
    above = column.values > low if open_low else column.values >= low
    below = column.values < high if open_high else column.values <= high
    return Range(column.name, low, high, open_high, open_low, exact=True), above & below


def _round_end(low: float, high: float, known: Floats, prefer_open: bool) -> tuple[float, bool]:
    """The shortest upper end of a range that moves almost no row in or out, and whether it is open."""
    first, end = np.searchsorted(known, low), np.searchsorted(known, high, "right")
    if end == len(known):
        return math.inf, False
    beyond, slack = float(known[end]), (end - first) // 100
    if (known == known.round()).all() and known[-1] - known[0] < 1000:
        return high, False
    if np.count_nonzero(known == beyond) > len(known) // 10:
        return beyond, True
    for digits in range(1, 16):
        short = float(f"{high / 2 + beyond / 2:.{digits}g}")
        if abs(np.searchsorted(known, short, "left" if prefer_open else "right") - end) <= slack:
            return short, prefer_open
    return high, False
