"""The estimator, and the function that wraps it."""

from typing import Annotated, Any, ClassVar

import numpy as np

from multiclust import _core
from multiclust._messages import counted
from multiclust._types import TableLike
from multiclust.estimator import Bounds, Count, Estimator, Features, Found
from multiclust.model import Model
from multiclust.subspace._discover.views import MEASURE, ViewBuilder

#: By default the search sees about this many cells, within these limits on its rows.
SAMPLE_CELLS, SAMPLE_ROWS = 2_000_000, (1_000, 8_000)
#: By default, gradients are listed only among this many views.
SHORT_LIST = 6


class Discover(Estimator):
    """Find every grouping in a table, with no parameters: the place to start.

    It finds how many views there are, their columns and their clusters. A view is kept if it
    describes the table in fewer bits than the columns' own distributions do, so independent
    columns give no cluster. Views are ranked by ``info["bits"]``, the bits that they save, and
    ``info["kind"]`` is one of:

    - "gaps": every row is in one class, and the rows thin out between the classes;
    - "gradient": the columns vary together with no gap, and the rows are cut into two levels;
    - "pockets": some rows agree on some columns. They may overlap, and the other rows are noise.

    ``fit(X, y)`` takes known labels or a model as ``y``, and finds only what is new. The score is
    a description length (Rissanen, 1978), and stability is measured as by Hennig (2007).

    Parameters
    ----------
    max_views : int, optional
        Keep only the best views. By default gradients are dropped from a list of more than six.
    max_clusters : int, optional
        The most clusters in one view.
    sample_size : int, optional
        The rows that the search sees; all rows are then assigned. By default 8,000, or fewer for
        more than 250 columns. Raise it to find clusters of less than about 0.5% of the rows.
    n_resamples : int
        How often the search is repeated on half of those rows. A cluster's ``info["stability"]``
        is its mean Jaccard index with its best match there. 0 skips this.
    """

    _gaps = "keep"
    _categories = "codes"
    _takes_given = True
    _keeps_rules = True
    _failed_checks: ClassVar[dict[str, str]] = {}

    max_views: Count | None = None
    max_clusters: Annotated[int, Bounds(2, 2**31)] | None = None
    sample_size: Count | None = None
    n_resamples: Annotated[int, Bounds(0, 1000, "[]")] = 4

    def _fit(self, features: Features) -> Found:
        size = self.sample_size or int(np.clip(SAMPLE_CELLS // features.n_features, *SAMPLE_ROWS))
        self.sample_size_ = min(size, features.n_rows)
        found = _core.discover.search(
            features.table,
            self.sample_size_,
            [] if features.given is None else list(np.ascontiguousarray(features.given.labels.T)),
            [levels is not None for levels in features.categories],
            self.max_clusters or features.n_rows,
            self.n_resamples,
            self._seed(),
        )
        kept = self._short_list([kind for kind, _, _ in found])
        if left_out := len(found) - len(kept):
            features.notes.append(f"Left out {counted(left_out, 'weaker view')}; raise max_views for more.")
        if not kept:
            what = "grouping" if features.given is None else "further grouping"
            features.notes.append(f"The columns show no {what} beyond chance.")
            return Found.nothing(features.n_rows)
        builder, scale = ViewBuilder(features), features.n_rows / self.sample_size_
        views = [builder.view(kind, bits * scale, groups) for kind, bits, groups in (found[i] for i in kept)]
        return Found(views, features.score(views, MEASURE), MEASURE)

    def _short_list(self, kinds: list[str]) -> list[int]:
        """The positions of the views to keep."""
        if self.max_views:
            return list(range(len(kinds)))[: self.max_views]
        gradients = [index for index, kind in enumerate(kinds) if kind == "gradient"]
        dropped = gradients[max(SHORT_LIST - len(kinds) + len(gradients), 1) :]
        return [index for index in range(len(kinds)) if index not in dropped]


def discover(table: TableLike, given: Any = None, **options: Any) -> Model:
    """Find every grouping in a table: its views, their columns and their clusters.

    Parameters
    ----------
    table : array, or a pandas, polars or pyarrow table
        Numbers, categories and gaps, in any units.
    given : labels, label columns, Assignment or Model, optional
        What is known already. Only what is new is returned.
    **options
        Those of `multiclust.subspace.Discover`, such as ``max_views``, ``max_clusters``,
        ``columns``, ``ignore`` and ``random_state``.

    Returns
    -------
    Model
        Its views are ranked by the bits that they save. It has no cluster if there is none.
    """
    return Discover(**options).fit(table, given).model_
