"""Makes NumPy's and SciPy's linear algebra give the same bits on any number of cores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits: list[Any] = []


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _hand_over() -> None:
    """Let any thread change the limit next: threadpoolctl reserves that until a ``with`` block ends."""
    with _blas().limit():
        pass


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread while any fit runs: its sums depend on its thread count."""
    with _lock:
        _limits.append(_limits[0] if _limits else _blas().limit(limits=1))
        _hand_over()
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()
                _hand_over()
