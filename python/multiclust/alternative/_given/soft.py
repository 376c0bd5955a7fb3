"""The iteration that the bottlenecks and the Bernoulli mixture share.

Each minimises I(X;C) + beta * (mean cost + novelty * Σ I(C;Z)) over soft memberships, which have
a row per cluster. Only the cost of a row in a cluster differs.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import entr

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.alternative._given.known import Known, indicator
from multiclust.alternative._pairs import pointwise_information

#: From memberships to the cost of each row in each cluster.
Cost: TypeAlias = Callable[[Floats], Floats]

TINY = 1e-12
#: Annealing: the stages, the steps in each, and the jitter that lets equal clusters part.
STAGES, STAGE_STEPS, JITTER = 24, 10, 0.01
#: The iteration ends when no membership moves by more.
TOLERANCE = 1e-4
#: The most given classes that are told apart when the novelty is chosen.
MOST_CLASSES = 32


def one_hot(labels: Labels, count: int) -> Floats:
    _core.check_memory(80.0 * count * len(labels), "the memberships", "lower n_clusters or sample_size")
    return np.asarray(labels == np.arange(count)[:, None], float)


def entropy(weights: Floats) -> float:
    return float(entr(weights / weights.sum()).sum())


def matching_novelty(cost: Cost, known: Known) -> float:
    """Twice the weight at which repeating a given labeling gains nothing over a single cluster."""
    single, weights = cost(np.ones((1, known.labelings.shape[1])))[0], [0.0]
    for labels in known.labelings:
        rows = labels >= 0
        given = one_hot(np.where(rows, labels % MOST_CLASSES, -1), min(labels.max() + 1, MOST_CLASSES))
        if len(given) > 1:
            gain = (single - (given * cost(given)).sum(axis=0))[rows].mean()
            weights.append(2 * float(gain) / entropy(given.sum(axis=1)))
    return max(weights)


@dataclass
class Problem:
    """One objective, and the ways to lower it."""

    cost: Cost
    beta: float
    known: Known
    novelty: float = 0.0

    def __post_init__(self) -> None:
        labelings = [labels for labels in self.known.labelings if labels.max() >= 0] if self.novelty else []
        self._given = [(labels, indicator(labels)) for labels in labelings]

    def _redundancy(self, shares: Floats) -> Floats:
        """Per cluster and row, the pointwise mutual information with the row's given labels."""
        total = np.zeros_like(shares)
        for labels, members in self._given:
            pointwise = np.zeros((len(shares), members.shape[0] + 1))
            pointwise[:, :-1] = pointwise_information((members @ shares.T).T)
            total += pointwise.take(labels, axis=1)
        return total

    def objective(self, shares: Floats) -> float:
        rate = entropy(shares.sum(axis=1)) - entr(shares).sum(axis=0).mean()
        costs = self.cost(shares) + self.novelty * self._redundancy(shares)
        return float(rate + self.beta * (shares * costs).sum(axis=0).mean())

    def descend(self, shares: Floats, max_iter: int, beta: float | None = None) -> tuple[Floats, int]:
        """The self-consistent update. The penalty follows slowly, as it would otherwise oscillate."""
        beta = self.beta if beta is None else beta
        weight, penalty = beta * self.novelty, np.zeros_like(shares)
        steps, change = 0, np.inf
        while steps < max_iter and change >= TOLERANCE:
            logits = np.log(shares.mean(axis=1, keepdims=True) + TINY) - beta * self.cost(shares)
            if self._given:
                penalty += (weight * self._redundancy(shares) - penalty) / (1 + weight)
                logits -= penalty
            previous, shares = shares, np.exp((logits - logits.max(axis=0)).clip(-100))
            shares /= shares.sum(axis=0)
            steps, change = steps + 1, np.abs(shares - previous).max()
        return shares, steps

    def anneal(self, n_clusters: int, first_beta: float, rng: np.random.Generator) -> Floats:
        """Memberships that begin even, and harden as beta rises."""
        shares = np.ones((n_clusters, self.known.labelings.shape[1]))
        for beta in np.geomspace(min(first_beta, self.beta), self.beta, STAGES):
            shares = (shares + JITTER / n_clusters) * (1 + JITTER * rng.uniform(-1, 1, shares.shape))
            shares = self.descend(shares / shares.sum(axis=0), STAGE_STEPS, beta)[0]
        return shares

    def best(
        self, starts: Iterable[Floats], max_iter: int, loss: Callable[[Floats], float] | None = None
    ) -> tuple[Floats, int]:
        """The end with the least loss (by default the objective), heaviest cluster first; and its steps."""
        runs = (self.descend(start, max_iter) for start in starts)
        shares, steps = min(runs, key=lambda run: (loss or self.objective)(run[0]))
        return shares[np.argsort(-shares.sum(axis=1), kind="stable")], steps
