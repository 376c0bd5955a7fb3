"""Which tables pass as counts."""

import numpy as np
import pytest

from multiclust.estimator.counts import like_counts

RNG = np.random.default_rng(0)
WORDS = RNG.poisson(0.2, (200, 40))
INDICATORS = np.eye(30)[RNG.integers(30, size=200)]
COUNTS = {
    "words": WORDS,
    "weights": WORDS * RNG.random(40),
    "words and a stop word": np.c_[WORDS, 1 + RNG.poisson(2, 200)],
    "presence": WORDS > 0,
    "long documents": RNG.poisson(RNG.exponential(8, (200, 1)), (200, 12)),
}
OTHERS = {
    "few columns": WORDS[:, :5],
    "negative": WORDS - np.eye(200, 40),
    "even bits": RNG.integers(2, size=(200, 40)),
    "ratings": RNG.integers(5, size=(200, 40)),
    "indicators beside an age": np.c_[INDICATORS, RNG.integers(18, 80, 200)],
    "measurements": RNG.exponential(size=(200, 40)),
    "rare purchases beside an income": np.c_[WORDS, RNG.integers(20_000, 90_000, 200)],
    "rare events beside measurements": np.c_[WORDS, RNG.uniform(20, 80, (200, 3))],
    "no rows": WORDS[:0],
}


@pytest.mark.parametrize("name", COUNTS | OTHERS)
def test_counts_are_told_from_other_tables(name):
    assert like_counts((COUNTS | OTHERS)[name].astype(float)) == (name in COUNTS)
