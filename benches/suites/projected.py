"""k-means and EM beside scikit-learn's; PROCLUS and ORCLUS beside ELKI's; growth to a million rows."""

from functools import partial

import numpy as np
from sklearn import cluster, mixture
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from benches.harness import Case
from benches.peers import elki
from multiclust import centers
from multiclust.datasets import make_subspace_clusters
from multiclust.subspace import LAC, ORCLUS, PROCLUS


def _kmeans(n_rows, width, count, spread, n_init):
    X, _ = make_blobs(n_rows, width, centers=count, cluster_std=spread, random_state=0)
    theirs = {"scikit-learn": lambda: cluster.KMeans(count, n_init=n_init, random_state=0).fit(X)}
    name = f"{n_rows:,} x {width}, {count} clusters of spread {spread}, n_init={n_init}"

    def quality(fit):
        inertia, rounds = fit[2:] if isinstance(fit, tuple) else (fit.inertia_, fit.n_iter_)
        return f"inertia {inertia:.6g}, {rounds} rounds"

    yield Case(f"kmeans() {name}", lambda: centers.kmeans(X, count, n_init=n_init), theirs, 2, quality)
    yield Case(f"KMeans {name}", lambda: centers.KMeans(count, n_init).fit(X), theirs, 2, quality)


def _mixture(n_rows, width, count, covariance):
    X, _ = make_blobs(n_rows, width, centers=count, cluster_std=6, random_state=0)
    theirs = mixture.GaussianMixture(count, covariance_type=covariance[:4], random_state=0)
    return Case(
        f"EM {n_rows:,} x {width}, {count} {covariance} covariances, from k-means",
        lambda: centers.fit_mixture(X, centers.kmeans(X, count).labels, covariance=covariance).log_likelihood,
        {"scikit-learn": lambda: theirs.fit(X).lower_bound_},
        quality="log-likelihood {:.4f}".format,
    )


def _covariance(n_rows, width):
    X = np.random.default_rng(0).random((n_rows, width))
    ours = partial(centers.moments, X, np.zeros(n_rows, np.int32))
    return Case(f"moments {n_rows:,} x {width}", ours, {"NumPy": partial(np.cov, X.T)}, 1)


def _projected(method, n_rows, algorithm=None, goal=None):
    X, truth = make_subspace_clusters(n_rows, 20, 5, 5)
    true, name = truth.labels[:, 0], type(method).__name__
    flags = f"-projectedclustering.k 5 -projectedclustering.l 5 -{name.lower()}.seed 0"
    return Case(
        f"{name} {n_rows:,} x 20",
        partial(method.fit_predict, X),
        {"ELKI": partial(elki.run, X, algorithm, flags, labels=True)} if algorithm else {},
        goal,
        lambda labels: (
            f"ARI {adjusted_rand_score(true[true >= 0], np.asarray(labels)[true >= 0]):.3f} without noise"
        ),
    )


def cases(quick):
    shrink = 50 if quick else 1
    yield from _kmeans(1000, 5, 5, 2, 10)
    yield from _kmeans(20_000 // shrink, 50, 30, 10, 3)
    yield from _kmeans(1_000_000 // shrink, 20, 10, 6, 3)
    yield from _kmeans(2000 // shrink, 2000, 8, 20, 3)
    yield from _kmeans(10_000 // shrink, 200, 100, 10, 1)
    yield from _kmeans(50_000 // shrink, 20, 1000, 3, 1)
    yield _covariance(10_000 // shrink, 200)
    yield _covariance(2000 // shrink, 2000)
    yield _mixture(200_000 // shrink, 10, 5, "full")
    yield _mixture(10_000 // shrink, 200, 5, "full")
    yield _mixture(10_000 // shrink, 200, 100, "diagonal")
    yield _projected(PROCLUS(5, 5), 100_000 // shrink, "subspace.PROCLUS", 5)
    yield _projected(ORCLUS(5, 5), 10_000 // shrink, "correlation.ORCLUS", 20)
    for method in (PROCLUS(5, 5), ORCLUS(5, 5), LAC(5)):
        for n_rows in (250_000, 1_000_000):
            yield _projected(method, n_rows // shrink)
