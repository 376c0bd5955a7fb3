"""DOC and FastDOC."""

from multiclust import _core
from multiclust.estimator import Count, Features, Found
from multiclust.subspace._boxes.seeded import SeededBoxes


class DOC(SeededBoxes):
    """Find boxes of one width around seed rows by random trials, when you know how tight a cluster is.

    Takes the box with the best balance of rows and columns, removes its rows, and repeats
    (Procopiuc, Jones, Agarwal and Murali, 2002). A row's label is the first box that holds it.

    Parameters
    ----------
    n_clusters : int, optional
        Stop after this many. By default, stop at the first box that could be chance or,
        beyond 20 boxes, that does not stand apart from the other rows.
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
    max_trials : int
        The most random sets of rows to try for a seed and a number of columns.
    fast : bool
        FastDOC: for each seed, keep the trial with the most columns, whatever its size.
    enough_dims : int, optional
        FastDOC leaves a seed once a trial has this many columns (d0).
    """

    max_trials: Count = 1024
    fast: bool = False
    enough_dims: Count | None = None

    def _fit(self, features: Features) -> Found:
        if self.enough_dims and not self.fast:
            raise ValueError("enough_dims is a setting of FastDOC; set fast=True, or leave it out")
        enough = (self.enough_dims or features.n_features) if self.fast else None
        return self._find(
            features,
            lambda settings: _core.boxes.doc(features.table, settings, self.max_trials, enough),
            refine=False,
        )
