"""print(model) and the notebook form."""

import numpy as np
from hypothesis import given
from lxml import html

import multiclust as mc
from multiclust.model import (
    Apply,
    Constant,
    Derived,
    Discretize,
    Input,
    Interval,
    MapValues,
    NormContinuous,
    Ref,
)
from tests import strategies


def test_bounds_are_in_the_names_and_units_of_the_user():
    derived = [
        Derived("z", Apply("/", [Apply("-", [Ref("age"), Constant(40)]), Constant(10)])),
        Derived(
            "bin", Discretize("z", [(Interval(-2, -1), 0), (Interval(-1, 0.5), 1), (Interval(0.5, 2), 2)])
        ),
        Derived("pay", NormContinuous("salary", [39000, 39800, 41000], [0, 50, 100])),
        Derived("code", MapValues(["city"], [(["Oslo"], 0), (["Lima"], 1)])),
    ]
    box = mc.Cluster(["bin", "pay", "code"], [0.5, 50, 1], [0.5, 25, 0], size=1200)
    views = [mc.View([box], "region"), mc.View([mc.Cluster(["z"], [1.5], name="old")], name="life")]
    model = mc.Model(
        views, ["age", "salary", Input("city", "string")], derived=derived, info={"n_rows": 4800}
    )
    assert str(model).splitlines() == [
        "Model of 4,800 rows by 3 columns: 2 views, 2 clusters",
        "",
        "view_1: 1 cluster, regions",
        "  label   rows  share  where",
        "      0  1,200  25.0%  20 <= age < 45, 39,400 <= salary <= 40,400, city is Lima",
        "",
        "life: 1 cluster, nearest centre",
        "  label  name  where",
        "      0   old  age ~ 55",
    ]


def test_small_differences_on_a_large_offset_stay_visible():
    ball = mc.Cluster(["t"], [1.7e9 + 0.5], radii=0.25)
    assert "1,700,000,000.25 <= t <= 1,700,000,000.75" in str(
        mc.Model([mc.View([ball], "region")], ["t"], "euclidean")
    )


def test_a_large_model_stays_short():
    clusters = [mc.Cluster(range(300), center) for center in np.random.default_rng(0).random((40, 300))]
    lines = str(mc.Model([mc.View(clusters)] * 20, [f"column {j}" for j in range(300)])).splitlines()
    assert len(lines) < 100
    assert max(map(len, lines)) < 200
    assert {"  and 34 more clusters", "and 12 more views"} <= set(lines)


def test_names_stay_text():
    name = "<script>x</script>\x1b[2J"
    model = mc.Model(
        [mc.View([mc.Cluster([name], [1], name=name)], name=name)], [name], info={"notes": [name]}
    )
    page = html.fromstring(model._repr_html_())
    assert not page.xpath("//script")
    assert page.text_content().count("<script>") == 4
    assert "\x1b" not in str(model)


@given(strategies.models())
def test_any_model_prints(model):
    assert all(view.name in str(model) for view in model.views if view.clusters)


def test_the_columns_of_a_wide_cluster_are_all_counted():
    names = [f"c{j}" for j in range(300)]
    line = str(mc.Model([mc.View([mc.Cluster(names, range(300))])], names)).splitlines()[-1]
    assert line.endswith(f" and {300 - line.count('~')} more")
