"""What is written reads back as an equal model, and is valid against the schema."""

import io
import math
import pickle
from functools import cache
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from multiclust import read_pmml
from multiclust.model import (
    Apply,
    Cluster,
    Constant,
    Derived,
    Discretize,
    Field,
    Input,
    Interval,
    Linear,
    MapValues,
    Measure,
    Model,
    NormDiscrete,
    Output,
    Outside,
    Ref,
    View,
)
from tests.shared import shared
from tests.strategies import models


@cache
def schema():
    """The package's XSD, with the standard's own found beside it."""
    text = files("multiclust.pmml").joinpath("subspace-clustering.xsd").read_bytes()
    beside = shared("pmml/pmml-4-4-1.xsd").with_name("subspace-clustering.xsd")
    return etree.XMLSchema(etree.fromstring(text, base_url=str(beside)))


def round_trip(model, **options):
    text = model.to_pmml(**options)
    copy = read_pmml(text)
    assert copy == model
    assert copy.to_pmml(**options) == text
    schema().assertValid(etree.fromstring(text.encode()))
    return copy


def one_cluster(*dims):
    return [View([Cluster(dims, [0.0] * len(dims))])]


@settings(max_examples=80)
@given(models())
def test_random_models(model):
    round_trip(model)


def test_numbers_keep_their_bits():
    bits = np.random.default_rng(0).integers(0, 2**64, (3000, 2), dtype=np.uint64).view(float)
    edges = [[0.0, -0.0], [5e-324, 1.7976931348623157e308], [1e16, 1e15], [0.1 + 0.2, 1e-7]]
    centers = np.vstack([bits[np.isfinite(bits).all(axis=1)], edges])
    deviations = np.where(centers > 1, np.inf, centers)
    cluster = Cluster(["a", "b"], centers, deviations, deviations[:, 1])
    copy = round_trip(Model([View([cluster], "region")], ["a", "b"]))
    assert copy.clusters[0].centers.tobytes() == centers.tobytes()


def test_everything_that_describes_a_cluster():
    outside = Outside(["d", "a", "c"], [[7.5, -0.0, 0], [1, 2, 0]], [[0, 0, 0], [math.inf, 3, 0]])
    rich = Cluster(
        ["b"], [[1], [2]], name="n", id="007", columns=["a"], size=0, outside=outside, info={"k": [1, None]}
    )
    views = [View([rich, Cluster(["c"], [0], columns=[])], bounded="own", name="v", info={"bits": 1.5})]
    copy = round_trip(Model(views, "abcde", info={"method": "M", "parameters": {"eps": 0.1}}))
    assert copy.clusters[0].outside.fields == ("a", "d")
    assert copy.clusters[0].outside.deviations.tolist() == [[0, 0], [3, math.inf]]
    assert copy.required_columns == ("b", "c")


@pytest.mark.parametrize("measure", ["euclidean", "jaccard"])
@pytest.mark.parametrize("columns", [[], ["(no field)"], [Input("t", "string")]])
def test_empty_views(columns, measure):
    round_trip(Model([], columns, measure))
    round_trip(Model([View([], "best", bounded="any"), View([], "region")], columns, measure))


@pytest.mark.parametrize("measure", ["euclidean", Measure("cityBlock", kind="similarity")])
def test_an_empty_view_holds_no_row_for_a_reader_without_our_extensions(measure):
    text = Model([], ["a"], measure).to_pmml().replace('extender="multiclust"', 'extender="other"')
    model = read_pmml(text)
    assert len(model.clusters) == 1
    assert model.labels([[0.0], [1.0], [math.nan]]).tolist() == [[-1]] * 3


awkward = st.lists(
    st.sampled_from([*"\"'<>& \t\n\r\0\x1b\x85\ufffe\u2028é😀:1", "]]>", "_x0000", "_x005F", "_x0020", "_"]),
    min_size=1,
    max_size=5,
).map("".join)


@settings(max_examples=60)
@given(st.lists(awkward, min_size=4, max_size=4, unique=True))
def test_text_stays_text(words):
    column, derived, key, other = words
    lookup = MapValues([column], [([key], other), ([other], None)], key, other, "string")
    model = Model(
        [View([Cluster(["flag"], [1], name=key, id=other, columns=[column])], name=key)],
        [Input(column, "string", values=[key, other], missing=[derived], if_missing=key)],
        derived=[Derived(derived, lookup, "string"), Derived("flag", NormDiscrete(derived, other))],
        output_fields=[Output(key, "transformedValue", expression=Constant(other, "string"))],
        info={key: other},
    )
    round_trip(model, verify={column: [key, other, None]})


