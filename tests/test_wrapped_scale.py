"""The outer method's scale holds for the clusterer that it wraps."""

import pytest

from multiclust.subspace import FIRES, RESCU
from tests.methods import planted


@pytest.mark.parametrize(
    ("outer", "inner", "scaled"), [(None, None, True), ("none", None, False), ("none", "standard", True)]
)
def test_scale_none_reaches_a_clusterer_that_has_no_scale_of_its_own(outer, inner, scaled):
    X = planted() * [1, 1, 1, 1, 1, 1000]
    method = RESCU(candidates=FIRES(scale=inner), scale=outer).fit(X)
    assert method.model_.clusters
    assert ("(scaled)" in method.model_.to_pmml()) == scaled
    assert method.candidates.scale == inner
