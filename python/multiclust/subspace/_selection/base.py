"""What RESCU, OSCLU and ASCLU share: the candidates, and the result of a choice among them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from multiclust._types import Floats
from multiclust.assignment import Assignment
from multiclust.estimator import Estimator, Features, Found
from multiclust.estimator.base import build_model
from multiclust.estimator.wrapping import run_clusterer
from multiclust.model import Model
from multiclust.subspace._correlation import FIRES
from multiclust.subspace._selection.subsets import Scorer, select, undeclared


class Selector(Estimator):
    """Keeps some of the clusters that another method finds."""

    _gaps = "keep"
    _categories = "codes"

    candidates: Any = None

    def _choose(self, candidates: Assignment, known: Assignment | None) -> Sequence[int]:
        """The positions of the clusters to keep."""
        raise NotImplementedError

    def _fit(self, features: Features) -> Found:
        if isinstance(self.candidates, Model | Assignment):
            raise ValueError(
                "candidates must be a method, such as CLIQUE(); to choose among clusters that are already "
                "found, call select_relevant(result, X) for RESCU, or select_orthogonal(result, X, known=y)"
            )
        method = FIRES() if self.candidates is None else self.candidates
        found = run_clusterer(method, features, seed=self._seed(), parameter="candidates")
        self.n_candidates_ = len(found.rows)
        views = found.views or Found.nothing(features.n_rows).views
        rows = features.score(views, found.measure, found.fields) if found.approximate else found.rows
        fields = features.schema.fields(views, found.fields)
        derived = features.schema.needed([field.name for field in fields], features.names)
        local = Model(undeclared(views), features.names, found.measure, derived=derived, fields=fields)
        selected = select(
            views,
            build_model(found, features, {})._assignment(rows),
            Scorer(local, features.matrix),
            lambda candidates: self._choose(candidates, features.given),
        )
        features.notes.extend(selected.notes)
        return replace(found, views=selected.views, rows=selected.rows, approximate=False)


def widths(candidates: Assignment) -> Floats:
    """The number of columns of each cluster; 1 where they are not known."""
    return np.array([max(1, len(cluster.dims)) for cluster in candidates.clusters], float)


def preference(candidates: Assignment, interest: Floats | None = None) -> list[int]:
    """The clusters by falling interest. Ties go to more columns, more rows, then earlier columns."""
    clusters = candidates.clusters
    order = sorted(
        range(len(clusters)), key=lambda i: (-len(clusters[i].dims), -clusters[i].size, clusters[i].dims)
    )
    return order if interest is None else sorted(order, key=lambda index: -interest[index])
