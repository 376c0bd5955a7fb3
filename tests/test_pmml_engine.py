"""Inputs, transformations and outputs beside JPMML-Evaluator, row by row."""

import itertools
import math

import pytest

from multiclust import read_pmml
from tests.pmml_files import apply, constant, data_field, derived, function, pmml, ref, transformed

pytestmark = pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")

TYPES = {"x": "double", "y": "double", "f": "float", "g": "float", "i": "integer", "j": "integer"}
TYPES |= {"s": "string", "b": "boolean"}
CELLS = {
    "double": [-2.5, 0.0, 0.1, 0.5, 2.5, None],
    "float": [0.1, 0.3, 0.7, 3.0, None],
    "integer": [-7, 0, 2, 7, None],
    "string": ["a", "b", "1", "2.5", None],
    "boolean": [True, False, None],
}
x, y, f, g, i, j, s, b = map(ref, TYPES)
ONE, TWO = constant(1, "double"), constant(2, "double")


def bins(field, attributes=""):
    spans = [("closedClosed", 0, 0.1), ("openOpen", 0.1, 0.7), ("closedOpen", 0.7, 2.5)]
    inside = "".join(
        f'<DiscretizeBin binValue="{value}"><Interval closure="{c}" leftMargin="{low}" rightMargin="{high}"/>'
        "</DiscretizeBin>"
        for value, (c, low, high) in enumerate(spans)
    )
    return f'<Discretize field="{field}" {attributes}>{inside}</Discretize>'


def norm(field, attributes=""):
    knots = "".join(f'<LinearNorm orig="{o}" norm="{n}"/>' for o, n in ((0, 1), (0.3, 2), (1, -1)))
    return f'<NormContinuous field="{field}" {attributes}>{knots}</NormContinuous>'


def lookup(attributes=""):
    rows = "".join(f"<row><k>{k}</k><l>{n}</l><v>{v}</v></row>" for k, n, v in ("a21", "b22", "a73"))
    pairs = '<FieldColumnPair field="s" column="k"/><FieldColumnPair field="i" column="l"/>'
    return f'<MapValues outputColumn="v" {attributes}>{pairs}<InlineTable>{rows}</InlineTable></MapValues>'


def as_number(test):
    return apply("if", test, ONE, TWO)


ORDERING = ("equal", "notEqual", "lessThan", "lessOrEqual", "greaterThan", "greaterOrEqual")
PAIRS = ((x, y), (f, g), (i, j), (f, i), (f, x))
#: JPMML fails where a gap reaches these, and the standard gives a gap.
STRICT = [
    *(apply(name, v) for name in ("abs", "sqrt", "exp", "ln", "ln1p", "log10") for v in (x, f, i)),
    *(apply(name, v) for name in ("floor", "ceil", "round") for v in (x, f)),
    *(apply("pow", *pair) for pair in (*PAIRS, (f, constant(2)))),
    *(as_number(apply(name, *pair)) for name in ORDERING for pair in (*PAIRS, (x, f), (x, i))),
    *(as_number(apply(name, f, constant(0.1))) for name in ORDERING),
    *(as_number(apply(name, b, apply("lessThan", x, ONE))) for name in ("and", "or")),
    as_number(apply("not", b)),
    as_number(apply("equal", s, constant(1))),
    as_number(apply("equal", b, constant("true"))),
    apply("ln", x, invalidValueTreatment="asMissing"),
    apply("ln", x, invalidValueTreatment="asMissing", defaultValue=9),
]
WITH_GAPS = [
    *(apply(name, *pair) for name in "+-*/" for pair in PAIRS),
    *(apply(name, *pair) for name in ("min", "max", "sum", "avg", "product") for pair in PAIRS),
    *(apply(name, f, g, f, g, f) for name in ("sum", "avg", "product")),
    *(as_number(apply(name, v)) for name in ("isMissing", "isNotMissing") for v in (x, s)),
    *(as_number(apply(name, s, constant("a"), constant(1))) for name in ("isIn", "isNotIn")),
    as_number(apply("isIn", f, constant(0.1), constant(3))),
    apply("+", x, y, mapMissingTo=8, defaultValue=9),
    apply("+", x, y, defaultValue=9),
    apply("sum", x, y, mapMissingTo=8),
    apply("/", i, j, invalidValueTreatment="asMissing"),
    apply("if", b, x),
    apply("if", b, x, y, mapMissingTo=8),
    apply("if", b, x, mapMissingTo=8),
    apply("if", apply("isMissing", y), x, y, defaultValue=9),
    apply("if", b, ONE, apply("/", i, j)),
    apply("+", x, '<Constant missing="true"/>'),
    '<FieldRef field="i" mapMissingTo="4"/>',
    s,
    b,
    *(bins(v, more) for v in "xfi" for more in ("", 'defaultValue="9" mapMissingTo="8"')),
    *(norm(v, f'outliers="{how}"') for v in "xf" for how in ("asIs", "asExtremeValues", "asMissingValues")),
    norm("x", 'mapMissingTo="8" outliers="asMissingValues"'),
    *(f'<NormDiscrete field="{v}" value="{to}"/>' for v, to in ("sa", "i2", ("f", 0.1), ("b", "true"))),
    lookup(),
    lookup('defaultValue="9" mapMissingTo="8"'),
    apply("binned", apply("+", x, y)),
    apply("half", i),
    apply("half", apply("half", x), defaultValue=9),
    apply("filled", x),
    apply("filled", x, mapMissingTo=8),
]
FUNCTIONS = (
    function("binned", "y", bins("y"))
    + function("half", "v", apply("/", ref("v"), constant(2)), "float")
    + function("filled", "v", '<FieldRef field="v" mapMissingTo="5"/>')
)


