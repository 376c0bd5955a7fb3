"""A label matrix as codes, its distinct rows, and its table of rows by base clusters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from multiclust._types import Floats, Indices, Labels
from multiclust.metrics._tables import Clustering, as_assignment

#: The numbers that a block of rows may take in a temporary array.
BLOCK_CELLS = 2**20
#: A search runs on about this many rows, or on this many for each cluster if that is more.
SEARCH_ROWS, ROWS_PER_CLUSTER = 10_000, 50


def row_blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Runs of rows for which an array of this width stays small."""
    size = max(256, BLOCK_CELLS // width)
    return (slice(start, start + size) for start in range(0, n_rows, size))


@dataclass(frozen=True)
class Votes:
    """What each clustering says about each row. Base clusters are numbered through all clusterings."""

    #: Shape (n_rows, n_clusterings): 0, 1, ... within each clustering, and -1 for a gap.
    codes: Labels
    #: The number of clusters in each clustering.
    counts: Indices
    #: How many rows each row stands for.
    weights: Floats

    @classmethod
    def of(cls, labels: Clustering) -> "Votes":
        """Read labels of any type. A gap or a negative number is no vote."""
        codes = as_assignment(labels).labels
        if not codes.size:
            raise ValueError(f"labels needs at least one row and one clustering, but has shape {codes.shape}")
        for column in codes.T:
            used = np.bincount(column + 1)[1:] > 0
            if not used.all():
                column[:] = np.r_[np.cumsum(used) - 1, -1][column]
        return cls(codes, codes.max(axis=0).astype(np.int64) + 1, np.ones(len(codes)))

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def owners(self) -> Indices:
        """The clustering of each base cluster."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def incidence(self) -> Any:
        """A ``csr_array`` of rows by base clusters, with a 1 for each vote."""
        known = self.codes >= 0
        index = np.int32 if known.size < 2**31 else np.int64
        columns = (self.codes + (np.cumsum(self.counts) - self.counts).astype(index))[known]
        starts = np.r_[0, np.cumsum(known.sum(axis=1))].astype(index)
        return csr_array((np.ones(len(columns)), columns, starts), shape=(len(self), len(self.owners)))

    @cached_property
    def sizes(self) -> Floats:
        """The rows in each base cluster."""
        columns = zip(self.codes.T, self.counts, strict=True)
        return np.concatenate(
            [np.bincount(c + 1, self.weights, count + 1)[1:] for c, count in columns], dtype=float
        )

    def weighted(self) -> Any:
        """The incidence with each row's weight in place of 1."""
        return diags_array(self.weights) @ self.incidence

    def overlaps(self) -> Any:
        """The rows that each pair of base clusters shares, as a ``csr_array``."""
        total = csr_array((len(self.owners),) * 2)
        for part in self.blocks():
            total += part.incidence.T @ part.weighted()
        return total

    def blocks(self, width: int = 1) -> Iterator["Votes"]:
        """The votes in `row_blocks`, so that the incidence of all rows is never held."""
        return map(self.take, row_blocks(len(self), max(width, len(self.counts))))

    def take(self, rows: Any) -> "Votes":
        """Some of the rows."""
        return Votes(self.codes[rows], self.counts, self.weights[rows])

    def select(self, clusterings: Any) -> "Votes":
        """Some of the clusterings."""
        return Votes(self.codes[:, clusterings], self.counts[clusterings], self.weights)

    def distinct(self) -> tuple["Votes", Indices]:
        """The distinct rows with their weights, and each row's position among them."""
        keys, span = np.zeros(len(self), np.int64), 1
        for column, count in zip(self.codes.T, self.counts.tolist(), strict=True):
            if span * (count + 1) >= 2**63:
                values, keys = np.unique(keys, return_inverse=True)
                span = len(values)
            keys, span = keys * (count + 1) + column + 1, span * (count + 1)
        values, places = np.unique(keys, return_inverse=True)
        examples = np.empty(len(values), np.int64)
        examples[places] = np.arange(len(self))
        weights = np.asarray(np.bincount(places, self.weights), float)
        return Votes(self.codes[examples], self.counts, weights), places

    def sample(self, n_clusters: int, seed: int) -> "Votes":
        """Enough rows for a search, reweighted. Small base clusters get as many draws as large ones."""
        size = max(SEARCH_ROWS, ROWS_PER_CLUSTER * n_clusters)
        if len(self) <= size:
            return self
        rarity = 1 / np.maximum(self.sizes, 1)
        need = self.weights * np.concatenate([block.incidence @ rarity for block in self.blocks()])
        chances = np.minimum(1, size * need / need.sum())
        drawn = np.random.default_rng(seed).random(len(self)) < chances
        return replace(self.take(drawn), weights=self.weights[drawn] / chances[drawn])
