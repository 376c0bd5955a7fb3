from collections.abc import Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

def parse(source: str | bytes) -> Element:
    """The root of a document."""

@final
class Element:
    """An element that was read. Every error names its line and tag."""

    @property
    def tag(self) -> str:
        """The name, without any namespace prefix."""
    @property
    def text(self) -> str:
        """Empty if the element has children."""
    @property
    def size(self) -> int:
        """The bytes in all names, values and text of this element and those inside it."""
    def get(self, name: str) -> str | None: ...
    def children(self, tag: str | None = None) -> list[Element]: ...
    def restoring(self) -> Element:
        """The same element, giving back the control characters that `Node` spelled as ``_x001B_``."""
    def error(self, message: str) -> ValueError: ...
    def expect(self, *tags: str) -> None:
        """Refuse a child that is none of these."""
    def numbers(self, count: str) -> NDArray[np.float64]:
        """The numbers in the text: as many as the attribute ``count`` says, if it is given."""
    def column(self, tag: str, name: str, absent: float) -> NDArray[np.float64]:
        """One numeric attribute of every child ``tag``."""
    def lists(
        self, tag: str, item: str, count: str, width: int, others: Sequence[str]
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """How many ``item`` elements each child ``tag`` holds beside ``others``, and all their `numbers`."""

@final
class Node:
    """An element to be written. A child or attribute that is ``None`` is left out.

    Values are text, truth values, numbers or float64 arrays. With ``repeat``, the element is written
    that many times, each time with the next row of every array within it; else arrays give their first.
    """

    def __new__(
        cls,
        tag: str,
        /,
        *children: Node | None,
        text: Any = None,
        repeat: int | None = None,
        **attributes: Any,
    ) -> Self: ...
    def render(self) -> str:
        """The document that has this root."""
