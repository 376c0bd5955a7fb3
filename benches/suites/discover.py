"""`discover` on long and on wide tables. ``benches.scoreboard`` has its quality."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benches.harness import Case
from multiclust.datasets import make_subspace_clusters, make_views
from multiclust.metrics import e4sc
from multiclust.subspace import Discover

JUDGED_ROWS = 20_000


def _views_found(truth: Any, fitted: Any) -> str:
    labels = fitted.assignment_.labels if isinstance(fitted, Discover) else fitted.labels_[:, None]
    scores = (max(adjusted_rand_score(z, found) for found in labels[: len(z)].T) for z in truth.T)
    return "ARI per view " + ", ".join(f"{score:.2f}" for score in scores)


def _pockets_found(truth: Any, fitted: Any) -> str:
    return f"E4SC {e4sc(truth, fitted.assignment_):.2f}" if isinstance(fitted, Discover) else ""


def cases(quick: bool) -> Iterator[Case]:
    shrink = 500 if quick else 1
    for n_rows, n_columns, race in ((10**6, 20, True), (10**7, 20, False), (10**5, 1000, False)):
        n, d = max(n_rows // shrink, 1000), min(n_columns, 30) if quick else n_columns
        X, truth = make_views(n, (3, 4, 2), 4, n_noise_columns=d - 12)
        yield Case(
            f"discover, 3 views in {n:,} x {d:,}",
            partial(Discover().fit, X),
            {"KMeans, 24 clusters": partial(KMeans(24, random_state=0).fit, X)} if race else {},
            goal=1,
            quality=partial(_views_found, truth.labels[:JUDGED_ROWS]),
        )
    X, truth = make_subspace_clusters(10**6 // shrink, 20, 8, (3, 8))
    yield Case(
        f"discover, 8 pockets in {len(X):,} x 20",
        partial(Discover().fit, X),
        {"KMeans, 24 clusters": partial(KMeans(24, random_state=0).fit, X)},
        goal=1,
        quality=partial(_pockets_found, truth),
    )
