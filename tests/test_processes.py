"""Ctrl-C, fork, spawn, Python threads and import cost."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import multiclust as mc
from tests.methods import METHODS, build, every_method, fitted, planted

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


@needs_posix
@every_method
def test_after_ctrl_c_in_a_fit_the_next_fit_works(name):
    method, expected, long = build(name, 6), fitted(name), np.random.default_rng(0).random((100_000, 6))
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.03)
            while True:
                method.fit(long)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert method.fit(planted()).assignment_ == expected.assignment_


def fit_anew(name):
    return build(name, 6).fit(planted()).model_


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_other_processes_fit_the_same_models(start):
    if start not in multiprocessing.get_all_start_methods():
        pytest.skip(f"needs {start}")
    expected = [fitted(name).model_ for name in METHODS]
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        assert list(pool.map(fit_anew, METHODS)) == expected


def test_threads_that_fit_at_once_get_the_same_models():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fit_anew, METHODS)) == [fitted(name).model_ for name in METHODS]
