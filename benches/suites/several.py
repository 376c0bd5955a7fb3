"""NrKMeans, AutoNR and orthogonal clustering beside ClustPy's; all eight methods on a million rows."""

from functools import partial

from sklearn.decomposition import PCA

from benches.alternative_several import best_matches, counts_of, fit, generated
from benches.harness import Case
from benches.public import multilabel
from multiclust.alternative import _several


def _ours(name, X, truth, **options):
    return lambda: fit(name, X, truth, **options).assignment_


def _clustpy(name, X, *args, **options):
    def run():
        from clustpy import alternative

        return getattr(alternative, name)(*args, random_state=0, **options).fit(X).labels_

    return {"ClustPy": run}


def _quality(truth, labels):
    return "NMI " + " ".join(f"{score:.2f}" for score in best_matches(truth, labels))


def cases(quick):
    tables = {"stickfigures": multilabel("stickfigures")}
    if not quick:
        tables |= {"nrletters": multilabel("nrletters"), "generated": generated()}
    for table, (X, truth) in tables.items():
        counts, quality = list(counts_of(truth)), partial(_quality, truth)
        peer = _clustpy("NrKmeans", X, counts, n_init=10)
        yield Case(f"NrKMeans {table}", _ours("NrKMeans", X, truth), peer, 20, quality)
        for variant, name in enumerate(("OrthogonalClustering", "ClusteringInOrthogonalSpaces"), 1):
            ours = _ours("OrthogonalClustering", X, truth, variant=variant)
            yield Case(f"Orthogonal, variant {variant}, {table}", ours, _clustpy(name, X, counts), 2, quality)
        # ClustPy's AutoNR is too slow for all columns, and compares all pairs of rows.
        if table != "generated":
            scores = PCA(0.9).fit_transform(X)
            name = f"AutoNR {table}, {scores.shape[1]} principal components"
            yield Case(name, _ours("AutoNR", scores, truth), _clustpy("AutoNR", scores), 20, quality)
    X, truth = generated(5000 if quick else 1_000_000)
    for name in _several.__all__:
        known = truth[:, :2] if name == "DisparateClustering" else truth
        yield Case(f"{name} {len(X):,} x 20", _ours(name, X, known), quality=partial(_quality, truth))
