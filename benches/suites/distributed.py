"""Scoring Parquet on Dask and Spark, beside each engine copying the same files through Python."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import multiclust as mc
from benches.harness import Case, _status
from multiclust.distributed import score
from tests.clusters import dask_client, spark_session

NAMES = [f"c{j}" for j in range(20)]
GOAL = 1 / 1.3


def model_of(centers):
    return mc.Model([mc.View([mc.Cluster(NAMES, center) for center in centers])], NAMES)


def written(folder):
    files = [pq.read_metadata(path) for path in Path(folder).glob("*.parquet")]
    return f"{sum(file.num_rows for file in files):,} rows of {files[0].num_columns} columns"


def dask_cases(model, source, target, title, n_workers):
    import dask.dataframe as dd

    def through(step):
        step(dd.read_parquet(source)).to_parquet(target, write_index=False, overwrite=True)
        return target

    ours = partial(through, partial(score, model))
    with dask_client(n_workers):
        ours()  # the first side would otherwise pay for the workers' imports
        yield Case(
            f"Dask, {n_workers} worker(s), {title}",
            ours,
            {"identity": partial(through, lambda frame: frame.map_partitions(lambda rows: rows))},
            goal=GOAL,
            quality=written,
        )


def generated_case(model, n_rows, part_rows):
    import dask.dataframe as dd
    import pandas as pd

    def generate(seed):
        columns = np.random.default_rng(seed).random((len(NAMES), part_rows)) - 0.5
        return pd.DataFrame(columns.T, columns=NAMES, copy=False)

    def count():
        frame = dd.from_map(generate, range(n_rows // part_rows), meta=dict.fromkeys(NAMES, "f8"))
        return score(model, frame)["view_1"].value_counts(split_out=1).compute().sum()

    def memory(n_scored):
        peak = max(client.run(_status, "VmHWM").values())
        size = n_rows * len(NAMES) * 8 / 1e6
        return f"{n_scored:,} rows ({size:,.0f} MB); a worker's peak memory is {peak:,.0f} MB"

    with dask_client(2) as client:
        yield Case(f"Dask, 2 workers, generate and score {n_rows:,} x 20", count, quality=memory)


def spark_cases(source, target, title, n_workers):
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.feature import VectorAssembler

    def through(step):
        step(spark.read.parquet(source)).write.parquet(target, mode="overwrite")
        return target

    def identity(frame):
        return frame.mapInArrow(lambda batches: batches, frame.schema)

    def transform(frame):
        return kmeans.transform(assemble(frame)).drop("features")

    def agreement(_):
        both = score(model, transform(spark.read.parquet(source).limit(10_000)))
        return f"{written(target)}; {both.filter('view_1 <> prediction').count()} of 10,000 labels differ"

    with spark_session(n_workers, **{"spark.driver.memory": "2g"}) as spark:
        assemble = VectorAssembler(inputCols=NAMES, outputCol="features").transform
        first = spark.read.parquet(source).limit(1000)
        kmeans = KMeans(k=12, maxIter=1, initMode="random", seed=0).fit(assemble(first))
        model = model_of(kmeans.clusterCenters())
        ours = partial(through, partial(score, model))
        ours()  # the first side would otherwise pay for warming the JVM
        name = f"Spark, {n_workers} worker(s), {title}"
        yield Case(name, ours, {"identity": partial(through, identity)}, goal=GOAL, quality=written)
        if n_workers == 2:
            peers = {"KMeansModel.transform": partial(through, transform)}
            yield Case(f"{name}, beside MLlib", ours, peers, quality=agreement)


def cases(quick):
    rng = np.random.default_rng(0)
    n_rows, n_files = 20_000 if quick else 1_000_000, 4
    model, title = model_of(rng.normal(size=(12, len(NAMES)))), f"Parquet to Parquet, {n_rows:,} x 20"
    with TemporaryDirectory() as folder:
        source, target = os.path.join(folder, "table"), os.path.join(folder, "scored")
        os.mkdir(source)
        for index in range(n_files):
            table = pa.table({name: rng.normal(size=n_rows // n_files) for name in NAMES})
            pq.write_table(table, os.path.join(source, f"{index}.parquet"))
        for n_workers in (2,) if quick else (1, 2):
            yield from dask_cases(model, source, target, title, n_workers)
            yield from spark_cases(source, target, title, n_workers)
    yield from generated_case(model, *((100_000, 25_000) if quick else (100_000_000, 500_000)))
