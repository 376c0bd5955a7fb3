"""The data sets beside the checkout, read in place."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(path):
    """A file or folder under ../shared/data; the test is skipped where there is none."""
    found = SHARED / "data" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/data/{path}")
    return found


def elki_table(name):
    """The numbers and the labels of one of ELKI's test files."""
    path = shared(f"elki/{name}")
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    rows = [line.split() for line in text.splitlines() if line.strip() and not line.startswith("#")]
    width = next(j for j, word in enumerate(rows[0]) if word[0] not in "+-.0123456789")
    labels = [
        " ".join(w for w in row[width:] if not (w.startswith("id") and w[2:].isdigit())) for row in rows
    ]
    return np.array([row[:width] for row in rows], float), np.array(labels)


def elki_golden(name):
    """A golden answer, and the table that it is for."""
    golden = json.loads(shared(f"elki/golden/{name}.json").read_text())
    return golden, elki_table(golden["data"])[0]


def pair_f_measure(true, found):
    """ELKI's pair-counting F1: with self-pairs, and noise as one ordinary cluster."""
    codes = [np.unique(labels, return_inverse=True)[1] for labels in (true, found)]
    table = np.zeros([c.max() + 1 for c in codes])
    np.add.at(table, tuple(codes), 1)
    return 2 * (table**2).sum() / ((table.sum(0) ** 2).sum() + (table.sum(1) ** 2).sum())
