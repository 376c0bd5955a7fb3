"""``python -m benches.scaling [METHOD ...]``: every method, with no arguments, at n and 10n.

"planted" tables hold what the method looks for. "messy" tables are like business data, and hold
no planted cluster: correlated, skewed, whole and mostly zero columns in unlike units, with gaps.
"""

import argparse
from functools import cache, partial
from typing import Any

import numpy as np

from benches.harness import duration
from benches.trials import METHODS, kind_of, trial
from multiclust.datasets import make_sources, make_subspace_clusters, make_views

SHAPES = {
    "small": (1000, 20),
    "medium": (10_000, 20),
    "long": (100_000, 20),
    "longer": (1_000_000, 20),
    "wide": (2000, 200),
    "wider": (2000, 2000),
}


@cache
def planted(kind: str, n_rows: int, width: int, seed: int) -> tuple[Any, Any]:
    """A table, and the known clustering for a method that takes one."""
    if kind == "subspace":
        return make_subspace_clusters(n_rows, width, 6, (3, 7), imbalance=3, random_state=seed)[0], None
    if kind in ("given", "several"):
        X, truth = make_views(n_rows, (2, 2), 3, n_noise_columns=width - 6, random_state=seed)
        return X, truth.labels[:, 0] if kind == "given" else None
    return np.hstack(make_sources(n_rows, 8, (width // 2,) * 2, separation=6, random_state=seed)[0]), None


@cache
def messy(n_rows: int, width: int, seed: int) -> Any:
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(6, width)) * (rng.random((6, width)) < 0.3)
    X = rng.standard_normal((n_rows, 6)) @ loadings + rng.standard_normal((n_rows, width))
    X[:, 0::4] = np.exp(X[:, 0::4] / 2).round(2)
    X[:, 1::4] = np.abs(X[:, 1::4] * 2).round()
    X[:, 2::4] = np.maximum(X[:, 2::4] - 0.5, 0).round(3)
    X[:, ::5][rng.random(X[:, ::5].shape) < 0.01] = np.nan
    return X * 10.0 ** rng.integers(3, size=width)


def cell(name: str, table: str, shape: tuple[int, int], seed: int, limit: float) -> str:
    kind = kind_of(name)
    X, given = planted(kind, *shape, seed) if table == "planted" else (messy(*shape, seed), None)
    method = METHODS[name](**({"sources": 2} if kind == "sources" else {}))
    result = trial(partial(method.fit, X, given), lambda found: None, limit)
    return result.failure.partition(":")[0] or f"{duration(result.seconds)}, {result.megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.scaling", description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS), metavar="METHOD")
    parser.add_argument("--table", choices=["planted", "messy"], default="planted")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=60, help="seconds after which a fit is stopped")
    options = parser.parse_args()
    shapes = [SHAPES[name] for name in options.shapes]
    print("| Method |", " | ".join(f"{n:,} × {d:,}" for n, d in shapes), "|\n|" + "---|" * (1 + len(shapes)))
    for name in options.methods:
        cells = [cell(name, options.table, shape, options.seed, options.limit) for shape in shapes]
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
