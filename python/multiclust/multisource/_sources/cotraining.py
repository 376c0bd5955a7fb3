"""The loop of Bickel and Scheffer (2004), in which each source learns from the others."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import aslinearoperator

from multiclust._linalg import principal_axes, unit_rows
from multiclust._sampling import draw_rows
from multiclust._types import Floats, Labels
from multiclust.centers import kmeans
from multiclust.multisource._matrices import Source

#: An M step from the given memberships, then an E step: the new memberships, and their loss.
Step: TypeAlias = Callable[[Any], tuple[NDArray[Any], float]]

#: Starts are compared on at most this many rows, or this many for each cluster if that is more.
SEARCH_ROWS, ROWS_PER_CLUSTER = 10_000, 50
#: The rounds of plain k-means, and then of co-training, that each start gets.
SEARCH_ROUNDS = 10


class Stopping(NamedTuple):
    """The loop can cycle for ever, so it ends when no source has improved for ``patience`` rounds."""

    max_iter: int
    patience: int
    tol: float


class Round(NamedTuple):
    """The state after one pass through the sources."""

    number: int
    #: Each source's memberships.
    memberships: list[Any]
    #: The sum of the sources' losses.
    loss: float


def cotrain(
    steps: Sequence[Step], start: NDArray[Any], pool: Callable[[list[Any]], Any], stop: Stopping
) -> Iterator[Round]:
    """The rounds, of which there is at least one.

    Of more than two sources, each learns from the others' memberships as ``pool`` unites them: in a
    plain cycle, one weak source would mislead the next.
    """
    best, idle, rounds = [np.inf] * len(steps), 0, 0
    latest: list[Any] = [start] * len(steps)
    while rounds < stop.max_iter and idle < stop.patience:
        before, idle, rounds = latest.copy(), idle + 1, rounds + 1
        total = 0.0
        for number, step in enumerate(steps):
            lesson = pool(latest[:number] + latest[number + 1 :]) if len(steps) > 2 else latest[number - 1]
            latest[number], loss = step(lesson)
            total += loss
            if best[number] - loss > stop.tol * abs(loss):
                best[number], idle = loss, 0
        yield Round(rounds, latest.copy(), total)
        if all(map(np.array_equal, before, latest)):
            break


class Means:
    """The step of k-means in one source. An empty cluster keeps its centre."""

    def __init__(self, source: Source, count: int, spherical: bool) -> None:
        self.source, self.spherical = source, spherical
        self.centers = np.zeros((count, source.X.shape[1]))

    def update(self, labels: Labels) -> Floats:
        """Move the centres to the means of these labels."""
        sizes, means = self.source.means(labels, len(self.centers))
        self.centers[sizes > 0] = (unit_rows(means) if self.spherical else means)[sizes > 0]
        return self.centers

    def __call__(self, labels: Labels) -> tuple[Labels, float]:
        return self.source.assign(self.update(labels))


def agreed(labelings: Sequence[Labels]) -> Labels:
    """The label that more than half of the sources give a row, else -1."""
    votes = np.sort(labelings, axis=0)
    middle = votes[len(votes) // 2]
    return np.where(2 * (votes == middle).sum(axis=0) > len(votes), middle, -1).astype(np.int32)


def consensus_means(
    sources: Sequence[Source], labels: Labels, spherical: bool, stop: Stopping
) -> tuple[list[Floats], int]:
    """Co-train k-means from labels without gaps. Gives each source's means of the agreed rows.

    A cluster on which the sources agree in no row keeps its last centres.
    """
    steps = [Means(source, int(labels.max()) + 1, spherical) for source in sources]
    for step in steps[1:]:
        step.update(labels)  # a cluster may be empty by the time that this source's turn comes
    rounds, labelings, _ = deque(cotrain(steps, labels, agreed, stop), maxlen=1)[0]
    common = agreed(labelings)
    return [step.update(common) for step in steps], rounds


def starting_labels(
    sources: Sequence[Source], n_clusters: int, spherical: bool, n_init: int, seed: int
) -> Labels:
    """Labels 0, 1, ... for a sample of the rows, and -1 for the others.

    Each start is k-means on the joined sources, briefly co-trained, and the one nearest to its
    consensus means wins. All this happens on each source's leading axes, where it is cheap and
    where the noise of many columns does not trap it.
    """
    rng, n_rows = np.random.default_rng(seed), sources[0].X.shape[0]
    rows = draw_rows(n_rows, max(SEARCH_ROWS, ROWS_PER_CLUSTER * n_clusters), rng)
    parts = [_leading_axes(source.take(rows), n_clusters, spherical, rng) for source in sources]
    joined = _dense(np.hstack([part.X for part in parts]))

    def attempt() -> tuple[Labels, float]:
        start = kmeans(joined.table, n_clusters, max_iter=SEARCH_ROUNDS, seed=int(rng.integers(2**63)))
        means, _ = consensus_means(parts, start.labels, False, Stopping(SEARCH_ROUNDS, 2, 1e-3))
        return joined.assign(np.hstack(means))

    best = min((attempt() for _ in range(n_init)), key=lambda result: result[1])[0]
    labels = np.full(n_rows, -1, np.int32)
    labels[rows] = np.unique(best, return_inverse=True)[1]
    return labels


def _dense(X: Floats) -> Source:
    return Source(X, np.zeros(X.shape[1]))


def _leading_axes(source: Source, n_clusters: int, spherical: bool, rng: np.random.Generator) -> Source:
    """The rows on about their first principal axes."""
    X, count = source.X, max(2 * n_clusters, 8)
    if X.shape[1] <= count:
        return _dense(X.toarray() if source.sparse else X)
    centred = aslinearoperator(X) - aslinearoperator(np.ones((X.shape[0], 1))) @ aslinearoperator(
        X.mean(axis=0)[None]
    )
    scores = centred @ principal_axes(centred, count, rng, rounds=4)[0].T
    # Of a short text, little lies on the axes: its direction says more than its length.
    return _dense(unit_rows(scores) if spherical and source.sparse else scores)
