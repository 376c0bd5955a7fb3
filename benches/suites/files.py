"""Reading and scoring files, beside pyarrow alone reading and writing them."""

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


def cases(quick):
    rng = np.random.default_rng(0)
    n_rows, names = 20_000 if quick else 1_000_000, [f"c{j}" for j in range(20)]
    table = pa.table(
        {"id": [f"R{row}" for row in range(n_rows)]}
        | {name: rng.normal(size=n_rows).round(5) for name in names}
    )
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.pmml")
        mc.Model(
            [mc.View([mc.Cluster(names, center) for center in rng.normal(size=(12, 20))])], names
        ).to_pmml(model)
        for suffix, write in WRITERS.items():
            source = Path(folder, f"table{suffix}")
            with write(source, table.schema) as writer:
                writer.write_table(table)
            for target in (Path(folder, f"scored{ending}") for ending in WRITERS):
                yield Case(
                    f"score {n_rows:,} x 21, {suffix} to {target.suffix}",
                    partial(score, model, source, target),
                    {"pyarrow copy": partial(copy, source, target)},
                    goal=0.5,
                )
            read = pyarrow.csv.read_csv if suffix == ".csv" else pq.read_table
            yield Case(
                f"read_table {n_rows:,} x 21, {suffix}",
                partial(mc.read_table, source),
                {"pyarrow": partial(read, source)},
                quality=lambda found: "exact" if found.equals(table) else "DIFFERS",
            )
