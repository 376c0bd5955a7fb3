"""ClusteringModel files from other tools."""

import math
import pickle
import warnings

import numpy as np
import pyarrow as pa
import pytest

from multiclust import InvalidRowsWarning, read_pmml
from tests.pmml_files import (
    CASES,
    apply,
    case_text,
    constant,
    data_field,
    derived,
    function,
    pmml,
    read_csv,
    ref,
    transformed,
)
from tests.shared import shared
from tests.test_pmml_round_trip import round_trip


@pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_cases_score_as_in_jpmml(case, as_text):
    folder = shared(f"pmml/{case}")
    model, rows = read_pmml(folder / "model.pmml"), read_csv(folder / "input.csv", as_text)
    expected = read_csv(folder / "expected.csv", as_text=True).to_pydict()
    labels = model.labels(rows)[:, 0]
    assert [model.clusters[label].id if label >= 0 else None for label in labels] == expected["cluster"]
    found = np.where(labels < 0, np.nan, model.distances(rows)[np.arange(len(labels)), labels])
    np.testing.assert_allclose(found, np.array(expected["distance"], dtype=float), rtol=1e-12)
    for field in model.output_fields:
        if (field.feature, field.dtype) == ("entityId", "string") and field.final:
            assert model.outputs(rows)[field.name].to_pylist() == expected["cluster"]


@pytest.mark.parametrize("case", CASES)
def test_the_cases_survive_our_dialect(case):
    round_trip(read_pmml(case_text(case)))


def test_an_ensemble_is_refused_by_name():
    with pytest.raises(ValueError, match=r"model\.pmml: line \d+: <MiningModel> is not supported"):
        read_pmml(shared("pmml/knime-ensemble-audit/model.pmml"))


def test_invalid_rows_get_one_warning_and_the_batch_goes_on():
    model = read_pmml(pmml(data_field("x", "integer"), output='<OutputField name="id"/>'))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert model.outputs({"x": ["1", "1.5", "word", None, "9.0"]})["id"].to_pylist() == [
            "1",
            None,
            None,
            None,
            "2",
        ]
    [warning] = caught
    assert (warning.category, warning.filename) == (InvalidRowsWarning, __file__)
    assert "2 rows with an invalid value in 'x'" in str(warning.message)


def test_outputs_of_every_kind():
    model = read_pmml(case_text("drools-derived-iris"))
    row = dict(zip(model.columns, ([5.0], [3.4], [1.5], [0.2]), strict=True))
    [found] = model.outputs(row).to_pylist()
    cluster = model.clusters[label := model.labels(row)[0, 0]]
    assert found == {
        "out_class": cluster.id,
        "out_normcontinuous_field": pytest.approx(5.2 + 0.7 / 3),
        "out_normdiscrete_field": float(cluster.id == "1"),
        "out_discretize_field": "abc",
        "out_mapvalued_field": {"1": "virginica", "2": "versicolor", "3": "setosa"}[cluster.id],
        "predicted_cluster_name": cluster.name,
        "predicted_cluster_index": int(cluster.id),
        "predicted_cluster_affinity": model.distances(row)[0, label],
    }


def test_outputs_have_their_declared_types_whatever_the_number_of_rows():
    output = (
        '<OutputField name="step" feature="affinity" isFinalResult="false"/>'
        + transformed("x", ref("x"), "float")
        + transformed("near", apply("lessThan", ref("step"), constant(2)), "boolean")
        + transformed("text", apply("round", ref("x")), "string")
        + '<OutputField name="second" feature="entityId" dataType="integer" rank="2"/>'
    )
    model = round_trip(read_pmml(pmml(output=output)))
    types = {"x": pa.float32(), "near": pa.bool_(), "text": pa.string(), "second": pa.int64()}
    assert model.outputs(np.empty((0, 1))).schema == pa.schema(types)
    rows = np.tile([[1.5], [7], [math.nan]], (400_000, 1))
    assert model.outputs(rows).slice(len(rows) - 3).to_pydict() == {
        "x": [1.5, 7, None],
        "near": [True, False, None],
        "text": ["2", "7", None],
        "second": [2, 1, None],
    }
    assert read_pmml(pmml()).outputs([[1]]).column_names == []


