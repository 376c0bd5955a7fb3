"""Plain k-means as an estimator."""

from multiclust import _core
from multiclust._frame import Frame
from multiclust._messages import counted
from multiclust.centers._engines import kmeans
from multiclust.centers._views import center_view
from multiclust.estimator import Count, Estimator, Features, Found, NonNegative, Runs
from multiclust.estimator.units import may_have_unlike_units
from multiclust.model import Measure


def note_shortfall(features: Features, found: int, wanted: int) -> None:
    """Tell the user if a method ends with fewer clusters than it was asked for."""
    if found < wanted:
        features.notes.append(f"The rows support only {counted(found, 'cluster')}, not {wanted:,}.")


class KMeans(Estimator):
    """Use for round clusters in all columns at once, or as another method's ``clusterer``.

    Lloyd (1982), started by greedy k-means++ (Arthur and Vassilvitskii, 2007).

    Parameters
    ----------
    n_clusters : int
        Too few distinct rows give fewer.
    n_init : int
        The number of runs. The one with the least ``inertia_`` is kept. On a long table they see a
        weighted sample, and the best goes on with all rows.
    max_iter : int
        The most rounds of a run.
    tol : float
        A run stops when its centres' squared moves sum to this share of the mean variance.
    """

    n_clusters: Count = 8
    n_init: Runs = 3
    max_iter: Count = 300
    tol: NonNegative = 1e-4

    def _features(self, frame: Frame) -> Features:
        features = super()._features(frame)
        if self.scale is None and features.n_features and may_have_unlike_units(features):
            features.notes.append("The widest columns decide the distances; scale='standard' evens them out.")
        return features

    def _fit(self, features: Features) -> Found:
        centers, labels, self.inertia_, self.n_iter_ = kmeans(
            features.table,
            self.n_clusters,
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            seed=self._seed(),
        )
        note_shortfall(features, len(centers), self.n_clusters)
        return Found(
            [center_view(features, centers)], _core.RowSets.from_labels(labels, len(centers)), Measure()
        )
