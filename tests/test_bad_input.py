"""Odd tables and extreme settings give every estimator a lawful model or a clear error."""

from typing import Any

import numpy as np
import pandas as pd
import pytest

from multiclust.estimator import Estimator
from multiclust.estimator.parameters import check_value, hints_of
from tests.methods import METHODS, assert_law, build, every_method, planted

X = planted()[:90, :4]
FRAME = pd.DataFrame(X, columns=list("abcd"))


def changed(table, cells, value):
    table = table.copy()
    table[cells] = value
    return table


#: Tables that every method must take.
ODD = {
    "constant columns": changed(X, np.s_[:, 1:3], 1),
    "a row of zeros": changed((X * 6).round(), 5, 0),
    "a missing row and column": changed(changed(X, 5, np.nan), np.s_[:, 1], np.nan),
    "large offset": 1.7e9 + X,
    "None and NA": FRAME.astype(object).mask(FRAME > 0.9, None).mask(FRAME < 0.05, pd.NA),
    "nullable and boolean": FRAME.convert_dtypes().mask(FRAME > 0.9).assign(c=FRAME.c > 0.5),
}
#: Tables that a method may refuse, if it names a setting to change.
DEGENERATE = {
    "one row": X[:1],
    "two rows": X[:2],
    "one column": X[:, :1],
    "nothing known": X * np.nan,
    "all duplicates": np.ones((50, 4)),
    "two distinct rows": X[np.arange(60) % 2],
    "last digits": 1e15 + (X * 3).round() / 8,
    "huge": 1e300 * X,
    "both ends of the floats": changed(changed(X, (3, 1), 1.7e308), (4, 1), -1.7e308),
    "tiny": 1e-300 * X,
}
#: Tables that every method must refuse, and a part of the message.
WRONG = {
    "0 sample": X[:0],
    "'a' is repeated": FRAME.set_axis(list("aabc"), axis=1),
    "'x1' holds infinity": changed(X, (3, 1), np.inf),
}


def assert_lawful_or_refused(method, table):
    try:
        method.fit(table)
    except ValueError as error:
        assert any(setting in str(error) for setting in method.get_params()), error
    else:
        assert_law(method, table)


@every_method
@pytest.mark.parametrize("case", ODD)
def test_odd_tables_give_a_lawful_model(name, case):
    assert_law(build(name, 4).fit(ODD[case]), ODD[case])


@every_method
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_tables_give_a_lawful_model_or_a_clear_error(name, case):
    assert_lawful_or_refused(build(name, DEGENERATE[case].shape[1]), DEGENERATE[case])


@every_method
def test_wrong_tables_are_refused(name):
    for message, table in WRONG.items():
        with pytest.raises(ValueError, match=message):
            build(name, 4).fit(table)


@every_method
def test_a_parameter_of_the_wrong_type_is_named(name):
    for parameter in METHODS[name]().get_params(deep=False):
        with pytest.raises((ValueError, TypeError), match=parameter):
            build(name, 4).set_params(**{parameter: 1j}).fit(X, X[:, 0] > 0.5)


def extreme_settings(name):
    """The least and the greatest values that the method's own annotations let through."""
    for parameter, hint in hints_of(METHODS[name]).items():
        if hint is Any or parameter in hints_of(Estimator) or parameter == "sources":
            continue
        for value in (0, 1, 1e-300, 1e300) if parameter == "max_iter" else (0, 1, 2**31 - 1, 1e-300, 1e300):
            try:
                check_value(parameter, hint, value)
            except ValueError:
                continue
            yield {parameter: value}


@every_method
def test_extreme_settings_give_a_lawful_model_or_a_clear_error(name):
    for setting in extreme_settings(name):
        print(setting)
        assert_lawful_or_refused(build(name, 4, **setting), X[:40])
