"""MrCC."""

from typing import Annotated, ClassVar

from multiclust import _core
from multiclust.estimator import Bounds, Estimator, Features, Found, Probability
from multiclust.estimator.prepare import Categories
from multiclust.subspace._boxes.regions import most_specific_first


class MrCC(Estimator):
    """Find clusters that are tight in all but a few of about 5 to 30 columns, with nothing random.

    Looks for significant peaks in grids of doubling resolution over all columns, and joins the
    boxes around them that overlap (Cordeiro, Traina, Faloutsos and Traina, 2010; also called Halite).

    Parameters
    ----------
    n_levels : int
        The finest grid has 2 ** n_levels cells along each column (H).
    significance : float
        The level at which a cell must be fuller than its surroundings (α).
    """

    _categories: ClassVar[Categories] = "codes"

    n_levels: Annotated[int, Bounds(2, 12, "[]")] = 4
    significance: Probability = 1e-10

    def _fit(self, features: Features) -> Found:
        clusters, rows = _core.boxes.mrcc(features.table, self.n_levels, self.significance)
        if not clusters:
            features.notes.append(
                "No cell is significantly full. Raise significance or, if clusters use only a few of "
                "the columns, try MineClus."
            )
        return most_specific_first(features, clusters, rows)
