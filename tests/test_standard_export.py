"""The plain PMML export, scored by JPMML-Evaluator and by our own reader of standard files."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from lxml import etree

import multiclust as mc
from multiclust.centers import KMeans
from tests import strategies
from tests.shared import shared

pytestmark = pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")


@pytest.fixture(scope="module")
def schema():
    return etree.XMLSchema(etree.parse(shared("pmml/pmml-4-4-1.xsd")))


@pytest.fixture(scope="module")
def jpmml(tmp_path_factory):
    if not shutil.which("java"):
        pytest.skip("needs Java")
    from jpmml_evaluator import make_evaluator

    path = tmp_path_factory.mktemp("jpmml") / "model.pmml"

    def score(model, frame, **options):
        model.to_pmml(path, "standard", **options)
        return make_evaluator(str(path)).verify().evaluateAll(frame)

    return score


def assert_outputs(model, frame, outputs):
    assignment = model.assign(frame)
    regions = {view.name for view in model.views if view.assignment == "region"}
    flags = {
        f"{c.view}: {c.name}": np.isin(range(len(frame)), c.rows)
        for c in assignment.clusters
        if c.view in regions
    }
    for name, expected in {**assignment.to_frame(), **flags}.items():
        np.testing.assert_array_equal(np.asarray(outputs[name]), np.asarray(expected, int), name)


@settings(max_examples=60)
@given(model=strategies.models(), seed=strategies.seeds)
def test_jpmml_gives_our_labels(jpmml, model, seed):
    frame = pd.DataFrame(strategies.rows_for(model, seed, 30), columns=model.columns)
    assert_outputs(model, frame, jpmml(model, frame))


@given(model=strategies.models(), seed=strategies.seeds)
def test_the_file_is_valid_and_holds_the_original_but_does_not_need_it(schema, model, seed):
    text = model.to_pmml(dialect="standard")
    root = etree.fromstring(text.encode())
    schema.assertValid(root)
    assert mc.read_pmml(text) == model
    root.remove(root[-1])
    frame = pd.DataFrame(strategies.rows_for(model, seed), columns=model.columns)
    assert_outputs(model, frame, mc.read_pmml(etree.tostring(root)).outputs(frame))


def test_a_fitted_model_is_a_native_one_with_check_rows(jpmml, schema):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"id": [f"r{i}" for i in range(80)], "x": rng.normal(size=80), "kind": rng.choice(["a", "b"], 80)}
    )
    frame.loc[3, "x"] = frame.loc[4, ["x", "kind"]] = None
    model = KMeans(3, scale="standard").fit(frame).model_
    root = etree.fromstring(model.to_pmml(dialect="standard", verify=frame[:9]).encode())
    schema.assertValid(root)
    assert len(root.findall("{*}ClusteringModel/{*}Cluster")) == 3
    assert not root.findall(".//{*}Interval")
    frame.loc[5, ["x", "kind"]] = 1e6, "unseen"
    assert_outputs(model, frame, jpmml(model, frame, verify=frame[:9]))


def test_a_model_too_large_to_lower_is_refused():
    view = mc.View([mc.Cluster(["a"], np.zeros((300_000, 1)), radii=1)], "region")
    with pytest.raises(ValueError, match="too large for plain PMML"):
        mc.Model([view], ["a"]).to_pmml(dialect="standard")
