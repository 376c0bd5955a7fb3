"""The methods on several sources beside mvlearn's, and at 100,000 rows."""

from functools import partial
from importlib import import_module

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score

from benches import public
from benches.harness import Case
from multiclust import multisource
from multiclust.datasets import make_sources

PARTITIONS = ("MultiViewKMeans", "CoEM", "TwoViewSpectral", "RandomWalkSpectral")


def _mvlearn(name, count, sources):
    return getattr(import_module("mvlearn.cluster"), name)(n_clusters=count, random_state=0).fit_predict(
        sources
    )


def _case(method, title, sources, true, peers=None, goal=None):
    def quality(labels):
        return f"NMI {normalized_mutual_info_score(true, labels):.3f}"

    return Case(
        f"{type(method).__name__} {title}", partial(method.fit_predict, sources), peers or {}, goal, quality
    )


def _digits(quick):
    sources, truth = public.multisource("mfeat")
    step = 20 if quick else 1
    # The peers need like units.
    six, true = [((X - X.mean(axis=0)) / X.std(axis=0))[::step] for X in sources], truth[::step, 0]
    two, title = six[:2], "mfeat fou+fac"
    peer = {"mvlearn": partial(_mvlearn, "MultiviewKMeans", 10, two)}
    yield _case(multisource.MultiViewKMeans(10), title, two, true, peer, 2)
    joined = {"k-means, joined": lambda: KMeans(10, n_init=10, random_state=0).fit_predict(np.hstack(two))}
    yield _case(multisource.CoEM(10), title, two, true, joined)
    # The peer is slow, so it runs once for both spectral methods.
    peer = {"mvlearn": partial(_mvlearn, "MultiviewSpectralClustering", 10, two)}
    yield _case(multisource.TwoViewSpectral(10), title, two, true, peer, 50)
    yield _case(multisource.RandomWalkSpectral(10), title, two, true)
    for name in ("MultiViewKMeans", "CoEM", "RandomWalkSpectral"):
        yield _case(getattr(multisource, name)(10), "mfeat, all six", six, true)


def _news(quick):
    counts, truth = public.multisource("3sources")
    sources = [TfidfTransformer().fit_transform(X[:, :100] if quick else X) for X in counts]
    for name in ("MultiViewKMeans", "CoEM", "RandomWalkSpectral"):
        yield _case(getattr(multisource, name)(6), "3sources, tf-idf", sources, truth[:, 0])


def _long(n_rows):
    sources, truth = make_sources(n_rows, 5, (6, 20), separation=3)
    for name in PARTITIONS:
        yield _case(getattr(multisource, name)(5), f"{n_rows:,} x (6 + 20)", sources, truth.labels[:, 0])
    sources, truth = make_sources(n_rows, 5, (2, 3), separation=10)
    title, true = f"{n_rows:,} x (2 + 3)", truth.labels[:, 0]
    yield _case(multisource.ParallelUniverses(5), title, sources, true)
    for combine in ("intersection", "union"):
        yield _case(multisource.MultiViewDBSCAN(combine=combine), f"{combine} {title}", sources, true)
    yield _case(multisource.DBDC(n_sites=4), f"4 sites, {n_rows:,} x 3", sources[1], true)


def cases(quick):
    yield from _digits(quick)
    yield from _news(quick)
    yield from _long(1000 if quick else 100_000)