def table_field(matrix):
    table = f"<Comparisons>{matrix}</Comparisons>"
    return f'<ClusteringField field="x" compareFunction="table">{table}</ClusteringField>'


def arrays(*rows):
    return "".join(f'<Array type="real">{row}</Array>' for row in rows)


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        (f"<Matrix>{arrays('0 1 2', '3 0 4', '5 6 0')}", [[0, 2], [3, 4], [5, 0]]),
        (f'<Matrix kind="symmetric">{arrays("0", "3 0", "5 6 0")}', [[0, 5], [3, 6], [5, 0]]),
        (f'<Matrix kind="diagonal" offDiagDefault="9">{arrays("1 2 3")}', [[1, 9], [9, 9], [9, 3]]),
        (
            '<Matrix diagDefault="0" offDiagDefault="1"><MatCell row="2" col="3">7</MatCell>',
            [[0, 1], [1, 7], [1, 0]],
        ),
    ],
)
@pytest.mark.parametrize(
    ("dtype", "levels", "rows"),
    [
        ("string", "".join(f'<Value value="{word}"/>' for word in "abc"), ["a", "b", "c"]),
        (
            "double",
            "".join(
                f'<Interval closure="closedOpen" leftMargin="{n}" rightMargin="{n + 1}"/>' for n in (1, 2, 3)
            ),
            [1, 2.5, 3.9],
        ),
    ],
)
def test_comparison_tables(matrix, expected, dtype, levels, rows):
    field = table_field(f"{matrix}</Matrix>")
    model = round_trip(read_pmml(pmml(data_field("x", dtype, levels), fields=field, centers=(1, 3))))
    assert model.distances({"x": rows}).tolist() == expected


TWO = {"data": data_field("x") + data_field("y"), "mining": '<MiningField name="x"/><MiningField name="y"/>'}


def test_a_field_that_is_no_center_field_has_no_slot():
    fields = '<ClusteringField field="y" isCenterField="false"/><ClusteringField field="x" fieldWeight="2"/>'
    model = read_pmml(
        pmml(**TWO, fields=f"{fields}<MissingValueWeights>{arrays('5 3')}</MissingValueWeights>")
    )
    assert model.distances([[1, 99]]).tolist() == [[2, 18]]
    assert (model.required_columns, model.fields[0].gap_weight) == (("x",), 3)


def test_without_clustering_fields_the_centres_span_the_columns():
    assert read_pmml(pmml(**TWO, fields="", centers=["1 2"])).distances([[0, 0]]).tolist() == [[3]]


def test_center_fields_of_pmml_3():
    flags = "".join(
        f'<DerivedField name="{v}"><NormDiscrete field="x" value="{v}"/></DerivedField>' for v in "ab"
    )
    fields = f'<ClusteringField field="x" fieldWeight="3"/><CenterFields>{flags}</CenterFields>'
    model = read_pmml(
        pmml('<DataField name="x" optype="categorical"/>', fields=fields, centers=["1 0", "0 0.5"])
    )
    assert model.distances({"x": ["a"]}).tolist() == [[0, 4.5]]


def test_shared_fields_that_need_other_columns_are_dropped():
    model = read_pmml(pmml(TWO["data"], functions=derived("a", ref("b")) + derived("b", ref("y"))))
    assert (model.columns, model.derived) == (("x",), ())


def verification(*rows, fields='<VerificationField field="far" column="d:far" precision="0.01"/>'):
    cells = "".join(f"<row><x>{x}</x><d:far>{far}</d:far><group>{id_}</group></row>" for x, far, id_ in rows)
    return pmml(
        data_field("x") + data_field("group", "string"),
        '<MiningField name="x"/><MiningField name="group" usageType="target"/>',
        output='<OutputField name="far" feature="affinity"/>',
        last=f"""<ModelVerification xmlns:d="urn:d"><VerificationFields>
        <VerificationField field="x"/><VerificationField field="group"/>{fields}
        </VerificationFields><InlineTable>{cells}</InlineTable></ModelVerification>""",
    )


def test_verification_passes_within_its_tolerances():
    assert len(read_pmml(verification((3, 3.02, 1), (10, 1e-17, 2), ("", "", ""))).clusters) == 2


