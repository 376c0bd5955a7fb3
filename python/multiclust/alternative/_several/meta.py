"""Meta clustering: many clusterings under random weights, sorted into groups of like ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.alternative._axes import SEARCH_AXES, add_axes, by_centers, deciding_space, leading_columns
from multiclust.alternative._sampling import draw_seed
from multiclust.alternative._several.base import SeveralViews, ViewCount, gather
from multiclust.alternative._several.dependence import dependent_sets
from multiclust.alternative._several.sample import Sample, search_rows
from multiclust.alternative._several.subspaces import Subspace
from multiclust.centers import kmeans
from multiclust.estimator import Count, Features, Found, Runs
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
    """One base clustering of the sample: of its ``coordinates`` along ``axes``, times ``weights``."""

    axes: Floats
    coordinates: Floats
    weights: Floats
    #: A number of clusters for k-means, or an estimator.
    clusterer: Any
    seed: int

    @property
    def points(self) -> Floats:
        used = np.flatnonzero(self.weights)
        return self.coordinates[:, used] * self.weights[used]

    def labels(self) -> Labels:
        points = self.points
        if isinstance(self.clusterer, int):
            return kmeans(points, self.clusterer, seed=self.seed).labels
        names = tuple(f"x{j}" for j in range(points.shape[1]))
        space = Features(Schema(list(map(Input, names))), names, _core.Table(points), (None,) * len(names))
        return run_clusterer(self.clusterer, space, seed=self.seed).rows.labels()

    def finish(self, features: Features, sample: Sample, name: str, n_views: int) -> Found:
        """The same clustering, of all rows."""
        matrix = (self.weights[:, None] * self.axes)[self.weights > 0]
        if not isinstance(self.clusterer, int):
            space = features.evaluate(add_axes(features, f"{name} weighted", matrix, sample.mean))
            return run_clusterer(self.clusterer, space, seed=self.seed, n_views=n_views)
        centers = kmeans(self.points, self.clusterer, seed=self.seed).centers
        return by_centers(*deciding_space(features, f"{name} axis", matrix, sample.mean, centers))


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
    n_runs: Runs = 200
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
        columns = leading_columns(sample.axes, sample.variances)
        units = np.asarray(columns[:, None] == np.arange(len(sample.mean)), float)
        # Each space comes with the sets of its coordinates that depend on each other.
        spaces = [
            (axes, coordinates, dependent_sets(coordinates))
            for axes, coordinates in [
                (units, sample.centered[:, columns]),
                (leading, sample.scores[:, : len(leading)]),
            ]
        ]
        for index in range(self.n_runs):
            turn = index // len(clusterers)
            axes, coordinates, sets = spaces[turn % 2]
            weights = zipf_weights(len(axes), rng)
            if turn // 2 % 2:
                own = list(sets[turn // 4 % len(sets)])
                weights = np.zeros(len(weights))
                weights[own] = rng.uniform(1, 2, len(own))
            runs.append(Run(axes, coordinates, weights, clusterers[index % len(clusterers)], draw_seed(rng)))
        return runs

    def _labels(self, runs: list[Run], rng: np.random.Generator) -> Iterator[Labels]:
        """Each run's labels. A run with too few coordinates for its clusterer gets those of the first."""
        for index, run in enumerate(runs):
            try:
                yield run.labels()
            except ValueError:
                weights = zipf_weights(len(runs[0].axes), rng)
                runs[index] = replace(runs[0], weights=weights, clusterer=run.clusterer, seed=run.seed)
                yield runs[index].labels()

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
        self.base_labels_ = np.array(list(self._labels(runs, rng))).T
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
