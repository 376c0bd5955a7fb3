"""Assembles the core's program from its primitive operations (``src/model/ops.rs``)."""

import bisect
import math
from array import array
from collections.abc import Iterable, Sequence

from multiclust._core import INVALID

#: The first number inside a range, and the first beyond it (NaN if there is none).
Span = tuple[float, float]


def point(number: float) -> Span:
    """The range that holds one number."""
    return number, math.nextafter(number, math.inf) if number < math.inf else math.nan


class Steps:
    """A growing program. Each method returns the step that holds its result; repeats are shared."""

    def __init__(self) -> None:
        self.steps: list[tuple[str, Sequence[int], Sequence[float]]] = []
        self._known: dict[tuple[str, tuple[int, ...], bytes], int] = {}

    def add(self, name: str, *args: int, numbers: Sequence[float] = ()) -> int:
        step = self._known.setdefault((name, args, array("d", numbers).tobytes()), len(self.steps))
        return step if step < len(self.steps) else self.append(name, args, numbers)

    def append(self, name: str, args: tuple[int, ...], numbers: Sequence[float]) -> int:
        """Add a step that cannot be a repeat."""
        self.steps.append((name, args, tuple(numbers)))
        return len(self.steps) - 1

    def origins(self, step: int) -> set[int]:
        """The columns whose cells the step may pass on unchanged."""
        columns, seen, pending = set(), set(), [step]
        while pending:
            if (step := pending.pop()) not in seen:
                seen.add(step)
                name, args, numbers = self.steps[step]
                if name == "load":
                    columns.add(int(numbers[0]))
                elif name in ("if", "onMissing", "onInvalid"):
                    pending += args[-2:]
        return columns

    def constant(self, number: float) -> int:
        return self.add("constant", numbers=(number,))

    def strict(self, name: str, *args: int, undefined: float = INVALID) -> int:
        """A function that gives a gap for a gap."""
        return self.add(name, *args, numbers=(undefined,))

    def lookup(self, step: int, cases: Iterable[tuple[Span, float]], otherwise: float) -> int:
        """The value of the first range that holds the argument."""
        cases = [(span, value) for span, value in cases if not math.isnan(span[0])]
        cuts = sorted({end for span, _ in cases for end in span if not math.isnan(end)})
        values = [otherwise] * (len(cuts) + 1)
        for (first, beyond), value in reversed(cases):
            start = bisect.bisect_right(cuts, first)
            stop = len(values) if math.isnan(beyond) else bisect.bisect_right(cuts, beyond)
            values[start:stop] = [value] * (stop - start)
        return self.add("steps", step, numbers=cuts + values)

    def within(self, step: int, spans: Iterable[Span]) -> int:
        """1 if some range holds the argument, else 0."""
        return self.lookup(step, ((span, 1.0) for span in spans), 0.0)

    def replace(self, step: int, test: int, number: float) -> int:
        """The number where the test holds, else the step's value."""
        return self.add("if", test, self.constant(number), step)

    def clamp(self, step: int, judged: int, limits: tuple[float, float], values: tuple[float, float]) -> int:
        """The step's value, or one of ``values`` where ``judged`` is below or above the limits."""
        step = self.replace(step, self.strict("lessThan", judged, self.constant(limits[0])), values[0])
        return self.replace(step, self.strict("greaterThan", judged, self.constant(limits[1])), values[1])
