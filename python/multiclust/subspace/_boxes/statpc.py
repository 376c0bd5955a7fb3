"""StatPC."""

from typing import ClassVar, NamedTuple

from multiclust import _core
from multiclust.estimator import Count, Estimator, Features, Found, Probability
from multiclust.estimator.prepare import Categories, Gaps
from multiclust.subspace._boxes.regions import categorical, most_specific_first


class Settings(NamedTuple):
    """The core's ``statpc::Settings``."""

    significance: float
    column_significance: float
    n_anchors: int
    sample_size: int
    concise: bool
    categorical: list[bool]
    seed: int


class StatPC(Estimator):
    """Find the few boxes that are too full to be chance, when clusters may overlap or nest.

    A box is a cluster if it holds significantly more rows than its volume explains. Of all that are
    found, a small set is kept that explains the rest (Moise and Sander, 2008).

    Parameters
    ----------
    significance : float
        The level for a box's number of rows (α0). It is divided by the number of subspaces with as
        many columns.
    column_significance : float
        The level at which a cluster must differ from the background in each of its columns (αK).
    n_anchors : int
        Search around this many random rows. A cluster needs a few of them among its own.
    sample_size : int
        Search and test among this many random rows; all rows are then assigned.
    concise : bool
        Beyond the first 20 boxes, report only those that stand apart from the other rows.
    """

    _gaps: ClassVar[Gaps] = "keep"
    _categories: ClassVar[Categories] = "codes"

    significance: Probability = 1e-10
    column_significance: Probability = 0.001
    n_anchors: Count = 400
    sample_size: Count = 5000
    concise: bool = True

    def _fit(self, features: Features) -> Found:
        settings = Settings(
            self.significance,
            self.column_significance,
            self.n_anchors,
            self.sample_size,
            bool(self.concise),
            categorical(features),
            self._seed(),
        )
        clusters, rows, shortened = _core.boxes.statpc(features.table, settings)
        if shortened:
            features.notes.append(
                "Further boxes do not stand apart from other rows; concise=False gives all."
            )
        if not clusters:
            features.notes.append("No box is significantly full. A higher significance may give some.")
        return most_specific_first(features, clusters, rows)
