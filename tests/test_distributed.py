"""Dask and Spark give the labels and the models of one machine."""

import os
import shutil
import signal
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings

import multiclust as mc
from multiclust.cli import main
from multiclust.datasets import demo_table, make_subspace_clusters
from multiclust.distributed import fit, score
from multiclust.model import Apply, Derived, Input, NormDiscrete, Ref
from multiclust.model.compiler import FUNCTIONS
from multiclust.multisource import DBDC
from multiclust.subspace import CLIQUE, MAFIA, SCHISM, Discover
from tests import strategies
from tests.clusters import dask_client, spark_session

pytestmark = pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")


@pytest.fixture(scope="module")
def client():
    pytest.importorskip("distributed", reason="needs the extra 'dask'")
    with dask_client(2) as client:
        yield client


@pytest.fixture(scope="module")
def spark():
    pytest.importorskip("pyspark", reason="needs the extra 'spark'")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java")
    options = {
        # The optimising compiler costs more than it saves on tables this small.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        # Otherwise a union of single partitions is a single partition.
        "spark.sql.unionOutputPartitioning": "false",
    }
    with spark_session(2, **options) as session:
        yield session


def write_parts(table, folder, bounds):
    folder.mkdir()
    for index, (start, stop) in enumerate(zip([0, *bounds], [*bounds, len(table)], strict=True)):
        pq.write_table(table[start:stop], folder / f"{index:02}.parquet")
    return folder


@dataclass
class OnDask:
    client: object

    def frame(self, table):
        """The table in three partitions, of which the second is empty."""
        import dask.dataframe as dd

        rows, cut = table.to_pandas(), len(table) // 3
        return dd.from_map(lambda part: rows.iloc[part], [slice(cut), slice(0), slice(cut, None)])

    def sizes(self, frame):
        return frame.map_partitions(len).compute().tolist()

    def table(self, frame):
        return pa.Table.from_pandas(frame.compute(), preserve_index=False)


@dataclass
class OnSpark:
    session: object

    def frame(self, table):
        names, cut = table.column_names, len(table) // 3
        plain = table.rename_columns([f"c{j}" for j in range(len(names))])
        first, last = (self.session.createDataFrame(part).coalesce(1) for part in (plain[:cut], plain[cut:]))
        empty = first.filter("rand(0) > 1 - 1e-15")  # the planner would drop a filter that is plainly false
        return first.union(empty).union(last).toDF(*names)

    def sizes(self, frame):
        return frame.select("row").rdd.glom().map(len).collect()

    def table(self, frame):
        return frame.toArrow()


@pytest.fixture(params=["dask", "spark"])
def engine(request):
    if request.param == "dask":
        return OnDask(request.getfixturevalue("client"))
    return OnSpark(request.getfixturevalue("spark"))


@pytest.fixture(scope="module")
def customers():
    """With an id, a constant, gaps, a code for gaps, an awkward name, and a category in one row."""
    table = demo_table(1500)
    channels = [*table["channel"].to_pylist()[:-1], "by post"]
    table = table.set_column(table.column_names.index("channel"), "channel", pa.array(channels))
    extra = {
        "row": np.arange(1500),
        "always": np.ones(1500),
        "a.b `c`": np.where(np.arange(1500) > 1490, -999, np.random.default_rng(0).random(1500)),
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | extra)


@pytest.fixture(scope="module")
def model(customers):
    return mc.discover(customers, n_resamples=0)


def labels_in(table, model):
    return np.column_stack([table[view.name] for view in model.views])


def test_scoring_keeps_the_columns_and_adds_the_labels(engine, customers, model):
    frame = engine.frame(customers)
    assert engine.sizes(frame) == [500, 0, 1000]
    scored = engine.table(score(model, frame))
    views = [view.name for view in model.views]
    assert len(views) > 1 and scored.column_names == [*customers.column_names, *views]
    assert scored.select(customers.column_names).to_pydict() == customers.to_pydict()
    assert scored.select(views).schema.types == [pa.int32()] * len(views)
    np.testing.assert_array_equal(labels_in(scored, model), model.labels(customers))


