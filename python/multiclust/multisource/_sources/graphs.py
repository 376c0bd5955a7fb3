"""A graph of nearest neighbours for each source, and the leading eigenvectors of a graph."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from multiclust import _core
from multiclust._linalg import row_squares
from multiclust._types import Floats, Indices
from multiclust.multisource._matrices import Source, by_blocks

#: Up to this many columns the tree finds neighbours faster than a matrix product.
TREE_WIDTH = 10
#: An edge's weight is (1 + squared distance) to minus this power. The tail is heavy, so that one
#: source in which two rows are far apart cannot veto all the others.
TAIL = 5
#: A source whose distances hardly vary is magnified by at most this factor.
MOST_GAIN = 4
#: Up to this size all eigenvectors are computed.
DENSE_SIZE = 200
#: Of the subspace iteration: its spare vectors, its filter's highest degree, its most sweeps, its residual.
SPARE, DEGREE, SWEEPS, RESIDUAL = 8, 20, 300, 1e-5
#: A sweep magnifies no vector by more than e to this power, or the others would lose their digits.
GROWTH = 18


def _nearest(nodes: Source, count: int) -> Indices:
    """Each row's nearest rows, in any order."""
    if not nodes.sparse and nodes.X.shape[1] <= TREE_WIDTH:
        return _core.neighbors.Tree(nodes.table).nearest(nodes.table, count)[1]
    halves, columns = nodes.squares / 2, csr_array(nodes.X.T) if nodes.sparse else nodes.X.T

    def search(rows: slice) -> Indices:
        products = nodes.X[rows] @ columns
        products = products.toarray() if nodes.sparse else products
        return np.argpartition(np.subtract(halves, products, out=products), count - 1)[:, :count].copy()

    found: Indices = by_blocks(nodes.X.shape[0], len(halves), search)
    return found


def _squares(nodes: Source, neighbors: Indices) -> Floats:
    """The squared distances from each row to its listed rows."""
    n_rows, count = neighbors.shape
    width = 1 + nodes.X.nnz // nodes.X.shape[0] if nodes.sparse else nodes.X.shape[1]

    def measure(rows: slice) -> Floats:
        own = nodes.X[rows]
        if nodes.sparse:
            repeated = own[np.repeat(np.arange(own.shape[0]), count)]
            return row_squares(nodes.X[neighbors[rows].ravel()] - repeated).reshape(-1, count)
        differences = nodes.X[neighbors[rows]]
        differences -= own[:, None]
        return row_squares(differences.reshape(-1, width)).reshape(-1, count)

    squares: Floats = by_blocks(n_rows, 4 * count * width, measure)
    return squares


def affinities(sources: Sequence[Source], weights: Sequence[float], n_neighbors: int) -> list[Any]:
    """For each source, the graph of nearest rows: a symmetric matrix with ones on its diagonal.

    An edge's weight comes from the two rows' distances in all sources, each in units of their
    neighbourhoods' radii there. An edge that only one source supports is therefore weak.
    """
    size = sources[0].X.shape[0]
    count = min(n_neighbors + 1, size)
    neighbors = np.hstack([_nearest(source, count) for source in sources])
    terms = []
    for own, source in enumerate(sources):
        squares = _squares(source, neighbors)
        radii = np.sqrt(np.hsplit(squares, len(sources))[own].max(axis=1))
        # Where a row has many duplicates in a source, its radius is the least of the others'.
        radii = np.maximum(radii, radii.min(where=radii > 0, initial=radii.max() or _spread(source)))
        terms.append(np.log1p(squares / (radii[:, None] * radii[neighbors])))
    # Distances vary less in many columns, so the narrowest source would otherwise decide alone.
    spreads = np.array([term.std() for term in terms])
    mean = np.dot(weights, spreads) or 1.0
    logs = np.tensordot(np.multiply(weights, mean / np.maximum(spreads, mean / MOST_GAIN)), terms, 1)
    values, starts = np.exp(-TAIL * np.minimum(logs, 100)), count * np.arange(size + 1)
    parts = zip(np.hsplit(values, len(sources)), np.hsplit(neighbors, len(sources)), strict=True)
    edges = (csr_array((part.ravel(), ends.ravel(), starts), shape=(size, size)) for part, ends in parts)
    return [((one + one.T) / 2).maximum(eye_array(size, format="csr")) for one in edges]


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
