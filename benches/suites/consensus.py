"""Consensus of noisy labelings of a million rows; the ensembles on a million rows, and on mfeat."""

from functools import partial

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from benches import public
from benches.harness import Case
from multiclust.centers import KMeans
from multiclust.multisource import MappingConsensus, RandomProjectionEnsemble, WeightedEnsemble, consensus
from tests.reference.consensus import noisy_copies

SHARES = {"even": np.full(10, 0.1), "halving": 0.5 ** np.arange(10) / (2 - 0.5**9)}


def _ari(truth):
    return lambda labels: f"ARI {adjusted_rand_score(truth, labels):.3f}"


def _consensus(n_rows, sizes, methods):
    truth = np.random.default_rng(1).choice(10, n_rows, p=SHARES[sizes])
    labels = noisy_copies(truth, 10, 0.3)
    for method in methods:
        name = f"consensus {method}, {n_rows:,} x 10 labelings, 30% noise, 10 clusters of {sizes} sizes"
        yield Case(name, partial(consensus, labels, 10, method), quality=_ari(truth))


def _ensembles(sources):
    yield RandomProjectionEnsemble(10)
    yield WeightedEnsemble(10)
    yield MappingConsensus(10, sources=sources)
    yield MappingConsensus(10, "spectral", sources=sources)


def _mfeat(names, n_seeds):
    parts, truth = public.multisource("mfeat", names)
    X = np.hstack([(part - part.mean(axis=0)) / part.std(axis=0) for part in parts])
    ends = np.cumsum([part.shape[1] for part in parts])
    sources = [group.tolist() for group in np.split(np.arange(ends[-1]), ends[:-1])]
    others = [
        RandomProjectionEnsemble(10, linkage="complete"),
        WeightedEnsemble(10, "wbpa"),
        WeightedEnsemble(10, balanced=True),
        WeightedEnsemble(10, "wbpa", balanced=True),
        KMeans(10, 10),
    ]

    def fits(method):
        return [method.set_params(random_state=seed).fit_predict(X) for seed in range(n_seeds)]

    def quality(results):
        return f"NMI {np.mean([normalized_mutual_info_score(truth[:, 0], labels) for labels in results]):.3f}"

    for method in [*_ensembles(sources), *others]:
        yield Case(
            f"mfeat {'+'.join(names)}, {n_seeds} seeds, {_name(method)}",
            partial(fits, method),
            quality=quality,
        )


def _name(method):
    settings = [str(getattr(method, name, "")) for name in ("linkage", "method", "variant")]
    return f"{type(method).__name__} {''.join(settings)}{' balanced' * getattr(method, 'balanced', False)}"


def cases(quick):
    n_rows = 5000 if quick else 1_000_000
    for sizes in SHARES:
        yield from _consensus(n_rows, sizes, ["auto"])
        yield from _consensus(
            n_rows // 10, sizes, ["auto", "mixture", "linkage", "spectral", "cspa", "hgpa", "mcla", "supra"]
        )
    X, truth = make_blobs(n_rows, 20, centers=10, cluster_std=3, random_state=0)
    for method in _ensembles(2):
        yield Case(f"{_name(method)}, {n_rows:,} x 20", partial(method.fit_predict, X), quality=_ari(truth))
    if not quick:
        yield from _mfeat(["fou", "fac"], 3)
        yield from _mfeat(["fou", "fac", "kar", "pix", "zer", "mor"], 3)
