"""What DOC and MineClus share: boxes of one width around seed rows, taken one after another."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from multiclust import _core
from multiclust._messages import counted, listing
from multiclust.estimator import Bounds, Count, Estimator, Features, Found, NonNegative, Positive, Probability
from multiclust.estimator.prepare import Categories, Gaps
from multiclust.subspace._boxes.regions import Boxes, categorical, in_given_order

#: By default a cluster has this share of the rows. In a small table that is too few to tell a
#: cluster from luck, so it also has `FEWEST_ROWS`, up to `LARGEST_FRACTION`.
USUAL_FRACTION, FEWEST_ROWS, LARGEST_FRACTION = 0.02, 20, 0.15


class Settings(NamedTuple):
    """The core's ``seeded::Settings``."""

    n_clusters: int | None
    widths: list[float] | None
    categorical: list[bool]
    min_rows: int
    trade_off: float | None
    sample_size: int | None
    refine: bool
    seed: int


class SeededBoxes(Estimator):
    """The parameters of DOC and MineClus, and the steps around their searches."""

    _gaps: ClassVar[Gaps] = "keep"
    _categories: ClassVar[Categories] = "codes"

    n_clusters: Count | None = None
    width: Positive | Sequence[NonNegative] | None = None
    min_fraction: Annotated[float, Bounds(0, 1, "(]")] | None = None
    trade_off: Probability | None = None
    sample_size: Count | None = None

    def _find(
        self,
        features: Features,
        search: Callable[[Settings], tuple[list[Boxes], _core.RowSets, list[float], float, bool, bool]],
        refine: bool,
    ) -> Found:
        n_rows = features.n_rows
        self.min_fraction_ = self.min_fraction or max(
            USUAL_FRACTION, min(FEWEST_ROWS / n_rows, LARGEST_FRACTION)
        )
        # As a fraction, 0.07 of 100 rows is 7 and not a little more.
        min_rows = max(1, math.ceil(Fraction(float(self.min_fraction_)).limit_denominator(10**9) * n_rows))
        settings = Settings(
            n_clusters=self.n_clusters,
            widths=self._widths(features),
            categorical=categorical(features),
            min_rows=min_rows,
            trade_off=self.trade_off,
            sample_size=self.sample_size,
            refine=refine,
            seed=self._seed(),
        )
        clusters, rows, self.width_, self.trade_off_, complete, shortened = search(settings)
        self.n_clusters_ = len(clusters)
        if not complete:
            features.notes.append(
                "Some searches stopped at max_branches, so a box may not be the best around its seed."
            )
        if shortened:
            features.notes.append(
                "Further boxes do not stand apart from other rows; set n_clusters to get more."
            )
        if len(clusters) < (self.n_clusters or 1):
            features.notes.append(
                f"Found {counted(len(clusters), 'cluster')} of {counted(min_rows, 'row')} or more. "
                "A lower min_fraction or another width may give more."
            )
        return in_given_order(features, clusters, rows)

    def _widths(self, features: Features) -> list[float] | None:
        if self.width is None:
            return None
        if np.ndim(self.width) and np.size(self.width) != features.n_features:
            raise ValueError(
                f"width has {counted(np.size(self.width), 'value')}, but needs one for each column in use: "
                f"{listing(features.columns(range(features.n_features)))}"
            )
        return [float(width) for width in np.where(categorical(features), 0.0, self.width)]
