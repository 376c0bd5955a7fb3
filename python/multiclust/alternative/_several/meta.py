"""Meta clustering: many clusterings under random weights, sorted into groups of like ones."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.alternative._several.base import SeveralViews, ViewCount, add_axes, by_centers, gather
from multiclust.alternative._several.dependence import dependent_sets
from multiclust.alternative._several.sample import SEARCH_AXES, Sample, draw_seed, search_rows
from multiclust.alternative._several.subspaces import Subspace, span
from multiclust.centers import kmeans
from multiclust.estimator import Count, Features, Found
from multiclust.estimator.wrapping import run_clusterer
from multiclust.metrics import labelings_score
from multiclust.model import Input
from multiclust.model.schema import Schema
from multiclust.multisource import Grouping, group_clusterings

#: The steepest Zipf law of the weights, and the variance that the principal components hold.
STEEPEST, EXPLAINED = 1.5, 0.99
GROUPS_PER_VIEW = 8


@dataclass(frozen=True)
class Run:
    """One base clustering of the sample: of its columns, or of its components along ``axes``."""

    axes: Floats | None
    weights: Floats
    #: A number of clusters for k-means, or an estimator.
    clusterer: Any
    seed: int

    def points(self, sample: Sample) -> Floats:
        used = np.flatnonzero(self.weights)
        return (sample.centered if self.axes is None else sample.scores)[:, used] * self.weights[used]

    def labels(self, sample: Sample) -> Labels:
        points = self.points(sample)
        if isinstance(self.clusterer, int):
            return kmeans(points, self.clusterer, seed=self.seed).labels
        names = tuple(f"x{j}" for j in range(points.shape[1]))
        space = Features(Schema(list(map(Input, names))), names, _core.Table(points), (None,) * len(names))
        return run_clusterer(self.clusterer, space, seed=self.seed).rows.labels()

    def finish(self, features: Features, sample: Sample, name: str, n_views: int) -> Found:
        """The same clustering, of all rows."""
        matrix = np.diag(self.weights) if self.axes is None else self.weights[:, None] * self.axes
        matrix = matrix[self.weights > 0]
        if not isinstance(self.clusterer, int):
            space = features.evaluate(add_axes(features, f"{name} weighted", matrix, sample.mean))
            return run_clusterer(self.clusterer, space, seed=self.seed, n_views=n_views)
        centers = kmeans(self.points(sample), self.clusterer, seed=self.seed).centers
        axes = span(centers - centers[0]) if len(centers) > 1 else np.eye(1, len(matrix))
        space = features.evaluate(add_axes(features, f"{name} axis", axes @ matrix, sample.mean))
        return by_centers(space, centers @ axes.T)


def zipf_weights(width: int, rng: np.random.Generator) -> Floats:
    """Weights from 1 to ``width``, each as likely as a random power of it."""
    values = np.arange(1.0, width + 1)
    chances = values ** -rng.uniform(0, STEEPEST)
    return rng.choice(values, width, p=chances / chances.sum())


class MetaClustering(SeveralViews):
    """Use to survey the clusterings that a table allows, with any clusterers, and keep unlike ones.

    After Caruana, Elhawary, Nguyen and Smith (2006). Each run clusters a sample under random
    weights of its columns or of its principal components. Like runs form groups, and the views
    are clear runs from different groups. ``base_labels_`` has a column per run and a row for each
    of ``sample_rows_``. ``groups_``, ``chosen_`` and ``clarity_`` (the bits per row that a run's
    labels save) refer to the runs.

    Parameters
    ----------
    n_clusters : int or list of int
        The clusters of each view. An integer means that many in each view.
    n_views : int, optional
        The number of views, if ``n_clusters`` is an integer; by default two.
    clusterer : estimator or list of estimators, optional
        They take turns, each with its own number of clusters. By default k-means.
    n_runs : int
        The number of base clusterings.
    n_groups : int, optional
        The number of groups of runs; by default 8 for each view.
    representative : {"clearest", "medoid"}
        Which run stands for a group: its clearest one, or the most like the others.
    """

    n_views: ViewCount | None = None
    clusterer: Any = None
    n_runs: Count = 200
    n_groups: Count | None = None
    representative: Literal["clearest", "medoid"] = "clearest"

    def _runs(self, sample: Sample, counts: list[int], rng: np.random.Generator) -> list[Run]:
        clusterers = list(self.clusterer) if isinstance(self.clusterer, list | tuple) else [self.clusterer]
        if self.clusterer is None:
            clusterers = list(dict.fromkeys(counts))
        elif not clusterers or any(isinstance(one, int) for one in clusterers):
            raise ValueError(f"clusterer must be one or more estimators, not {self.clusterer!r}")
        held = np.cumsum(sample.variances)
        leading, runs = sample.axes[: np.searchsorted(held, EXPLAINED * held[-1]) + 1], []
        # Each space comes with the sets of its coordinates that depend on each other.
        spaces = [
            (None, dependent_sets(sample.centered)),
            (leading, dependent_sets(sample.scores[:, : len(leading)])),
        ]
        for index in range(self.n_runs):
            turn = index // len(clusterers)
            axes, sets = spaces[turn % 2]
            weights = zipf_weights(len(sample.mean if axes is None else axes), rng)
            if turn // 2 % 2:
                own = list(sets[turn // 4 % len(sets)])
                weights = np.zeros(len(weights))
                weights[own] = rng.uniform(1, 2, len(own))
            runs.append(Run(axes, weights, clusterers[index % len(clusterers)], draw_seed(rng)))
        return runs

    def _choose(self, runs: list[Run], groups: list[Grouping], counts: list[int]) -> list[int]:
        """Again and again the clearest run of an unused group, discounted by its NMI with those chosen."""
        group_of = {int(run): number for number, group in enumerate(groups) for run in group.members}
        pool = list(group_of) if self.representative == "clearest" else [group.medoid for group in groups]
        merits, chosen = {run: np.logaddexp2(self.clarity_[run], 0) for run in pool}, dict[int, int]()
        while options := [
            (run, view)
            for run in merits
            for view, count in enumerate(counts)
            if view not in chosen and (self.clusterer is not None or runs[run].clusterer == count)
        ]:
            best, view = max(options, key=lambda option: merits[option[0]])
            chosen[view], labels = best, self.base_labels_[:, best]
            merits = {run: merit for run, merit in merits.items() if group_of[run] != group_of[best]}
            if labels.min() < labels.max() and len(chosen) < len(counts):
                for run in merits:
                    merits[run] *= 1 - labelings_score(labels, self.base_labels_[:, run])
        return [chosen[view] for view in sorted(chosen)]

    def _fit(self, features: Features) -> Found:
        counts, rng = self._counts(self.n_views), np.random.default_rng(self._seed())
        _core.check_memory(48.0 * self.n_runs**2 * max(counts) ** 2, "comparing the runs", "lower n_runs")
        sample = Sample.draw(features, search_rows(counts), SEARCH_AXES, rng)
        runs = self._runs(sample, counts, rng)
        self.sample_rows_ = sample.rows
        self.base_labels_ = np.array([run.labels(sample) for run in runs]).T
        self.clarity_ = np.array([_clarity(sample.scores, labels) for labels in self.base_labels_.T])
        self.n_groups_ = self.n_groups or GROUPS_PER_VIEW * len(counts)
        self.groups_ = group_clusterings(self.base_labels_, self.n_groups_, random_state=draw_seed(rng))
        self.chosen_ = self._choose(runs, self.groups_, counts)
        results = [
            runs[run].finish(features, sample, f"view_{number}", len(self.chosen_))
            for number, run in enumerate(self.chosen_, 1)
        ]
        return gather(features, sample, results, counts if self.clusterer is None else [0] * len(counts))


def _clarity(rows: Floats, labels: Labels) -> float:
    """The bits per row that the labels save; rows in no cluster save none."""
    inside = labels >= 0
    if not inside.any():
        return 0.0
    return Subspace.of(_core.Table(rows), labels, rows[:0]).telling(rows[inside])[1] * float(inside.mean())
