"""A graph of nearest neighbours for each source, and the leading eigenvectors of a graph."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from multiclust import _core
from multiclust._types import Floats, Indices
from multiclust.multisource._sources.matrices import Source, row_squares

#: Up to this many columns the tree finds neighbours faster than a matrix product.
TREE_WIDTH = 10
#: The numbers that one block of rows holds at a time.
BLOCK_CELLS = 2**19
#: An edge's weight is (1 + squared distance) to minus this power. The tail is heavy, so that one
#: source in which two rows are far apart cannot veto all the others.
TAIL = 4
#: Up to this size all eigenvectors are computed.
DENSE_SIZE = 200
#: Of the subspace iteration: its spare vectors, its filter's highest degree, its most sweeps, its residual.
SPARE, DEGREE, SWEEPS, RESIDUAL = 8, 20, 300, 1e-5
#: A sweep magnifies no vector by more than e to this power, or the others would lose their digits.
GROWTH = 18


def _by_blocks(n_rows: int, cells: int, work: Callable[[slice], Any]) -> Any:
    """The stacked results for blocks of rows, each of which takes this many cells."""
    size = max(BLOCK_CELLS // cells, 8)
    with ThreadPoolExecutor(_core.allowed_threads()) as pool:
        return np.concatenate(list(pool.map(work, (slice(at, at + size) for at in range(0, n_rows, size)))))


def _nearest(nodes: Source, queries: Source, count: int) -> Indices:
    """Each query's nearest nodes, in any order."""
    if not nodes.sparse and nodes.X.shape[1] <= TREE_WIDTH:
        return _core.neighbors.Tree(nodes.table).nearest(queries.table, count)[1]
    halves, columns = nodes.squares / 2, csr_array(nodes.X.T) if nodes.sparse else nodes.X.T

    def search(rows: slice) -> Indices:
        products = queries.X[rows] @ columns
        products = products.toarray() if nodes.sparse else products
        return np.argpartition(np.subtract(halves, products, out=products), count - 1)[:, :count].copy()

    found: Indices = _by_blocks(queries.X.shape[0], len(halves), search)
    return found


def _squares(nodes: Source, queries: Source, neighbors: Indices) -> Floats:
    """The squared distances from each query to its listed nodes."""
    n_rows, count = neighbors.shape
    width = 1 + nodes.X.nnz // nodes.X.shape[0] if nodes.sparse else nodes.X.shape[1]

    def measure(rows: slice) -> Floats:
        own = queries.X[rows]
        if nodes.sparse:
            repeated = own[np.repeat(np.arange(own.shape[0]), count)]
            return row_squares(nodes.X[neighbors[rows].ravel()] - repeated).reshape(-1, count)
        differences = nodes.X[neighbors[rows]]
        differences -= own[:, None]
        return row_squares(differences.reshape(-1, width)).reshape(-1, count)

    squares: Floats = _by_blocks(n_rows, 4 * count * width, measure)
    return squares


class Graphs:
    """Links each row to its nearest nodes in every source.

    An edge's weight comes from the two rows' distances in all sources, each in units of their
    neighbourhoods' radii there. An edge that only one source supports is therefore weak.
    """

    def __init__(self, nodes: Sequence[Source], weights: Sequence[float], n_neighbors: int) -> None:
        self.nodes, self.weights = nodes, weights
        self.size = nodes[0].X.shape[0]
        self.count = min(n_neighbors + 1, self.size)
        neighbors, squares = self._search(nodes)
        radii = self._radii(squares)
        # Where a row has many duplicates in a source, its radius is the least of the others'.
        self.floors = [
            float(one.min(where=one > 0, initial=one.max() or _spread(source)))
            for one, source in zip(radii, nodes, strict=True)
        ]
        self.radii = [np.maximum(one, floor) for one, floor in zip(radii, self.floors, strict=True)]
        loops = eye_array(self.size, format="csr")
        #: For each source, a symmetric matrix with ones on its diagonal.
        self.affinities = [((one + one.T) / 2).maximum(loops) for one in self._edges(neighbors, squares)]

    def _search(self, queries: Sequence[Source]) -> tuple[Indices, list[Floats]]:
        """The neighbours in all sources, side by side, and each source's squared distances to them."""
        pairs = list(zip(self.nodes, queries, strict=True))
        neighbors = np.hstack([_nearest(nodes, rows, self.count) for nodes, rows in pairs])
        return neighbors, [_squares(nodes, rows, neighbors) for nodes, rows in pairs]

    def _radii(self, squares: Sequence[Floats]) -> list[Floats]:
        return [np.sqrt(np.hsplit(one, len(squares))[own].max(axis=1)) for own, one in enumerate(squares)]

    def _edges(self, neighbors: Indices, squares: Sequence[Floats]) -> list[Any]:
        logs = np.zeros(neighbors.shape)
        for source, radii in enumerate(self._radii(squares)):
            units = np.maximum(radii, self.floors[source])[:, None] * self.radii[source][neighbors]
            logs += self.weights[source] * np.log1p(squares[source] / units)
        values, starts = np.exp(-TAIL * np.minimum(logs, 100)), self.count * np.arange(len(logs) + 1)
        parts = zip(np.hsplit(values, len(squares)), np.hsplit(neighbors, len(squares)), strict=True)
        shape = (len(logs), self.size)
        return [csr_array((part.ravel(), ends.ravel(), starts), shape=shape) for part, ends in parts]

    def links(self, queries: Sequence[Source]) -> Any:
        """The weights from any rows to the nodes, over all sources."""
        edges = self._edges(*self._search(queries))
        return sum(weight * one for weight, one in zip(self.weights, edges, strict=True))


def _spread(source: Source) -> float:
    return float(np.sqrt(source.squares.mean())) or 1.0


def leading_eigenvectors(
    apply: Callable[[Floats], Floats], size: int, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The greatest eigenvalues, falling, and the vectors of a symmetric map with its spectrum in [-1, 1].

    This is subspace iteration with a Chebyshev filter. Clusters that lie well apart repeat the
    eigenvalue 1, of which a method with one vector, such as Lanczos's, can miss copies.
    """
    whole = size <= max(DENSE_SIZE, 3 * (count + SPARE))
    basis = np.eye(size) if whole else np.linalg.qr(rng.standard_normal((size, count + SPARE)))[0]
    for _ in range(SWEEPS):
        image = apply(basis)
        values, turn = np.linalg.eigh(basis.T @ image)
        values, basis, image = values[::-1], basis @ turn[:, ::-1], image @ turn[:, ::-1]
        vectors = basis[:, :count]
        if whole or row_squares((image - basis * values).T)[:count].max() <= RESIDUAL**2:
            break
        # The polynomial stays within ±1 up to the least value in hand, and rises steeply above it.
        half = (np.clip(values[-1], -0.9999, 0.9999) + 1) / 2
        degree = min(DEGREE, int(GROWTH / np.arccosh(2 / half - 1)))
        previous, basis = basis, (image + (1 - half) * basis) / half
        for _ in range(degree - 1):
            previous, basis = basis, (apply(basis) + (1 - half) * basis) * (2 / half) - previous
        basis = np.linalg.qr(basis)[0]
    return values[:count], vectors
