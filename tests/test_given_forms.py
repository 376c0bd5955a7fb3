"""The forms that a known clustering may take."""

import numpy as np
import pytest

from multiclust import Assignment
from multiclust.alternative import CondEns


def test_given_labels_of_minus_and_plus_one_are_two_classes():
    X = np.random.default_rng(0).normal(size=(100, 3))
    flags = X[:, 0] > 0
    assert CondEns().fit(X, 2 * flags - 1).assignment_ == CondEns().fit(X, flags).assignment_
    assert len(Assignment.from_labels(2 * flags - 1).clusters) == 1


def test_a_given_column_is_named_and_left_out():
    X = np.random.default_rng(0).normal(size=(100, 2))
    table = {"a": X[:, 0], "b": X[:, 1], "known": np.where(X[:, 0] > 0, "yes", "no")}
    expected = CondEns(ignore=["known"]).fit(table, table["known"])
    assert CondEns().fit(table, "known").assignment_ == expected.assignment_
    with pytest.raises(ValueError, match="there is no column 'other'"):
        CondEns().fit(table, "other")
