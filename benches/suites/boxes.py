"""DOC, MineClus, MrCC and StatPC: beside the Java peers, and alone up to a million rows."""

from functools import partial

from sklearn.metrics import adjusted_rand_score

from benches.harness import Case
from benches.peers import elki, opensubspace
from multiclust.datasets import make_subspace_clusters
from multiclust.subspace import DOC, MineClus, MrCC, StatPC


def planted(n_rows, n_columns, n_dims=5):
    """A table of five clusters, and the function that rates labels for it."""
    X, truth = make_subspace_clusters(n_rows, n_columns, 5, n_dims)
    return X, lambda labels: f"ARI {adjusted_rand_score(truth.labels[:, 0], labels):.3f}"


def cases(quick):
    settings = {"n_clusters": 5, "width": 0.08, "min_fraction": 0.1, "trade_off": 0.25}
    options = "-a 0.1 -b 0.25 -w 0.08 -k 5"

    X, quality = planted(300 if quick else 5000, 10)
    fast = {"OpenSubspace FastDOC": partial(opensubspace.run, X, "Doc", f"{options} -m 1024", True)}
    flags = "-doc.alpha 0.15 -doc.beta 0.6 -doc.w 0.08 -doc.random-seed 0"
    peers = {**fast, "ELKI DOC": partial(elki.run, X, "subspace.DOC", flags, True)}
    yield Case(f"DOC, {len(X):,} x 10", partial(DOC(**settings).fit_predict, X), peers, 20, quality)
    yield Case(
        f"FastDOC, {len(X):,} x 10", partial(DOC(**settings, fast=True).fit_predict, X), fast, 20, quality
    )

    X, quality = planted(1000 if quick else 100_000, 20)
    peers = {"OpenSubspace": partial(opensubspace.run, X, "MineClus", f"{options} -m -1 -n 1", True)}
    yield Case(f"MineClus, {len(X):,} x 20", partial(MineClus(**settings).fit_predict, X), peers, 20, quality)

    for method in (DOC, MineClus, StatPC, MrCC):
        for n_rows in [2000] if quick else [100_000, 1_000_000]:
            X, quality = planted(n_rows, 20, 17 if method is MrCC else 5)
            name = f"{method.__name__} with no arguments, {n_rows:,} x 20"
            yield Case(name, partial(method().fit_predict, X), quality=quality)
