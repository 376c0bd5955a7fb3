"""Scoring and fitting through every kind of table, on small, long and wide inputs."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy.sparse import csr_array
from sklearn import cluster, pipeline, preprocessing

import multiclust as mc
from benches.harness import Case
from benches.suites.scorer import agreement
from multiclust.centers import KMeans

SHAPES = [(100, 13), (100_000, 13), (1_000_000, 13), (2000, 1500), (20_000, 1500)]


def _columns(X):
    return {f"x{j}": values for j, values in enumerate(np.ascontiguousarray(X.T))}


def _chunked(X):
    return pa.Table.from_batches(pa.table(_columns(X)).to_batches(10_000))


#: Each makes its kind of table from a C-ordered f64 array of small whole numbers.
FORMS = {
    "C order": np.asarray,
    "Fortran order": np.asfortranarray,
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    **{name: partial(np.asarray, dtype=name) for name in ("float32", "int64", "uint8")},
    "pandas": lambda X: pd.DataFrame(_columns(X)),
    "pandas, nullable": lambda X: pd.DataFrame(_columns(X)).astype("Int64"),
    "polars": lambda X: pl.DataFrame(_columns(X)),
    "pyarrow, chunked": _chunked,
}


def _blobs(n_rows, width):
    rng = np.random.default_rng(n_rows + width)
    centers = rng.uniform(60, 190, (11, width))
    return (centers[rng.integers(11, size=n_rows)] + rng.normal(0, 12, (n_rows, width))).round().clip(0, 255)


def _scoring(X, size):
    kmeans = cluster.KMeans(11, n_init=1, random_state=0).fit(X[:2000])
    model, equal = mc.Model.from_sklearn(kmeans), agreement(kmeans.predict(X))
    narrow = cluster.KMeans(11, init=kmeans.cluster_centers_, max_iter=1).fit(X[:2000].astype(np.float32))
    for name, form in FORMS.items():
        table = form(X)
        peer = partial((narrow if name == "float32" else kmeans).predict, table)
        yield Case(f"labels, {size}, {name}", partial(model.labels, table), {"scikit-learn": peer}, 2, equal)
    peers = {"scikit-learn": partial(kmeans.transform, X)}
    yield Case(f"distances, {size}", partial(model.distances, X), peers, 2)
    yield Case(f"assign, {size}", partial(model.assign, X), {"scikit-learn": partial(kmeans.predict, X)}, 2)
    steps = pipeline.make_pipeline(preprocessing.StandardScaler(), kmeans).fit(X[:2000])
    ours, peers = partial(mc.Model.from_sklearn(steps).labels, X), {"scikit-learn": partial(steps.predict, X)}
    yield Case(f"labels after scaling, {size}", ours, peers, 2, agreement(steps.predict(X)))


def _fitting(X, size):
    def inertia(fitted):
        return f"inertia {fitted.inertia_:.5g}"

    def theirs(table, scale):
        values = preprocessing.scale(table) if scale else table
        return cluster.KMeans(11, n_init=3, random_state=0).fit(values)

    for name, scale in (("C order", None), ("pandas", None), ("C order", "standard")):
        table = FORMS[name](X)
        ours, peers = (
            partial(KMeans(11, scale=scale).fit, table),
            {"scikit-learn": partial(theirs, table, scale)},
        )
        yield Case(f"KMeans, {size}, {name}{', scaled' * bool(scale)}", ours, peers, 2, inertia)


def _sparse(n_rows):
    rng = np.random.default_rng(0)
    cells = (
        np.repeat(np.arange(n_rows, dtype=np.int32), 30),
        rng.integers(5000, size=30 * n_rows, dtype=np.int32),
    )
    X = csr_array((rng.random(30 * n_rows), cells), shape=(n_rows, 5000))
    kmeans = cluster.KMeans(11, n_init=1, random_state=0).fit(X[:2000])
    ours, peers = (
        partial(mc.Model.from_sklearn(kmeans).labels, X),
        {"scikit-learn": partial(kmeans.predict, X)},
    )
    return Case(f"labels, {n_rows:,} x 5,000, sparse", ours, peers, 2, agreement(kmeans.predict(X)))


def cases(quick):
    for n_rows, width in SHAPES[:1] if quick else SHAPES:
        X, size = _blobs(n_rows, width), f"{n_rows:,} x {width:,}"
        yield from _scoring(X, size)
        yield from _fitting(X, size)
    yield _sparse(2000 if quick else 100_000)
