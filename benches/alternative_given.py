"""How often each method finds a hidden labeling: ``python -m benches.alternative_given [METHOD ...]``."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from multiclust.alternative import _given

#: The table, the given labeling and the hidden one.
Case = tuple[Any, Any, Any]

PASS, NOISE = 0.9, 0.5


def balanced(count: int, seed: int) -> Case:
    """Two by two groups in 2 columns (200 rows), or three by three in 6 (270 rows)."""
    given, hidden = np.divmod(np.arange(200 if count == 2 else 270) % count**2, count)
    corners = np.eye(count)[:, 1:] if count == 2 else np.eye(count)
    X = np.c_[6 * corners[given], 4 * corners[hidden]]
    return X - X.mean(axis=0) + np.random.default_rng(seed).normal(0, NOISE, X.shape), given, hidden


def uneven(seed: int, rotated: bool = False) -> Case:
    """400 rows. Each labeling has 2 to 4 classes, with sizes up to 1:4, at random places in 2 columns.

    Given centres are at least 6 apart and hidden ones 4. With ``rotated``, four columns of noise
    are added and all eight are mixed.
    """
    rng = np.random.default_rng(seed)
    parts, labelings = [], []
    for gap in (6, 4):
        count = int(rng.integers(2, 5))
        while True:
            centers = rng.uniform(0, 3 * gap, (count, 2))
            if np.linalg.norm(centers[:, None] - centers, axis=2)[np.triu_indices(count, 1)].min() >= gap:
                break
        weights = rng.permutation(np.geomspace(1, 4, count))
        labelings.append(rng.choice(count, 400, p=weights / weights.sum()))
        parts.append(centers[labelings[-1]])
    X = np.hstack([*parts, np.zeros((400, 4 * rotated))])
    X += rng.normal(0, NOISE, X.shape)
    return (X @ np.linalg.qr(rng.normal(size=(8, 8)))[0] if rotated else X), labelings[0], labelings[1]


def bits(seed: int) -> Case:
    """400 rows: 12 bits copy the given labeling and 8 the hidden one, with 10% flipped."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=(400, 2))
    return (np.repeat(labels, [12, 8], axis=1) ^ (rng.random((400, 20)) < 0.1)).astype(float), *labels.T


def documents(seed: int) -> Case:
    """300 rows of 60 words from 90; 60% come from one of 3 given topics, the rest from 3 hidden ones."""
    rng = np.random.default_rng(seed)
    given, hidden = rng.integers(3, size=(2, 300))
    topics = rng.dirichlet(np.full(90, 0.1), (2, 3))
    return rng.multinomial(60, 0.6 * topics[0, given] + 0.4 * topics[1, hidden]).astype(float), given, hidden


TABLES: dict[str, Callable[[int], Case]] = {
    "2 x 2": partial(balanced, 2),
    "3 x 3": partial(balanced, 3),
    "uneven": uneven,
    "rotated": partial(uneven, rotated=True),
    "bits": bits,
    "words": documents,
}


def score(name: str, case: Case, seed: int = 0, **options: Any) -> float:
    """The NMI with the hidden labeling, given the true number of clusters."""
    X, given, hidden = case
    method = getattr(_given, name)(len(np.unique(hidden)), random_state=seed, **options)
    return float(normalized_mutual_info_score(hidden, method.fit_predict(X, given)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=_given.__all__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print(f"Seeds of {len(seeds)} with an NMI of {PASS} or more.\n")
    print("| Method |", " | ".join(TABLES), "|\n|" + "---|" * (1 + len(TABLES)))
    for name in options.methods:
        passes = [sum(score(name, make(seed), seed) >= PASS for seed in seeds) for make in TABLES.values()]
        print(f"| `{name}` |", " | ".join(map(str, passes)), "|", flush=True)


if __name__ == "__main__":
    main()
