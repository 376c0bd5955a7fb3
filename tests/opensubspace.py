"""The OpenSubspace benchmark sets beside the checkout."""

import gzip

import numpy as np

from multiclust.metrics import read_truth
from tests.shared import shared

SYNTHETIC = (
    *("D05", "D10", "D15", "D20", "D25", "D50", "D75"),
    *("S1500", "S2500", "S3500", "S4500", "S5500"),
    *("N10", "N30", "N50", "N70"),
)
REAL = ("breast", "diabetes", "glass", "liver", "pendigits", "shape", "vowel")


def load(name):
    """A set's values, without the class column, and its true clusters as an Assignment."""
    (path,) = shared("opensubspace").glob(f"*/{name}.arff*")
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    rows = text[text.lower().index("@data") :].splitlines()[1:]
    X = np.ascontiguousarray(np.loadtxt(rows, delimiter=",", comments="%")[:, :-1])
    return X, read_truth(path.with_name(f"{name}.true"), len(X))
