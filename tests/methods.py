"""Every estimator, a table for it, and the law that its result must obey."""

from functools import cache

import numpy as np
import pytest

import multiclust as mc
from multiclust.methods import all_methods

METHODS = all_methods()
every_method = pytest.mark.parametrize("name", METHODS)

#: No small model is exact for these: they promise 99% agreement instead of the law.
APPROXIMATE = {
    *("COALA", "ConditionalBottleneck", "CondEns", "NACI", "MinCEntropy", "MultipleSpectral"),
    *("TwoViewSpectral", "RandomWalkSpectral", "MappingConsensus"),
    *("RandomProjectionEnsemble", "WeightedEnsemble"),
}


def build(name, n_columns, **options):
    """The method with no arguments, but for the column groups that several sources need."""
    method = METHODS[name](**options)
    if "sources" in method.get_params():
        method.set_params(sources=[part.tolist() for part in np.array_split(np.arange(n_columns), 2)])
    return method


@cache
def planted():
    """Three clusters, each tight in three of six columns, and noise."""
    rng = np.random.default_rng(0)
    X = rng.random((600, 6))
    for cluster, dims in enumerate([[0, 1, 2], [2, 3, 4], [0, 4, 5]]):
        X[cluster * 180 : cluster * 180 + 180, dims] = rng.normal(0.2 + 0.3 * cluster, 0.015, (180, 3))
    return rng.permutation(X)


@cache
def fitted(name):
    return build(name, 6).fit(planted())


def assert_law(method, X):
    for model in (method.model_, mc.read_pmml(method.model_.to_pmml())):
        assert model == method.model_
        if type(method).__name__ in APPROXIMATE:
            agreement = (model.labels(X) == method.assignment_.labels).all(axis=1).mean()
            assert agreement == method.agreement_ == model.info["agreement"] >= 0.99
        else:
            assert model.assign(X) == method.assignment_
            assert method.agreement_ == 1.0
    np.testing.assert_array_equal(method.labels_, method.assignment_.labels[:, 0])
