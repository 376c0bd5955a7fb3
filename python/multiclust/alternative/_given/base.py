"""The base class of the methods that take a known clustering, and the ways their fits end."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.distance import pdist, squareform

from multiclust import _core
from multiclust._types import Floats, Indices, Labels
from multiclust.alternative._axes import by_centers
from multiclust.alternative._base import Comparing
from multiclust.alternative._given.known import Known, renumbered
from multiclust.alternative._sampling import draw_seed, extended
from multiclust.centers import KMeans, kmeans
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Count, Features, Found
from multiclust.estimator.units import check_squarable
from multiclust.model import Linear

#: With more columns, distances come from one matrix product.
FEW_COLUMNS = 32
#: For the methods that leave scikit-learn's three blobs altogether.
AVOIDS_BLOBS = {"check_clustering": "it looks for a clustering other than the evident one"}


class GivenEstimator(Comparing):
    """Finds a clustering unlike ``y``. A method implements ``_fit_given``."""

    _takes_given = True

    n_clusters: Count = 2

    def _fit_given(self, features: Features, known: Known, rng: np.random.Generator) -> Found:
        raise NotImplementedError

    def _reads_n_clusters(self) -> bool:
        return True

    def _fit(self, features: Features) -> Found:
        check_squarable(features)
        seed = self._seed()
        if features.given is None:
            count = max(2, self.n_clusters)
            features.notes.append(f"No clustering was given, so k-means supplied one of {count} clusters.")
            labelings = [kmeans(features.table, count, n_init=KMeans.n_init, seed=seed).labels]
        else:
            labelings = [labels for labels in features.given.labels.T if labels.max() >= 0]
        if not labelings:
            raise ValueError("y puts no row in a cluster; give some labels, or leave y out")
        found = self._fit_given(features, Known(labelings), np.random.default_rng(seed))
        if self._reads_n_clusters():
            note_shortfall(features, len(found.rows), self.n_clusters)
        return found


class Sample:
    """At most ``sample_size`` rows in their order, drawn evenly, with their given labels."""

    def __init__(
        self, features: Features, known: Known, sample_size: int, rng: np.random.Generator, noted: bool = True
    ) -> None:
        self.features, self.known, self.rng = features, known, rng
        self.rows: Indices = np.arange(features.n_rows)
        if features.n_rows > sample_size:
            # Where few rows have a given label, they get half of the places.
            labelled = np.flatnonzero(known.classes >= 0)
            sure = rng.choice(labelled, min(len(labelled), (sample_size + 1) // 2), replace=False)
            others = rng.choice(np.delete(self.rows, sure), sample_size - len(sure), replace=False)
            self.rows = np.sort(np.r_[sure, others])
            self.known = known.take(self.rows)
            if noted:
                features.notes.append(
                    f"Fitted on {sample_size:,} rows (sample_size); the model assigned all."
                )

    @cached_property
    def _moved(self) -> tuple[Floats, Floats]:
        X = self.features.matrix(self.rows)
        mean = X.mean(axis=0)
        return np.subtract(X, mean, out=X), mean

    @property
    def centred(self) -> Floats:
        """The rows less their `mean`."""
        return self._moved[0]

    @property
    def mean(self) -> Floats:
        return self._moved[1]

    def distances(self, copies: int) -> Floats:
        """The Euclidean distance of each pair, if that many such matrices fit."""
        _core.check_memory(8.0 * copies * len(self.rows) ** 2, "the pairs of rows", "lower sample_size")
        if self.features.n_features <= FEW_COLUMNS:
            return np.asarray(squareform(pdist(self.centred)))
        squares = -2 * (self.centred @ self.centred.T)
        lengths = squares.diagonal() / -2
        squares += lengths[:, None] + lengths
        return np.sqrt(squares.clip(0, out=squares), out=squares)

    def extend(self, labels: Labels) -> Found:
        """The result for all rows, from these labels of the sample.

        A model sees no given labels, so equal rows all take the label of the first.
        """
        first: dict[bytes, int] = {}
        copies = [first.setdefault(row.tobytes(), place) for place, row in enumerate(self.centred)]
        return extended(self.features, self.rows, renumbered(labels[copies]), draw_seed(self.rng))


def highest_score(
    features: Features, names: Sequence[str], weights: Floats, intercepts: Floats | None = None
) -> Found:
    """A row joins the cluster with the highest linear score over these fields; the first of equals.

    Clusters that win no row are left out.
    """
    # Only differences count, and small scores keep their digits.
    shifts = np.zeros(len(weights)) if intercepts is None else intercepts - intercepts.mean()
    scores = [
        features.add(f"score {label}", Linear(names, row.tolist(), shift))
        for label, (row, shift) in enumerate(zip(weights - weights.mean(axis=0), shifts, strict=True), 1)
    ]
    return by_centers(features.evaluate(scores), np.eye(len(scores)))