def test_mistakes_show_before_anything_is_computed(engine, customers, model):
    frame = engine.frame(customers)
    for call, message in [
        (lambda: score(model, engine.frame(customers.drop_columns("age"))), "lacks 'age'"),
        (lambda: score(model, score(model, frame)), "already has a column"),
        (lambda: fit(CLIQUE(scale="rank"), frame), "scale='rank' cannot be exact"),
        (lambda: fit(CLIQUE(n_bins=0), frame), "n_bins must be"),
        (lambda: fit(DBDC(n_sites=2), frame), "the partitions are the sites"),
        (lambda: fit(CLIQUE(), frame, model), "takes no given"),
        (lambda: fit(Discover(), frame, "segment"), "given must be"),
        (lambda: fit(Discover(), frame, sample_size=0), "sample_size must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="a table in memory"):
        score(model, customers)


def test_a_table_without_rows(engine, customers, model):
    frame = engine.frame(customers[:0])
    assert len(engine.table(score(model, frame))) == 0
    with pytest.raises(ValueError, match="the table is empty"):
        fit(CLIQUE(), frame)


def test_a_grid_search_gives_the_model_of_one_machine(engine, customers):
    estimator = CLIQUE(density_threshold=0.08, max_dims=3)
    model = fit(estimator, engine.frame(customers))
    assert not hasattr(estimator, "model_")
    assert len(model.clusters) > 5 and model == estimator.fit(customers).model_


@pytest.mark.parametrize("method", [CLIQUE, MAFIA, SCHISM])
def test_a_dask_array_with_default_settings(client, method):
    import dask.array as da

    X, _ = make_subspace_clusters(1500, 6, 3, 3)
    X[:, 0] = np.exp(12 * X[:, 0])
    array = da.from_array(X, chunks=((700, 0, 800), (4, 2)))
    model = fit(method(), array)
    assert model.clusters and model == method().fit(X).model_
    scored = score(model, array).compute()
    np.testing.assert_array_equal(scored[list(model.columns)], X)
    np.testing.assert_array_equal(labels_in(scored, model), model.labels(X))


def test_a_sample_is_fitted_and_all_rows_are_counted(engine, customers):
    model = fit(Discover(n_resamples=0), engine.frame(customers), sample_size=600)
    rows = np.sort(np.random.default_rng(0).choice(1500, 600, replace=False))
    np.testing.assert_array_equal(
        model.labels(customers), mc.discover(customers.take(rows), n_resamples=0).labels(customers)
    )
    assert "sample of 600 of 1,500 rows" in model.info["notes"][0] and model.info["n_rows"] == 1500
    assert [c.size for c in model.clusters] == [c.size for c in model.assign(customers).clusters]


def test_dbdc_takes_the_partitions_as_its_sites(engine):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(900, 2)) + rng.choice([0, 12, 24], (900, 1), p=[0.2, 0.5, 0.3])) * [1, 100]
    table = pa.table({"x": X[:, 0], "y": X[:, 1]})
    model = fit(DBDC(), engine.frame(table))
    sites = table.append_column("site", pa.array(np.where(np.arange(900) < 300, "first", "second")))
    expected = DBDC(site_column="site").fit(sites).model_
    assert len(model.clusters) == 3 and model.views == expected.views
    assert model.info["notes"][-1] == "The sites were 2 partitions."


def test_a_given_clustering_as_a_column(client, customers, model):
    table = customers.append_column("known", pa.array(model.labels(customers)[:, 0]))
    expected = mc.discover(table, table["known"].to_numpy(), ignore=["known"], n_resamples=0)
    assert fit(Discover(n_resamples=0), OnDask(client).frame(table), "known") == expected


def test_spark_merges_many_parts_in_steps(spark, monkeypatch):
    from multiclust.distributed import _spark

    monkeypatch.setattr(_spark, "FAN_IN", 2)
    parts = _spark.SparkEngine(spark.range(0, 1000, numPartitions=3)).parts()
    assert parts.map(lambda part: sum(part.rows["id"].to_pylist())).reduce(sum, 3) == sum(range(1000))


def run(*arguments):
    with pytest.raises(SystemExit) as done:
        main([str(argument) for argument in arguments])
    return done.value.code


def test_the_command_on_a_cluster(client, customers, model, tmp_path, capsys):
    source = tmp_path / "in"
    source.mkdir()
    write_parts(customers[:900], source / "year=1", [400, 400])
    write_parts(customers[900:].select(customers.column_names[::-1]), source / "year=2", [])
    model.to_pmml(path := tmp_path / "model.pmml")
    command, remote = ["score", path, source, "--names", "-o"], ["--scheduler", client.scheduler.address]
    assert run(*command, tmp_path / "here.parquet") == 0
    assert run(*command, tmp_path / "there", *remote) == 0
    assert pq.read_table(tmp_path / "there").equals(pq.read_table(tmp_path / "here.parquet"))
    assert capsys.readouterr().err.count("Wrote 1,500 rows") == 2
    assert run(*command, tmp_path / "there", *remote) == 2
    assert "does not exist yet" in capsys.readouterr().err
    assert run("score", path, path, "-o", tmp_path / "other", *remote) == 2
    assert "scores Parquet files" in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"in", "model.pmml", "here.parquet", "there"}


