"""DBSCAN."""

from multiclust import _core
from multiclust._messages import listing
from multiclust.estimator import Count, Features, Found, Positive
from multiclust.subspace._density.radius import RadiusEstimator, default_min_samples, knee_radius
from multiclust.subspace._density.regions import as_found


class DBSCAN(RadiusEstimator):
    """Clusters of any shape, and noise, in all the columns together.

    A row is core if ``min_samples`` rows lie within ``eps`` of it. A cluster is a connected set of
    core rows, with every row within ``eps`` of one (Ester, Kriegel, Sander and Xu, 1996). A border
    row belongs to each cluster that reaches it, and its label is that of the largest.

    Parameters
    ----------
    eps : float, optional
        The Euclidean radius. By default the bend in the sorted distances from rows to their
        ``min_samples``-th nearest row, shown as ``eps_``. Columns in unlike units are then
        standardised first, which ``scale_`` shows.
    min_samples : int, optional
        The row itself counts (minPts). By default half the square root of the number of rows, and
        at least 5; shown as ``min_samples_``.
    """

    eps: Positive | None = None
    min_samples: Count | None = None

    def _fit(self, features: Features) -> Found:
        features = self._comparable(features, self.eps)
        if gaps := [j for j, (known, *_) in enumerate(features.summary) if known < features.n_rows]:
            features.notes.append(f"Rows with a gap in {listing(features.columns(gaps))} are noise.")
        self.min_samples_ = self.min_samples or default_min_samples(features.n_rows)
        self.eps_ = self.eps or knee_radius(features, self.min_samples_, self._seed())
        return as_found(features, _core.density.dbscan(features.table, self.eps_, self.min_samples_))
