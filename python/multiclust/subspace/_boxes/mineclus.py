"""MineClus."""

from multiclust import _core
from multiclust.estimator import Count, Features, Found
from multiclust.subspace._boxes.seeded import SeededBoxes


class MineClus(SeededBoxes):
    """Find compact clusters amid noise, each a box in its own columns, without knowing their number.

    Like DOC, but it finds the best columns for each seed exactly, and then fits each box to its
    rows (Yiu and Mamoulis, 2003). A row's label is the first cluster that holds it.

    Parameters
    ----------
    n_clusters : int, optional
        Merge down to this many or, without ``refine``, stop there. By default, stop at the first
        box that could be chance or, beyond 20 boxes, that does not stand apart from the other rows.
    width : float or list of float, optional
        How far a row may be from the seed in a relevant column (w), in the units of the data: one
        number, or one for each column in use. Categories must be equal. By default it follows the
        spread of the clusters and the range of each column.
    min_fraction : float, optional
        The least share of all rows that a cluster adds to those before it (α). By default 0.02, and
        more below 1,000 rows.
    trade_off : float, optional
        One more column is worth shrinking a cluster to this share of its rows (β). By default 0.25,
        and more if the width chosen from the data is large.
    sample_size : int, optional
        Search among this many random rows; all rows are then assigned. By default 4,096, or
        128 / ``min_fraction`` if that is more.
    refine : bool
        Centre each box on its rows, size each side to their spread (up to twice the width), and
        add the columns in which they are tight.
    max_branches : int
        Limits the exact search for one seed. A note tells if the limit was reached.
    """

    refine: bool = True
    max_branches: Count = 200

    def _fit(self, features: Features) -> Found:
        return self._find(
            features,
            lambda settings: _core.boxes.mineclus(features.table, settings, self.max_branches),
            self.refine,
        )