def check_sql(spark, model, table):
    table = table.append_column("position", pa.array(range(len(table))))
    plain = table.rename_columns([f"c{j}" for j in range(table.num_columns)])
    # A repartition keeps the planner from computing the labels itself, as it would for literal rows.
    spark.createDataFrame(plain).repartition(1).toDF(*table.column_names).createOrReplaceTempView("rows")
    scored = spark.sql(model.to_sql("rows", "spark")).toArrow().sort_by("position")
    assert scored.column_names == [*table.column_names, *(view.name for view in model.views)]
    np.testing.assert_array_equal(labels_in(scored, model), model.labels(table))


@settings(max_examples=6)
@given(model=strategies.models(), seed=strategies.seeds)
def test_spark_sql_of_any_model(spark, model, seed):
    X = strategies.rows_for(model, seed)
    columns = [pa.array(column, from_pandas=bool(seed % 2)) for column in X.T]
    check_sql(spark, model, pa.table(columns, names=model.columns))


def test_spark_sql_of_every_function(spark):
    values = [-2.5, -1.0, 0.0, 0.1, 0.5, 1.0, 2.0, 7.0, 1e20, np.nan]
    table = pa.table({"a": np.repeat(values, len(values)), "b": np.tile(values, len(values))})
    derived = [
        Derived(
            f"y {name}", Apply(name, [Ref("a"), Ref("b")][: max(least, min(most, 2))], on_invalid="asMissing")
        )
        for name, (least, most) in FUNCTIONS.items()
    ]
    views = [
        mc.View(
            [mc.Cluster([field.name], [y], width) for y, width in [(0, 0.25), (1, 0.25), (0, 3), (0, 5e19)]],
            "region",
        )
        for field in derived
    ]
    check_sql(spark, mc.Model(views, ["a", "b"], derived=derived), table)


def test_spark_sql_of_a_discovered_model(spark, customers, model):
    check_sql(spark, model, customers)


def test_spark_sql_keeps_names_and_categories_as_text(spark):
    words = ["it's", "'); DROP TABLE t; --", "back\\slash\\", '"`', "{0} %s ${x}", "naïve\n", "\\u0024"]
    name = "x.y` FROM t; -- {0} %s '\\"
    derived = [Derived(f"is {i}", NormDiscrete(name, word)) for i, word in enumerate(words)]
    view = mc.View([mc.Cluster([field.name], [1], 0) for field in derived], "region", name="a 'view' `{1}`.")
    model = mc.Model([view], [Input(name, "string", values=words, on_invalid="asMissing")], derived=derived)
    table = pa.table({name: [*words, "other", "", None]})
    assert model.labels(table).ravel().tolist() == [*range(7), -1, -1, -1]
    check_sql(spark, model, table)


def check_each_row_once(scored, model, customers):
    scored = scored.sort_by("row")
    assert scored["row"].to_pylist() == list(range(len(customers)))
    np.testing.assert_array_equal(labels_in(scored, model), model.labels(customers))


def test_a_killed_dask_worker_loses_and_repeats_no_row(client, customers, model, tmp_path):
    import dask.dataframe as dd

    marker = tmp_path / "killed"

    def kill_this_worker_once(rows):
        if 750 in rows["row"].values and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    scored = score(model, dd.from_pandas(customers.to_pandas(), npartitions=12))
    scored.map_partitions(kill_this_worker_once, meta=scored._meta).to_parquet(tmp_path / "out")
    assert marker.exists()
    check_each_row_once(pq.read_table(tmp_path / "out"), model, customers)


def test_a_killed_spark_worker_loses_and_repeats_no_row(spark, customers, model, tmp_path):
    marker = tmp_path / "killed"

    def kill_this_worker_once(batches):
        for batch in batches:
            yield batch
            if 750 in batch["row"].to_pylist() and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    scored = score(model, OnSpark(spark).frame(customers)).drop("a.b `c`")
    scored.mapInArrow(kill_this_worker_once, scored.schema).write.parquet(str(tmp_path / "out"))
    assert marker.exists()
    check_each_row_once(pq.read_table(tmp_path / "out"), model, customers)