@pytest.fixture(scope="module")
def differences(tmp_path_factory):
    """Gives the rows on which a file's outputs differ; a row that JPMML rejects has no result."""
    engine = pytest.importorskip("jpmml_evaluator")
    path = tmp_path_factory.mktemp("engine") / "model.pmml"

    def same(a, b):
        if isinstance(a, float) and isinstance(b, float):
            return math.isclose(a, b, rel_tol=1e-14)
        return a == b

    def compare(text, columns):
        path.write_text(text)
        evaluator, found = engine.make_evaluator(str(path)), []
        rows = [dict(zip(columns, row, strict=True)) for row in itertools.product(*columns.values())]
        table = {name: [row[name] for row in rows] for name in columns}
        for row, ours in zip(rows, read_pmml(text).outputs(table).to_pylist(), strict=True):
            try:
                theirs = evaluator.evaluate(row)
            except engine.JavaError:
                theirs = {}
            if not all(same(value, theirs.get(name)) for name, value in ours.items()):
                found.append((row, ours, theirs))
        return found

    return compare


@pytest.mark.parametrize("expression", STRICT + WITH_GAPS, ids=range(len(STRICT + WITH_GAPS)))
def test_expressions(differences, expression):
    names = [name for name in TYPES if f'field="{name}"' in expression]
    text = pmml(
        "".join(data_field(name, TYPES[name]) for name in names),
        "".join(f'<MiningField name="{name}"/>' for name in names),
        functions=FUNCTIONS if any(n in expression for n in ("binned", "half", "filled")) else "",
        local=derived("value", expression) + derived("zero", constant(0)),
        output=transformed("out", ref("value")),
        fields='<ClusteringField field="zero"/>',
    )
    columns = {name: CELLS[TYPES[name]][: -1 if expression in STRICT else None] for name in names}
    assert not differences(text, columns), expression


RANGE = '<Interval closure="openClosed" leftMargin="0.1" rightMargin="5"/>'
SPECIAL = '<Value value="-9" property="missing"/><Value value="2" property="invalid"/>'
LISTED = '<Value value="3"/><Value value="5"/>'
TREATMENTS = [
    "",
    'missingValueReplacement="7"',
    'missingValueTreatment="returnInvalid"',
    'invalidValueTreatment="asIs"',
    'invalidValueTreatment="asMissing" missingValueReplacement="7"',
    'invalidValueTreatment="asValue" invalidValueReplacement="4"',
    'outliers="asExtremeValues" lowValue="1" highValue="3" invalidValueTreatment="asIs"',
    'outliers="asMissingValues" lowValue="1" highValue="3" missingValueReplacement="7"',
    'invalidValueTreatment="asMissing" missingValueTreatment="returnInvalid"',
]


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_inputs(differences, treatment):
    cells = ["-9", "0.1", "0.5", "2", "3", "5", "6", "word", None]
    numeric = itertools.product(("double", "float", "integer"), ("", RANGE + SPECIAL, LISTED))
    found = []
    for dtype, content in [*numeric, *([] if "outliers" in treatment else [("string", LISTED + SPECIAL)])]:
        text = pmml(
            data_field("x", dtype, content.replace("0.1", "0") if dtype == "integer" else content),
            f'<MiningField name="x" {treatment}/>',
            local=derived("zero", as_number(apply("isMissing", x))),
            output=transformed("out", x, "string" if dtype == "string" else "double")
            + '<OutputField name="id"/>',
            fields='<ClusteringField field="zero"/>',
        )
        found += [(dtype, content, *difference) for difference in differences(text, {"x": cells})]
    assert not found


def test_output_features(differences):
    output = "".join(
        f'<OutputField name="o{index}" {attributes}/>'
        for index, attributes in enumerate(
            [
                'feature="entityId" dataType="integer"',
                'feature="entityId" rank="2"',
                'feature="entityId" rank="4"',
                'feature="affinity"',
                'feature="affinity" rank="3"',
                'feature="clusterAffinity" value="2"',
            ]
        )
    )
    output += transformed("sum", apply("+", ref("o0"), ref("o3")))
    assert not differences(pmml(output=output, centers=(0, 10, 4)), {"x": [-1.0, 1.5, 2.0, 6.0, 7.0, 11.0]})
