"""Fuzzy clustering in parallel universes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from multiclust import _core
from multiclust._frame import Frame
from multiclust._linalg import row_squares
from multiclust._runtime import running
from multiclust._types import Floats, TableLike
from multiclust.centers import center_view, scored
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Bounds, Count, Features, Found, NonNegative, Positive, Runs
from multiclust.multisource._base import MultiSourceEstimator
from multiclust.multisource._matrices import Source, by_blocks
from multiclust.multisource._sources.cotraining import starting_labels
from multiclust.multisource._spaces import comparable

Fuzzifier: TypeAlias = Annotated[float, Bounds(1, 100, "(]")]


class Fuzziness(NamedTuple):
    """What turns squared distances into memberships."""

    clusters: float
    universes: float
    noise_distance: float | None

    def memberships(self, distances: Sequence[Floats]) -> tuple[list[Floats], Floats, float]:
        """Each universe's weights of rows in clusters; the rows' shares in the universes; the objective."""
        pulls, costs = map(list, zip(*(_weigh(squared, self.clusters) for squared in distances), strict=True))
        if self.noise_distance is not None:
            costs.append(np.full(len(costs[0]), self.noise_distance**2))
        weights, total = _weigh(np.array(costs).T, self.universes)
        for universe, pull in enumerate(pulls):
            pull *= weights[:, universe, None]
        return pulls, weights ** (1 / self.universes), float(total.sum())


def _weigh(costs: Floats, fuzzifier: float) -> tuple[Floats, Floats]:
    """Per row, the shares to the power of the fuzzifier, and the sum of the costs with these weights.

    Shares are in proportion to cost^(-1 / (fuzzifier - 1)). Zero costs share everything.
    """
    least = costs.min(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        ratios = least / costs
    if not least.all():
        ratios[costs == 0] = 1
    weights = ratios ** (1 / (fuzzifier - 1))
    total = weights.sum(axis=1, keepdims=True)
    factor = total**-fuzzifier
    weights *= ratios
    weights *= factor
    return weights, (least * total * factor)[:, 0]


def descend(
    sources: Sequence[Source], centers: Sequence[Floats], units: Sequence[float], fuzziness: Fuzziness
) -> Iterator[float]:
    """Move the centres in place, round after round, and yield the objective before each move."""
    while True:
        universes = zip(sources, centers, units, strict=True)
        pulls, _, objective = fuzziness.memberships([s.distances(c) / unit for s, c, unit in universes])
        for source, own, pull in zip(sources, centers, pulls, strict=True):
            totals = pull.sum(axis=0)[:, None]
            np.divide((source.X.T @ pull).T, totals, out=own, where=totals > 0)
        yield objective


class ParallelUniverses(MultiSourceEstimator):
    """Use when each cluster shows in only one of the sources, and different rows suit different sources.

    Fuzzy c-means in every source, or universe, at once. A row pulls on a universe's centres as far
    as it belongs to that universe (Wiswedel and Berthold, 2007). The model has a view for each
    universe. ``memberships_`` holds each row's shares in the universes and ``universes_`` the
    greatest, or -1 for noise; a row's cluster is its label in that view.

    Parameters
    ----------
    n_clusters : int or list of int
        In every universe, or in each.
    fuzzifier : float, optional
        For the clusters of a universe (m). By default 1 + 2 / the widest source's columns, between
        1.1 and 2, since in many columns a larger one draws all centres together; shown as ``fuzzifier_``.
    universe_fuzzifier : float
        For the universes (p).
    noise_distance : float, optional
        Adds a universe of noise, at this distance from every row.
    balance : bool
        Measure each source's distances, and ``noise_distance``, in units of its rows' root mean square
        distance from their mean. Otherwise the source with the smallest numbers takes all rows.
    n_init : int
        The number of k-means starts that are compared in each universe.
    max_iter : int
        The most rounds.
    tol : float
        Stop when ``objective_`` falls by no more than this share.
    sample_size : int, optional
        The most rows that are fitted on; the model labels all. By default 20,000, or 1,000 for each
        cluster if that is more, and all rows if a source is sparse.
    sources : list of lists of str or int, or int, optional
        For one table: the columns of each source, or a number of equal runs of columns.
    """

    n_clusters: Count | Sequence[Count] = 8
    fuzzifier: Fuzzifier | None = None
    universe_fuzzifier: Fuzzifier = 2.0
    noise_distance: Annotated[Positive, Bounds(0, 1e150)] | None = None
    balance: bool = True
    n_init: Runs = 3
    max_iter: Count = 300
    tol: NonNegative = 1e-5
    sample_size: Count | None = None

    def _fit_sources(self, features: Features, parts: list[Features]) -> Found:
        counts, seed = self._per_source("n_clusters", self.n_clusters), self._seed()
        parts = self._sample(parts, self.sample_size, max(counts))
        size = 8.0 * (features.n_rows + 4 * parts[0].n_rows) * sum(min(k, parts[0].n_rows) for k in counts)
        _core.check_memory(size, "the memberships", "lower n_clusters")
        if self.scale is None:
            rng = np.random.default_rng(seed)
            parts = [comparable([part], k, rng)[0] for part, k in zip(parts, counts, strict=True)]
        sources = [Source.of(part) for part in parts]
        units = [_variance(source) if self.balance else 1.0 for source in sources]
        self.fuzzifier_ = self.fuzzifier or float(
            np.clip(1 + 2 / max(part.n_features for part in parts), 1.1, 2)
        )
        fuzziness = Fuzziness(self.fuzzifier_, self.universe_fuzzifier, self.noise_distance)
        starts = [
            starting_labels([s], k, False, self.n_init, seed) for s, k in zip(sources, counts, strict=True)
        ]
        centers = [
            s.means(start, start.max() + 1)[1].copy() for s, start in zip(sources, starts, strict=True)
        ]
        previous, self.n_iter_ = np.inf, 0
        for objective in descend(sources, centers, units, fuzziness):
            self.n_iter_ += 1
            if self.n_iter_ == self.max_iter or previous - objective <= self.tol * objective:
                break
            previous = objective
        self.objective_, self._fuzziness, self._units = objective, fuzziness, units

        views = []
        for part, source, own, count, unit in zip(parts, sources, centers, counts, units, strict=True):
            note_shortfall(features, len(own), count)
            views.append(replace(center_view(part, own + source.origin), info={"squared_unit": unit}))
        return scored(features, views)

    def _adopt(self, found: Found, features: Features, frame: Frame) -> None:
        super()._adopt(found, features, frame)
        # With no column to cluster on, there is no universe.
        shares = self.memberships(frame) if self.model_.clusters else np.full((frame.n_rows, 1), np.nan)
        best = shares.argmax(axis=1)
        inside = (best < len(self.sources_)) & ~np.isnan(shares[:, 0])
        self.memberships_, self.universes_ = shares, np.where(inside, best, -1).astype(np.int32)

    def memberships(self, X: TableLike | Sequence[TableLike]) -> Floats:
        """Each row's shares in the universes, and last in the noise if there is a ``noise_distance``."""
        check_is_fitted(self, "model_")
        if not self.model_.clusters:
            raise ValueError("the fit found no cluster, so there is no universe")
        squared = self.model_.distances(self._joined(X), n_jobs=self.n_jobs)
        ends = np.cumsum([len(view.clusters) for view in self.model_.views])[:-1]

        def shares(rows: slice) -> Floats:
            parts = zip(np.hsplit(np.asfortranarray(squared[rows]), ends), self._units, strict=True)
            return self._fuzziness.memberships([part / unit for part, unit in parts])[1]

        with running(self.n_jobs):
            result: Floats = by_blocks(len(squared), 8 * squared.shape[1], shares)
        return result


def _variance(source: Source) -> float:
    """The mean squared distance of the rows from their mean."""
    return float(source.squares.mean() - row_squares(source.X.mean(axis=0)[None])[0]) or 1.0
