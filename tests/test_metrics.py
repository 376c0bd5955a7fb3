import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multiclust import Assignment, metrics
from tests import opensubspace
from tests.reference.measures import measures

HIDDEN = [([0, 1, 2, 3], [0, 1]), ([4, 5, 6, 7], [1, 2])]
FOUND = [([0, 1, 2], [0, 1]), ([3, 4, 5], [1, 2]), ([5, 6], [2])]


def repeated(clusters, times):
    pairs = [([row + 8 * copy for row in rows for copy in range(times)], dims) for rows, dims in clusters]
    return Assignment.from_clusters(pairs, 8 * times)


def test_the_worked_example():
    true, found = repeated(HIDDEN, 10), repeated(FOUND, 10)
    expected = {
        "e4sc": 640 / 973,
        "f1": 45 / 56,
        "f1_recall": 16 / 21,
        "f1_precision": 44 / 63,
        "accuracy": 7 / 8,
        "coverage": 7 / 8,
        "ce": 4 / 9,
        "rnia": 1 / 3,
        "entropy": 3 / 8 * (math.log2(3) - 2 / 3),
    }
    assert metrics.evaluate(true, found) == pytest.approx(expected)
    assert {name: getattr(metrics, name)(true, found) for name in expected} == pytest.approx(expected)


def clusterings(least):
    rows = st.sets(st.integers(0, 69), min_size=1, max_size=40)
    return st.lists(st.tuples(rows, st.sets(st.integers(0, 3), min_size=1)), min_size=least, max_size=6)


@given(clusterings(1), clusterings(0), st.sampled_from([70, 300, 50_000]))
def test_equal_the_definitions_on_bitsets_and_lists(true, found, n_rows):
    sides = [Assignment.from_clusters(side, n_rows) for side in (true, found)]
    for name, value in measures(true, found).items():
        assert getattr(metrics, name)(*sides) == pytest.approx(value), name


def test_labels_compare_rows_alone_and_noise_is_no_cluster():
    found = Assignment.from_clusters([([0, 1], [3]), ([2, 3], [1, 2])], 5)
    assert metrics.e4sc(["a", "a", "b", "b", None], found) == 1
    assert metrics.ce([7, 7, 2, 2, -1], [0, 0, 1, 1, 1]) == pytest.approx(1 / 5)


def test_a_perfect_result_of_several_views_is_perfect():
    labels = np.random.default_rng(0).integers(3, size=(300, 2))
    scores = metrics.evaluate(labels, labels[:, ::-1])
    assert scores == pytest.approx(dict.fromkeys(scores, 1) | {"ce": 0, "rnia": 0, "entropy": 0})


def test_an_empty_result_scores_worst():
    scores = metrics.evaluate([0] * 30 + [1] * 10, [-1] * 40)
    assert math.isnan(scores.pop("entropy"))
    assert scores == dict.fromkeys(scores, 0) | {"ce": 1, "rnia": 1, "accuracy": 0.75}


def test_many_clusters_need_no_square_table():
    rows = np.arange(60_000)
    assert metrics.ce(rows // 2, rows // 3) == pytest.approx(1 / 3)


@pytest.mark.parametrize("measure", [metrics.e4sc, metrics.entropy, metrics.accuracy])
def test_refuses_what_cannot_be_compared(measure):
    with pytest.raises(ValueError, match="no cluster"):
        measure([-1, -1], [0, 0])
    with pytest.raises(ValueError, match="2 rows, but the result has 3"):
        measure([0, 1], [0, 0, 1])


def test_reads_the_benchmark_truth():
    X, true = opensubspace.load("D05")
    assert (X.shape, len(true.clusters), true.clusters[0].dims) == ((1595, 5), 10, (0, 1, 4))
    assert np.bincount(true.membership.sum(axis=1).clip(max=2)).tolist() == [134, 1096, 365]


def test_reads_clusters_of_one_row(tmp_path):
    (tmp_path / "t.true").write_text("title\n1 0 1 1 0\n\n0 1 0 2 1 2\n")
    expected = Assignment.from_clusters([([0], [0, 2]), ([1, 2], [1])], 3)
    assert metrics.read_truth(tmp_path / "t.true", 3) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\n", "no cluster"),
        ("title\n1 0 2 3 x", "line 2: expected only whole"),
        ("title\n1 0 2 3 4\n1 0 3 3 4", "line 3: expected a 0 or 1"),
        ("title\n1 0 2 3 9", "row 9 is not among"),
    ],
)
def test_names_the_fault_in_a_truth_file(tmp_path, text, message):
    (tmp_path / "t.true").write_text(text)
    with pytest.raises(ValueError, match=message):
        metrics.read_truth(tmp_path / "t.true", 5)


def test_accuracy_on_many_disjoint_clusters_is_by_majority():
    rows = np.arange(9000)
    assert metrics.accuracy(rows // 3, rows // 3) == 1
    assert metrics.accuracy(rows // 30 * 2 + (rows % 3 == 0), rows // 30) == pytest.approx(2 / 3)
