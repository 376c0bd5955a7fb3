"""What makes the model's parts immutable."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from multiclust._messages import check_choice
from multiclust._types import Floats


class Info(dict[str, Any]):
    """Descriptive data as a read-only mapping of JSON values."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a model is immutable; build a changed one with dataclasses.replace")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Info, (dict(self),)


NO_INFO = Info()


def as_info(values: Mapping[str, Any]) -> Info:
    """The values as they will read back from a file: tuples as lists, other objects as text."""
    if isinstance(values, Info) or not values:
        return values if isinstance(values, Info) else NO_INFO
    text = json.dumps(dict(values), default=lambda v: v.tolist() if hasattr(v, "tolist") else repr(v))
    return Info(json.loads(text, parse_constant=str))


def as_floats(values: ArrayLike, ndim: int) -> Floats:
    """A read-only copy with at least ``ndim`` dimensions."""
    array = np.array(values, dtype=np.float64, order="C", ndmin=ndim)
    array.setflags(write=False)
    return array


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """A frozen dataclass that tidies its arguments and is pickled through its constructor."""

    def _set(self, **values: object) -> None:
        self.__dict__.update(values)

    def _check_choices(self, **choices: Any) -> None:
        """Check attributes against their ``Literal`` types."""
        for name, literal in choices.items():
            if self.__dict__[name] not in literal.__args__:
                check_choice(name, self.__dict__[name], literal.__args__)

    def _with(self, **values: object) -> Self:
        """A changed copy that skips the checks."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **values)
        return copy

    def _arguments(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def _bits(self) -> list[Any]:
        """The arguments, with arrays in a form that compares bit for bit."""
        values = self._arguments().values()
        return [(v.shape, v.tobytes()) if isinstance(v, np.ndarray) else v for v in values]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._bits() == other._bits()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._arguments())


def _rebuild(kind: type[Part], arguments: dict[str, Any]) -> Part:
    return kind(**arguments)
