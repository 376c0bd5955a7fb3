"""OpenSubspace's files of true clusters."""

from collections import Counter
from pathlib import Path

import numpy as np

from multiclust._types import Indices, PathLike
from multiclust.assignment import Assignment


def read_truth(path: PathLike, n_rows: int) -> Assignment:
    """The clusters in an OpenSubspace ``.true`` file, for a table of ``n_rows`` rows.

    After a title, each line is one cluster: a 0 or 1 for every column, its size, and its rows,
    numbered from 0.
    """
    lines: dict[int, Indices] = {}
    for number, line in enumerate(Path(path).read_bytes().splitlines(), 1):
        try:
            lines[number] = np.array(line.split(), np.int64)
        except (ValueError, OverflowError):
            if number > 1:
                raise ValueError(f"{path}, line {number}: expected only whole numbers") from None
    lines = {number: values for number, values in lines.items() if len(values)}
    if not lines:
        raise ValueError(f"{path} holds no cluster")
    votes = Counter(width for values in lines.values() for width in _widths(values))
    width = min(votes, key=lambda width: (-votes[width], width), default=0)
    for number, values in lines.items():
        if width not in _widths(values):
            raise ValueError(
                f"{path}, line {number}: expected a 0 or 1 for each column, a size, and that many rows"
            )
        if stray := [row for row in values[width + 1 :].tolist() if not 0 <= row < n_rows]:
            raise ValueError(f"{path}, line {number}: row {stray[0]} is not among the table's {n_rows} rows")
    clusters = [(values[width + 1 :], np.flatnonzero(values[:width])) for values in lines.values()]
    return Assignment.from_clusters(clusters, n_rows)


def _widths(values: Indices) -> list[int]:
    """The numbers of columns with which a line makes sense. Only tiny clusters allow several."""
    flags = int(np.argmax(np.r_[(values != 0) & (values != 1), True]))
    return [j for j in range(1, min(flags + 1, len(values))) if values[j] == len(values) - j - 1]
