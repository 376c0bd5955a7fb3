"""How often each method finds every labeling: ``python -m benches.alternative_several [METHOD ...]``."""

import argparse
from functools import cache, partial

import numpy as np
from scipy.spatial.distance import pdist

from benches.public import multilabel
from multiclust import alternative
from multiclust.metrics import labelings_matrix

PASS = 0.9


def crossed(count, seed):
    """Two balanced labelings, 6 and 4 apart, with noise of 0.5: in 2 columns, or one-hot in 6."""
    rows = np.arange(200 if count == 2 else 270)
    truth = np.c_[rows % count, rows // count % count]
    codes = np.eye(count)[:, 1:] if count == 2 else np.eye(count)
    X = np.c_[6 * codes[truth[:, 0]], 4 * codes[truth[:, 1]]]
    return X - X.mean(axis=0) + np.random.default_rng(seed).normal(0, 0.5, X.shape), truth


def uneven(seed, rotate=False):
    """600 rows; two views of 2 to 4 classes, of up to 4 times another's size; 2 columns of noise.

    A view's centres are random in 2 or 3 columns, with the nearest two 6 to 10 deviations apart.
    """
    rng = np.random.default_rng(seed)
    blocks, truth = [], []
    for count in rng.integers(2, 5, size=2):
        shares = rng.permutation(np.geomspace(1, rng.uniform(2, 4), count))
        centers = rng.normal(size=(count, rng.integers(2, 4)))
        truth.append(rng.choice(count, 600, p=shares / shares.sum()))
        blocks.append((centers * rng.uniform(6, 10) / pdist(centers).min())[truth[-1]])
    X = np.hstack([*blocks, np.zeros((600, 2))])
    X += rng.normal(size=X.shape)
    return X @ np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0] if rotate else X, np.array(truth).T


@cache
def generated(n_rows=100_000):
    """Three views of three clusters, at random angles in 20 columns."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=(n_rows, 3))
    X = rng.normal(size=(n_rows, 20))
    X[:, :6] += 5 * np.array([[1, 0], [-0.5, 0.866], [-0.5, -0.866]])[truth].reshape(n_rows, 6)
    return X @ np.linalg.qr(rng.normal(size=(20, 20)))[0], truth


def counts_of(truth):
    return tuple((truth.max(axis=0) + 1).tolist())


def best_matches(truth, labels):
    """For each true labeling, the NMI of the view that matches it best."""
    return labelings_matrix(truth, labels).max(axis=1, initial=0)


def fit(name, X, truth, seed=0, **options):
    """The method with its defaults and the true numbers of clusters."""
    if name != "AutoNR":
        options["n_clusters"] = counts_of(truth)
    return getattr(alternative, name)(random_state=seed, **options).fit(X)


def succeeds(name, X, truth, seed=0, **options):
    return bool(best_matches(truth, fit(name, X, truth, seed, **options).assignment_).min() >= PASS)


TABLES = {
    "2 x 2": partial(crossed, 2),
    "3 x 3": partial(crossed, 3),
    "uneven": uneven,
    "rotated": partial(uneven, rotate=True),
    "stickfigures": lambda seed: multilabel("stickfigures"),
    "nrletters": lambda seed: multilabel("nrletters"),
    "generated": lambda seed: generated(),
    "moons": lambda seed: multilabel("moons"),
}
#: The larger tables are only for the methods that were made for them.
ONLY = dict.fromkeys(
    ("stickfigures", "nrletters", "generated"), ("NrKMeans", "AutoNR", "OrthogonalClustering")
)
ONLY["moons"] = ("MultipleSpectral",)


def wins(name, table, n_seeds):
    if name not in ONLY.get(table, [name]):
        return ""
    return str(sum(succeeds(name, *TABLES[table](seed), seed) for seed in range(n_seeds)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=alternative._several.__all__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()
    print(f"| of {options.seeds} seeds |", " | ".join(options.tables), "|")
    print("|---" * (1 + len(options.tables)) + "|")
    for name in options.methods:
        print(
            f"| `{name}` |", " | ".join(wins(name, t, options.seeds) for t in options.tables), "|", flush=True
        )


if __name__ == "__main__":
    main()
