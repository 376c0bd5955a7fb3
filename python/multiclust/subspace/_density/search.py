"""What the searches through all subspaces share: their limits, their sample, and the choice of a radius."""

import math
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from multiclust import _core
from multiclust._messages import counted
from multiclust.estimator import Count, Features, Found, Positive
from multiclust.estimator.prepare import Categories
from multiclust.subspace._density.peaks import leads
from multiclust.subspace._density.radius import LARGEST_EPS, SMALLEST_EPS, RadiusEstimator
from multiclust.subspace._density.regions import Regions, as_found
from multiclust.subspace._density.samples import draw, on_all_rows, without_far_values

#: The clusters, the level at which the search stopped, and their gain if they were condensed.
Searched: TypeAlias = tuple[Regions, int | None, float]

#: The default of ``min_samples``, as a share of the rows.
CORE_SHARE = 0.03
#: With a radius of our choice, the sample has at least so many rows, and a core so many neighbours in it.
SAMPLE_ROWS, SAMPLE_NEIGHBORS = 4000, 100
#: The levels that are searched in it end at about this many rows times subspaces.
WORK = 4_000_000
#: The rows, the columns and the subspaces on which a radius is tried.
TRIAL_ROWS, TRIAL_COLUMNS, TRIAL_SUBSPACES = 1000, 20, 250
#: The least radius to try, and the greatest in one column, as shares of a typical column's range.
LEAST_RADIUS, GREATEST_RADIUS = 2**-7, 2**-3


class Limits(NamedTuple):
    """How far a search goes."""

    max_dims: int
    max_subspaces: int
    #: Whether to end after the last whole level that fits, instead of refusing.
    may_stop: bool
    #: The subspaces to search beyond that level.
    leads: list[list[int]]


class SubspaceSearch(RadiusEstimator):
    """A method that looks for dense rows in every subspace, from the bottom up."""

    eps: Positive | None = None
    min_samples: Count | None = None
    max_dims: Count | None = None
    max_subspaces: Count = 100_000

    @property
    def _categories(self) -> Categories:  # type: ignore[override]
        """Within a radius below 1 only equal codes are neighbours, and a column stays one dimension."""
        return "codes" if self.eps is None or self.eps < 1 else "onehot"

    def _search(
        self, table: _core.Table, eps: float, share: float, limits: Limits, condense: bool
    ) -> Searched:
        """The clusters of a table that has this share of all rows. By default SUBCLU's."""
        return _core.density.subclu(table, eps, for_share(self.min_samples_, share), limits, condense)

    def _prepare(self, features: Features) -> tuple[Features, Features, Limits]:
        """Set ``eps_`` and ``min_samples_``. Give their features: of all rows, and of those to search."""
        features = self._comparable(features, self.eps)
        self.min_samples_ = self.min_samples or max(5, round(CORE_SHARE * features.n_rows))
        max_dims = self.max_dims or features.n_features
        if self.eps is not None:
            self.eps_ = self.eps
            return features, features, Limits(max_dims, self.max_subspaces, False, [])
        size = max(SAMPLE_ROWS, SAMPLE_NEIGHBORS * features.n_rows // self.min_samples_)
        searched = draw(features, size, self._seed())
        # Fewer rows than a core needs are no cluster, so none is lost with the far values.
        n_far = for_share(self.min_samples_, searched.n_rows / features.n_rows) - 1
        searched = without_far_values(searched, min(n_far, max(1, searched.n_rows // 100)))
        budget = min(self.max_subspaces, max(TRIAL_SUBSPACES, WORK // max(searched.n_rows, TRIAL_ROWS)))
        limits = Limits(max_dims, budget, True, leads(searched, self._seed()))
        self.eps_ = self._choose_eps(searched, features.n_rows, limits)
        return features, searched, limits

    def _choose_eps(self, features: Features, n_rows: int, limits: Limits) -> float:
        """The radius whose condensed clusters gain most, on a sample of a table with so many rows."""
        largest = 0.99 if any(features.categories) else LARGEST_EPS
        # The columns of the leads, and others if those are few.
        led = {dim for dims in limits.leads for dim in dims}
        shuffled = np.random.default_rng(self._seed()).permutation(features.n_features).tolist()
        columns = sorted(sorted(shuffled, key=lambda dim: dim not in led)[: max(TRIAL_COLUMNS, len(led))])
        trial = draw(features.select(columns), TRIAL_ROWS, self._seed())
        limits = limits._replace(
            max_subspaces=min(TRIAL_SUBSPACES, limits.max_subspaces),
            leads=[np.searchsorted(columns, dims).tolist() for dims in limits.leads],
        )
        typical = _typical_range(trial)

        def radius(step: float) -> float:
            return float(np.clip(typical * LEAST_RADIUS * 2**step, SMALLEST_EPS, largest))

        @cache
        def gain(eps: float) -> float:
            return self._search(trial.table, eps, trial.n_rows / n_rows, limits, True)[2]

        # Distances within a cluster grow with the root of its columns.
        widest = min(limits.max_dims, max([4, *map(len, limits.leads)]))
        best = max(
            range(1 + int(math.log2(GREATEST_RADIUS * math.sqrt(widest) / LEAST_RADIUS))),
            key=lambda step: gain(radius(step)),
        )
        return max(map(radius, (best - 0.5, best, best + 0.5)), key=gain)

    def _record_stop(self, features: Features, stopped_at: int | None) -> None:
        self.max_dims_ = stopped_at or self.max_dims
        if stopped_at:
            features.notes.append(
                f"Of the subspaces of more than {counted(stopped_at, 'column')}, only those that single "
                "columns point to were searched; set eps and max_dims, or fewer columns, to search all."
            )

    def _cluster(self, features: Features, condense: bool | None) -> Found:
        """The clusters of all subspaces, as one view."""
        features, searched, limits = self._prepare(features)
        self.condense_ = self.eps is None if condense is None else bool(condense)
        share = searched.n_rows / features.n_rows
        regions, stopped_at, _ = self._search(searched.table, self.eps_, share, limits, self.condense_)
        self._record_stop(features, stopped_at)
        return on_all_rows(as_found(features, regions), searched, features)


def _typical_range(features: Features) -> float:
    """The median over the columns of the range of their middle 98%."""
    known = [column[~np.isnan(column)] for column in features.matrix().T]
    ranges = [np.ptp(np.quantile(column, [0.01, 0.99])) for column in known if len(column)]
    return float(np.median([width for width in ranges if width > 0] or [1.0]))


def for_share(count: int, share: float) -> int:
    """A number of rows, scaled to a sample; not so low that chance would reach it."""
    return max(round(count * share), min(count, 5))
