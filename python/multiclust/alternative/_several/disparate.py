"""Disparate and dependent clustering: two sets of prototypes shape their contingency table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from scipy.optimize import minimize

from multiclust._messages import listing
from multiclust._types import Floats
from multiclust.alternative._axes import by_centers
from multiclust.alternative._sampling import draw_seed
from multiclust.alternative._several.base import SeveralViews, gather, note_shortfall
from multiclust.alternative._several.coding import squared_diameter
from multiclust.alternative._several.sample import Sample, search_rows
from multiclust.alternative._several.subspaces import search
from multiclust.centers import kmeans, nearest
from multiclust.estimator import Count, Features, Found, Positive, Runs
from multiclust.estimator.wrapping import join

SMOOTHING = 1e-12
#: Without this, free sizes end in one large cluster, which is both crisp and independent.
HOLD = 10.0


def _divergence(table: Floats, target: Floats) -> tuple[float, Floats]:
    """The mean divergence of the table's normalised rows from the target, and its gradient."""
    totals = table.sum(axis=1, keepdims=True)
    logs = np.log(table / totals / target)
    each = (table / totals * logs).sum(axis=1, keepdims=True)
    return float(each.mean()), (logs - each) / totals / len(table)


@dataclass(frozen=True)
class Objective:
    """The paper's objective. ``sides`` holds the related rows, with a column per row."""

    sides: Sequence[Floats]
    #: For each side, the share of the rows that each cluster should have.
    targets: Sequence[Floats]
    sharpness: float
    #: 1 for disparate clusterings, and -1 for dependent ones.
    sign: float
    #: The weight of the divergence of the clusters' sizes from the targets; the paper has none.
    hold: float

    def unpack(self, flat: Floats) -> list[Floats]:
        parts = np.split(flat, [len(self.targets[0]) * len(self.sides[0])])
        return [part.reshape(len(target), -1) for part, target in zip(parts, self.targets, strict=True)]

    def log_memberships(self, prototypes: Floats, side: Floats) -> Floats:
        logits = self.sharpness * (2 * prototypes @ side - (prototypes**2).sum(axis=1, keepdims=True))
        logits -= logits.max(axis=0)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=0)))

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        prototypes = self.unpack(flat)
        logs = list(map(self.log_memberships, prototypes, self.sides))
        first, second = shares = [np.exp(log) for log in logs]
        table = first @ second.T + SMOOTHING
        (across, by_row), (down, by_column) = map(_divergence, (table, table.T), self.targets[::-1])
        value, by_cell = self.sign * (across + down), self.sign * (by_row + by_column.T)
        gradients = []
        for index, pull in enumerate((by_cell @ second, by_cell.T @ first)):
            own, side = shares[index], self.sides[index]
            decided = (logs[index] - np.log(1 / len(own))) / own.shape[1]
            value -= float((own * decided).sum())
            ratios = self.targets[index] / (own.mean(axis=1) + SMOOTHING)
            value += self.hold * float(self.targets[index] @ np.log(ratios))
            pull = pull - decided - self.hold / own.shape[1] * ratios[:, None]
            pull = own * (pull - (own * pull).sum(axis=0))
            gradients.append(pull @ side.T - pull.sum(axis=1, keepdims=True) * prototypes[index])
        return value, 2 * self.sharpness * np.concatenate([part.ravel() for part in gradients])

    def minimize(self, starts: Sequence[Floats], max_iter: int) -> tuple[float, list[Floats], int]:
        """L-BFGS, with the prototypes kept in the rows' bounding box: the value, they, and the steps."""
        boxes = [np.c_[side.min(axis=1), side.max(axis=1)] for side in self.sides]
        bounds = np.concatenate([np.tile(box, (len(s), 1)) for box, s in zip(boxes, starts, strict=True)])
        flat = np.clip(np.concatenate([start.ravel() for start in starts]), *bounds.T)
        best = minimize(self, flat, method="L-BFGS-B", jac=True, bounds=bounds, options={"maxiter": max_iter})
        return float(best.fun), self.unpack(best.x), max(1, best.get("nit", 1))


