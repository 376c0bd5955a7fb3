"""Rules, explanations, figures and the report."""

import shutil
import subprocess

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from lxml import html

import multiclust as mc
from multiclust.centers import KMeans
from multiclust.describe.units import Levels
from multiclust.model import Derived, Linear
from tests import strategies

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")


def uniform(n_rows, names):
    return pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (n_rows, len(names))), columns=list(names))


def test_the_rule_of_a_box_is_its_sides():
    box = mc.Cluster(["a", "b", "c"], [30, 100, 50], [10, 40, 60])
    (rule,) = mc.Model([mc.View([box], "region")], list("abc")).rules(uniform(5000, "abc"))
    assert (str(rule), rule.precision, rule.recall) == ("20 <= a < 40 and b >= 60", 1, 1)


def test_a_rule_as_printed_has_the_stated_precision_and_recall():
    frame = mc.datasets.demo_table(2000).to_pandas()
    method = KMeans(7, scale="standard").fit(frame)
    for label, rule in enumerate(method.model_.rules(frame)):
        meets = np.ones(len(frame), bool)
        for condition in rule.conditions:
            if isinstance(condition, Levels):
                cells = frame[condition.column]
                meets &= (cells.isin(condition.values) != condition.negated) & cells.notna()
            else:
                meets &= frame.eval(str(condition).replace(",", "").replace(" = ", " == "))
        members = method.labels_ == label
        assert (rule.precision, rule.recall) == (members[meets].mean(), meets[members].mean())
        assert min(rule.precision, rule.recall) > 0.7


def test_an_explanation_names_the_column_that_decided():
    best = mc.View(
        [mc.Cluster(list("abc"), [0, 5, 5], name="low"), mc.Cluster(list("abc"), [9, 5, 5], name="high")]
    )
    turned = mc.View([mc.Cluster(["mix"], [0]), mc.Cluster(["mix"], [20])])
    region = mc.View([mc.Cluster(["a", "b"], [1, 1], 2, name="near")], "region")
    model = mc.Model(
        [best, turned, region], list("abc"), derived=[Derived("mix", Linear(list("abc"), [0.01, 0.01, 2]))]
    )
    found = model.explain([[1, 50, 9], [np.nan] * 3, [2, 0, 0]])
    assert [(one.label, one.columns) for one in found[:3]] == [(0, ("a",)), (1, ("c",)), (-1, ("b",))]
    assert found[0].reason == "in low rather than high, because a = 1"
    assert found[2].reason == "in no cluster; kept out of near, because b = 50 (needs -1 <= b <= 3)"
    assert all("missing" in one.reason for one in found[3:6])
    assert found[8].reason.startswith("in near, because a = 2 (within -1 <= a <= 3)")
    assert found.to_frame().num_rows == 9


@settings(max_examples=60)
@given(strategies.models(), strategies.seeds)
def test_any_model_can_be_described(model, seed):
    X = strategies.rows_for(model, seed)
    assert [one.label for one in model.explain(X)] == model.labels(X).ravel().tolist()
    assert [rule.cluster for rule in model.rules(X)] == [cluster.name for cluster in model.clusters]
    page = html.fromstring(model.report(X))
    assert len(page.find_class("view")) == sum(bool(view.clusters) for view in model.views)


NAME = "<script>document.title='run'</script> $\\frac$ '\"&"


def hostile():
    frame = uniform(300, [NAME, "b"]).assign(kind=[NAME, "plain", "other"] * 100)
    model = KMeans(3, scale="standard").fit(frame).model_
    views = [mc.View(model.clusters, name=NAME), mc.View([mc.Cluster(["b"], [5], 20, name=NAME)], "region")]
    return mc.Model(views, model.inputs, derived=model.derived, info={"notes": [NAME]}), frame


def test_the_figure_has_a_part_per_view_and_draws_any_name(tmp_path):
    model, frame = hostile()
    figure = model.plot(frame)
    figure.savefig(tmp_path / "figure.png", dpi=30)
    assert [part.get_suptitle().split(":")[0] for part in figure.subfigs] == [NAME, "view_2"]


def test_the_report_is_one_inert_page_in_a_browser(tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    model, frame = hostile()
    model.report(frame, tmp_path / "report.html")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [browser, "--headless", "--no-sandbox", *offline, f"--user-data-dir={tmp_path}", "--dump-dom"]
    page = html.fromstring(
        subprocess.run([*command, tmp_path / "report.html"], capture_output=True, check=True).stdout
    )
    assert page.findtext(".//title").startswith("Model of 3 columns")
    assert not page.xpath("//script | //*[@src or @href]")
    assert page.findtext(".//h2").startswith(NAME)


def test_the_report_of_a_wide_and_long_table_stays_small():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 200)).astype(np.float32)
    model = mc.Model(
        [mc.View([mc.Cluster(range(200), c) for c in rng.normal(size=(20, 200))])], map(str, range(200))
    )
    text = model.report(X)
    assert len(text) < 300_000
    assert "Not shown: 8 smaller clusters" in text
    assert "a sample of 20,000" in text
