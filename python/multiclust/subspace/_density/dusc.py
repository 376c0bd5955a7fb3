"""DUSC and INSCY: one definition of a cluster, and one search."""

from typing import Literal, TypeAlias

from multiclust import _core
from multiclust.estimator import Count, Features, Found, NonNegative, Share
from multiclust.subspace._density.search import CORE_SHARE, Limits, Searched, SubspaceSearch, for_share

Kernel: TypeAlias = Literal["epanechnikov", "rectangular"]


class DUSC(SubspaceSearch):
    """Clusters of any shape in every subspace, with a density that is fair to each dimensionality.

    A row is dense if its kernel density is ``density_factor`` times that expected of uniform rows,
    and no less than ``min_samples`` neighbours give on average. A cluster is a connected set of
    dense rows; it has no border (Assent, Krieger, Müller and Seidl, 2007).

    Parameters
    ----------
    eps : float, optional
        The Euclidean radius. By default chosen as in `SUBCLU`, and shown as ``eps_``.
    min_samples : int, optional
        The fewest neighbours, the row included (η). By default 3% of the rows, and at least 5.
    max_dims, max_subspaces : int, optional
        As in `SUBCLU`.
    density_factor : float
        The multiple of the expected density that is dense (F).
    min_size : int, optional
        The fewest rows of a cluster. By default 3% of the rows, and at least 5.
    redundancy : float or None
        A cluster is dropped if a reported one, in more columns, lies within it and has at least
        this share of its rows (r). 1 drops only exact repeats, and None nothing.
    kernel : {"epanechnikov", "rectangular"}
        Whether near neighbours weigh more, or all alike.
    condense : bool, optional
        As in `SUBCLU`: a short answer, by default only if ``eps`` is not given.
    """

    density_factor: NonNegative = 2.0
    min_size: Count | None = None
    redundancy: Share | None = 0.9
    kernel: Kernel = "epanechnikov"
    condense: bool | None = None

    def _search(
        self, table: _core.Table, eps: float, share: float, limits: Limits, condense: bool
    ) -> Searched:
        rule = (
            self.kernel == "rectangular",
            self.density_factor,
            for_share(self.min_size_, share),
            self.redundancy,
        )
        return _core.density.dusc(table, eps, for_share(self.min_samples_, share), rule, limits, condense)

    def _fit(self, features: Features) -> Found:
        self.min_size_ = self.min_size or max(5, round(CORE_SHARE * features.n_rows))
        return self._cluster(features, self.condense)


class INSCY(DUSC):
    """DUSC's clusters without the redundant ones, with neighbours simply counted.

    INSCY (Assent, Krieger, Müller and Seidl, 2008) is an index for DUSC's definition, and its grid
    does not change the result. Here both share one exact search, which needs no grid.

    Parameters
    ----------
    eps, min_samples, max_dims, max_subspaces, density_factor, min_size, redundancy, condense
        As in `DUSC`.
    kernel : {"rectangular", "epanechnikov"}
        Whether all neighbours weigh alike, or near ones more.
    """

    kernel: Kernel = "rectangular"
