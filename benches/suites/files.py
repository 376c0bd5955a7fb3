"""Reading and scoring files beside pyarrow alone, and the exported SQL beside a query written by hand."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import multiclust as mc
from benches.harness import Case
from multiclust.cli import main

WRITERS = {".csv": pyarrow.csv.CSVWriter, ".parquet": pq.ParquetWriter}


def copy(source, target):
    """Streams a file into another."""
    if source.suffix == ".csv":
        batches = pyarrow.csv.open_csv(source)
        schema = batches.schema
    else:
        file = pq.ParquetFile(source)
        batches, schema = file.iter_batches(), file.schema_arrow
    with WRITERS[target.suffix](target, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def score(model, source, target):
    """The command, in this process: neither side pays for starting Python."""
    try:
        main(["score", str(model), str(source), "-o", str(target), "--quiet"])
    except SystemExit as done:
        if done.code:
            raise


def table_and_model(n_rows, n_columns):
    rng, names = np.random.default_rng(0), [f"c{j}" for j in range(n_columns)]
    table = pa.table(
        {"id": [f"R{row}" for row in range(n_rows)]}
        | {name: rng.normal(size=n_rows).round(5) for name in names}
    )
    centers = rng.normal(size=(12, n_columns))
    return table, mc.Model([mc.View([mc.Cluster(names, center) for center in centers])], names)


def files(folder, table, model, goal):
    shape, saved = f"{len(table):,} x {table.num_columns:,}", folder / "model.pmml"
    model.to_pmml(saved)
    for suffix, write in WRITERS.items():
        source = folder / f"table{suffix}"
        with write(source, table.schema) as writer:
            writer.write_table(table)
        for target in (folder / f"scored{ending}" for ending in WRITERS):
            yield Case(
                f"score {shape}, {suffix} to {target.suffix}",
                partial(score, saved, source, target),
                {"pyarrow copy": partial(copy, source, target)},
                goal,
            )
        read = pyarrow.csv.read_csv if suffix == ".csv" else pq.read_table
        yield Case(
            f"read_table {shape}, {suffix}",
            partial(mc.read_table, source),
            {"pyarrow": partial(read, source)},
            quality=lambda found: "exact" if found.equals(table) else "DIFFERS",
        )


def wide_model(table, model):
    jobs = {
        "to_pmml": model.to_pmml,
        "read_pmml": partial(mc.read_pmml, model.to_pmml()),
        "to_sql": partial(model.to_sql, "data"),
        "print": partial(str, model),
        "report": partial(model.report, table),
    }
    for name, job in jobs.items():
        yield Case(f"{name}, {len(model.columns):,} columns", job)


def whole_process(folder):
    """Beside a Python that only imports what the job cannot do without."""

    def python(*arguments):
        return partial(
            subprocess.run, [sys.executable, *arguments], cwd=folder, check=True, capture_output=True
        )

    table, model = table_and_model(500, 8)
    pyarrow.csv.write_csv(table, folder / "small.csv")
    model.to_pmml(folder / "small.pmml")
    needs = {
        "show small.pmml": "numpy",
        "score small.pmml small.csv": "pyarrow.compute",
        "discover small.csv": "sklearn.base",
    }
    for command, module in needs.items():
        ours = python("-m", "multiclust.cli", *command.split())
        yield Case(
            f"multiclust {command}, 500 x 9", ours, {f"import {module}": python("-c", f"import {module}")}
        )


def by_hand(model):
    """The nearest centre, with no care for gaps."""

    def distance(cluster):
        pairs = zip(cluster.dims, cluster.centers[0].tolist(), strict=True)
        return " + ".join(f"({name} - {value}::DOUBLE) * ({name} - {value}::DOUBLE)" for name, value in pairs)

    labels = range(len(model.clusters))
    distances = ", ".join(f"{distance(model.clusters[j])} AS d{j}" for j in labels)
    least, whens = ", ".join(f"d{j}" for j in labels), " ".join(f"WHEN d{j} THEN {j}" for j in labels)
    return f"SELECT *, CASE LEAST({least}) {whens} END AS view_1 FROM (SELECT *, {distances} FROM data)"


def sql(table, model):
    import duckdb

    database, expected = duckdb.connect(), model.labels(table)[:, 0]
    database.from_arrow(table).create("data")

    def labels(query):
        return database.sql(f"SELECT view_1 FROM ({query})").fetchnumpy()["view_1"]

    yield Case(
        f"to_sql in DuckDB, {len(table):,} x {table.num_columns}",
        partial(labels, model.to_sql("data")),
        {"written by hand": partial(labels, by_hand(model))},
        quality=lambda found: f"{np.mean(found == expected):.4%} as labels()",
    )


def cases(quick):
    long = table_and_model(20_000 if quick else 1_000_000, 20)
    wide = table_and_model(*((100, 200) if quick else (2000, 2000)))
    with TemporaryDirectory() as folder:
        yield from files(Path(folder), *long, goal=0.5)
        yield from files(Path(folder), *wide, goal=None)
        yield from wide_model(*wide)
        yield from whole_process(Path(folder))
    yield from sql(*long)
