"""Runs one fit of any method in a process of its own, so that it can be given up on.

Set ``OPENBLAS_NUM_THREADS=1``. A fit keeps BLAS to one thread anyway, but in a forked process
OpenBLAS starts its threads anew, and they spin for a tenth of a second.
"""

import multiprocessing
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from benches.harness import measure
from multiclust.methods import all_methods

METHODS = all_methods()
METHODS["KMeans"](1).fit([[0.0], [1.0]])  # a process's first fit loads what all later ones share


class Trial(NamedTuple):
    seconds: float = float("nan")
    megabytes: float = float("nan")
    score: Any = None
    #: Why there is no result: "too slow", or "refused: " and the message.
    failure: str = ""


def kind_of(name: str) -> str:
    """What a method takes and gives: "subspace", "given", "several", "sources" or "ensemble"."""
    method = METHODS[name]
    family = method.__module__.split(".")[1]
    if family == "alternative":
        return "given" if method._takes_given else "several"
    if family == "multisource":
        return "sources" if "sources" in method().get_params() else "ensemble"
    return "subspace"


def trial(fit: Callable[[], Any], score: Callable[[Any], Any], limit: float, budget: float = 0.05) -> Trial:
    """Time a fit and score its assignment; a fit that takes longer than the limit is stopped."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        warnings.simplefilter("ignore", UserWarning)
        try:
            timed = measure(fit, budget)
        except ValueError as error:
            sender.send(Trial(failure=f"refused: {error}"))
        else:
            sender.send(Trial(timed.seconds, timed.megabytes))
            sender.send(score(timed.result.assignment_))

    child = context.Process(target=work)
    child.start()
    sender.close()
    try:
        if not receiver.poll(limit):
            return Trial(failure="too slow")
        result: Trial = receiver.recv()
        return result if result.failure else result._replace(score=receiver.recv())
    except EOFError:
        return Trial(failure="crashed")
    finally:
        child.kill()
        child.join()
