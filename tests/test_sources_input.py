"""How the methods on several sources take their tables."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from scipy.sparse import csr_array, random_array

import multiclust as mc
from multiclust.cli.fit import fit
from multiclust.datasets import make_sources
from multiclust.multisource import CoEM, MultiViewDBSCAN, MultiViewKMeans, RandomWalkSpectral, TwoViewSpectral
from multiclust.multisource._joining import as_sources, choose_names, join

(A, B), _ = make_sources(120, 3, (2, 3))
FRAMES = [pd.DataFrame(A, columns=["a", "b"]), pd.DataFrame(B, columns=["a", "b", "c"])]
LABELS = MultiViewKMeans(3).fit_predict([A, B])


@pytest.mark.parametrize(
    "tables",
    [
        FRAMES,
        (A.tolist(), B.tolist()),
        [pa.table(FRAMES[0]), B],
        [csr_array(A), B],
        [csr_array(A), csr_array(B)],
    ],
)
def test_every_kind_of_table_gives_the_same_labels(tables):
    method = MultiViewKMeans(3).fit(tables)
    for labels in (method.labels_, method.predict(tables), method.model_.labels(np.c_[A, B])[:, 0]):
        np.testing.assert_array_equal(labels, LABELS)


def test_one_table_with_groups_in_any_order():
    table = pd.DataFrame(np.c_[B[:, 0], A[:, 0], B[:, 1:], A[:, 1], A[:, 1] ** 2], columns=list("pqrstu"))
    method = MultiViewKMeans(3, sources=[["q", 4], ["p", "r", "s"]]).fit(table)
    np.testing.assert_array_equal(method.labels_, LABELS)
    np.testing.assert_array_equal(method.predict([A, B]), LABELS)
    assert "u" not in method.model_.required_columns
    assert "Left out (in no source): 'u'." in method.notes_
    assert MultiViewKMeans(3, sources=2).fit(table).sources_ == [list("pqr"), list("stu")]


def test_clashing_names_stay_with_their_source():
    method = MultiViewKMeans(3).fit(FRAMES)
    assert method.sources_ == [["a", "b"], ["a_2", "b_2", "c"]]
    np.testing.assert_array_equal(method.predict([frame.iloc[:, ::-1] for frame in FRAMES]), LABELS)
    with pytest.raises(ValueError, match="lacks 'a'"):
        method.predict([FRAMES[0][["b"]], FRAMES[1]])
    with pytest.raises(ValueError, match="source 1 must have 2 columns"):
        method.predict([B, A])
    with pytest.raises(ValueError, match="fitted on 2 sources, not 3"):
        method.predict([A, B, B])


def test_a_series_or_a_vector_is_a_source():
    column = pd.Series(A[:, 0], name="height")
    expected = MultiViewKMeans(3).fit_predict([A[:, :1], B[:, :1]])
    for tables in ([column, B[:, :1]], [A[:, 0], B[:, 0]], [pl.Series(column), B[:, :1].tolist()]):
        method = MultiViewKMeans(3).fit(tables)
        np.testing.assert_array_equal([method.labels_, method.predict(tables)], [expected] * 2)
    assert MultiViewKMeans(3).fit([column, B]).sources_ == [["height"], ["x1", "x2", "x3"]]


def test_a_sparse_source_stays_sparse_beside_a_frame():
    frames = as_sources([FRAMES[0], csr_array(B)])
    naming = choose_names(frames)
    reordered = as_sources([FRAMES[0][["b", "a"]].assign(other="text"), csr_array(B)])
    np.testing.assert_array_equal(join(reordered, naming).sparse.toarray(), np.c_[A[:, ::-1], B])


def test_joining_copies_no_numbers():
    frames = as_sources([A, B])
    assert np.shares_memory(join(frames, choose_names(frames)).column(3), B)


@pytest.mark.parametrize("method", [MultiViewKMeans, CoEM])
def test_sparse_counts_stay_sparse(method):
    counts = [random_array((30_000, 200), density=0.01, rng=seed) for seed in (0, 1)]
    tracemalloc.start()
    try:
        method(2, n_init=1, max_iter=2).fit(counts)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30_000 * 200 * 8 / 2


@pytest.mark.parametrize(
    ("method", "X", "message"),
    [
        (CoEM(), A, "needs several sources"),
        (CoEM(), [A, B[:-1]], "source 1 has 120, source 2 has 119"),
        (CoEM(), [A, pd.DataFrame({"same": np.ones(120)})], r"source 2 \('same'\) has no usable column"),
        (CoEM(sources=2), [A, B], "leave it out"),
        (CoEM(sources=[[0], [0, 1]]), A, "must not share columns"),
        (CoEM(sources=[[0], ["z"]]), A, "sources names 'z'"),
        (CoEM(sources=3), A, "n_features=2"),
        (CoEM(distribution="multinomial"), [A, B], "negative values"),
        (TwoViewSpectral(), [A, B, B], "at most 2 sources"),
        (TwoViewSpectral(), [A], "needs two sources"),
        (RandomWalkSpectral(weights=[0, 0]), [A, B], "positive, finite sum"),
        (MultiViewDBSCAN([1, 2, 3]), [A, B], "3 values for 2 sources"),
    ],
)
def test_mistakes_are_named(method, X, message):
    with pytest.raises(ValueError, match=message):
        method.fit(X)


def test_the_command_line_takes_a_file_for_each_source(tmp_path):
    paths = [str(tmp_path / name) for name in ("first.csv", "second.csv", "model.pmml")]
    for frame, path in zip(FRAMES, paths, strict=False):
        frame.to_csv(path, index=False)
    options = ["--n-clusters", "3", "-o", paths[2]]
    CliRunner().invoke(fit, ["multiviewkmeans", *paths[:2], *options], catch_exceptions=False)
    np.testing.assert_array_equal(mc.read_pmml(paths[2]).labels(np.c_[A, B])[:, 0], LABELS)


def test_frames_with_one_index_in_two_orders_are_refused():
    with pytest.raises(ValueError, match="same index in different orders"):
        MultiViewKMeans(3).fit([FRAMES[0], FRAMES[1][::-1]])
    renamed = FRAMES[1].set_axis(FRAMES[1].index + 1)
    np.testing.assert_array_equal(MultiViewKMeans(3).fit_predict([FRAMES[0], renamed]), LABELS)
