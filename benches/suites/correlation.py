"""PreDeCon, 4C and FIRES beside ELKI and OpenSubspace, with the same settings on each side."""

from functools import partial

from sklearn.metrics import adjusted_rand_score

from benches.harness import Case
from benches.peers import elki, opensubspace
from multiclust import metrics
from multiclust.datasets import make_subspace_clusters
from multiclust.subspace import FIRES, FourC, PreDeCon

LOCAL = f"-dbscan.epsilon 0.4 -dbscan.minpts 10 -predecon.kappa 20 {elki.INDEX}"
GRAPH = "-PRE_MINIMUMPERCENT 25 -GRAPH_K 4 -GRAPH_MU 3 -GRAPH_MINCLU 1 -GRAPH_SPLIT 0.66"


def quality(true, labels):
    return (
        f"ARI {adjusted_rand_score(true.labels[:, 0], labels):.2f}, F1 {metrics.f1_recall(true, labels):.2f}"
    )


def against(name, method, n_rows, peer, run):
    X, true = make_subspace_clusters(n_rows)
    ours, peers = partial(method.fit_predict, X), {peer: partial(run, X, labels=True)}
    return Case(f"{name}, {n_rows:,} x 10", ours, peers, 20, partial(quality, true))


def cases(quick):
    for n_rows in [1000] if quick else [10_000, 30_000]:
        flags = f"{LOCAL} -predecon.delta 0.008 -predecon.lambda 7"
        peer = partial(elki.run, algorithm="subspace.PreDeCon", flags=flags)
        yield against(
            "PreDeCon",
            PreDeCon(0.4, 10, max_dims=7, max_variance=0.008, any_border=True),
            n_rows,
            "ELKI",
            peer,
        )
        flags = f"{LOCAL} -pca.filter.delta 0.1 -predecon.lambda 5"
        peer = partial(elki.run, algorithm="correlation.FourC", flags=flags)
        yield against("4C", FourC(0.4, 10, max_dims=5, any_border=True), n_rows, "ELKI", peer)
    for n_rows in [500] if quick else [2000, 5000]:
        options = f"-BASE_DBSCAN_EPSILON 0.01 -BASE_DBSCAN_MINPTS {n_rows // 25} {GRAPH}"
        options += " -POST_DBSCAN_EPSILON 0.05 -POST_DBSCAN_MINPTS 10"
        peer = partial(opensubspace.run, method="Fires", options=options)
        # OpenSubspace does not count a row among its own neighbours.
        same = FIRES(0.05, 11, base_eps=0.01, base_min_samples=n_rows // 25 + 1, n_similar=4, min_shared=3)
        yield against("FIRES", same, n_rows, "OpenSubspace", peer)
        yield against("FIRES with no arguments", FIRES(), n_rows, "OpenSubspace", peer)

    n_rows = 5000 if quick else 1_000_000
    X, true = make_subspace_clusters(n_rows)
    yield Case(f"FIRES, {n_rows:,} x 10", partial(FIRES().fit_predict, X), quality=partial(quality, true))
    found = make_subspace_clusters(n_rows, n_clusters=2000, random_state=1)[1]
    yield Case(f"all measures, {n_rows:,} rows, 2,000 clusters", partial(metrics.evaluate, true, found))
