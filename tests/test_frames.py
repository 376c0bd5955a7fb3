"""Every kind of table scores alike, in place."""

import decimal
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import multiclust as mc
from multiclust.model import Derived, Input, NormDiscrete

NAMES = list("abcdef")
RNG = np.random.default_rng(0)
X = RNG.integers(0, 100, (1000, 6)).astype(float)
CENTERS = RNG.uniform(0, 100, (5, 5))
MODEL = mc.Model([mc.View([mc.Cluster(NAMES[1:], center) for center in CENTERS])], NAMES)
EXPECTED = ((X[:, None, 1:] - CENTERS) ** 2).sum(axis=2).argmin(axis=1)[:, None]


def arrow(values):
    return pa.table(dict(zip(NAMES, values.T, strict=True)))


def unaligned(values):
    copy = np.zeros(values.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(values.shape)
    copy[:] = values
    return copy


TYPES = ("f2", "f4", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", ">f8", "O", "U8")
FORMS = {
    **{code: lambda code=code: X.astype(code) for code in TYPES},
    "fortran": lambda: np.asfortranarray(X),
    "strided": lambda: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": lambda: unaligned(X),
    "sparse": lambda: sparse.csr_array(X),
    "sparse, integers": lambda: sparse.coo_matrix(X.astype(np.int8)),
    "lists": X.tolist,
    "dict": lambda: dict(zip(NAMES, X.T.tolist(), strict=True)),
    "records": lambda: np.rec.fromarrays(X.T, names=NAMES),
    "pandas": lambda: pd.DataFrame(X, columns=NAMES)[NAMES[:0:-1]].assign(other="text"),
    "pandas, unnamed": lambda: pd.DataFrame(X),
    "pandas, nullable": lambda: pd.DataFrame(X, columns=NAMES).astype("Int16"),
    "pandas, categorical": lambda: pd.DataFrame(X, columns=NAMES).astype("category"),
    "pandas, text": lambda: pd.DataFrame(X, columns=NAMES).astype(str),
    "polars": lambda: pl.DataFrame(X, schema=NAMES),
    "polars, text": lambda: pl.DataFrame(X, schema=NAMES).cast(pl.String),
    "arrow, chunked and sliced": lambda: pa.concat_tables(
        [arrow(X)[:3], arrow(X)[3:3], arrow(X)[3:700], arrow(X)[700:]]
    ),
    "arrow, batch": lambda: arrow(X).to_batches()[0],
    "arrow, decimal": lambda: arrow(np.vectorize(decimal.Decimal, "O")(X)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_labels(form):
    labels = MODEL.labels(FORMS[form]())
    assert labels.dtype == np.int32
    np.testing.assert_array_equal(labels, EXPECTED)


def test_a_read_only_memory_map(tmp_path):
    np.save(tmp_path / "X.npy", X)
    np.testing.assert_array_equal(MODEL.labels(np.load(tmp_path / "X.npy", mmap_mode="r")), EXPECTED)


def test_every_spelling_of_a_gap():
    gaps = np.random.default_rng(1).random(X.shape) < 0.3
    holed = np.where(gaps, np.nan, X)
    table = pa.table({name: pa.array(X[:, j].astype(int), mask=gaps[:, j]) for j, name in enumerate(NAMES)})
    nullable = pd.DataFrame(holed, columns=NAMES).astype("Int64")
    for form in (
        np.ma.array(X, mask=gaps),
        np.where(gaps, None, X),
        table,
        pl.from_arrow(table),
        nullable,
        nullable.astype(object),
    ):
        np.testing.assert_array_equal(MODEL.distances(form), MODEL.distances(holed))
    np.testing.assert_array_equal(MODEL.distances(table[13:]), MODEL.distances(holed[13:]))


@pytest.mark.parametrize(
    "form", [np.asarray, lambda x: pd.DataFrame(x, columns=NAMES), arrow, lambda x: pl.from_arrow(arrow(x))]
)
def test_the_table_is_not_copied(form):
    table = form(np.tile(X, (200, 1)).astype(np.float32))
    MODEL.labels(table)
    before = pa.total_allocated_bytes()
    tracemalloc.start()
    lent = MODEL._scoring.pipeline.table(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + pa.total_allocated_bytes() - before < lent.n_rows


def test_no_rows():
    for empty in (X[:0], arrow(X)[:0]):
        assert MODEL.labels(empty).shape == (0, 1)
        assert MODEL.distances(empty).shape == (0, 5)
        assert MODEL.assign(empty).membership.shape == (0, 5)


def test_a_category_matches_in_any_type_and_an_unseen_one_is_missing():
    column = Input("kind", "string", values=["1", "2"], on_invalid="asMissing")
    view = mc.View([mc.Cluster(["one"], [1]), mc.Cluster(["one"], [0])])
    model = mc.Model([view], [column], derived=[Derived("one", NormDiscrete("kind", "1"))])
    for values in ([1, 2, 3, None], [1.0, 2.0, 1.5, np.nan], ["1", "2", "x", ""]):
        assert model.labels({"kind": values}).ravel().tolist() == [0, 1, -1, -1]


def test_text_among_numbers_spoils_only_its_row_and_warns_once():
    frame = pd.DataFrame(X[:3], columns=NAMES).astype(object)
    frame.loc[1, "c"] = "1_0"
    with pytest.warns(mc.InvalidRowsWarning, match="1 row with an invalid value in 'c'") as caught:
        labels = MODEL.labels(frame)
    assert len(caught) == 1
    assert labels.ravel().tolist() == [EXPECTED[0, 0], -1, EXPECTED[2, 0]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (X[:, :5], "array of 6 columns"),
        (X[0], "Reshape"),
        (X.astype(complex), "Complex"),
        (arrow(X).drop(["c"]), "lacks 'c'.*reads 'b'.*has 'a'"),
        (arrow(X).append_column("c", pa.array(X[:, 0])), "'c' is repeated"),
    ],
)
def test_a_table_that_does_not_fit_is_named(table, message):
    with pytest.raises(ValueError, match=message):
        MODEL.labels(table)


def test_rows_may_be_dicts():
    model = mc.Model([mc.View([mc.Cluster(["a", "b"], [0, 0]), mc.Cluster(["a", "b"], [9, 9])])], ["a", "b"])
    assert model.labels({"b": 8, "a": 7.5, "note": "x"}).tolist() == [[1]]
    assert model.labels([{"a": 1, "b": None}, {"b": "8"}, {"a": None}]).tolist() == [[0], [1], [-1]]
    with pytest.raises(ValueError, match=r"df.iloc\[\[i\]\] is one row"):
        model.labels(pd.Series({"a": 1, "b": 2}))
