"""The base class of the methods that take a known clustering, and the ways their fits end."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist, squareform

from multiclust import _core
from multiclust._types import Floats, Indices, Labels
from multiclust.alternative._given.known import Known, draw_seed, renumbered
from multiclust.centers import KMeans, center_view, kmeans, scored, surrogate
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Count, Estimator, Features, Found
from multiclust.model import Linear, View

#: Squares of ranges beyond this, or below its inverse, cannot be summed in 64 bits.
WIDEST = 1e140
#: For the methods that leave scikit-learn's three blobs altogether.
AVOIDS_BLOBS = {"check_clustering": "it looks for a clustering other than the evident one"}


class GivenEstimator(Estimator):
    """Finds a clustering unlike ``y``. A method implements ``_fit_given``."""

    _takes_given = True

    n_clusters: Count = 2

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        raise NotImplementedError

    def _fit(self, features: Features) -> Found:
        widest = max(high - low for _, low, high, _ in features.summary)
        if widest and not 1 / WIDEST < widest < WIDEST:
            raise ValueError(f"a column's range of {widest:.3g} cannot be squared; set scale='standard'")
        seed = self._seed()
        if features.given is None:
            count = max(2, self.n_clusters)
            features.notes.append(f"No clustering was given, so k-means supplied one of {count} clusters.")
            labelings = [kmeans(features.table, count, n_init=KMeans.n_init, seed=seed).labels]
        else:
            labelings = [labels for labels in features.given.labels.T if labels.max() >= 0]
        if not labelings:
            raise ValueError("y puts no row in a cluster; give some labels, or leave y out")
        return self._fit_given(features, Known(labelings), np.random.default_rng(seed))


class Sample:
    """At most ``max_rows`` rows in their order, drawn evenly, with their given labels."""

    def __init__(self, features: Features, known: Known, max_rows: int, rng: np.random.Generator) -> None:
        self.features, self.known, self.rng = features, known, rng
        self.rows: Indices = np.arange(features.n_rows)
        if features.n_rows > max_rows:
            # Where few rows have a given label, they get half of the places.
            labelled = np.flatnonzero(known.classes >= 0)
            sure = rng.choice(labelled, min(len(labelled), (max_rows + 1) // 2), replace=False)
            others = rng.choice(np.delete(self.rows, sure), max_rows - len(sure), replace=False)
            self.rows = np.sort(np.r_[sure, others])
            self.known = known.take(self.rows)
            features.notes.append(f"Fitted on {max_rows:,} rows (max_rows); the model assigned the others.")

    def centred(self) -> tuple[Floats, Floats]:
        """The rows less their mean, and the mean."""
        X = self.features.matrix(self.rows)
        mean = X.mean(axis=0)
        return X - mean, mean

    def distances(self, copies: int) -> Floats:
        """The Euclidean distance of each pair, if that many such matrices fit."""
        _core.check_memory(8.0 * copies * len(self.rows) ** 2, "the pairs of rows", "lower max_rows")
        return np.asarray(squareform(pdist(self.features.matrix(self.rows))))

    def extend(self, labels: Labels, n_clusters: int) -> Found:
        """The result that gives the sample these labels, and other rows those of a surrogate.

        A model sees no given labels, so equal rows all take the label of the first.
        """
        part = self.features.take(self.rows)
        _, first, copies = np.unique(part.matrix(), axis=0, return_index=True, return_inverse=True)
        found = surrogate(part, renumbered(labels[first][copies.ravel()]), seed=draw_seed(self.rng))
        note_shortfall(self.features, len(found.rows), n_clusters)
        if len(self.rows) == self.features.n_rows:
            return found
        every = self.features.score(found.views, found.measure).labels()
        every[self.rows] = found.rows.labels()
        return replace(found, rows=_core.RowSets.from_labels(every, len(found.rows)))


def finish(features: Features, view: View, n_clusters: int) -> Found:
    """The scorer's own assignment, without the clusters that win no row."""
    found = scored(features, [view])
    kept = np.flatnonzero(found.rows.sizes()).tolist()
    note_shortfall(features, len(kept), n_clusters)
    return replace(found, views=[View([view.clusters[c] for c in kept])], rows=found.rows.select(kept))


def highest_score(features: Features, names: list[str], weights: Floats, intercepts: Floats) -> View:
    """A row joins the cluster with the highest linear score over these fields; the first of equals."""
    # Only differences count, and small scores keep their digits.
    weights, intercepts = weights - weights.mean(axis=0), intercepts - intercepts.mean()
    scores = [
        features.add(f"score {label + 1}", Linear(names, row.tolist(), intercept))
        for label, (row, intercept) in enumerate(zip(weights, intercepts, strict=True))
    ]
    return center_view(features, np.eye(len(scores)), scores)
