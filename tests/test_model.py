"""Building models and assignments by hand."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import multiclust as mc
from multiclust.model import Constant, Derived, Field, Input, Ref
from tests import strategies


def one_view(*clusters, **options):
    return mc.Model([mc.View(clusters)], ["a", "b"], **options)


@given(strategies.models())
def test_a_model_survives_pickling_and_replacing(model):
    assert pickle.loads(pickle.dumps(model)) == model == dataclasses.replace(model)


def test_a_model_is_immutable_and_keeps_no_array_of_the_caller():
    center = np.array([1.0, 2.0])
    model = one_view(mc.Cluster(["b", "a"], center), info={"method": "by hand"})
    center[0] = 9
    cluster = model.clusters[0]
    assert (cluster.dims, cluster.centers.tolist(), cluster.name, cluster.id) == (
        ("a", "b"),
        [[2, 1]],
        "cluster_0",
        "1",
    )
    with pytest.raises(ValueError, match="read-only"):
        cluster.centers[0, 0] = 0
    with pytest.raises(AttributeError):
        model.views = ()
    with pytest.raises(TypeError, match="immutable"):
        model.info["method"] = "other"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: mc.Cluster([], []), "one or more distinct dims"),
        (lambda: mc.Cluster(["a"], [1, 2]), "shape"),
        (lambda: mc.Cluster(["a"], [np.nan]), "finite"),
        (lambda: mc.Cluster(["a"], [1], [[1], [2]]), "deviations must have shape"),
        (lambda: mc.Cluster(["a"], [1], radii=np.nan), "NaN"),
        (lambda: mc.View([], "region", bounded="any"), "bounded"),
        (lambda: mc.Measure("minkowski"), "positive finite p"),
        (lambda: mc.Measure("cosine"), "must be one of"),
        (lambda: Field("a", compare="gaussSim"), "scale"),
        (lambda: one_view(mc.Cluster(["z"], [1])), "'z' is not among"),
        (lambda: one_view(mc.Cluster([2], [1])), "neither a name nor a position"),
        (lambda: one_view(mc.Cluster(["a"], [2]), measure="jaccard"), "0 and 1"),
        (lambda: one_view(derived=[Derived("a", Constant(0))]), "'a' is repeated"),
        (lambda: one_view(derived=[Derived("c", Ref("d")), Derived("d", Ref("c"))]), "cycle"),
        (lambda: mc.Model([mc.View([mc.Cluster(["a"], [1])])], [Input("a", "string")]), "is text"),
    ],
)
def test_a_model_is_checked_when_built(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_no_cluster_is_one_empty_view():
    model = mc.Model([], ["a"])
    assert [(view.name, view.clusters) for view in model.views] == [("view_1", ())]
    assert model.labels([[1.0], [2.0]]).tolist() == [[-1], [-1]]


def test_a_cluster_has_its_declared_columns_or_those_that_it_depends_on():
    derived = [Derived("copy", Ref("b"))]
    model = one_view(
        mc.Cluster(["copy"], [0]), mc.Cluster(["a", "b"], [5, 5], columns=["a"]), derived=derived
    )
    found = model.assign([[0, 0], [5, 5], [1, 1]]).clusters
    assert [(c.view, c.dims, c.columns, c.rows.tolist()) for c in found] == [
        ("view_1", (1,), ("b",), [0, 2]),
        ("view_1", (0,), ("a",), [1]),
    ]


def test_labels_of_any_type_make_an_assignment():
    frame = pd.DataFrame({"kind": ["y", "x", None, "y"], "size": [7, -1, 3, 3]})
    assignment = mc.Assignment.from_labels(frame)
    assert assignment.to_frame().to_dict("list") == {"kind": [1, 0, -1, 1], "size": [1, -1, 0, 0]}
    assert [c.name for c in assignment.clusters] == ["x", "y", "3", "7"]
    assert assignment == mc.Assignment.from_labels(assignment.labels)
    assert mc.Assignment.from_labels([0.0, np.nan, 2.0]) == mc.Assignment.from_labels(["a", "", "b"])
    assert mc.Assignment.from_labels(["a", -1, "b"]).labels.ravel().tolist() == [0, -1, 1]


def test_assignments_are_equal_by_rows_and_dims():
    def build(rows, dims):
        return mc.Assignment.from_clusters([(range(0, 500, 2), [1, 0]), (rows, dims)], 500)

    assignment = build([3, 2], [4])
    assert assignment == build(np.isin(np.arange(500), [2, 3]), [4]) == pickle.loads(pickle.dumps(assignment))
    assert assignment != build([2], [4])
    assert assignment != build([2, 3], [5])
    assert assignment.labels[:5, 0].tolist() == [0, -1, 0, 1, 0]
    assert assignment.take([3, 2]).membership.toarray().tolist() == [[False, True], [True, True]]
    with pytest.raises(ValueError, match="row 500 is not among"):
        build([500], [0])
