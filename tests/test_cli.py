"""The command line, as a user runs it."""

import datetime
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import multiclust as mc
from multiclust.cli import main
from multiclust.methods import all_methods
from tests.shared import shared
from tests.test_tables import read_in_blocks


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command in a folder with a model of one column, and gives its output and messages."""
    monkeypatch.chdir(tmp_path)
    clusters = [mc.Cluster(["x"], [0], name="low"), mc.Cluster(["x"], [10], name="high")]
    mc.Model([mc.View(clusters)], ["x"]).to_pmml("m.pmml")
    Path("t.csv").write_text("id,x\n007,1.50\n008,9\n")

    def run(command, *more, status=0):
        with pytest.raises(SystemExit) as done:
            main([*command.split(), *map(str, more)])
        out, err = capfd.readouterr()
        assert done.value.code == status, err
        return out, err

    return run


def test_a_parameter_may_be_called_method_or_tables(run):
    Path("two.csv").write_text("x,y\n" + "1.5,2.1\n1.7,2.4\n9.5,7.1\n9.2,7.7\n" * 5)
    run("fit weightedensemble two.csv --n-clusters 2 --method wbpa -o w.pmml")
    assert mc.read_pmml("w.pmml").info["parameters"]["method"] == "wbpa"
    run("fit disparateclustering two.csv --n-clusters 2 --tables x;y -o d.pmml")
    assert len(mc.read_pmml("d.pmml").info["parameters"]["tables"]) == 2


def test_fit_and_score_a_real_table(run):
    path = shared("real/CC GENERAL.csv")
    assert "CUST_ID" in run("fit kmeans --n-clusters 3 -o k.pmml", path)[1]
    lines = [line.rsplit(",", 1) for line in run("score k.pmml", path)[0].splitlines()]
    assert [cells for cells, _ in lines] == path.read_text().splitlines()
    labels = mc.read_pmml("k.pmml").labels(mc.read_table(path))
    assert [int(label) for _, label in lines[1:]] == labels.ravel().tolist()


def test_result_columns(run):
    assert run("score m.pmml t.csv --names --memberships --distances")[0].splitlines() == [
        "id,x,view_1,view_1_in_0,view_1_in_1,view_1_distance_0,view_1_distance_1",
        "007,1.50,low,1,0,2.25,72.25",
        "008,9,high,0,1,81,1",
    ]


def test_formulas_are_escaped_but_numbers_are_not(run):
    Path("t.csv").write_text('=a;X\n=1+1;-1,5\n"@b;""c""";+9\n-2+3;\n')
    assert run("score m.pmml t.csv")[0] == '\'=a;X;view_1\n\'=1+1;-1,5;0\n"\'@b;""c""";+9;1\n\'-2+3;;-1\n'
    assert "'" not in run("score m.pmml t.csv --no-escape-formulas")[0]


def test_types_may_change_late_and_invalid_rows_give_one_warning(run, monkeypatch):
    read_in_blocks(monkeypatch, 500)
    Path("t.csv").write_text("id,n,x\n" + ("1,2,9\n" * 200 + "1,2,oops\n") * 2 + "A7,2.5,0.5\n")
    messages = run("score m.pmml t.csv -q -o o.parquet")[1]
    assert messages == "warning: no cluster for 2 rows with an invalid value in 'x'\n"
    rows = pq.read_table("o.parquet").to_pylist()
    assert (len(rows), rows[-1]) == (403, {"id": "A7", "n": 2.5, "x": "0.5", "view_1": 0})


@pytest.mark.parametrize("block", [13, 30, 1000])
def test_every_row_is_written_and_a_total_gets_no_cluster(run, monkeypatch, block):
    read_in_blocks(monkeypatch, block)
    rows = ["id,x", ",", "a,1", "", "b,9", ",", *["c,10"] * 9]
    for total, label in ((100, -1), (70, 1)):
        Path("t.csv").write_text("\n".join([*rows, f"Total,{total}", ",", ""]))
        labels = [line.split(",")[-1] for line in run("score m.pmml t.csv")[0].splitlines()[1:]]
        assert list(map(int, labels)) == [-1, 0, 1, -1, *[1] * 9, label]
        assert len(mc.read_table("t.csv")) == 11 + (label == 1)


