"""The example in Fig. 10 of Günnemann, Kremer and Seidl (2011), with its errata."""

import re
from math import nan

import numpy as np
import pytest

from multiclust import read_pmml
from tests.shared import shared

#: Age, salary, shoe size and weight; the distances to A, B, C and D; the label in each view.
SCORED = [
    ((58.5, 39848, 36, 80), (0.65, 38.1667, 2.75, 26.25), (0, 0)),
    ((58.6, 39800, 36, 80), (0.65, 38.2, 1.8, 25.3), (0, -1)),
    ((28, 39384, 27, 55), (16.75, 16.6667, 26.5, 3), (1, 1)),
    ((33, 39512, 20, 40), (27.75, 11.1333, 20, 3.5), (1, 1)),
    ((9, 38200, 20, 30), (32.75, 0.3333, 73, 43), (1, -1)),
    ((55, 42200, 30, 60), (12.75, 28.3333, 50, 73.5), (0, -1)),
    ((nan, 39320, 22, 33), (30.25, 2.15, 30, 0), (1, -1)),
    ((30, 39400, nan, nan), (nan, 20.7, 25, 1.5), (1, 1)),
    ((nan, nan, nan, nan), (nan, nan, nan, nan), (-1, -1)),
]


@pytest.fixture
def as_printed():
    """The figure, less the letters of the captions in its margin."""
    paper = shared("../papers/subspace-pmml.txt").read_text(encoding="utf-8")
    figure = re.search(r"<\?xml.*</PMML>", paper, re.DOTALL)[0]
    return "\n".join(line for line in figure.splitlines() if len(line.strip()) > 1)


@pytest.fixture
def figure(as_printed):
    return as_printed.replace("”", '"')


def test_the_figure_scores_as_worked_by_hand(figure):
    model = read_pmml(figure)
    rows, distances, labels = map(np.array, zip(*SCORED, strict=True))
    np.testing.assert_array_equal(model.labels(rows), labels)
    np.testing.assert_allclose(model.distances(rows), distances, atol=5e-5)
    assert [(view.name, view.assignment) for view in model.views] == [
        ("view 1", "best"),
        ("view 2", "region"),
    ]
    assert model.clusters[1].dims == ("age", "shoesize", "weight")
    assert read_pmml(model.to_pmml()) == model


def test_its_curly_quotes_are_named(as_printed):
    with pytest.raises(ValueError, match="<SubspaceComparisonMeasure> has curly quotes"):
        read_pmml(as_printed)


def test_a_centre_without_deviations_has_no_limit(figure):
    model = read_pmml(figure.replace('<Array n="4" type="real">3 4 0 0</Array>', "", 1))
    assert model.clusters[3].deviations.tolist() == [[np.inf, np.inf], [3, 4]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('numberOfViews="2"', 'numberOfViews="3"', 'says numberOfViews="3", but holds 2'),
        ('numberOfCluster="2"', 'numberOfCluster="1"', "<SubspaceView> says numberOfCluster"),
        ('numberOfCenters="2"', 'numberOfCenters="99999999999999"', "<SubspaceCluster> says numberOfCenters"),
        ('n="4" type="real"', 'n="4000000000000" type="real"', "<Array> says n="),
        ('n="4" type="real">9.3 0', 'type="real">9.3', "holds 3 numbers, where 4 are needed"),
        ("0 0 1 1", "0 2 1 1", "a 0 or a 1"),
        ("0 0 1 1", "0 0 0 0", "at least one 1"),
        ("35.1", "35,1", '"35,1" in place of a number'),
        ("35.1", "NaN", "must be finite"),
        ('<Array n="4" type="real">0 0 35.1 80.4</Array>', "", "one or two Arrays"),
        ('"region"', '"nearest"', "assignmentMethod='nearest'"),
    ],
)
def test_damage_is_refused(figure, old, new, message):
    with pytest.raises(ValueError, match=rf"line \d+: .*{message}"):
        read_pmml(figure.replace(old, new, 1))
