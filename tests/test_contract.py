"""What every estimator, present and future, must do."""

import pickle
import unittest

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from tests.methods import METHODS, assert_law, build, every_method, fitted, planted

#: The methods that make no random choice.
ORDERLESS = (
    *("CLIQUE", "MAFIA", "SCHISM", "ENCLUS", "P3C", "MrCC", "DBSCAN", "SUBCLU", "DUSC", "INSCY", "RIS"),
    *("FIRES", "PreDeCon", "FourC", "RESCU", "OSCLU", "ASCLU", "MultiViewDBSCAN"),
)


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


@pytest.mark.parametrize("name", ORDERLESS)
def test_deterministic_methods_ignore_the_order_of_the_rows(name):
    order = np.random.default_rng(2).permutation(len(planted()))
    assert build(name, 6).fit(planted()[order]).assignment_ == fitted(name).assignment_.take(order)
