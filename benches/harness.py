"""Times one job in the product and in its peers, and prints the comparison."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Timed(NamedTuple):
    """What a peer in another process returns: its own clock leaves out start-up and parsing."""

    seconds: float
    result: Any = None
    megabytes: float | None = None


class Unavailable(Exception):
    """A peer is not installed. The message says how to get it."""


@dataclass
class Case:
    """One job. Every side is a function of no arguments that does all of it."""

    name: str
    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    #: The least ratio of each peer's time to ours that we aim for.
    goal: float | None = None
    #: Describes the quality of any side's result.
    quality: Callable[[Any], str] | None = None


def _status(key: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1000


def _once(work: Callable[[], Any]) -> Timed:
    start = time.perf_counter()
    result = work()
    return result if isinstance(result, Timed) else Timed(time.perf_counter() - start, result)


def measure(work: Callable[[], Any], budget: float) -> Timed:
    """The median time of as many runs as the budget allows, and the first run's extra memory."""
    time.sleep(budget / 4)  # lets the previous side's threads stop spinning
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = _status("VmRSS"), time.perf_counter()
    first = _once(work)
    megabytes = first.megabytes or _status("VmHWM") - before
    times = []
    while time.perf_counter() - start < budget or (not times and first.seconds < 2 * budget):
        times.append(_once(work).seconds)
    return Timed(statistics.median(times or [first.seconds]), first.result, megabytes)


def duration(seconds: float, digits: int = 3) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.{digits}g}'):g} {unit}"


def report(case: Case, budget: float) -> None:
    """Run every side of a case, and print a line for each."""
    print(case.name)
    ours = None
    for side, work in {"multiclust": case.ours, **case.peers}.items():
        try:
            timed = measure(work, budget)
        except (Unavailable, ModuleNotFoundError) as error:
            print(f"  {side:<22} skipped: {error}")
            continue
        ratio = f"{timed.seconds / ours:,.2f}x" if ours else ""
        if ours and case.goal:
            ratio += f" (goal {case.goal:.3g}x{'' if timed.seconds / ours >= case.goal else ', MISSED'})"
        ours = ours or timed.seconds
        quality = case.quality(timed.result) if case.quality and timed.result is not None else ""
        print(
            f"  {side:<22}{duration(timed.seconds):>10}{timed.megabytes:>7.0f} MB  {ratio:<30} {quality}",
            flush=True,
        )