def test_flags_codes_and_stray_words_score_alike_from_csv_parquet_and_sql(run):
    duckdb = pytest.importorskip("duckdb")
    rows = [f"{i % 2 == 0},{i % 2 * 20 + i / 50},{i % 2 * 9 + i / 70}" for i in range(80)]
    Path("t.csv").write_text("\n".join(["flag,a,b", *rows, *["True,-999,oops", ",-999,9.5"] * 2]))
    run("fit kmeans t.csv --n-clusters 2 -o k.pmml")
    duckdb.sql("COPY (FROM 't.csv') TO 't.parquet'")
    expected = mc.read_pmml("k.pmml").labels(mc.read_table("t.csv"))[:, 0].tolist()
    assert expected[:81] in ([0, 1] * 40 + [0], [1, 0] * 40 + [1])
    for name in ("t.csv", "t.parquet"):
        assert [int(line[-1]) for line in run("score k.pmml", name)[0].splitlines()[1:]] == expected
        query = mc.read_pmml("k.pmml").to_sql(name)
        assert [row[-1] for row in duckdb.sql(query).fetchall()] == expected


def test_cells_of_typed_files_pass_through(run):
    kinds = pl.Series(["u", "v"], dtype=pl.Categorical)
    frame = pl.DataFrame({"x": [1, 9], "kind": kinds, "s": ["a", None], "list": [[], [1]]})
    frame.write_ipc("t.arrow")
    assert run("score m.pmml t.arrow")[0] == "x,kind,s,list,view_1\n1,u,a,[],0\n9,v,,[1],1\n"
    for name in ("o.parquet", "o.arrow"):
        run("score m.pmml t.arrow -o", name)
        assert mc.read_table(name).to_pydict() == {**frame.to_dict(as_series=False), "view_1": [0, 1]}
    book = openpyxl.Workbook()
    for row in (["x", "day", "at"], [1, datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 6)]):
        book.active.append(row)
    book.save("t.xlsx")
    assert run("score m.pmml t.xlsx")[0] == "x,day,at,view_1\n1,2020-01-02,2020-01-02 06:00:00,0\n"


@pytest.mark.parametrize("block", [13, 20, 1000])
def test_a_footer_is_not_scored_and_sets_no_type(run, monkeypatch, block):
    read_in_blocks(monkeypatch, block)
    Path("t.csv").write_text("x,n\n" + "1,2\n9,3\n" * 9 + "\nSource: us")
    assert "below the table" in run("score m.pmml t.csv -o o.parquet")[1]
    assert pq.read_table("o.parquet").to_pydict() == {"x": [1, 9] * 9, "n": [2, 3] * 9, "view_1": [0, 1] * 9}


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])
def test_a_file_for_each_source_is_scored_as_it_was_fitted(run, suffix):
    groups = np.arange(40) % 2
    sources = np.random.default_rng(0).normal(size=(2, 40, 2)) + 20 * groups[:, None]
    sources[0, 3] = sources[1, 6] = np.nan
    for name, values in zip("ab", sources, strict=True):
        np.save(name, values)
        frame = pl.DataFrame(values, ["u", "v"], nan_to_null=True).fill_nan(None)
        frame.write_csv(f"{name}.csv"), frame.write_parquet(f"{name}.parquet")
    files = f"a.{suffix} b.{suffix}"
    run(f"fit multiviewkmeans {files} --n-clusters 2 -o k.pmml")
    run(f"score k.pmml {files} -o o.parquet")
    scored = pq.read_table("o.parquet")
    np.testing.assert_array_equal(np.column_stack(scored.columns[:4]), np.hstack(sources))
    assert scored["view_1"].to_pylist() == mc.read_pmml("k.pmml").labels(np.hstack(sources))[:, 0].tolist()
    run(f"report k.pmml {files}")


def test_the_metadata_of_a_column_passes_through(run):
    schema = pa.schema([pa.field("x", pa.int64(), nullable=False, metadata={"unit": "cm"})])
    pq.write_table(pa.table([[1, 9]], schema=schema), "t.parquet")
    for name in ("o.parquet", "o.arrow"):
        run("score m.pmml t.parquet -o", name)
        assert mc.read_table(name).field("x").metadata == {b"unit": b"cm"}


