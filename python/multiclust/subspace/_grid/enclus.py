"""ENCLUS: subspaces ranked by the entropy of their grid, with a view for each of the best."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple

from multiclust import _core
from multiclust._messages import counted
from multiclust.estimator import Count, Estimator, Features, Found, NonNegative, Positive
from multiclust.estimator.prepare import Categories, Gaps
from multiclust.estimator.wrapping import join, run_clusterer
from multiclust.subspace._grid.axes import BinCount, as_cuts, even_axes, level_tails
from multiclust.subspace._grid.clique import CLIQUE
from multiclust.subspace._grid.source import LocalSource

#: By default a subspace may spread its rows so thinly that a typical cell holds this many.
ROWS_PER_CELL = 4


class Subspace(NamedTuple):
    """A subspace that ENCLUS reports, with its scores in bits."""

    columns: tuple[str, ...]
    entropy: float
    #: The columns' own entropies, less their joint one.
    interest: float
    #: The least mutual information between one column and the others.
    gain: float


class ENCLUS(Estimator):
    """Ranks subspaces by how much their columns depend on each other, and clusters the best.

    A subspace is worth clustering if its grid has low entropy, and lower than its columns' own
    entropies add up to. ``subspaces_`` lists all that are reported, by falling interest, and the
    first of them get a view each. In the entropy, the gaps of a column are one more bin.

    Parameters
    ----------
    n_bins : int, optional
        Bins of equal width per column (ξ). By default 3 to 10, by the number of rows.
    max_entropy : float, optional
        Subspaces must have less entropy than this, in bits (ω). By default that of cells with
        four rows each.
    min_interest : float, optional
        The threshold in bits of the ``criterion`` (ε or ε′). By default a beam search follows the
        subspaces whose gain is beyond chance, long-tailed columns get bins of equal counts, and
        no view shares most of its columns with an earlier one.
    criterion : {"gain", "minimal"}
        With ``min_interest``: report every subspace whose gain exceeds it, or the smallest ones
        whose interest does.
    max_dims : int, optional
        The most columns in a subspace.
    max_views : int
        How many subspaces are clustered.
    clusterer : estimator, optional
        Clusters each subspace: one of ours, or a scikit-learn clusterer. By default ``CLIQUE()``.

    References
    ----------
    Cheng, Fu and Zhang (1999). Entropy-based subspace clustering for mining numerical data.
    """

    _gaps: ClassVar[Gaps] = "keep"
    _categories: ClassVar[Categories] = "codes"

    n_bins: BinCount | None = None
    max_entropy: Positive | None = None
    min_interest: NonNegative | None = None
    criterion: Literal["gain", "minimal"] = "gain"
    max_dims: Count | None = None
    max_views: Count = 5
    clusterer: Any = None

    def _fit(self, features: Features) -> Found:
        ranked = self._rank(features)
        self.subspaces_ = [Subspace(tuple(features.columns(dims)), *scores) for dims, *scores in ranked]
        chosen = self._choose([dims for dims, *_ in ranked])
        if len(chosen) < len(ranked):
            features.notes.append(
                f"Clustered {len(chosen)} of {counted(len(ranked), 'subspace')}; subspaces_ lists all."
            )
        elif not ranked:
            features.notes.append("No columns depend on each other enough to form a subspace.")
        clusterer = CLIQUE() if self.clusterer is None else self.clusterer
        seed, results = self._seed(), []
        for rank in chosen:
            found = run_clusterer(clusterer, features.select(ranked[rank][0]), seed=seed, n_views=len(chosen))
            scores = self.subspaces_[rank]._asdict()
            results.append(replace(found, views=[replace(v, info={**v.info, **scores}) for v in found.views]))
        return join([found for found in results if len(found.rows)], features.n_rows)

    def _rank(self, features: Features) -> list[tuple[list[int], float, float, float]]:
        source = LocalSource(features)
        self.n_bins_ = self.n_bins or min(max(round((source.n_rows / 10) ** 0.25), 3), 10)
        self.max_entropy_ = self.max_entropy or math.log2(max(source.n_rows / ROWS_PER_CELL, 2))
        axes = even_axes(source, self.n_bins_)
        if self.min_interest is None:
            axes = level_tails(source, axes, self.n_bins_)
        cuts, minimal = [as_cuts(axis.edges) for axis in axes], self.criterion == "minimal"
        found = _core.grid.low_entropy_subspaces(
            features.table, cuts, self.max_entropy_, self.min_interest, minimal, self.max_dims
        )
        return sorted(found, key=lambda subspace: -subspace[2])

    def _choose(self, subspaces: Sequence[Sequence[int]]) -> list[int]:
        """The ranks of the subspaces that get a view."""
        chosen: list[int] = []
        for rank, dims in enumerate(subspaces):
            shared = (len(set(dims).intersection(subspaces[earlier])) for earlier in chosen)
            if self.min_interest is not None or all(2 * count <= len(dims) for count in shared):
                chosen.append(rank)
            if len(chosen) == self.max_views:
                break
        return chosen