@pytest.mark.parametrize("row", [(3, 3.04, 1), (3, 3, 2), (10, 1e-9, 2), ("", 0, ""), (3, "INF", 1)])
def test_verification_fails_beyond_them(row):
    with pytest.raises(ValueError, match="<VerificationField> fails the file's own check: row 2"):
        read_pmml(verification((1, 1, 1), row))


def uses(expression, **parts):
    return pmml(local=derived("d", expression), fields='<ClusteringField field="d"/>', **parts)


def doubling(levels):
    """Functions whose calls expand to 2**levels of the innermost."""
    bodies = [ref("v"), *(apply("+", *[apply(f"f{n}", ref("v"))] * 2) for n in range(levels))]
    return "".join(function(f"f{n}", "v", body) for n, body in enumerate(bodies))


def nested(depth):
    return '<Apply function="abs">' * depth + ref("x") + "</Apply>" * depth


def test_deep_and_repeated_expressions_within_the_limits():
    deep = round_trip(read_pmml(uses(nested(248))))
    assert pickle.loads(pickle.dumps(deep)).distances([[-3]]).tolist() == [[3, 7]]
    assert (
        round_trip(read_pmml(uses(apply("f5", ref("x")), functions=doubling(5)))).distances([[1]])[0, 0] == 32
    )


REFUSED = {
    "line 1: <html> is not the root": "<html/>",
    "line 4: <ClusteringModel> has modelClass='distributionBased'": pmml().replace("center", "distribution"),
    "line 4: <ClusteringModel> is marked isScorable": pmml().replace(
        "modelClass", 'isScorable="false" modelClass'
    ),
    'line 4: <ClusteringModel> says numberOfClusters="2"': pmml(last=f"<Cluster>{arrays(1)}</Cluster>"),
    "line 11: <Targets> is not supported": pmml(last="<Targets/>"),
    "line 2: <DataField> has dataType='date'": pmml(data_field("x", "date")),
    "line 2: <DataField> repeats the name": pmml(data_field("x") * 2),
    "line 5: <MiningField> names 'z'": pmml(mining='<MiningField name="z"/>'),
    "line 6: <OutputField> has feature='probability'": pmml(
        output='<OutputField name="p" feature="probability"/>'
    ),
    "no cluster's id": pmml(output='<OutputField name="p" feature="affinity" value="9"/>'),
    "line 7: <Aggregate> is not a supported expression": uses('<Aggregate field="x" function="sum"/>'),
    "line 7: <TableLocator> is not supported": uses(
        '<MapValues outputColumn="a"><TableLocator/></MapValues>'
    ),
    "line 7: <Apply> calls the function 'uppercase'": uses(apply("uppercase", ref("x"))),
    "line 7: <Apply> cannot call '-' with 1": uses(apply("-", ref("x"))),
    "line 7: <FieldRef> uses the field 'z'": uses(ref("z")),
    "line 7: <Constant> holds 'one'": uses(constant("one", "double")),
    "function calls more than 250 deep": uses(apply("f200", ref("x")), functions=doubling(200)),
    "more than 256 deep": uses(nested(50_000)),
    "cycle: 'd', 'd'": uses(ref("d")),
    "calls 'f' from within itself": uses(
        apply("f", ref("x")), functions=function("f", "v", apply("f", ref("v")))
    ),
    "the calls expand to over ten times the file": uses(apply("f40", ref("x")), functions=doubling(40)),
    "uses 'y', which is not an active field": uses(ref("y"), data=TWO["data"]),
    "line 9: <ClusteringField> .* similarity scale": pmml(
        fields='<ClusteringField field="x" compareFunction="gaussSim"/>'
    ),
    "line 11: <Cluster> .* must be finite": pmml(centers=["1\n", "INF"]),
    "line 10: <Array> holds 2 numbers, where 1": pmml(centers=["1 2"]),
    "2,000 levels, too many": pmml(
        data_field("x", content="".join(f'<Value value="{n}"/>' for n in range(2000))),
        fields=table_field("<Matrix/>"),
    ),
    "names 'z', which is neither": verification(fields='<VerificationField field="z"/>'),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_unsupported_or_damaged_is_refused(message):
    with pytest.raises(ValueError, match=message):
        read_pmml(REFUSED[message])
