"""CLIQUE, MAFIA, SCHISM, ENCLUS and P3C, beside ELKI and OpenSubspace."""

from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benches.harness import Case
from benches.peers import elki, opensubspace
from multiclust.datasets import make_subspace_clusters
from multiclust.subspace import CLIQUE, ENCLUS, MAFIA, P3C, SCHISM


def summary(found):
    sizes = [len(cluster.dims) for cluster in found.model_.clusters]
    return f"{len(sizes)} clusters of up to {max(sizes, default=0)} columns"


def agreement(truth):
    labels = truth.labels[:, 0]
    return lambda found: f"ARI {adjusted_rand_score(labels, getattr(found, 'labels_', found)):.2f}"


def clique(quick):
    n_rows, method = 2000 if quick else 100_000, CLIQUE(10, 0.02)
    X, _ = make_subspace_clusters(n_rows, 8 if quick else 20)
    peers = {"ELKI": partial(elki.run, X, "subspace.CLIQUE", "-clique.xsi 10 -clique.tau 0.02")}
    yield Case(f"CLIQUE, {n_rows:,} x {X.shape[1]}", partial(method.fit, X), peers, 200, summary)
    for size in (10 * n_rows, 100 * n_rows):
        tenth, X = X, make_subspace_clusters(size, X.shape[1])[0]
        peers = {"a tenth of the rows": partial(method.fit, tenth)}
        yield Case(f"CLIQUE, {size:,} x {X.shape[1]}", partial(method.fit, X), peers, 1 / 15, summary)


def total(X):
    X.sum()


def mafia(quick):
    n_rows = 200_000 if quick else 10_000_000
    X = np.random.default_rng(0).random((n_rows, 10))
    members = X[: n_rows * 9 // 10]
    members *= 0.05
    members += np.linspace(0.1, 0.8, 10).round(2)
    name = f"MAFIA, {n_rows:,} x 10, one cluster in all columns"
    peers = {"X.sum()": partial(total, X)}
    yield Case(name, partial(MAFIA(1.5).fit, X), peers, 1 / 15, summary)


def p3c(quick):
    n_rows = 1000 if quick else 10_000
    X, truth = make_subspace_clusters(n_rows, 10)
    peers = {
        "ELKI": partial(elki.run, X, "subspace.P3C", labels=True),
        "OpenSubspace": partial(opensubspace.run, X, "P3c", "-P 19 -A 0.005", labels=True),
    }
    yield Case(f"P3C, {n_rows:,} x 10", partial(P3C().fit, X), peers, 20, agreement(truth))


def defaults(quick):
    n_rows = 10_000 if quick else 1_000_000
    (X, truth), (tenth, tenth_truth) = (make_subspace_clusters(size, 20) for size in (n_rows, n_rows // 10))
    scores = {n_rows: agreement(truth), n_rows // 10: agreement(tenth_truth)}
    for method in (CLIQUE, MAFIA, SCHISM, ENCLUS, P3C):
        yield Case(
            f"{method.__name__} with no arguments, {n_rows:,} x 20",
            partial(method().fit, X),
            {"a tenth of the rows": partial(method().fit, tenth)},
            1 / 15,
            lambda found: scores[len(found.labels_)](found),
        )


def cases(quick):
    for group in (clique, mafia, p3c, defaults):
        yield from group(quick)
