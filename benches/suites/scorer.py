"""Assigning rows, beside scikit-learn, ONNX Runtime and DuckDB."""

from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.cluster import KMeans

import multiclust as mc
from benches.harness import Case


def agreement(expected):
    return lambda labels: f"{np.mean(np.ravel(labels) == expected):.4%} equal"


def onnx_predictor(kmeans, X):
    import onnxruntime
    import skl2onnx

    session = onnxruntime.InferenceSession(skl2onnx.to_onnx(kmeans, X[:1]).SerializeToString())
    return lambda: session.run(["label"], {"X": X})[0]


def nearest_centre(quick):
    rng = np.random.default_rng(0)
    n_rows, names = 20_000 if quick else 2_000_000, [f"x{j}" for j in range(20)]
    X = rng.normal(size=(n_rows, 20)) + rng.normal(size=(16, 20))[rng.integers(16, size=n_rows)]
    for count, goal in ((8, 3), (16, 3), (200, 2), (1000, 2)):
        kmeans = KMeans(count, n_init=1, max_iter=5, random_state=0).fit(X[:20_000])
        model, equal = mc.Model.from_sklearn(kmeans), agreement(kmeans.predict(X))

        def case(title, rows, goal, quality=equal, model=model, kmeans=kmeans):
            peers = {"scikit-learn": lambda: kmeans.predict(rows)}
            return Case(title, partial(model.labels, rows), peers, goal, quality)

        yield case(f"{n_rows:,} x 20, {count} centres", X, goal)
        if count != 16:
            continue
        yield Case("the same, beside one pass", partial(model.labels, X), {"numpy sum": X.sum})
        yield case("one row", X[:1], 10, None)
        yield case("1,000 rows", X[:1000], 2, None)
        yield case("Fortran order", np.asfortranarray(X), goal)
        columns = dict(zip(names, np.ascontiguousarray(X.T), strict=True))
        for library, table in (("pandas", pd.DataFrame), ("polars", pl.DataFrame), ("pyarrow", pa.table)):
            yield case(f"a {library} table", table(columns), goal)
        narrow = X.astype(np.float32)
        peers = {"ONNX Runtime": onnx_predictor(kmeans, narrow)}
        yield Case("f32", partial(model.labels, narrow), peers, 2, equal)


def boxes(quick):
    rng = np.random.default_rng(0)
    n_rows, names = 10_000 if quick else 1_000_000, [f"x{j}" for j in range(20)]
    table = pa.table(dict(zip(names, rng.random((20, n_rows)), strict=True)))
    connection = duckdb.connect()
    connection.register("arrow", table)
    connection.execute("CREATE TABLE rows AS FROM arrow")
    shapes = {
        "on a grid": lambda: (rng.integers(1, 10, 5) / 10, 0.1),
        "placed freely": lambda: (rng.random(5), rng.uniform(0.05, 0.2, 5)),
    }
    for title, shape in shapes.items():
        clusters = [mc.Cluster(rng.choice(names, 5, replace=False), *shape()) for _ in range(1000)]
        model = mc.Model([mc.View(clusters, "region")], names)
        query = f"SELECT view_1 FROM ({model.to_sql('rows')})"
        peers = {"DuckDB": lambda query=query: connection.execute(query).fetchnumpy()["view_1"]}
        equal = agreement(model.labels(table).ravel())
        yield Case(f"{n_rows:,} x 20, 1,000 boxes {title}", partial(model.labels, table), peers, 10, equal)


def cases(quick):
    yield from nearest_centre(quick)
    yield from boxes(quick)