def test_a_folder_of_parquet_files(run):
    for year, x in ((2023, [1]), (2024, [9.5])):
        Path(f"d/year={year}").mkdir(parents=True)
        pq.write_table(pa.table({"x": x}), f"d/year={year}/part.parquet")
    assert run("score m.pmml d")[0] == "x,year,view_1\n1,2023,0\n9.5,2024,1\n"
    assert run("score m.pmml d/*/*.parquet")[0] == "x,view_1\n1,0\n9.5,1\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("score m.pmml t.csv -o ./t.csv", "also an input"),
        ("score m.pmml none.csv", "none.csv: No such file"),
        ("score m.pmml other.csv -o o.csv", "lacks 'x'"),
        ("score m.pmml unclear.csv -o o.csv", "--decimal ','"),
        ("score m.pmml t.csv -o /dev/full", "No space left"),
        ("fit kmean t.csv", "did you mean kmeans"),
        ("fit kmeans t.csv --n-clusters many", "expected INTEGER"),
        ("fit kmeans t.csv -q --columns y", "'y'"),
        ("fit kmeans t.csv -o labels.csv", "as PMML"),
        ("fit kmeans t.csv -q -o t.csv", "also an input"),
        ("fit kmeans t.csv -q --n-clusters 0", "positive"),
        ("fit kmeans t.csv --skip-rows 99999999999999999999", "no table"),
        ("score m.pmml t.csv t.csv", "only Parquet"),
        ("score m.pmml cut.parquet", "cut.parquet is damaged"),
        ("convert m.pmml -o m.pmml", "also an input"),
        ("convert m.pmml -o /dev/full", "/dev/full: No space left"),
        ("report m.pmml t.csv -o t.csv", "also an input"),
        ("demo -o -", "name one"),
        ("evaluate m.pmml t.csv", "--labels"),
        ("show t.csv", "line 1"),
        ("report m.pmml t.csv -o -", "to a file"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_file(run, command, cause):
    Path("other.csv").write_text("a,b\n1,2\n")
    Path("unclear.csv").write_text("a;x\n1;1,234\n")
    Path("cut.parquet").write_bytes(b"PAR1" + bytes(40))
    before = sorted(os.listdir())
    (message,) = run(command, status=2)[1].splitlines()
    assert cause in message
    assert sorted(os.listdir()) == before


def test_every_method_is_listed_and_has_help(run):
    listed = run("methods")[0].split()
    for name in map(str.lower, all_methods()):
        assert name in listed
        assert "--random-state" in run(f"fit {name} --help")[0]


def test_distances_are_scaled_unless_a_radius_is_given(run):
    assert "standardised" in run("fit kmeans t.csv --n-clusters 2")[1]
    assert "standardised" not in run("fit kmeans t.csv --n-clusters 2 --scale none")[1]
    assert "standardised" not in run("fit dbscan t.csv --eps 1 --min-samples 1")[1]


def test_sources_and_counts_are_not_scaled(run):
    for name, least in (("counts", 0), ("levels", 1)):
        np.save(name, np.tile(np.eye(20) * 3 + least, (2, 1)))
    assert "compares distances" not in run("fit multiviewdbscan counts.npy levels.npy")[1]
    assert "compares distances" not in run("fit coala counts.npy")[1]
    assert "compares distances" in run("fit coala levels.npy")[1]


def test_show_convert_and_evaluate(run):
    assert run("show m.pmml")[0] == f"{mc.read_pmml('m.pmml')}\n"
    assert mc.read_pmml(run("convert m.pmml --to subspace")[0]) == mc.read_pmml("m.pmml")
    assert run("convert m.pmml --table a.b")[0] == mc.read_pmml("m.pmml").to_sql(["a", "b"]) + "\n"
    Path("t.true").write_text("title\n1 1 0\n1 1 1\n")
    for truth in ("t.true", "--labels id"):
        assert json.loads(run(f"evaluate m.pmml t.csv --json {truth}")[0])["e4sc"] == 1


def test_demo(run):
    assert "scored 100 new rows" in run("demo --rows 100")[0]
    assert mc.read_pmml("multiclust-demo.pmml").clusters


def test_score_in_a_pipe_that_closes_needs_no_scikit_learn(run):
    Path("t.csv").write_text("id,x\n" + "a,1\n" * 100_000)
    code = (
        "import sys; sys.modules.update(sklearn=None, matplotlib=None); import multiclust.cli as c; c.main()"
    )
    command = [sys.executable, "-c", code, "score", "m.pmml", "-"]
    with (
        open("t.csv") as table,
        subprocess.Popen(command, stdin=table, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
    ):
        assert process.stdout.readline() == b"id,x,view_1\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