def test_values_take_the_type_of_their_field():
    inputs = [
        Input("code", "string", values=[1, 2.0, "02", True], on_invalid="asValue", if_invalid=1),
        Input("n", "integer", missing=["-9", "NA"], invalid=[3.0], intervals=[Interval(0, 9)], required=True),
        Input("f", "float", outliers="asExtremeValues", low=0, high=0.1, if_missing="0.05"),
        Input("yes", "boolean", if_missing=1),
    ]
    is_one = Apply("equal", [Ref("code", 2), Constant(1, "string")], if_missing=0)
    derived = [
        Derived("pair", MapValues(["code", "n"], [([1, "4"], "5"), (["02", 2.0], None)], 0)),
        Derived("bin", Discretize("f", [(Interval(high=0.05), 1)], 2, dtype="string"), "string"),
        Derived("word", Apply("if", [is_one, Ref("bin")], default=7), "string"),
        Derived("flag", NormDiscrete("yes", "true", "0")),
        Derived("none", Constant(math.nan)),
    ]
    table = Field("word", compare="table", levels=[1, 2, 7], matrix=1 - np.eye(3))
    views = [View([Cluster(["pair", "word", "flag"], [5, 1, 1])])]
    model = Model(views, inputs, derived=derived, fields=["pair", table, "flag"])
    copy = round_trip(model, verify={"code": [1, 2], "n": [4.0, 2.0], "f": [0.0, 9], "yes": [True, None]})
    assert copy.inputs[0].values == ("1", "2", "02", "true")
    assert pickle.loads(pickle.dumps(copy)) == model


@pytest.mark.parametrize("size", [1, 24, 25, 3000])
def test_a_linear_map_stays_shallow_and_linear(size):
    names = ["sum (first 24 terms)", *(f"x{j}" for j in range(size - 1))]
    linear = Linear(names, np.random.default_rng(0).normal(size=size), -0.0)
    model = Model(one_cluster("sum"), names, derived=[Derived("sum", linear)])
    round_trip(model)
    root = etree.fromstring(model.to_pmml().encode())
    assert max(len(list(leaf.iterancestors())) for leaf in root.iter("{*}FieldRef")) < 32


def test_a_linear_map_scores_alike_as_the_plain_sums_in_the_file():
    rng = np.random.default_rng(0)
    names, rows = [f"x{j}" for j in range(60)], rng.normal(size=(50, 60))
    rows[0, 30] = math.nan
    model = Model(one_cluster("sum"), names, derived=[Derived("sum", Linear(names, rng.normal(size=60), 3))])
    plain = read_pmml(model.to_pmml().replace('extender="multiclust"', 'extender="other"'))
    assert len(plain.derived) == 3
    np.testing.assert_array_equal(plain.distances(rows), model.distances(rows))


def test_every_kind_of_source(tmp_path):
    model = Model(one_cluster("é"), ["é"])
    path = tmp_path / "model.pmml"
    assert model.to_pmml(path) is None
    data = path.read_bytes()
    for source in (path, str(path), data, data.decode(), io.BytesIO(data), io.StringIO(data.decode())):
        assert read_pmml(source) == model
    with pytest.raises(FileNotFoundError):
        read_pmml(tmp_path / "absent.pmml")
    with pytest.raises(TypeError, match="path, XML text"):
        read_pmml(3)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.pmml"
    path.write_text("old")
    with pytest.raises(ValueError, match="1 row with an invalid value in 'a'"):
        Model(one_cluster("a"), ["a"]).to_pmml(path, verify={"a": ["1", "word"]})
    with pytest.raises(ValueError, match="dialect"):
        Model(one_cluster("a"), ["a"]).to_pmml(path, "other")
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_a_later_format_is_refused():
    text = Model([], ["a"]).to_pmml().replace('"formatVersion" value="1"', '"formatVersion" value="2"')
    with pytest.raises(ValueError, match=r"format version 2.*upgrade"):
        read_pmml(text)


def test_check_rows_catch_a_changed_centre():
    model = Model([View([Cluster(["a"], [0]), Cluster(["a"], [10])], name="a")], ["a", "unused"])
    rows = np.array([[1, 0], [6, 0], [math.nan, 0]])
    round_trip(model, verify=rows)
    with pytest.raises(ValueError, match="row 2 expects '1' for 'a', but the model gives 0"):
        read_pmml(model.to_pmml(verify=rows).replace(">10<", ">20<"))


def test_a_category_is_found_however_a_table_spells_it():
    def scored(on_invalid):
        column = Input("c", "string", values=["2", "02", "true"], on_invalid=on_invalid)
        code = Derived("code", MapValues(["c"], [(["2"], 0), (["02"], 1), (["true"], 2)]))
        model = Model([View([Cluster(["code"], [n]) for n in range(3)])], [column], derived=[code])
        return model.labels({"c": ["2", "2.0", "02", "True", "1", "3"]})[:, 0].tolist()

    assert scored("asMissing") == [0, 0, 1, 2, 2, -1]
    assert scored("asIs") == [0, -1, 1, -1, -1, -1]


def test_a_fault_among_clusters_of_one_subspace_is_given_its_own_line():
    text = Model([View([Cluster(["x"], [at]) for at in (1.5, 2.5, 3.5)])], ["x"]).to_pmml()
    line = text[: text.index('name="cluster_1"')].count("\n") + 1
    with pytest.raises(ValueError, match=f"line {line}: .*finite"):
        read_pmml(text.replace("2.5", "NaN"))
