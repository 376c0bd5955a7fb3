"""DBSCAN on several sources."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from multiclust import _core
from multiclust._messages import listing
from multiclust.centers._views import in_scoring_order
from multiclust.estimator import Count, Features, Found, Positive
from multiclust.estimator.prepare import adapt
from multiclust.model import Apply, Constant, Ref
from multiclust.multisource._base import MultiSourceEstimator
from multiclust.multisource._joining import runs
from multiclust.multisource._sources.radii import parting_factor, searched, without_counts
from multiclust.multisource._spaces import beside
from multiclust.subspace._density.radius import RadiusEstimator, check_eps, default_min_samples, knee_radius
from multiclust.subspace._density.regions import as_found


class MultiViewDBSCAN(MultiSourceEstimator, RadiusEstimator):
    """Use for clusters of any shape, and noise, where each source has its own radius.

    DBSCAN on the intersection or the union of a row's neighbourhoods in the sources (Kailing,
    Kriegel, Pryakhin and Schubert, 2004). The model holds balls in the joined columns, each source
    in units of its radius. They hold exactly each cluster's training rows. Without ``eps`` and
    ``min_samples``, a long table of more than 5 columns is searched on 20,000 rows.

    Parameters
    ----------
    eps : float or list of float, optional
        The Euclidean radius, for all sources or for each. By default taken from the distances of
        rows to their ``min_samples``-th nearest row, shown as ``eps_``. A source with columns in
        unlike units is then standardised first, and counts are compared by their leading topics.
    min_samples : int, optional
        The row itself counts. By default half the square root of the number of rows, and at least
        5; shown as ``min_samples_``.
    combine : {"intersection", "union"}
        Neighbours are close in every source, which suits unreliable sources; or in any, which suits
        sparse ones and lets a row lack a source.
    sources : list of lists of str or int, or int, optional
        For one table: the columns of each source, or a number of equal runs of columns.
    """

    eps: Positive | Sequence[Positive] | None = None
    min_samples: Count | None = None
    combine: Literal["intersection", "union"] = "intersection"

    def _fit_sources(self, features: Features, parts: list[Features]) -> Found:
        given, unite = self._per_source("eps", self.eps), self.combine == "union"
        count = self.min_samples
        if self.eps is None and count is None:
            parts, count = searched(parts, self._seed())
        self.min_samples_ = count or default_min_samples(features.n_rows)
        if self.eps is None and self.scale is None:
            parts = [without_counts(part, self._seed()) for part in parts]
        parts = [self._comparable(part, eps) for part, eps in zip(parts, given, strict=True)]
        del self.scale_  # it would speak for the last source alone
        self.eps_ = [float(eps) for eps in given] if self.eps is not None else self._radii(parts)
        if gaps := [j for j, (known, *_) in enumerate(features.summary) if known < features.n_rows]:
            fate = "have no neighbours in that source" if unite else "are noise"
            features.notes.append(f"Rows with a gap in {listing(features.columns(gaps))} {fate}.")

        table = beside(parts).table
        spans = zip(runs([part.n_features for part in parts]), self.eps_, strict=True)
        sources = [(span.start, span.stop, eps) for span, eps in spans]
        space = _in_radii(parts, self.eps_)
        # The ball around a core that holds all rows which are close to it in every source.
        radius = math.sqrt(len(parts))
        if unite:
            # A member may lack a source, and a ball holds only rows without gaps.
            space = in_scoring_order(adapt(space, fill=True))
            # Neighbours in one source lie farther apart in the joined columns.
            radius *= max(1.0, knee_radius(space, self.min_samples_, self._seed()))
        regions, lost = _core.sources.dbscan(table, sources, self.min_samples_, unite, space.table, radius)
        found = as_found(space, regions)
        if not len(found.rows):
            return Found.nothing(features.n_rows)
        if space.n_rows < features.n_rows:
            return replace(found, rows=features.score(found.views, found.measure))
        return replace(found, approximate=lost > 0)

    def _radii(self, parts: Sequence[Features]) -> list[float]:
        """Each source's own radius; for the intersection, widened until it holds enough rows."""
        seed = self._seed()
        radii = [knee_radius(part, self.min_samples_, seed) for part in parts]
        unite = self.combine == "union"
        if not unite:
            # The intersection holds the ball in the joined columns, so that ball's cores stay cores.
            joined = knee_radius(_in_radii(parts, radii), self.min_samples_, seed)
            radii = [radius * joined for radius in radii]
        factor = parting_factor(parts, radii, self.min_samples_, seed, unite=unite)
        radii = [radius * factor for radius in radii]
        for radius in radii:
            check_eps(radius)
        return radii


def _in_radii(parts: Sequence[Features], radii: Sequence[float]) -> Features:
    """The sources side by side, each in units of its radius."""
    return beside(parts).evaluate(
        [
            part.add(f"{name} / eps", Apply("/", [Ref(name), Constant(radius)]))
            for part, radius in zip(parts, radii, strict=True)
            for name in part.names
        ]
    )
