"""The public data sets in ``../shared/data``, with their true clusterings."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from tests.shared import shared

MULTILABEL = ("fruit", "aloi_small", "stickfigures", "nrletters", "moons", "webkb")
SOURCES = {
    "mfeat": ("fou", "fac", "kar", "pix", "zer", "mor"),
    "nutrimouse": ("gene", "lipid"),
    "3sources": ("bbc", "guardian", "reuters"),
}


def _codes(labels: Any) -> Any:
    return np.array([pd.factorize(labels[column])[0] for column in labels]).T


@cache
def multilabel(name: str) -> tuple[Any, Any]:
    """A table with several labelings, and those as codes, rows by labelings."""
    frame = pd.read_csv(shared(f"multilabel/{name}.csv.gz"))
    truth = frame.filter(like="label_")
    return np.ascontiguousarray(frame.drop(columns=truth.columns), float), _codes(truth)


def multisource(name: str, only: Sequence[str] = ()) -> tuple[list[Any], Any]:
    """The sources of a data set, and its labelings as codes, rows by labelings."""
    parts = (*(only or SOURCES[name]), "labels")
    *sources, truth = (pd.read_csv(shared(f"multisource/{name}/{part}.csv.gz")) for part in parts)
    return [np.ascontiguousarray(source, float) for source in sources], _codes(truth)
