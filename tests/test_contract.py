"""What every estimator, present and future, must do."""

import pickle
import unittest
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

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


@every_method
def test_finds_clusters_with_no_arguments_and_obeys_the_law(name):
    method = fitted(name)
    assert method.model_.clusters
    assert method.model_.columns == ("x0", "x1", "x2", "x3", "x4", "x5")
    assert [c.size for c in method.model_.clusters] == [len(c.rows) for c in method.assignment_.clusters]
    assert_law(method, planted())
    assert len(str(method.model_).splitlines()) < 100


@every_method
def test_survives_pickling(name):
    method = fitted(name)
    copy = pickle.loads(pickle.dumps(method))
    assert (copy.model_, copy.assignment_) == (method.model_, method.assignment_)
    np.testing.assert_array_equal(copy.predict(planted()), method.predict(planted()))


@every_method
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_thread_count_changes_no_bit(name, n_jobs):
    method = build(name, 6, n_jobs=n_jobs).fit(planted())
    assert (method.model_, method.assignment_) == (fitted(name).model_, fitted(name).assignment_)


@every_method
@pytest.mark.parametrize("scale", [None, "standard"])
def test_takes_a_frame_with_gaps_and_text(name, scale):
    rng = np.random.default_rng(1)
    X = planted()[:300].copy()
    X[rng.random(X.shape) < 0.02] = np.nan
    frame = pd.DataFrame(X, columns=["a", "b <&>", "c", "d", "e", "f"])
    frame.insert(2, "colour", rng.choice(["red", "green", None], 300, p=[0.6, 0.38, 0.02]))
    frame.iloc[7] = None
    frame = frame.assign(id=[f"C{row}" for row in range(300)], same=1.0, nothing=np.nan)
    method = build(name, 10, scale=scale).fit(frame)
    assert method.model_.columns == tuple(frame.columns)
    assert not {"id", "same", "nothing"} & set(method.model_.required_columns)
    assert (method.assignment_.labels[7] == -1).all()
    assert_law(method, frame[frame.columns[::-1]])


DEGENERATE = {
    "one row": [[1.0, 2.0, 3.0, 4.0]],
    "two rows": [[1.0, 2.0, 3.0, 4.0], [2.0, 0.0, 1.0, 8.0]],
    "all duplicates": np.ones((50, 4)),
    "two distinct rows": np.repeat([[0.0, 0.0, 0.0, 0.0], [1.0, 2.0, 3.0, 4.0]], 30, axis=0),
    "constant columns": np.c_[planted()[:100, :1], np.ones((100, 2)), planted()[:100, 1:2]],
    "large offset": 1.7e9 + planted()[:200, :4],
    "huge": 1e300 * planted()[:100, :4],
}


@every_method
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_tables_give_a_lawful_model_or_a_clear_error(name, case):
    X = np.array(DEGENERATE[case])
    method = build(name, 4)
    try:
        method.fit(X)
    except ValueError as error:
        # An error must name a setting to change, and is no answer to an ordinary table.
        assert case not in ("constant columns", "large offset")
        assert any(setting in str(error) for setting in method.get_params()), error
    else:
        assert_law(method, X)


@every_method
def test_passes_the_checks_of_scikit_learn(name):
    method = METHODS[name]()
    if "sources" in method.get_params():
        method.set_params(sources=2)
    failed = {}
    for instance, check in estimator_checks_generator(method):
        try:
            check(instance)
        except unittest.SkipTest:
            continue
        except Exception as error:
            failed[check.func.__name__] = error
    assert failed.keys() == method._failed_checks.keys(), failed


@every_method
def test_a_parameter_of_the_wrong_type_is_named(name):
    for parameter in METHODS[name]().get_params(deep=False):
        with pytest.raises((ValueError, TypeError), match=parameter):
            build(name, 6).set_params(**{parameter: 1j}).fit(planted()[:100], planted()[:100, 0] > 0.5)


@pytest.mark.parametrize(
    "name",
    ["CLIQUE", "MAFIA", "SCHISM", "MrCC", "DBSCAN", "SUBCLU", "DUSC", "INSCY", "FIRES", "PreDeCon", "FourC"],
)
def test_grid_and_density_methods_ignore_the_order_of_the_rows(name):
    order = np.random.default_rng(2).permutation(len(planted()))
    assert build(name, 6).fit(planted()[order]).assignment_ == fitted(name).assignment_.take(order)
