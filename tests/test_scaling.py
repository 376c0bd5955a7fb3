"""The scales and the filling of gaps that every estimator offers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multiclust._frame import as_frame
from multiclust.centers import KMeans


def prepared(X, scale):
    return KMeans(scale=scale, missing=[])._features(as_frame(X)).matrix()


@given(st.integers(0, 2**32), st.integers(3, 700), st.integers(1, 21), st.sampled_from("CF"))
def test_scales_agree_with_numpy(seed, n_rows, width, order):
    rng = np.random.default_rng(seed)
    X = np.array(rng.lognormal(size=(n_rows, width)) + rng.choice([0, 1e6], width), order=order)
    X[3:, 1:][rng.random(X[3:, 1:].shape) < 0.1] = np.nan
    filled = np.where(np.isnan(X), np.nanquantile(X, 0.5, axis=0, method="lower"), X)
    low, middle, high = np.nanquantile(X, [0.25, 0.5, 0.75], axis=0)
    for scale, (shift, spread) in {
        "standard": (np.nanmean(X, axis=0), np.nanstd(X, axis=0)),
        "minmax": (np.nanmin(X, axis=0), np.nanmax(X, axis=0) - np.nanmin(X, axis=0)),
        "robust": (middle, high - low),
    }.items():
        np.testing.assert_allclose(prepared(X, scale), (filled - shift) / spread, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", "rank"])
@pytest.mark.parametrize("power", [-1000, 1023])
def test_a_scale_undoes_any_unit(scale, power):
    X = np.random.default_rng(0).uniform(-1.9, 1.9, (300, 5))
    np.testing.assert_allclose(prepared(X * 2.0**power, scale), prepared(X, scale), atol=1e-12)
