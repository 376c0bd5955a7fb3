"""What the searches through all subspaces share: their limits, and the choice of a radius."""

from typing import NamedTuple, TypeAlias

import numpy as np

from multiclust import _core
from multiclust._messages import counted
from multiclust.estimator import Count, Features, Found, Positive
from multiclust.estimator.prepare import Categories
from multiclust.subspace._density.radius import LARGEST_EPS, SMALLEST_EPS, RadiusEstimator, sample
from multiclust.subspace._density.regions import Regions, as_found

#: The clusters, the level at which the search stopped, and their gain if they were condensed.
Searched: TypeAlias = tuple[Regions, int | None, float]

#: The radii to try, as shares of a typical column's range.
LADDER = 2.0 ** np.arange(-7.5, -2, 0.5)
#: The rows, the columns and the subspaces of each trial.
TRIAL_ROWS, TRIAL_COLUMNS, TRIAL_SUBSPACES = 1000, 30, 1100
#: With a radius of our choice, the search ends at about this many rows times subspaces.
WORK = 20_000_000
#: The default of ``min_samples``, as a share of the rows.
CORE_SHARE = 0.03


class Limits(NamedTuple):
    """How far a search goes."""

    max_dims: int
    max_subspaces: int
    #: Whether to end after the last whole level that fits, instead of refusing.
    may_stop: bool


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

    def _prepare(self, features: Features) -> tuple[Features, Limits]:
        """Set ``eps_`` and ``min_samples_``, and give the features that they are meant for."""
        features = self._comparable(features, self.eps)
        self.min_samples_ = self.min_samples or max(5, round(CORE_SHARE * features.n_rows))
        self.eps_ = self.eps or self._choose_eps(features)
        return features, self._limits(
            features, max(TRIAL_SUBSPACES, WORK // max(features.n_rows, TRIAL_ROWS))
        )

    def _limits(self, features: Features, budget: int) -> Limits:
        max_dims = self.max_dims or features.n_features
        if self.eps is not None:
            return Limits(max_dims, self.max_subspaces, False)
        up_to_pairs = features.n_features * (features.n_features + 1) // 2
        return Limits(max_dims, min(max(budget, up_to_pairs), self.max_subspaces), True)

    def _choose_eps(self, features: Features) -> float:
        """The radius whose condensed clusters gain most, on a sample."""
        largest = 0.99 if any(features.categories) else LARGEST_EPS
        shuffled = np.random.default_rng(self._seed()).permutation(features.n_features)
        features = features.select(sorted(shuffled[:TRIAL_COLUMNS].tolist()))
        values = sample(features, TRIAL_ROWS, self._seed())
        known = [column[~np.isnan(column)] for column in values.T]
        ranges = [np.ptp(np.quantile(column, [0.01, 0.99])) for column in known if len(column)]
        typical = float(np.median([width for width in ranges if width > 0] or [1.0]))
        table, limits = _core.Table(values), self._limits(features, TRIAL_SUBSPACES)
        radii = np.clip(typical * LADDER, SMALLEST_EPS, largest).tolist()
        best = (0.0, radii[0])
        for eps in radii:
            gain = self._search(table, eps, len(values) / features.n_rows, limits, True)[2]
            if gain < 0.7 * best[0]:
                break
            if gain > best[0]:
                best = (gain, eps)
        return float(best[1])

    def _record_stop(self, features: Features, stopped_at: int | None) -> None:
        self.max_dims_ = stopped_at or self.max_dims
        if stopped_at:
            features.notes.append(
                f"Subspaces of more than {counted(stopped_at, 'column')} were too many to search; "
                "set eps and max_dims, or fewer columns, to go further."
            )

    def _cluster(self, features: Features, condense: bool | None) -> Found:
        """The clusters of all subspaces, as one view."""
        features, limits = self._prepare(features)
        self.condense_ = self.eps is None if condense is None else bool(condense)
        regions, stopped_at, _ = self._search(features.table, self.eps_, 1.0, limits, self.condense_)
        self._record_stop(features, stopped_at)
        return as_found(features, regions)


def for_share(count: int, share: float) -> int:
    """A number of rows, scaled to a sample; not so low that chance would reach it."""
    return max(round(count * share), min(count, 5))
