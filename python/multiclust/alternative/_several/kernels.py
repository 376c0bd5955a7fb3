"""The Gaussian kernel of rows in one subspace: its spectral embedding, and mSC's objective."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from multiclust._linalg import unit_rows
from multiclust._types import Floats, Labels
from multiclust.alternative._pairs import double_center
from multiclust.centers import kmeans

#: Added to every entry of a kernel, times its mean, so that a stray row is no cluster.
FLOOR = 1e-4
#: A chosen bandwidth reaches this share of the rows, and at least this share of their spread.
NEIGHBOURS, NARROWEST = 0.02, 0.1
HALVINGS = 4
BLOCK = 512


def choose_bandwidth(points: Floats) -> float:
    """The distance at which a typical row has a few neighbours."""
    rank = min(len(points) - 1, max(5, round(NEIGHBOURS * len(points))))
    reach = np.median(np.partition(cdist(points[::4], points), rank)[:, rank])
    return float(max(reach / np.sqrt(2), NARROWEST * np.sqrt(points.var(axis=0).sum()))) or 1.0


@dataclass(frozen=True)
class Kernel:
    """The rows, seen through orthonormal ``axes``, for ``count`` clusters."""

    rows: Floats
    axes: Floats
    bandwidth: float
    count: int

    @cached_property
    def points(self) -> Floats:
        return self.rows @ self.axes.T

    @cached_property
    def matrix(self) -> Floats:
        exponents = cdist(self.points, self.points, "sqeuclidean") * (-0.5 / self.bandwidth**2)
        return np.asarray(np.exp(np.maximum(exponents, -60.0)))

    @cached_property
    def centered(self) -> Floats:
        return double_center(self.matrix.copy())

    @cached_property
    def graph(self) -> Floats:
        """The kernel with its floor, and with no row as its own neighbour."""
        graph = self.matrix + FLOOR * self.matrix.mean()
        graph[np.diag_indices(len(graph))] -= 1
        return np.asarray(graph)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The normalised graph's ``count + 1`` leading eigenvalues, and D^(-1/2) times the vectors."""
        roots, size = np.sqrt(self.graph.sum(axis=0)), len(self.rows)
        wanted = (max(0, size - self.count - 1), size - 1)
        values, vectors = eigh(
            self.graph / roots / roots[:, None], subset_by_index=wanted, check_finite=False
        )
        return values[::-1], vectors[:, ::-1] / roots[:, None]

    @property
    def embedding(self) -> Floats:
        return self.spectrum[1][:, : self.count]

    def cluster(self, seed: int) -> tuple[Floats, Labels]:
        """k-means on the embedding's unit rows: the centres and the labels."""
        return kmeans(unit_rows(self.embedding), self.count, n_init=5, seed=seed)[:2]

    def clarity(self, labels: Labels) -> float:
        """The log ratio of the cheapest further cut to the normalised cut of these labels."""
        members = np.eye(labels.max() + 1)[labels]
        links = members.T @ self.graph @ members
        cut = (1 - np.diag(links) / links.sum(axis=0)).mean()
        return float(np.log((1 - self.spectrum[0][-1] + FLOOR) / (cut + FLOOR)))

    def extend(self, points: Floats) -> Floats:
        """The embedding's unit rows for any points of the subspace, by Nyström's formula."""
        scaled = self.points / self.bandwidth**2
        offsets, parts = 0.5 * (scaled * self.points).sum(axis=1), []
        weights = self.embedding / np.maximum(self.spectrum[0][: self.count], FLOOR)
        for start in range(0, len(points), BLOCK):
            exponents = points[start : start + BLOCK] @ scaled.T
            exponents -= offsets
            exponents -= exponents.max(axis=1, keepdims=True)
            parts.append(np.exp(np.maximum(exponents, -60.0, dtype=np.float32)) @ weights.astype(np.float32))
        return np.asarray(unit_rows(np.concatenate(parts, dtype=np.float64)))

    def objective(self, others: Floats | float) -> float:
        """The spectral trace less the penalty; ``others`` is from `penalty_weights`."""
        return float(self.spectrum[0][: self.count].sum() - (self.matrix * others).sum())

    def gradient(self, others: Floats | float) -> Floats:
        """The objective's gradient with respect to the axes."""
        embedding = self.embedding
        by_degree = embedding**2 @ self.spectrum[0][: self.count]
        by_graph = embedding @ embedding.T - (by_degree + by_degree[:, None]) / 2
        pulls = self.matrix * (by_graph + FLOOR * by_graph.mean() - others)
        moved = pulls.sum(axis=1, keepdims=True) * self.points - pulls @ self.points
        return np.asarray(-2 / self.bandwidth**2 * moved.T @ self.rows)

    def climb(self, others: Floats | float, angle: float) -> "Kernel":
        """A turn of at most this angle that raises the objective; this kernel if there is none."""
        gradient = self.gradient(others)
        tangent = gradient - gradient @ self.axes.T @ self.axes
        length, before = np.linalg.norm(tangent), self.objective(others)
        for halving in range(HALVINGS if length * angle > FLOOR else 0):
            axes = np.linalg.qr((self.axes + angle / 2**halving / length * tangent).T)[0].T
            moved = Kernel(self.rows, axes, self.bandwidth, self.count)
            if moved.objective(others) > before:
                return moved
        return self


def penalty_weights(others: Sequence[Kernel], penalty: float) -> Floats | float:
    """Weights such that a kernel's weighted sum is the penalty times its HSIC with the others."""
    return sum(penalty / max(1, len(other.rows) - 1) ** 2 * other.centered for other in others)