class DisparateClustering(SeveralViews):
    """Use for two clusterings that cut across each other, or that agree, also across two tables.

    After Hossain et al. (2010). Two sets of prototypes move until the contingency table of their
    soft clusters is as even as possible, or as uneven. They are fitted on a sample, and a row
    joins its nearest one. ``contingency_`` counts the rows in each pair of clusters.

    Parameters
    ----------
    n_clusters : int or list of two ints
        The clusters of each of the two views.
    relation : {"disparate", "dependent"}
        Whether a row's cluster in one view should say nothing about the other, or all it can.
    tables : two lists of str or int, optional
        For two related tables, fit their join, with a row for each related pair, and list each
        table's columns here. Each view then reads only its own. By default both read all.
    sizes : {"free", "equal"}
        Whether clusters should keep the sizes that they start with, or be equal, as in the paper.
    sharpness : float
        The paper's ρ: how fast membership falls with the squared distance, in squared diameters.
    n_init : int
        With equal sizes, the number of further starts from random rows.
    max_iter : int
        The most steps of a run.
    """

    relation: Literal["disparate", "dependent"] = "disparate"
    tables: Sequence[Sequence[str | int]] | None = None
    sizes: Literal["free", "equal"] = "free"
    sharpness: Positive = 100.0
    n_init: Runs = 5
    max_iter: Count = 30

    def _takes_raw_counts(self) -> bool:
        # A row's total would make each view read the other's table.
        return self.tables is not None

    def _sides(self, features: Features) -> list[Features]:
        if self.tables is None:
            return [features, features]
        if len(self.tables) != 2:
            raise ValueError(f"tables must be two lists of columns, not {len(self.tables)}")
        names, sides = [column.name for column in features.schema.inputs], []
        places: dict[str | int, int] = {key: j for j, name in enumerate(names) for key in (j, name)}
        for columns in self.tables:
            if unknown := [str(column) for column in columns if column not in places]:
                raise ValueError(f"tables names {listing(unknown)}, but the columns are {listing(names)}")
            wanted = {places[column] for column in columns}
            own = [j for j, name in enumerate(features.names) if features.schema.sources[name] & wanted]
            if not own:
                raise ValueError(f"each list in tables needs a column in use, but {list(columns)} has none")
            sides.append(features.select(own))
        return sides

    def _starts(self, sides: list[Floats], counts: list[int], rng: np.random.Generator) -> list[list[Floats]]:
        """Pairs of prototypes: from k-means and from the views of Nr-Kmeans."""

        def plain(rows: Floats, count: int, max_iter: int = 100) -> Floats:
            return kmeans(rows, count, n_init=3, max_iter=max_iter, seed=draw_seed(rng)).centers

        def apart(rows: Floats, wanted: list[int]) -> list[Floats]:
            views = zip(search(rows, wanted, 10, rng), wanted, strict=True)
            return [view.centers if len(view.axes) else plain(rows, count) for view, count in views]

        pairs = list(zip(sides, counts, strict=True))
        if self.tables is None and self.relation == "disparate":
            starts = [apart(sides[0], counts)]
        else:
            options = [[plain(rows, count), *apart(rows, [count, count])] for rows, count in pairs]
            starts = [list(pair) for pair in product(*options)]
        if self.sizes == "equal":
            starts += [[plain(rows, count, 0) for rows, count in pairs] for _ in range(self.n_init)]
        return starts

    def _fit(self, features: Features) -> Found:
        counts, seed = self._counts(), self._seed()
        if len(counts) != 2:
            raise ValueError(f"n_clusters must be for two views, as in (3, 4), not {self.n_clusters!r}")
        sides, size = self._sides(features), 2 * search_rows(counts)
        # One seed draws the same rows of both sides.
        samples = [Sample.draw(side, size, 2 * sum(counts), np.random.default_rng(seed)) for side in sides]
        units = [np.sqrt(squared_diameter(sample.scores)) or 1.0 for sample in samples]
        rows = [sample.scores / unit for sample, unit in zip(samples, units, strict=True)]
        columns, runs = [np.ascontiguousarray(own.T) for own in rows], []
        sign, hold = 1 if self.relation == "disparate" else -1, HOLD if self.sizes == "free" else 0.0
        for start in self._starts(rows, counts, np.random.default_rng(seed)):
            targets = list(map(self._target, rows, start))
            objective = Objective(columns, targets, self.sharpness, sign, hold)
            runs.append(objective.minimize(start, self.max_iter))
        _, best, self.n_iter_ = min(runs, key=lambda run: run[0])
        first, second = (
            gather(side, sample, [by_centers(side, sample.lift(unit * prototypes))])
            for side, sample, unit, prototypes in zip(sides, samples, units, best, strict=True)
        )
        self.contingency_ = np.zeros((len(first.rows), len(second.rows)), np.int64)
        np.add.at(self.contingency_, (first.rows.labels(), second.rows.labels()), 1)
        note_shortfall(features, [first, second], counts)
        return join([first, second], features.n_rows)

    def _target(self, rows: Floats, prototypes: Floats) -> Floats:
        sizes = np.ones(len(prototypes))
        if self.sizes == "free":
            sizes += np.bincount(nearest(rows, prototypes), minlength=len(prototypes))
        return np.asarray(sizes / sizes.sum())
