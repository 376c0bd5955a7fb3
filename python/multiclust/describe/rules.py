"""A short rule for each cluster: the few conditions whose conjunction has the best F1."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from multiclust._types import Floats, TableLike
from multiclust.describe.sample import BINS, Column, Sample
from multiclust.describe.units import Levels, Range
from multiclust.model import Model

Mask = NDArray[np.bool_]

MAX_CONDITIONS = 4
#: A condition, a second end of one, or a longer number must raise F1 by this much.
WORTH_A_CONDITION = 0.015
WORTH_AN_END = 0.004
WORTH_A_DIGIT = 0.003
#: The search keeps to the columns that are best alone.
SHORTLIST = 10
#: The columns that are searched together.
BATCH = 64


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
    chosen = _search(sample.relevant(cluster), members) if members.any() else []
    passes = [bins[column.codes] for column, bins in chosen]
    conditions: list[Range | Levels] = []
    for index, (column, _) in enumerate(chosen):
        others = np.logical_and.reduce([np.ones_like(members), *passes[:index], *passes[index + 1 :]])
        if column.levels:
            conditions.append(_as_levels(column.name, column.levels, column.values[passes[index]]))
        else:
            conditions.append(span := _as_range(column, passes[index], others, members))
            passes[index] = _meets(column, span)
    covered = np.logical_and.reduce([np.full(len(members), members.any()), *passes])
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
        batches = (candidates[start : start + BATCH] for start in range(0, len(candidates), BATCH))
        return [one for batch in batches for one in _best_bins([columns[j] for j in batch], rows, hits, size)]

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
    columns: list[Column], rows: NDArray[np.intp], hits: NDArray[np.intp], size: int
) -> Iterator[tuple[float, Mask]]:
    """For each column, the run of bins or the set of categories with the best F1 among these rows.

    F1 is a ratio, so Dinkelbach's iteration applies: maximise 2 hits - F1 * rows, and repeat.
    """
    total, inside = (
        np.array([np.bincount(column.codes[some], minlength=BINS + 1)[:BINS] for column in columns])
        for some in (rows, hits)
    )
    ordered, places = np.array([[not column.levels] for column in columns]), np.arange(BINS + 1)

    def f1(bins: Mask) -> Floats:
        hit, covered = ((counts * bins).sum(axis=1, keepdims=True) for counts in (inside, total))
        return np.asarray(2 * hit / (covered + size))

    score = f1(best := np.ones(total.shape, bool))
    for _ in range(20):
        gains, sums = 2 * inside - score * total, np.zeros((len(columns), BINS + 1))
        gains.cumsum(axis=1, out=sums[:, 1:])
        end = (sums - np.minimum.accumulate(sums, axis=1)).argmax(axis=1, keepdims=True)
        start = np.where(places <= end, sums, np.inf).argmin(axis=1, keepdims=True)
        bins = np.where(ordered, (start <= places[:BINS]) & (places[:BINS] < end), gains > 0)
        if not (better := (found := f1(bins)) > score).any():
            break
        best, score = np.where(better, bins, best), np.maximum(score, found)
    below, above = np.maximum.accumulate(best[:, ::-1], axis=1)[:, ::-1], np.maximum.accumulate(best, axis=1)
    open_ended = np.where(f1(above) > f1(below), above, below)
    best = np.where(ordered & (f1(open_ended) > score - WORTH_AN_END), open_ended, best)
    return zip(f1(best).ravel().tolist(), np.column_stack([best, np.zeros(len(best), bool)]), strict=True)


def _as_levels(name: str, levels: tuple[str, ...], codes: Floats) -> Levels:
    """The categories with these codes or, if that is much shorter, all but the others."""
    inside = np.isin(range(len(levels)), codes)
    negated = bool(inside.sum() > max(2, 2 * (~inside).sum()) and not inside.all())
    return Levels(
        name, tuple(level for level, flag in zip(levels, inside, strict=True) if flag != negated), negated
    )


def _meets(column: Column, span: Range) -> Mask:
    above = column.values > span.low if span.open_low else column.values >= span.low
    return above & (column.values < span.high if span.open_high else column.values <= span.high)


def _as_range(column: Column, chosen: Mask, others: Mask, members: Mask) -> Range:
    """The chosen rows as a range, with the shortest ends that cost the whole rule next to nothing."""

    def f1(span: Range) -> float:
        covered = _meets(column, span) & others
        return float(2 * (covered & members).sum() / (covered.sum() + members.sum()))

    values, known = column.values[chosen], column.known
    if not len(values):
        return Range(column.name, -math.inf, math.inf)
    span = Range(column.name, float(values.min()), float(values.max()), exact=True)
    if span.low == span.high:
        return span
    enough = f1(span) - WORTH_A_DIGIT
    lows = (
        replace(span, low=-end, open_low=is_open) for end, is_open in _ends(-span.low, -known[::-1], False)
    )
    span = next((one for one in lows if f1(one) >= enough), span)
    highs = (replace(span, high=end, open_high=is_open) for end, is_open in _ends(span.high, known, True))
    return next((one for one in highs if f1(one) >= enough), span)


def _ends(high: float, known: Floats, prefer_open: bool) -> Iterator[tuple[float, bool]]:
    """Upper ends for a range whose last value is ``high``, the shortest first, and whether each is open."""
    if high == known[-1]:
        yield math.inf, False
    elif known[-1] / 2 - known[0] / 2 > 500 or (known != known.round()).any():
        beyond = float(known[np.searchsorted(known, high, "right")])
        if np.count_nonzero(known == beyond) > len(known) // 10:
            yield beyond, True
        yield from ((float(f"{high / 2 + beyond / 2:.{digits}g}"), prefer_open) for digits in range(1, 16))
