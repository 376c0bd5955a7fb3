"""Thread counts and progress bars for calls into the core."""

import numbers
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from multiclust import _core


@contextmanager
def running(n_jobs: int | None = None, progress: str | None = None) -> Iterator[None]:
    """Apply a thread count, and a progress bar with this title, to core calls in this thread.

    A negative ``n_jobs`` counts back from all allowed cores, as in scikit-learn. ``None`` keeps
    the enclosing setting.
    """
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}")
    threads, report = previous = _core.configure(None, None)
    with ExitStack() as stack:
        stack.callback(_core.configure, *previous)
        if n_jobs is not None:
            threads = (
                min(int(n_jobs), 256) if n_jobs > 0 else max(1, _core.allowed_threads() + 1 + int(n_jobs))
            )
        if progress is not None:
            from tqdm.auto import tqdm

            bar = stack.enter_context(tqdm(desc=progress, leave=False, delay=0.5, unit="", unit_scale=True))

            def advance(done: int, total: int) -> None:
                bar.total = total or None
                bar.update(done - bar.n)
                if bar.format_dict["elapsed"] > bar.delay:
                    bar.refresh()

            report = advance
        _core.configure(threads, report)
        yield
