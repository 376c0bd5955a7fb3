"""Several tables about the same rows, seen side by side as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, combinations, pairwise
from typing import Any

import numpy as np

from multiclust._frame import Frame, as_frame, check_distinct, default_names
from multiclust._messages import counted, listing
from multiclust.tables.layout import distinct_names

#: For each source, its columns' own names and their names in the joined table.
Naming = list[dict[str, str]]


def _is_table(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and isinstance(item[0], list | tuple | np.ndarray)
    return isinstance(item, Frame | Mapping) or len(getattr(item, "shape", ())) == 2


def as_sources(X: Any) -> list[Frame] | None:
    """The tables of a list of tables; None for anything else, such as a list of rows."""
    if not (isinstance(X, list | tuple) and any(map(_is_table, X[:2]))):
        return None
    frames = [as_frame(table) for table in X]
    if len({frame.n_rows for frame in frames}) > 1:
        sizes = ", ".join(f"source {number} has {frame.n_rows:,}" for number, frame in enumerate(frames, 1))
        raise ValueError(f"the sources must describe the same rows in the same order, but {sizes}")
    _check_order(X)
    return frames


def _check_order(tables: Sequence[Any]) -> None:
    """Refuse pandas frames whose indexes name the same rows in different orders."""
    indexes = [table.index for table in tables if hasattr(table, "iloc")]
    for first, other in combinations(indexes, 2):
        if not first.equals(other) and first.is_unique and other.is_unique and other.isin(first).all():
            raise ValueError(
                "rows are matched by position, but two sources have the same index in different orders; "
                "align them with second.loc[first.index], or keep their order with reset_index(drop=True)"
            )


def runs(widths: Sequence[int]) -> list[range]:
    """The positions of consecutive groups of these widths."""
    return [range(*ends) for ends in pairwise(accumulate(widths, initial=0))]


def choose_names(frames: Sequence[Frame]) -> Naming:
    """An array's columns are named by their place in the joined table. A repeated name gets a number."""
    places = runs([len(frame.names) for frame in frames])
    by_place = default_names(places[-1].stop)
    wanted: list[str] = []
    for frame, run in zip(frames, places, strict=True):
        check_distinct(frame.names)
        wanted += frame.names if frame.named else by_place[run.start : run.stop]
    names = distinct_names(wanted)
    return [
        dict(zip(frame.names, names[run.start : run.stop], strict=True))
        for frame, run in zip(frames, places, strict=True)
    ]


def join(frames: Sequence[Frame], naming: Naming) -> Frame:
    """The columns that ``naming`` knows, under their joined names. Dense numbers are not copied."""
    if len(frames) != len(naming):
        raise ValueError(f"the model was fitted on {counted(len(naming), 'source')}, not {len(frames)}")
    found: list[tuple[str, Frame, int]] = []
    classes: set[str] = set()
    for number, (frame, names) in enumerate(zip(frames, naming, strict=True), 1):
        if frame.named:
            found += [(names[own], frame, j) for j, own in enumerate(frame.names) if own in names]
            classes.update(names[own] for own in frame.classes if own in names)
        elif len(frame.names) == len(names):
            found += [(name, frame, j) for j, name in enumerate(names.values())]
        else:
            raise ValueError(
                f"source {number} must have {counted(len(names), 'column')} ({listing(names.values(), 5)}), "
                f"not {len(frame.names)}"
            )
    joined = Frame(
        frames[0].n_rows,
        tuple(name for name, _, _ in found),
        True,
        lambda j: found[j][1].column(found[j][2]),
        classes=frozenset(classes),
    )
    matrices = [frame.array if frame.sparse is None else frame.sparse for frame in frames]
    if any(frame.sparse is not None for frame in frames) and all(part is not None for part in matrices):
        from scipy.sparse import csc_array, hstack

        return replace(joined, sparse=as_frame(hstack([csc_array(part) for part in matrices])).sparse)
    return joined
