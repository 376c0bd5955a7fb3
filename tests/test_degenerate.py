"""Degenerate tables and failing outputs, through every command, description and export."""

import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import multiclust as mc
from multiclust.subspace import CLIQUE
from multiclust.tables import scoring
from tests.test_cli import run  # noqa: F401

GROUPS = np.arange(60) % 2
X, Y = np.random.default_rng(0).normal(size=(2, 60)) + 9 * GROUPS
FOURTH = np.arange(60) == 3
TABLES = {
    "one row": {"x": X[:1], "y": Y[:1]},
    "one column": {"x": X},
    "duplicates": {"x": np.full(60, 1.5), "y": np.full(60, 2.5)},
    "a row of zeros": {"x": X * ~FOURTH, "y": Y * ~FOURTH},
    "a missing row": {"x": pa.array(X, mask=FOURTH), "y": pa.array(Y, mask=FOURTH)},
    "a missing column": {"x": X, "y": pa.nulls(60, pa.float64())},
    "huge": {"x": (X - 4.5) * 2e307, "y": Y * 1e300},
    "an offset": {"x": X / 1000 + 1.7e9, "y": Y},
    "nullable": {"x": pa.array(9 * GROUPS, mask=FOURTH), "y": pa.array(GROUPS == 1, mask=FOURTH)},
}


@pytest.mark.parametrize("name", TABLES)
def test_every_command_takes_the_table(run, name):  # noqa: F811
    table = pa.table(TABLES[name])
    pyarrow.csv.write_csv(table, "t.csv")
    run("fit kmeans t.csv --n-clusters 2 -o k.pmml")
    model = mc.read_pmml("k.pmml")
    assert run("show k.pmml")[0] == f"{model}\n"
    run("score k.pmml t.csv -o o.parquet")
    assert mc.read_table("o.parquet")["view_1"].to_pylist() == model.labels(table)[:, 0].tolist()
    assert mc.read_pmml(run("convert k.pmml --to standard")[0]) == model
    run("report k.pmml t.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TABLES)
def test_every_description_and_export_takes_the_model(name):
    duckdb = pytest.importorskip("duckdb")
    table = pa.table(TABLES[name])
    model = CLIQUE().fit(table).model_
    labels = model.labels(table)[:, 0].tolist()
    assert [one.label for one in model.explain(table)] == labels
    assert len(model.rules(table)) == len(model.clusters)
    assert not re.search(r"\bnan\b", str(model) + model.report(table))
    assert [
        row[-1] for row in duckdb.from_arrow(table).query("data", model.to_sql("data")).fetchall()
    ] == labels
    for dialect in ("subspace", "standard"):
        assert mc.read_pmml(model.to_pmml(dialect=dialect, verify=table)) == model


@pytest.mark.parametrize(
    ("content", "command", "cause"),
    [
        ("x,y\n", "discover t.csv", "empty"),
        ("x,y\n", "report m.pmml t.csv", "no rows"),
        ("x,y\n", "evaluate m.pmml t.csv --labels y", "no rows"),
        ("", "score m.pmml t.csv", "no table"),
        ("x,y\n1.5,2\ninf,3\n", "discover t.csv", "infinity"),
    ],
)
def test_a_table_with_no_answer_is_one_line(run, content, command, cause):  # noqa: F811
    Path("t.csv").write_text(content)
    (message,) = run(command, status=2)[1].splitlines()
    assert cause in message


def test_an_interruption_keeps_the_old_output(run, monkeypatch):  # noqa: F811
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(scoring.Sums, "add", interrupt)
    Path("o.csv").write_text("old")
    assert run("score m.pmml t.csv -o o.csv", status=130) == ("", "")
    assert (Path("o.csv").read_text(), sorted(os.listdir())) == ("old", ["m.pmml", "o.csv", "t.csv"])


def test_a_full_disk_keeps_the_old_output_and_no_pandas_is_loaded(run):  # noqa: F811
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
        os.close(1)

    Path("o.csv").write_text("old")
    command = [sys.executable, "-B", "-X", "importtime", "-m", "multiclust.cli"]
    done = subprocess.run(
        [*command, "score", "m.pmml", "t.csv", "-o", "o.csv"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=limit,
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "error: o.csv: File too large")
    assert "pandas.core" not in done.stderr
    assert (Path("o.csv").read_text(), sorted(os.listdir())) == ("old", ["m.pmml", "o.csv", "t.csv"])
