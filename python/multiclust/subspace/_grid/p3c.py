"""P3C: cluster cores from each column's peaks, refined into Gaussians."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from multiclust import _core
from multiclust._types import Floats, Indices
from multiclust.centers import Mixture, fit_mixture, gaussian_view
from multiclust.estimator import Count, Estimator, Features, Found, NonNegative, Probability
from multiclust.estimator.prepare import Categories
from multiclust.estimator.units import check_squarable
from multiclust.model import Measure, View
from multiclust.subspace._grid.axes import Axis, as_cuts, level_tails, whole_axes
from multiclust.subspace._grid.cells import Cells
from multiclust.subspace._grid.source import LocalSource

#: EM stops when the mean log-likelihood moves by no more than this.
TOLERANCE = 1e-3
#: A long-tailed column has no peaks to find, and offers this many quantile ranges instead.
LEVELLED_BINS = 4
#: At most about so many members of a cluster are tested for further relevant columns.
TESTED_ROWS = 50_000


class P3C(Estimator):
    """Finds ellipsoid clusters in their own columns, and their number, by statistical tests.

    The peaks of each column's histogram are combined into cores for as long as each peak holds
    too many of the others' rows for chance. EM turns the cores into Gaussians, a row joins the
    most probable one, and it is noise if it is an outlier there.

    Parameters
    ----------
    significance : float
        The level of the chi-square tests that find peaks and outliers (α).
    poisson_threshold : float
        A count supports a core if its Poisson probability is below this.
    min_effect : float
        A count must also exceed its expected value by this share, since on many rows every excess
        is significant. 0 gives the paper's tests.
    max_dims : int, optional
        The most columns in a core.
    max_iter : int
        The most rounds of EM.

    References
    ----------
    Moise, Sander and Ester (2006). P3C: a robust projected clustering algorithm.

    Fries, Wels and Seidl (2014). Projected clustering for huge data sets in MapReduce.
    """

    _categories: ClassVar[Categories] = "codes"
    _failed_checks: ClassVar[dict[str, str]] = {
        "check_clustering": "On 50 rows, three blobs fail no column's test of uniformity."
    }

    significance: Probability = 0.001
    poisson_threshold: Probability = 1e-4
    min_effect: NonNegative = 0.35
    max_dims: Count | None = None
    max_iter: Count = 20

    def _fit(self, features: Features) -> Found:
        self.n_iter_ = 1
        source = LocalSource(features)
        axes = level_tails(source, whole_axes(source, source.n_rows.bit_length()), LEVELLED_BINS)
        cells = self._intervals(axes)
        spans = cells.spans()
        lattice = cells.lattice(source.counter(spans), self.max_dims, "")
        signatures, rows, greedy_from = lattice.cores(
            cells.chance(source.n_rows).tolist(), self.poisson_threshold, self.min_effect
        )
        if greedy_from:
            features.notes.append(
                f"Cores were too many to list beyond {greedy_from} columns, and grew greedily."
            )
        self.cores_ = [{features.names[spans[c][0]]: spans[c][1:] for c in core} for core in signatures]
        if not signatures:
            features.notes.append("No core was found; a higher poisson_threshold asks for less evidence.")
            return Found.nothing(source.n_rows)

        cores = [cells.features[core].tolist() for core in signatures]
        relevant = features.select(sorted({feature for core in cores for feature in core}))
        check_squarable(relevant)
        view = gaussian_view(relevant, self._mixture(relevant, rows), outlier_level=self.significance)
        members = features.score([view], Measure())
        flat = sorted(set(range(len(axes))).difference(cells.features.tolist()))
        clusters = [
            cluster._with(
                columns=tuple(
                    features.columns(core + self._uneven(features, axes, flat, members.rows(label)))
                )
            )
            for label, (cluster, core) in enumerate(zip(view.clusters, cores, strict=True))
        ]
        return Found([View(clusters, bounded=view.bounded)], members, Measure())

    def _peaks(self, counts: Indices, widths: Floats) -> NDArray[np.bool_]:
        """Marks the fullest bin until the others look uniform."""
        marked = np.zeros(len(counts), bool)
        for fullest in np.argsort(-counts / widths, kind="stable")[:-1]:
            rest = ~marked
            expected = widths * counts[rest].sum() / widths[rest].sum()
            if counts[fullest] <= (1 + self.min_effect) * expected[fullest]:
                break
            statistic = ((counts - expected) ** 2 / expected)[rest].sum()
            if chdtrc(rest.sum() - 1, statistic) >= self.significance:
                break
            marked[fullest] = True
        return marked

    def _intervals(self, axes: Sequence[Axis]) -> Cells:
        """The runs of marked bins, and every bin where no even spread is expected."""
        merged, keep = [], []
        for axis in axes:
            if not axis.even:
                merged.append(axis)
                keep.append(axis.counts > 0)
                continue
            marked = self._peaks(axis.counts, axis.widths)
            starts = np.flatnonzero(np.diff(marked, prepend=not marked[0]))
            merged.append(axis.merged(starts.tolist(), even=True))
            keep.append(marked[starts])
        return Cells.of(merged).where(np.concatenate(keep))

    def _mixture(self, features: Features, cores: _core.RowSets) -> Mixture:
        """A Gaussian for each core. One more takes the rows in no core, lest noise widen the others."""
        labels, count = cores.labels(), len(cores)
        strays = labels < 0
        background = bool(strays.sum() > 2 * features.n_features)
        if background:
            labels[strays] = count
        fit = fit_mixture(features.table, labels, count + background, max_iter=self.max_iter, tol=TOLERANCE)
        self.n_iter_ = max(fit.n_iter, 1)
        return Mixture(*(part[:count] for part in fit.mixture))

    def _uneven(self, features: Features, axes: Sequence[Axis], flat: list[int], rows: Indices) -> list[int]:
        """Those of the uniform features in which these rows are not uniform."""
        if not flat or not len(rows):
            return []
        sample = features.select(flat).take(rows[:: len(rows) // TESTED_ROWS + 1])
        counts = _core.grid.histograms(sample.table, [as_cuts(axes[j].edges) for j in flat])
        found = zip(flat, counts, strict=True)
        return [j for j, own in found if self._peaks(own.astype(np.int64), axes[j].widths).any()]
