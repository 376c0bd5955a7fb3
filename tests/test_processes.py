"""Ctrl-C, fork, Python threads and import cost."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import multiclust as mc

SETUP = """
import os, signal, sys, threading
import numpy as np, multiclust as mc
rng = np.random.default_rng(0)
X = rng.normal(size=(400_000, 8))
clusters = [mc.Cluster(range(8), center) for center in rng.normal(size=(16, 8))]
model = mc.Model([mc.View(clusters)], list("abcdefgh"))
"""

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def run(script):
    done = subprocess.run([sys.executable, "-c", SETUP + script], capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@needs_posix
def test_ctrl_c_stops_hours_of_scoring_and_the_next_call_works():
    # The timer's thread runs only if the GIL is released.
    script = """
slow = mc.Model([mc.View([mc.Cluster(range(8), X[:100_000])])], model.columns, mc.Measure("minkowski", p=2.5))
slow.labels(X[:0])
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    slow.labels(X)
except KeyboardInterrupt:
    print(model.labels(X).shape)
"""
    assert run(script) == "(400000, 1)"


@needs_posix
def test_a_forked_child_scores_after_its_parent_did():
    script = """
expected = model.labels(X)
if (child := os.fork()) == 0:
    os._exit(0 if (model.labels(X) == expected).all() else 1)
print(os.waitpid(child, 0)[1])
"""
    assert run(script) == "0"


def test_scoring_imports_nothing_heavy():
    script = (
        "model.labels(X); print({'sklearn', 'matplotlib', 'scipy', 'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert run(script) == "set()"


def test_many_threads_share_one_model():
    rng = np.random.default_rng(0)
    centers, batches = rng.normal(size=(6, 3)), rng.normal(size=(16, 5000, 3))
    model = mc.Model([mc.View([mc.Cluster(range(3), center) for center in centers])], list("abc"))
    with ThreadPoolExecutor(8) as pool:
        labels = np.array(list(pool.map(model.labels, batches)))
    np.testing.assert_array_equal(
        labels[..., 0], ((batches[:, :, None] - centers) ** 2).sum(axis=3).argmin(axis=2)
    )
