"""Several tables about the same rows, seen side by side as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, combinations, pairwise
from typing import Any

import numpy as np
from scipy.sparse import csc_array, hstack

from multiclust._buffers import is_numeric
from multiclust._frame import Frame, as_frame, check_distinct, default_names
from multiclust._messages import counted, listing
from multiclust.tables.layout import distinct_names

#: For each source, its columns' own names and their names in the joined table.
Naming = list[dict[str, str]]
#: A list is one of rows if there is no table among this many of its items.
MOST_PROBED = 100


def _is_table(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and isinstance(item[0], list | tuple | np.ndarray)
    return isinstance(item, Frame | Mapping) or len(getattr(item, "shape", ())) == 2


def _as_source(item: Any) -> Frame:
    """A table, or a series or 1-D array as a table of one column."""
    shape = (len(item),) if isinstance(item, list | tuple) else getattr(item, "shape", ())
    if _is_table(item) or len(shape) != 1 or getattr(getattr(item, "dtype", None), "names", None):
        return as_frame(item)
    name = getattr(item, "name", None)
    named = isinstance(name, str) and name != ""
    return replace(as_frame({name if named else "x0": item}), named=named)


def as_sources(X: Any, columns: bool = False) -> list[Frame] | None:
    """The tables of a list of tables; None for anything else, such as a list of rows.

    With ``columns``, a list of a few long series or 1-D arrays is taken for sources too.
    """
    if not isinstance(X, list | tuple) or not X:
        return None
    series = columns and all(len(getattr(item, "shape", ())) == 1 and len(item) > len(X) for item in X)
    if not (series or any(map(_is_table, X[:MOST_PROBED]))):
        return None
    frames = [_as_source(table) for table in X]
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
    positions = []
    for number, (frame, names) in enumerate(zip(frames, naming, strict=True), 1):
        before = len(found)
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
        positions.append([j for _, _, j in found[before:]])
    joined = Frame(
        frames[0].n_rows,
        tuple(name for name, _, _ in found),
        True,
        lambda j: found[j][1].column(found[j][2]),
        classes=frozenset(classes),
    )
    if all(frame.sparse is None for frame in frames):
        return joined
    blocks = [_as_sparse(frame, own) for frame, own in zip(frames, positions, strict=True) if own]
    if not blocks or any(block is None for block in blocks):
        return joined
    return replace(joined, sparse=as_frame(hstack(blocks)).sparse)


def _as_sparse(frame: Frame, positions: list[int]) -> Any:
    """These columns as a sparse matrix; None unless they are all plain numbers."""
    if frame.sparse is not None:
        return frame.sparse[:, positions]
    columns = [frame.column(j) for j in positions]
    if not all(map(is_numeric, columns)):
        return None
    return csc_array(np.column_stack([np.asarray(column, np.float64) for column in columns]))
