"""Groups columns that depend on each other, in any way, since they belong to one view."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components

from multiclust._types import Floats

#: A column's kernel is spanned by bumps at these standard scores, of this width.
KNOTS, WIDTH = np.linspace(-1.8, 1.8, 7), 0.45
MOST_ROWS = 1000
#: Two columns depend on each other above this level, and above this many rows' worth of chance.
LINKED, CHANCE = 0.05, 12


def dependence(rows: Floats) -> Floats:
    """The HSIC of each pair of columns, over the geometric mean of each one's with itself."""
    columns = rows[:: -(-len(rows) // MOST_ROWS)].T
    columns = columns - columns.mean(axis=1, keepdims=True)
    # A column that is constant in these rows is left with rounding error alone, and becomes 0.
    columns /= np.where(np.ptp(columns, axis=1) > 0, np.maximum(columns.std(axis=1), 1e-300), np.inf)[:, None]
    bumps = np.exp(-0.5 * ((columns[:, None] - KNOTS[:, None]) / WIDTH) ** 2).reshape(-1, columns.shape[1])
    bumps -= bumps.mean(axis=1, keepdims=True)
    hsic = ((bumps @ bumps.T) ** 2).reshape(len(columns), len(KNOTS), len(columns), -1).sum(axis=(1, 3))
    own = np.sqrt(np.diag(hsic))
    return np.asarray(hsic / np.maximum(np.outer(own, own), np.finfo(float).tiny))


def groupings(rows: Floats) -> list[list[tuple[int, ...]]]:
    """The columns in 1, 2, ... groups, by average linkage on their dependence."""
    width = rows.shape[1]
    groups: dict[int, tuple[int, ...]] = {column: (column,) for column in range(width)}
    levels = [sorted(groups.values())]
    if width > 1:
        distances = np.maximum(1 - dependence(rows)[np.triu_indices(width, 1)], 0)
        for node, (one, other) in enumerate(linkage(distances, "average")[:, :2].astype(int), width):
            groups[node] = tuple(sorted(groups.pop(one) + groups.pop(other)))
            levels.append(sorted(groups.values()))
    return levels[::-1]


def dependent_sets(rows: Floats) -> list[tuple[int, ...]]:
    """Every group of columns that the linkage on their dependence forms, the coarsest first."""
    return list(dict.fromkeys(group for level in groupings(rows) for group in level))


def independent_blocks(rows: Floats) -> list[tuple[int, ...]]:
    """The finest groups of columns such that no column depends on one of another group."""
    count, blocks = connected_components(dependence(rows) > max(LINKED, CHANCE / len(rows)), directed=False)
    return [tuple(np.flatnonzero(blocks == block).tolist()) for block in range(count)]
